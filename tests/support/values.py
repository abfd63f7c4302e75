"""Builds an ETDump with values, and its debug buffer, from tensors and numbers."""

import ctypes
from pathlib import Path

import numpy as np

from support import etdump

# As ExecuTorch's schema names the scalar types.
SCHEMA_TYPES = {
    "uint8": "BYTE",
    "int8": "CHAR",
    "int16": "SHORT",
    "int32": "INT",
    "int64": "LONG",
    "float16": "HALF",
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "bool": "BOOL",
    "bfloat16": "BFLOAT16",
    "float8_e5m2": "FLOAT8E5M2",
    "float8_e4m3fn": "FLOAT8E4M3FN",
    "float8_e5m2fnuz": "FLOAT8E5M2FNUZ",
    "float8_e4m3fnuz": "FLOAT8E4M3FNUZ",
    "uint16": "UINT16",
    "uint32": "UINT32",
    "uint64": "UINT64",
}


def _tensor(value, buffer):
    """A dictionary is taken as it is. Data starts at an odd offset, as it may in a file sink."""
    if isinstance(value, dict):
        return value
    if isinstance(value, np.ndarray):
        strides, data = [stride // value.itemsize for stride in value.strides], value.ravel("K").tobytes()
    else:
        storage = value.untyped_storage()
        strides, data = list(value.stride()), ctypes.string_at(storage.data_ptr(), storage.nbytes())
    buffer += b"\0" * (1 + len(buffer) % 2)
    offset = len(buffer) if data else -1
    buffer += data
    scalar_type = SCHEMA_TYPES[str(value.dtype).removeprefix("torch.")]
    return {"scalar_type": scalar_type, "sizes": list(value.shape), "strides": strides, "offset": offset}


def _entry(value, buffer):
    if isinstance(value, bool):
        return {"val": "Bool", "bool_value": {"bool_val": value}}
    if isinstance(value, int):
        return {"val": "Int", "int_value": {"int_val": value}}
    if isinstance(value, float):
        return {"val": "Double", "double_value": {"double_val": value}}
    if isinstance(value, list):
        return {"val": "TensorList", "tensor_list": {"tensors": [_tensor(item, buffer) for item in value]}}
    return {"val": "Tensor", "tensor": _tensor(value, buffer)}


def write(stem, *runs, operator="add.out", cases=None):
    """Each run is a list with one value for each kernel. Returns the arguments that name both files."""
    buffer, blocks = bytearray(), []
    for number, run in enumerate(runs):
        events = []
        for index, value in enumerate(run):
            logged = {"chain_index": 0, "instruction_id": index, "debug_entry": _entry(value, buffer)}
            events += [{"debug_event": logged}, *etdump.kernel_call(index, operator, index + 1, index + 2)]
        block = etdump.execution(0, len(run) + 2, *events)
        blocks.append({**block, "bundled_input_index": cases[number] if cases else -1})
    Path(f"{stem}.bin").write_bytes(buffer)
    return [etdump.write(f"{stem}.etdp", blocks), "--debug-buffer", Path(f"{stem}.bin")]
