"""Journals with chosen times, made by the real recorder on a clock that the test sets."""

import ctypes
from ctypes import c_char, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache

from etscope._structs import HostConfig

from support import paths

READ_CLOCK = ctypes.CFUNCTYPE(c_uint64, c_void_p)
CYCLES = 4  # ETS_CLOCK_CYCLES


class Clock(ctypes.Structure):
    _fields_ = (
        ("read", READ_CLOCK),
        ("context", c_void_p),
        ("ticks_per_second", c_uint64),
        ("bits", c_uint32),
        ("id", c_uint32),
    )


class Config(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("policy", c_uint32),
        ("memory", c_void_p),
        ("memory_size", c_size_t),
        ("clock", Clock),
        ("names_size", c_uint32),
        ("chunk_size", c_uint32),
        ("max_depth", c_uint32),
        ("track", c_uint32),
        ("recording_id", c_uint64),
        ("unix_time_ns", c_uint64),
    )


class LogMessage(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("level", c_char),
        ("ticks", c_uint64),
        ("file", c_char_p),
        ("function", c_char_p),
        ("line", c_uint32),
        ("text", c_char_p),
    )


@cache
def library():
    return ctypes.CDLL(str(paths.BUILD / "libetscope.so"))


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


class Journal:
    """Set or advance `now` between calls. A `recording` of 0 is a process of its own. `path` is mapped."""

    def __init__(
        self,
        rate=10**9,
        recording=0,
        track=0,
        now=0,
        bits=64,
        clock=0,
        names_size=0,
        path=None,
        memory_size=0,
    ):
        self.now = now
        self.read = READ_CLOCK(lambda _: self.now % 2**bits)
        config = Config(
            size=ctypes.sizeof(Config), track=track, recording_id=recording, names_size=names_size
        )
        config.memory_size = memory_size
        config.clock = Clock(self.read, None, rate, bits, clock)
        self.recorder = c_void_p()
        host = ctypes.byref(HostConfig(ctypes.sizeof(HostConfig), path and bytes(path)))
        assert library().ets_recorder_open(ctypes.byref(self.recorder), ctypes.byref(config), host, None) == 0

    def call(self, function, *arguments):
        return getattr(library(), function)(self.recorder, *arguments)

    def name(self, text):
        return self.call("ets_name_intern", as_bytes(text))

    def begin_run(self, method="forward", warmup=False):
        self.call("ets_run_begin", 0, self.name(method), int(warmup))
        return self.begin("Method::execute")

    def end_run(self, span):
        self.end(span)
        self.call("ets_run_end")

    def begin(self, name, instruction=None):
        chain, index = (-1, 0) if instruction is None else (0, instruction)
        return self.call("ets_span_begin", self.name(name), c_int32(chain), c_int32(index))

    def end(self, span):
        self.call("ets_span_end", span)

    def kernel(self, instruction, operator, ticks):
        spans = [
            self.begin(name, instruction) for name in ("OPERATOR_CALL", b"native_call_" + as_bytes(operator))
        ]
        self.now += int(ticks)
        for span in reversed(spans):
            self.end(span)

    def run(self, kernels, **options):
        """One whole run of `kernels`, which maps operators to ticks."""
        span = self.begin_run(**options)
        for instruction, (operator, ticks) in enumerate(kernels.items()):
            self.kernel(instruction, operator, ticks)
        self.end_run(span)

    def log(self, text, level="E", file="op.cpp"):
        message = LogMessage(
            ctypes.sizeof(LogMessage), level.encode(), self.now, as_bytes(file), b"run", 7, as_bytes(text)
        )
        self.call("ets_record_log", ctypes.byref(message))

    def fail(self, code, instruction):
        self.call("ets_record_error", code, 0, 0, instruction)
        self.call("ets_run_end")

    def save(self, path):
        """Also closes the recorder."""
        assert self.call("ets_recorder_save_file", bytes(path), None) == 0
        self.close()
        return path

    def close(self):
        assert self.call("ets_recorder_close", None) == 0
