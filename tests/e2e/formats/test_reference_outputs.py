"""The reader of an ETRecord's pickled reference outputs, against torch.save and Python's pickle."""

import fractions
import io
import json
import pickle

import pytest
import torch
from support import paths
from support.command import Command
from support.values import SCHEMA_TYPES


def saved(outputs):
    content = io.BytesIO()
    torch.save(outputs, content)
    return content.getvalue()


def read(folder, *contents):
    files = [folder / f"case{number}" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    printed = Command(paths.COMMAND.with_name("print_outputs"))(*files).stdout
    return [json.loads(line) for line in printed.split("\n")[:-1]]


def as_printed(value):
    if value is None:
        return None
    tensor = torch.as_tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
    return [str(tensor.dtype).removeprefix("torch."), list(tensor.shape), *tensor.double().flatten().tolist()]


@pytest.mark.parametrize("encode", [saved, pickle.dumps, lambda outputs: pickle.dumps(outputs, protocol=5)])
def test_outputs_read_as_they_were_written(tmp_path, encode):
    base = torch.arange(600.0).reshape(2, 3, 10, 10)
    views = [base, base[1, :, 2:4], base.to(memory_format=torch.channels_last), base[0, 0, 0, 7], base[:0]]
    outputs = {
        "forward": [views, [torch.nn.Parameter(base[0, 0, 0])], (-5, 70000, -(2**40), 0.1, True, None)],
        "types": [[torch.arange(6.0).to(getattr(torch, name))] for name in SCHEMA_TYPES],
        "many": [[torch.tensor([index])] for index in range(300)],
    }
    expected = {name: [[*map(as_printed, case)] for case in cases] for name, cases in outputs.items()}
    assert read(tmp_path, encode(outputs)) == [expected]


def test_what_is_not_data_is_refused_by_name(tmp_path):
    cyclic = []
    cyclic.append(cyclic)
    refusals = {
        "made by fractions.Fraction, which is not read as data": {"forward": [[fractions.Fraction(1, 3)]]},
        "torch.ComplexFloatStorage": {"forward": [[torch.zeros(1, dtype=torch.complex64)]]},
        "neither a tensor nor a number": {"forward": cyclic},
        "not a dictionary": [1],
        "repeats far more than it holds": {"forward": [[1] * 5000] * 5000},
    }
    messages = read(tmp_path, *map(pickle.dumps, refusals.values()))
    for cause, message in zip(refusals, messages, strict=True):
        assert cause in message
        assert message.startswith(str(tmp_path))


@pytest.mark.parametrize("encode", [saved, pickle.dumps])
def test_a_cut_file_is_refused_and_a_damaged_one_is_survived(tmp_path, encode):
    whole = encode({"forward": [[torch.ones(2, 2), 3]]})
    cut = read(tmp_path, *(whole[:size] for size in range(1, len(whole) - 1, 3)))
    assert all(isinstance(message, str) for message in cut)
    damaged = [whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :] for at in range(min(len(whole), 600))]
    assert len(read(tmp_path, *damaged)) == len(damaged)
