"""Replays the fuzzers' seeds and findings through every question, without libFuzzer."""

import pytest
from fuzz.seeds import FINDINGS, SEEDS, write_seeds
from support import paths
from support.command import Command

replay = Command(paths.COMMAND.with_name("fuzz_replay"))


@pytest.mark.parametrize("target", SEEDS)
def test_seeds_are_accepted(tmp_path, target):
    """A seed that is refused would leave its fuzzer at the parser's door."""
    seeds = write_seeds(target, paths.COMMAND.parent, tmp_path)
    assert replay(target, *seeds).stdout.split() == ["accepted"] * len(seeds)


@pytest.mark.parametrize("path", sorted(FINDINGS.glob("*/*")), ids=lambda p: f"{p.parent.name}/{p.name}")
def test_a_finding_stays_fixed(path):
    assert replay(path.parent.name, path).stdout in ("accepted\n", "refused\n")
