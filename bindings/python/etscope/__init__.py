"""Profiles, checks and speeds up PyTorch models that run on ExecuTorch.

`profile` runs a model and `load` opens traces; both give a `Profile`. `tune` makes a model faster, and `cure`
applies its steps in an export script. `first_wrong_operator` and `rank_layers` find where accuracy is lost.
`Inspector` replaces ExecuTorch's class of that name.
"""

import importlib
from typing import TYPE_CHECKING, Any

from etscope._answer import Answer
from etscope._event import Event, EventBlock, PerfData, TimeScale
from etscope._inspector import Inspector
from etscope._library import EtscopeError, EtscopeWarning
from etscope._profile import Profile, load
from etscope._profiling import profile
from etscope._table import Table

if TYPE_CHECKING:
    from etscope._cures import cure as cure
    from etscope._first_wrong import first_wrong_operator as first_wrong_operator
    from etscope._quantization import leave_in_float as leave_in_float
    from etscope._ranking import rank_layers as rank_layers
    from etscope.tune._search import tune as tune

# These need torch, so each is imported from its module when it is first used, and `import *` leaves them out.
_NEED_TORCH = {
    "cure": "_cures",
    "first_wrong_operator": "_first_wrong",
    "leave_in_float": "_quantization",
    "rank_layers": "_ranking",
    "tune": "tune._search",
}

# The first import of a subpackage binds its name here. That must not happen later, and hide the function.
importlib.import_module("etscope.tune")
del globals()["tune"]

__all__ = [
    "Answer",
    "EtscopeError",
    "EtscopeWarning",
    "Event",
    "EventBlock",
    "Inspector",
    "PerfData",
    "Profile",
    "Table",
    "TimeScale",
    "load",
    "profile",
]


def __dir__() -> list[str]:
    return [*globals(), *_NEED_TORCH]


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module 'etscope' has no attribute {name!r}", name=name)
    return getattr(importlib.import_module(f"etscope.{_NEED_TORCH[name]}"), name)
