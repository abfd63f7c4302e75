"""Reads FlatBuffers with ExecuTorch's own schemas and flatc, and builds small programs with them."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from support.etdump import WHEEL, flatc

ETDUMP = "devtools/etdump/etdump_schema_flatcc.fbs"
PROGRAM = "schema/program.fbs"
BUNDLE = "devtools/bundled_program/schema/bundled_program_schema.fbs"

# PyTorch's names for the schema's types, where they differ by more than case.
DTYPES = {
    "BYTE": "uint8",
    "CHAR": "int8",
    "SHORT": "int16",
    "INT": "int32",
    "LONG": "int64",
    "HALF": "float16",
    "FLOAT": "float32",
    "DOUBLE": "float64",
}


def dtype(scalar_type):
    return DTYPES.get(scalar_type, scalar_type.lower())


def decode(schema, path, *options):
    """What flatc reads in a file, with defaults filled in."""
    with tempfile.TemporaryDirectory() as folder:
        command = [WHEEL / "data" / "bin" / "flatc", "--json", "--strict-json", "--defaults-json", *options]
        subprocess.run([*command, "-o", folder, WHEEL / schema, "--", path], check=True)
        (output,) = Path(folder).iterdir()
        text = re.sub(r"(?<=: )(-?)inf\b", r"\1Infinity", output.read_text())
        return json.loads(text)


def tensor(sizes, offset=None, arena=1, **fields):
    """A value of a program: a float tensor, which is planned if it has an offset."""
    if offset is not None:
        fields["allocation_info"] = place(offset, arena)
    return {"val_type": "Tensor", "val": {"scalar_type": "FLOAT", "sizes": sizes, **fields}}


def place(offset, arena=1):
    return {"memory_id": arena, "memory_offset_low": offset % 2**32, "memory_offset_high": offset >> 32}


def instruction(kind, **fields):
    return {"instr_args_type": kind, "instr_args": fields}


def kernel(*values, operator=0):
    """A call whose last value is its out argument, and so also its result."""
    return instruction("KernelCall", op_index=operator, args=[*values, values[-1]])


def method(values, instructions, arenas=(), name="forward", **fields):
    return {
        "name": name,
        "values": values,
        "chains": [{"instructions": instructions}],
        "operators": [{"name": "aten::add", "overload": "out"}],
        "non_const_buffer_sizes": [0, *arenas],
        **fields,
    }


def write_program(path, *methods, **fields):
    path.write_bytes(flatc(PROGRAM, {"execution_plan": list(methods), **fields}))
    return path
