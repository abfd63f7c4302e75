"""Says what a long call is doing."""

import sys
import time


class Progress:
    """Prints each message to standard error, after the time that has passed."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown, self._start = is_shown, time.monotonic()

    def __call__(self, message: str) -> None:
        if self._is_shown:
            minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
            print(f"[{minutes}:{seconds:02}] {message}", file=sys.stderr, flush=True)
