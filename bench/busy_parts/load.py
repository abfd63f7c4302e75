"""A load generator, which keeps every core busy."""

import contextlib
import multiprocessing
import os
import random
import time
from collections.abc import Iterator


def disturb() -> None:
    """Turns at random between arithmetic and copies that empty the caches, as a build does."""
    block = bytearray(16 << 20)
    copy = bytearray(block)
    while True:
        copies, end = random.random() < 0.5, time.monotonic() + random.uniform(0.005, 0.2)
        while time.monotonic() < end:
            if copies:
                copy[:] = block
            else:
                sum(range(10_000))


@contextlib.contextmanager
def busy_machine() -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    workers = [context.Process(target=disturb, daemon=True) for _ in os.sched_getaffinity(0)]
    for worker in workers:
        worker.start()
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()
