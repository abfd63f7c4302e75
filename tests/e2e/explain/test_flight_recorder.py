"""An app that is killed while it runs a model, started again, and then asked where it died."""

import os
import signal
import subprocess
import time

import pytest
from support import paths

APP = paths.BUILD / "flight_recorder"
PTE, ETRECORD = paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"


def start(journal, *runs):
    result = subprocess.run([APP, PTE, journal, *runs], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return result.stdout


def kill_in_an_instruction(etscope, journal):
    """Stops the app again and again, until its ring has wrapped and an instruction is under way."""
    with subprocess.Popen([APP, PTE, journal], cwd=journal.parent) as app:
        try:
            for _ in range(600):
                time.sleep(0.1)
                app.send_signal(signal.SIGSTOP)
                assert os.WIFSTOPPED(os.waitpid(app.pid, os.WUNTRACED)[1])
                seen = etscope("explain", journal, status=None).stdout
                if "stopped in instruction" in seen and etscope.json("report", journal)["dropped"]["spans"]:
                    return
                app.send_signal(signal.SIGCONT)
            pytest.fail("the app was never seen inside an instruction")
        finally:
            app.kill()


def test_a_crash_survives_restarts_and_is_explained(etscope, tmp_path):
    journal, crash = tmp_path / "app.ets", tmp_path / "app.ets.crash"
    kill_in_an_instruction(etscope, journal)
    left = journal.read_bytes()
    assert len(left) <= 256 << 10

    for _ in range(2):
        assert f"etscope explain {crash}" in start(journal, "3")
        assert crash.read_bytes() == left
    assert etscope.json("explain", journal)["complete_runs"] == 3

    explained = etscope.json("explain", crash, PTE, ETRECORD, status=1)
    assert (explained["status"], explained["code"], explained["method"]) == ("unfinished", None, "forward")
    assert explained["open_spans"][0]["name"] == "Method::execute"
    assert explained["open_spans"][-1]["instruction"] == explained["instruction"] >= 0
    assert explained["operator"] == "XnnpackBackend" or explained["operator"].startswith("aten::")
    assert explained["modules"]
    assert all(source["file"].endswith("model.py") for source in explained["source"])
    assert etscope.execution(crash)["runs"] == explained["complete_runs"] > 10


def test_a_clean_exit_is_not_taken_for_a_crash(tmp_path):
    assert [start(tmp_path / "app.ets", "2") for _ in range(2)] == ["", ""]
    assert [path.name for path in tmp_path.iterdir()] == ["app.ets"]
