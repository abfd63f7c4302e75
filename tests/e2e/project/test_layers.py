"""Nothing imports upward: docs/design.md has the table."""

import re

import pytest
from support import paths

MAY_USE = {
    "record": set(),
    "host": {"record"},
    "base": set(),
    "formats": {"base", "record"},
    "analysis": {"base", "formats"},
    "views": {"base", "formats", "analysis"},
    "api": {"base", "formats", "analysis", "views"},
    "cli": {"base", "views", "runner"},
    "runner": {"base", "formats", "analysis"},
}

# ExecuTorch's error codes: a table that the recorder and the analyser both need.
SHARED = '#include "record/error_codes.h"'


@pytest.mark.parametrize(
    "layer", sorted(path.name for path in (paths.ROOT / "src").iterdir() if path.is_dir())
)
def test_a_layer_includes_only_what_is_below_it(layer):
    upward = [
        f"{file.relative_to(paths.ROOT)} includes {used}/"
        for file in (paths.ROOT / "src" / layer).rglob("*.[ch]")
        for used in re.findall(r'#include "(\w+)/', file.read_text().replace(SHARED, ""))
        if used not in {layer, *MAY_USE[layer]}
    ]
    assert upward == []
