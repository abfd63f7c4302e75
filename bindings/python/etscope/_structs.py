"""The structs of the public C headers. Each class is named for its struct: Error is ets_error."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from enum import IntEnum
from typing import Any, TypeVar

WriteFunction = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)
WarnFunction = CFUNCTYPE(None, c_void_p, c_char_p)

OUT_OF_MEMORY, IO_ERROR = 2, 3
FORMAT_TEXT, FORMAT_JSON = 0, 1
DATA_TEXT, DATA_NUMBER, DATA_INTEGER, DATA_BOOL = range(4)
GROUPINGS = ("op", "instruction", "module", "class", "source", "backend", "run", "file")
DATASET_TABLES = ("tracks", "labels", "runs", "sites", "histograms", "failures", "spans")
ROW_ORDERS = ("time", "wasted")
TIME_SCALES = (None, "ns", "us", "ms", "s", "cycles")
MAX_TENSOR_RANK = 16
NO_CHAIN = -1
RECORD_OUTPUT, RECORD_DELEGATED = 1, 2

_Struct = TypeVar("_Struct", bound=Structure)


def sized(kind: type[_Struct], **fields: Any) -> _Struct:
    """Makes a struct that begins with its own size, by which the library tells which fields it has."""
    return kind(size=sizeof(kind), **fields)


class InspectedKind(IntEnum):
    NONE = 0
    INT = 1
    BOOL = 2
    DOUBLE = 3
    TENSOR = 4
    LIST = 5


class Record(IntEnum):
    """The types of journal record that hold a value: INT is ETS_RECORD_INT."""

    INT = 1
    BOOL = 2
    DOUBLE = 4
    TENSOR = 5


class Error(Structure):
    _fields_ = (("status", c_int), ("position", c_int64), ("message", c_char * 1008))


class Input(Structure):
    _fields_ = (("path", c_char_p), ("data", c_char_p), ("data_size", c_size_t))


class ProfileConfig(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("inputs", POINTER(Input)),
        ("input_count", c_size_t),
        ("debug_buffer", POINTER(Input)),
        ("tick_rate", c_double),
        ("first_run", c_uint32),
        ("run_count", c_uint32),
        ("delegate_tick_rate", c_double),
        ("kernel_names", POINTER(Input)),
    )


class Output(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("format", c_int),
        ("width", c_uint32),
        ("path", c_char_p),
        ("write", WriteFunction),
        ("warn", WarnFunction),
        ("context", c_void_p),
        ("table", POINTER(c_void_p)),
    )


class DataColumn(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("meaning", c_char_p),
        ("type", c_int),
        ("known", POINTER(c_uint8)),
        ("texts", POINTER(c_char_p)),
        ("numbers", POINTER(c_double)),
        ("integers", POINTER(c_int64)),
    )


_FILTERS = (("module", c_char_p), ("op", c_char_p), ("line", c_char_p), ("own", c_bool))


class DatasetOptions(Structure):
    _fields_ = (("size", c_size_t), ("companions", c_void_p))


class ReportOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("by", c_int),
        ("method", c_char_p),
        ("skip", c_uint32),
        ("top", c_uint32),
        ("depth", c_uint32),
        ("fold", c_bool),
        *_FILTERS,
        ("fits_screen", c_bool),
        ("sort", c_int),
        ("peak_gflops", c_double),
        ("peak_gbytes_per_second", c_double),
    )


class DiffOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("by", c_int),
        ("method", c_char_p),
        ("skip", c_uint32),
        ("top", c_uint32),
        ("gate", c_bool),
        ("fail_over", c_double),
        *_FILTERS,
    )


class ExportOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("method", c_char_p),
        ("skip", c_uint32),
        ("peak_gflops", c_double),
        ("peak_gbytes_per_second", c_double),
        ("baseline", c_void_p),
        ("source_folder", c_char_p),
        ("no_source_files", c_bool),
    )


class TensorsOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("baseline", c_void_p),
        ("method", c_char_p),
        ("save_directory", c_char_p),
        ("run", POINTER(c_uint32)),
        ("min_snr", POINTER(c_double)),
        ("atol", POINTER(c_double)),
    )


class CheckOptions(Structure):
    _fields_ = (("size", c_size_t), ("method", c_char_p), ("baseline", c_void_p), ("top", c_uint32))


class MemoryOptions(Structure):
    _fields_ = (("size", c_size_t), ("method", c_char_p), ("top", c_uint32))


TEXT_COLUMNS = ("type", "block", "method", "clock", "name", "delegate_name")
INDEX_COLUMNS = ("run", "track", "chain", "instruction", "delegate_id")
AMOUNT_COLUMNS = ("start", "end", "bytes")


class Events(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("count", c_size_t),
        ("string_count", c_size_t),
        ("strings", POINTER(c_char_p)),
        *((name, POINTER(c_int32)) for name in TEXT_COLUMNS + INDEX_COLUMNS),
        *((name, POINTER(c_uint64)) for name in AMOUNT_COLUMNS),
        ("open", POINTER(c_uint8)),
        ("metadata_offsets", POINTER(c_int64)),
        ("metadata", c_void_p),
        ("warning_count", c_size_t),
        ("warnings", POINTER(c_char_p)),
        ("run_flags", POINTER(c_int32)),
    )


class InspectOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("source", c_int),
        ("target", c_int),
        ("delegate_metadata", c_bool),
        ("requires_etrecord", c_bool),
        ("converts_delegated", c_bool),
    )


class InspectedModule(Structure):
    _fields_ = (("size", c_size_t), ("key", c_char_p), ("path", c_char_p), ("class_name", c_char_p))


class InspectedNode(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("op_type", c_char_p),
        ("stack_trace", c_char_p),
        ("modules", POINTER(POINTER(InspectedModule))),
        ("module_count", c_size_t),
    )


class InspectedValue(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("kind", c_int),
        ("integer", c_int64),
        ("real", c_double),
        ("type", c_char_p),
        ("sizes", POINTER(c_int64)),
        ("rank", c_size_t),
        ("byte_count", c_size_t),
        ("items", POINTER(c_void_p)),
        ("item_count", c_size_t),
    )


class InspectedEvent(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("instruction", c_int32),
        ("delegate_id", c_int32),
        ("delegate_name", c_char_p),
        ("sample_count", c_size_t),
        ("samples", POINTER(c_double)),
        ("starts", POINTER(c_uint64)),
        ("ends", POINTER(c_uint64)),
        *((name, c_double) for name in ("p10", "p50", "p90", "mean", "min", "max")),
        ("metadata", POINTER(c_void_p)),
        ("metadata_sizes", POINTER(c_size_t)),
        ("backend", c_char_p),
        ("handles", POINTER(c_uint32)),
        ("handle_count", c_size_t),
        ("has_handle_list", c_bool),
        ("output_count", c_uint32),
        ("nodes", POINTER(c_void_p)),
        ("node_count", c_size_t),
        ("values", c_void_p),
    )


class InspectedBlock(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("method", c_char_p),
        ("bundled_input", c_int32),
        ("events", POINTER(POINTER(InspectedEvent))),
        ("event_count", c_size_t),
        ("outputs", c_void_p),
        ("reference_outputs", c_void_p),
        ("test_case", c_size_t),
    )


class HostConfig(Structure):
    _fields_ = (
        ("size", c_uint32),
        ("path", c_char_p),
        ("keep_crashed", c_bool),
        ("stream", c_void_p),
        ("stream_context", c_void_p),
    )


class TensorView(Structure):
    _fields_ = (
        ("scalar_type", c_int32),
        ("rank", c_uint32),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("data", c_void_p),
    )


class ValueView(Structure):
    _fields_ = (
        ("size", c_uint32),
        ("type", c_uint32),
        ("flags", c_uint32),
        ("chain", c_int32),
        ("instruction", c_int32),
        ("delegate_id", c_int32),
        ("delegate_name", c_char_p),
        ("integer", c_int64),
        ("real", c_double),
        ("tensors", POINTER(TensorView)),
        ("tensor_count", c_size_t),
    )
