"""A simulated fleet: real traces of two versions of a model, with known faults."""

import gzip
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests" / "data" / "fleet"
COMPANIONS = sorted(path for kind in ("pte", "etrecord") for path in MODELS.glob(f"*/*.{kind}"))
MAKE_FLEET = ROOT / "build" / "tests" / "fleet" / "make_fleet"

SLOWNESS = {"flagship": 1.0, "midrange": 1.8, "tablet": 1.4, "watch": 4.0}
SLOW_DEVICE, CRASHING_DEVICE = "tablet", "watch"
RUNS = 8


@dataclass
class Session:
    trace: Path
    device: str
    version: str
    fate: str


def line_of(version: str, text: str) -> str:
    """As "spotter.py:19", from the model's source."""
    lines = (MODELS / version / "spotter.py").read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, start=1) if text in line)
    return f"spotter.py:{number}"


def _fate(device: str, version: str, turn: int) -> str:
    if (device, version) == (SLOW_DEVICE, "v2"):
        return "slow"
    if (device, version) == (CRASHING_DEVICE, "v2") and turn % 5 == 0:
        return "crash"
    return {7: "error", 13: "nan"}.get(turn % 50, "fine") if device == "midrange" else "fine"


def plan(folder: Path, count: int) -> list[Session]:
    """The sessions take turns among the devices and the versions, so the machine's own pace favours none."""
    pairs = [(device, version) for device in SLOWNESS for version in ("v1", "v2")]
    sessions = []
    for number in range(count):
        turn, pair = divmod(number, len(pairs))
        trace = folder / f"day{number // 1000}" / f"{number}.ets"
        sessions.append(Session(trace, *pairs[pair], _fate(*pairs[pair], turn)))
    return sessions


def play(sessions: list[Session]) -> None:
    """No two devices of a kind are quite alike, so each is up to a tenth faster or slower."""
    chance = random.Random(0)
    lines = []
    for session in sessions:
        session.trace.parent.mkdir(parents=True, exist_ok=True)
        slowness = SLOWNESS.get(session.device, 1) * chance.uniform(0.9, 1.1)
        program = MODELS / session.version / "spotter.pte"
        lines.append(
            f"{session.trace} {program} {session.device} {session.version} {slowness} {RUNS} {session.fate}"
        )
    subprocess.run([MAKE_FLEET], input="\n".join(lines), text=True, check=True)


def compress(session: Session) -> None:
    plain, session.trace = session.trace, session.trace.with_suffix(".ets.gz")
    session.trace.write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()


def add_damaged(folder: Path, trace: Path, count: int) -> None:
    """Uploads that went wrong: empty, cut in the header, a server's error page, and half a gzip."""
    whole = trace.read_bytes()
    for number in range(count):
        cut, page = whole[: 20 + number], f"<html>Error {number}</html>".encode()
        content = (cut, page, gzip.compress(cut, mtime=number)[:14])[number % 3] if number else b""
        (folder / f"damaged{number}.ets").write_bytes(content)
