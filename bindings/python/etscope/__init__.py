"""Profiles of PyTorch models that ran on ExecuTorch.

`load` opens traces for reports and event columns. `Inspector` replaces ExecuTorch's class of that name.
"""

import importlib
from typing import TYPE_CHECKING, Any

from etscope._event import Event, EventBlock, PerfData, TimeScale
from etscope._inspector import Inspector
from etscope._library import EtscopeError, EtscopeWarning
from etscope._profile import Profile, load

if TYPE_CHECKING:
    from etscope._cures import cure as cure

# These need torch, so each is imported from its module when it is first used, and `import *` leaves them out.
_NEED_TORCH = {"cure": "_cures"}

__all__ = [
    "EtscopeError",
    "EtscopeWarning",
    "Event",
    "EventBlock",
    "Inspector",
    "PerfData",
    "Profile",
    "TimeScale",
    "load",
]


def __dir__() -> list[str]:
    return [*globals(), *_NEED_TORCH]


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module 'etscope' has no attribute {name!r}", name=name)
    return getattr(importlib.import_module(f"etscope.{_NEED_TORCH[name]}"), name)
