"""Profiles of PyTorch models that ran on ExecuTorch.

`load` opens traces for reports and event columns. `Inspector` replaces ExecuTorch's class of that name.
"""

from etscope._event import Event, EventBlock, PerfData, TimeScale
from etscope._inspector import Inspector
from etscope._library import EtscopeError, EtscopeWarning
from etscope._profile import Profile, load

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
