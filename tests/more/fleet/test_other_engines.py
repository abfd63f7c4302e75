"""Spark, with two executor processes on loopback, gives DuckDB's answers. Polars takes the tables."""

import io
import json
from contextlib import closing, redirect_stdout
from pathlib import Path

import etscope
import polars
import pyarrow
import pyspark
import pytest
from etscope.fleet.__main__ import main
from etscope.fleet._engines import Spark
from support import fleet, paths

MASTER = "local-cluster[2,1,1024]"
MODELS = ["--models", *fleet.COMPANIONS]
# The JVMs live for a minute, so the optimising compiler would cost more than it saves.
JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def ask(*words):
    with redirect_stdout(io.StringIO()) as out:
        assert main([*map(str, words), "--format", "json"]) == 0
    return json.loads(out.getvalue())


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    sessions = fleet.plan(folder, 160)
    sessions.insert(0, fleet.Session(folder / "saved.ets", "watch", "v1", "saved"))
    fleet.play(sessions)
    fleet.add_damaged(folder, sessions[0].trace, 4)
    for session in sessions[1::3]:
        fleet.compress(session)
    return folder


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """Starts the one session that every command borrows. Gives the folder of its log of events."""
    home = tmp_path_factory.mktemp("spark")  # Workers write to their home, which should not be the package.
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    for name in ("conf", "events"):
        (home / name).mkdir()
    settings = {
        "driver.extraJavaOptions": JAVA,
        "executor.extraJavaOptions": JAVA,
        "ui.enabled": "false",
        "sql.shuffle.partitions": 2,
        "sql.adaptive.enabled": "false",
        "sql.codegen.wholeStage": "false",
        "sql.warehouse.dir": home / "warehouse",
        "scheduler.minRegisteredResourcesRatio": 1,
        "cores.max": 2,
        "eventLog.enabled": "true",
        "eventLog.compress": "false",
        "eventLog.rolling.enabled": "false",
        "eventLog.dir": home / "events",
    }
    (home / "conf" / "spark-defaults.conf").write_text(
        "".join(f"spark.{k} {v}\n" for k, v in settings.items())
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYTHONPATH", str(paths.ROOT / "bindings" / "python"))
        with closing(Spark(MASTER)):
            yield home / "events"


@pytest.fixture(scope="module")
def stores(tmp_path_factory, traces, spark):
    folder = tmp_path_factory.mktemp("stores")
    by_duckdb, by_spark = folder / "duckdb", folder / "a=1 [spark]*"
    tally = ask("ingest", by_spark, traces, *MODELS, "--spark", MASTER)
    assert (tally["added"], tally["bad"]) == (162, 4)
    assert tally == ask("ingest", by_duckdb, traces, *MODELS)
    return by_duckdb, by_spark


def test_both_executors_read_traces(stores, spark):
    (log,) = spark.iterdir()
    events = [json.loads(line) for line in log.read_text().splitlines() if '"SparkListenerTaskEnd"' in line]
    reading = [
        event for event in events if event["Stage ID"] == 1
    ]  # Stage 0 names the files by their content.
    assert {event["Task Info"]["Executor ID"] for event in reading} == {"0", "1"}


@pytest.mark.parametrize("question", [["latency"], ["failures"], ["slower", "v1", "v2"]], ids=lambda q: q[0])
def test_spark_gives_duckdbs_answer(stores, question):
    by_duckdb, by_spark = stores
    wanted = ask(question[0], by_duckdb, *question[1:])
    found = ask(question[0], by_spark, *question[1:], "--spark", MASTER)
    assert found["notes"] == wanted["notes"]
    assert len(found["rows"]) == len(wanted["rows"]) > 0
    for ours, theirs in zip(found["rows"], wanted["rows"], strict=True):
        for column, value in theirs.items():  # The engines round differently between two samples.
            assert ours[column] == (pytest.approx(value, rel=1e-12) if isinstance(value, float) else value)


def test_spark_adds_nothing_twice(stores, traces):
    (traces / "copy.ets").write_bytes((traces / "saved.ets").read_bytes())
    tally = ask("ingest", stores[0], traces, *MODELS, "--spark", MASTER)
    assert (tally["added"], tally["known"]) == (0, 167)


def test_polars_takes_a_table(traces):
    with etscope.load(traces / "saved.ets", *fleet.COMPANIONS) as profile:
        spans = profile.table("spans")
    assert polars.DataFrame(spans).to_dicts() == pyarrow.table(spans).to_pylist() != []
