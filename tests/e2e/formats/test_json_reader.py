"""The pull JSON reader, against Python's json."""

import json
import math
import random

import pytest
from support.readers import Refused, read_contents


def random_value(rng, depth=0):
    def text():
        return "".join(rng.choices('\\\\\\""ab /\n\t\x01é€😀', k=rng.randrange(60)))

    leaves = [
        text,
        lambda: rng.choice([None, True, False, math.inf, -math.inf, 0, 2**63 - 1, -(2**63)]),
        lambda: rng.randrange(-(2**63), 2**63) >> rng.randrange(64),
        lambda: rng.uniform(-1, 1) * 10.0 ** rng.choice([-300, -5, 0, 5, 300]),
    ]
    containers = [
        lambda: [random_value(rng, depth + 1) for _ in range(rng.randrange(5))],
        lambda: {text(): random_value(rng, depth + 1) for _ in range(rng.randrange(5))},
    ]
    return rng.choice(leaves + containers * (4 - depth))()


def test_values_read_as_python_wrote_them(tmp_path):
    rng = random.Random(1)
    values = [random_value(rng) for _ in range(300)]
    texts = [
        json.dumps(value, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1, "\t"])).encode()
        for value in values
    ]
    assert read_contents("json", texts, tmp_path) == values
    assert read_contents("skip", texts, tmp_path) == [True] * len(values)


@pytest.mark.parametrize("kind", ["json", "skip"])
def test_refuses_exactly_what_python_refuses(kind, tmp_path):
    whole = '{"a": [1, -2.5e+3, 0.1E-2, true, false, null, NaN, -Infinity, {}], "b c": {"d": [[], "e"]}}'
    texts = [whole[:i] for i in range(len(whole) + 1)]
    texts += [whole[:i] + new + whole[i + 1 :] for i in range(len(whole)) for new in ["", *',:"0]}']]

    def python_refuses(text):
        try:
            json.loads(text)
        except ValueError:
            return True
        return False

    results = read_contents(kind, [text.encode() for text in texts], tmp_path)
    refused = {text for text, result in zip(texts, results, strict=True) if isinstance(result, Refused)}
    assert refused == set(filter(python_refuses, texts))


def test_what_is_not_text_becomes_the_replacement_character(tmp_path):
    (result,) = read_contents("json", [rb'["a\ud800b", "\u0000", "\q", "\u12x", "\udc00\u00e9"]'], tmp_path)
    assert result == ["a\ufffdb", "\ufffd", "\ufffd", "\ufffd12x", "\ufffdé"]


def test_limits(tmp_path):
    texts = [b"[" * 128 + b"]" * 128, b"[" * 100_000, b"1" * 401, b"9223372036854775808"]
    assert read_contents("json", texts, tmp_path) == [
        json.loads(texts[0]),
        Refused("nesting is too deep at 129"),
        Refused("a number is too long at 401"),
        2.0**63,
    ]
