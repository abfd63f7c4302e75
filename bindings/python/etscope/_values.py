"""Logged values, copied out of the library."""

import importlib.util
from typing import Any

import numpy as np

from etscope._library import library
from etscope._structs import InspectedKind, InspectedValue
from etscope._text import text


def _torch_tensor(address: int, type_name: str, sizes: list[int], byte_count: int) -> Any:
    import torch

    stored = torch.empty(byte_count, dtype=torch.uint8, device="cpu")
    library().ets_inspected_value_copy(address, stored.data_ptr())
    if not byte_count:
        return torch.empty(sizes, dtype=getattr(torch, type_name), device="cpu")
    return stored.view(getattr(torch, type_name)).reshape(sizes)


def _numpy_array(address: int, type_name: str, sizes: list[int], byte_count: int) -> Any:
    stored = np.empty(byte_count, np.uint8)
    library().ets_inspected_value_copy(address, stored.ctypes.data)
    if type_name == "bfloat16":
        return (stored.view(np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(sizes)
    if type_name not in np.sctypeDict:
        return stored.reshape([*sizes, -1 if byte_count else 0])
    return stored.view(type_name).reshape(sizes)


def read_value(address: int) -> Any:
    """Tensors are PyTorch's where it is installed, as the Inspector's are, and otherwise NumPy's."""
    value = InspectedValue.from_address(address)
    match value.kind:
        case InspectedKind.INT:
            return value.integer
        case InspectedKind.BOOL:
            return bool(value.integer)
        case InspectedKind.DOUBLE:
            return value.real
        case InspectedKind.LIST:
            return [read_value(item) for item in value.items[: value.item_count]]
        case InspectedKind.TENSOR:
            make = _torch_tensor if importlib.util.find_spec("torch") else _numpy_array
            return make(address, text(value.type), value.sizes[: value.rank], value.byte_count)
    return None
