"""The zip reader, against Python's zipfile."""

import io
import random
import zipfile

import pytest
from support.readers import Refused, read_contents

ENTRIES = {"empty": b"", "a/text": b"abc" * 500, "é": random.Random(1).randbytes(300)}


class Pipe(io.BytesIO):
    """zipfile cannot go back to fill in a header here, so it leaves the sizes zero, as torch.save does."""

    def seek(self, *_):
        raise OSError


def archive(entries, compression=zipfile.ZIP_STORED, output=io.BytesIO, comment=b""):
    buffer = output()
    with zipfile.ZipFile(buffer, "w", compression) as file:
        file.comment = comment
        for name, content in entries:
            file.writestr(name, content)
    return buffer.getvalue()


def in_hex(entries):
    return {name: content.hex() for name, content in entries.items()}


@pytest.mark.parametrize("zip64", [False, True])
def test_reads_what_python_wrote(zip64, tmp_path, monkeypatch):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    archives = [
        archive(ENTRIES.items(), compression, output, comment)
        for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        for output in (io.BytesIO, Pipe)
        for comment in (b"", b"x" * 65535)
    ]
    assert all((b"PK\6\6" in content) == zip64 for content in archives)
    assert read_contents("zip", [*archives, archive([])], tmp_path) == [in_hex(ENTRIES)] * 8 + [{}]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_later_of_two_entries_with_one_name_wins(tmp_path):
    content = archive([("a", b"1"), ("a", b"2")])
    expected = zipfile.ZipFile(io.BytesIO(content)).read("a")
    assert read_contents("zip", [content], tmp_path) == [{"a": expected.hex()}]


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_damage_never_gives_wrong_content(compression, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    whole = archive([("a", b"hello, hello"), ("b", b"hello, hello")], compression)
    cut = read_contents("zip", [whole[:size] for size in range(len(whole))], tmp_path)
    assert all("cut short" in result.message for result in cut)
    flipped = [whole[:i] + bytes([whole[i] ^ 0x81]) + whole[i + 1 :] for i in range(len(whole))]
    for result in read_contents("zip", flipped, tmp_path):
        assert isinstance(result, Refused) or set(result.values()) <= {b"hello, hello".hex()}


def test_refusals_name_their_cause(tmp_path):
    bomb = archive([("zeros", bytes(40 << 20))], zipfile.ZIP_DEFLATED)
    results = read_contents("zip", [bomb, archive([("a", b"1")], zipfile.ZIP_BZIP2)], tmp_path)
    assert "entry zeros inflates to 41943040 bytes, over the limit" in results[0].message
    assert "compression method 12" in results[1].message
