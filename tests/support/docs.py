"""The code blocks of the README and docs/, and ways to run them as a reader would.

A block's name is its page, its heading and its language: "failures/a-trace.sh". Further blocks of that
language under the same heading are "failures/a-trace.2.sh" and so on. An indented block is "text".
"""

import os
import re
import subprocess
import textwrap
from collections import Counter
from dataclasses import dataclass

from support import paths

PAGES = [paths.ROOT / "README.md", *sorted((paths.ROOT / "docs").glob("*.md"))]
HARNESSES = paths.ROOT / "tests" / "docs"

PARTS = re.compile(
    r"^ *(?P<fence>```+|~~~+) *(?P<language>\w*).*\n(?P<fenced>(?:.*\n)*?) *(?P=fence)$"
    r"|^#+ (?P<heading>.*)"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)",
    re.MULTILINE,
)


def read_blocks(page):
    seen, heading = Counter(), ""
    for part in PARTS.finditer(page.read_text()):
        if part["heading"]:
            heading = "-".join(re.findall(r"\w+", part["heading"].split(":")[0].lower()))
            continue
        language = part["language"] or "text"
        seen[heading, language] += 1
        number = f".{seen[heading, language]}" if seen[heading, language] > 1 else ""
        text = textwrap.dedent(part["fenced"] or part["indented"] or "")
        yield f"{page.stem}/{heading}{number}.{language}", text


BLOCKS = {name: text for page in PAGES for name, text in read_blocks(page)}


def block(name):
    """Give `name` as a literal: test_docs.py looks for these calls to learn which blocks have a test."""
    return BLOCKS[name]


def harness(name, *fragments):
    """The text of tests/docs/`name`.in, with a fragment in place of each @BLOCK@."""
    first, *rest = (HARNESSES / f"{name}.in").read_text().split("@BLOCK@")
    return first + "".join(fragment + after for fragment, after in zip(fragments, rest, strict=True))


def assert_shows(shown, printed):
    """The page may wrap lines where it likes, and "..." stands for any text."""
    pieces = (re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    assert re.fullmatch(".*".join(pieces), " ".join(printed.split())), f"{shown}\nis not\n\n{printed}"


@dataclass
class Result:
    stdout: str
    stderr: str
    failures: list[int]


class Shell:
    """Runs commands in a folder that looks like the top of a built checkout, and is their /tmp too."""

    def __init__(self, folder):
        self.folder = folder
        for name in (".venv", "bindings", "build", "examples", "tests", "tools"):
            (folder / name).symlink_to(paths.ROOT / name)

    def __call__(self, script, may_fail=False, **variables):
        """With `may_fail` it goes on after a command that fails, and gives each one's exit status."""
        search = [str(paths.BUILD), str(paths.ROOT / ".venv" / "bin"), os.environ["PATH"]]
        variables |= {"PATH": os.pathsep.join(search), "PYTHONPATH": str(paths.ROOT / "bindings" / "python")}
        on_failure = """trap 'echo "[exit status $?]" >&2' ERR""" if may_fail else "set -e"
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", f"{on_failure}\n{self.localise(script)}"],
            cwd=self.folder,
            env={**os.environ, "COLUMNS": "100", **variables},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert may_fail or result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        failures = [int(status) for status in re.findall(r"\[exit status (\d+)\]", result.stderr)]
        return Result(result.stdout, result.stderr, failures)

    def localise(self, text):
        return re.sub(r"(?<![\w/])/tmp/", f"{self.folder}/", text)

    def link(self, stem, source):
        """Gives a program and its ETRecord the name that a page has for them."""
        for suffix in (".pte", ".etrecord"):
            (self.folder / stem).with_suffix(suffix).symlink_to(source.with_suffix(suffix))
