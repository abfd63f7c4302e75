"""A file that cannot be read is shown for what it is."""

import pytest
from support import paths
from support.failures import CASES

JOURNAL = (paths.DATA / "journal_v1.ets").read_bytes()
CHANGED = "line ends"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("crlf.t.ets", CHANGED),
        ("ps.t.ets", "saved as UTF-16 text"),
        ("html.pte", 'It begins with "<!DOCTYPE html>\\n<html><head><title>404 Not Found'),
        ("perm.etdp", 'It begins with "cat: /data/data/com.x/files/t.etdp: Permission denied\\n"'),
        ("t.zip", "t.ets"),
    ],
)
def test_what_people_have_brought(etscope, name, said):
    assert said in etscope("report", CASES / "odd-files" / name, status=2).stderr


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (JOURNAL.replace(b"\r\n", b"\n"), CHANGED),
        (JOURNAL.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"), CHANGED),
        (JOURNAL.decode("utf-8", "replace").encode(), "decoded and saved as text"),
        ((paths.DATA / "lookup.failed.etdp").read_bytes().replace(b"\n", b"\r\n"), CHANGED),
        ((paths.DATA / "lookup.etrecord").read_bytes().replace(b"\n", b"\r\n"), CHANGED),
        (b'{"error": "Invalid credentials"}', 'It begins with "{"error": "Invalid credentials"}"'),
        (b"\x1b[2J\x07\xff\x00", 'It begins with "\\x1b[2J\\x07\\xff\\x00"'),
    ],
    ids=["to LF", "to CR LF", "as UTF-8", "ETDump", "ETRecord", "a server's answer", "controls"],
)
def test_other_accidents(etscope, tmp_path, content, said):
    (tmp_path / "file").write_bytes(content)
    assert said in etscope("report", tmp_path / "file", status=2).stderr


def test_other_damage_is_not_blamed_on_line_ends(etscope, tmp_path):
    (tmp_path / "file").write_bytes((paths.DATA / "lookup.pte").read_bytes()[:40] + b"\r\n")
    assert CHANGED not in etscope("memory", tmp_path / "file", status=2).stderr
