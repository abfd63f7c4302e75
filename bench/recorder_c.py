"""A span through the C API, with a name registered beforehand, beside two bare reads of the CPU's counter."""

import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[1] / "build" / "bench" / "recorder_c" / "bench_recorder_c"
MOST_NS_OVER_CLOCK = 3.0


def main() -> int:
    lines = subprocess.run([PROGRAM], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    ns = {label: float(value) for label, value in map(str.split, lines)}
    clock = "the CPU's counter" if ns["cpu_counter"] else "the monotonic clock (no steady CPU counter here)"
    print(f"A span through the C API, on {clock}")
    print(f"  two clock reads  {ns['clock']:6.1f} ns")
    missed = False
    for policy in ("stop", "ring"):
        over = ns[policy] - ns["clock"]
        missed |= over > MOST_NS_OVER_CLOCK
        verdict = "ok" if over <= MOST_NS_OVER_CLOCK else "MISSED"
        target = f"target {MOST_NS_OVER_CLOCK:+.1f}  {verdict}"
        print(f"  {policy} policy      {ns[policy]:6.1f} ns  {over:+.1f} ns, {target}")
    print(f"  switched off     {ns['off']:6.1f} ns")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
