"""The recorder builds for each kind of core, from its sources and from its bundle."""

import re

import pytest
from bundle import write_bundle
from cortex_m import COMPILERS, FLAGS, WARNINGS, compile_recorder, run

# Arithmetic that a core has no instruction for. Nothing of the C library's, and no atomics.
COMPILER_HELPER = re.compile(r"__aeabi_(?!mem)\w+|__gnu_thumb1_case_\w+|__[a-z]+[ds][fi][23]?")


def needed_from_outside(*objects):
    symbols = [line.split()[-2:] for line in run("nm", "-g", *objects).splitlines() if " " in line]
    defined = {name for kind, name in symbols if kind != "U"}
    assert "ets_span_begin" in defined
    return {name for _, name in symbols if name not in defined and not COMPILER_HELPER.fullmatch(name)}


@pytest.mark.parametrize("target", COMPILERS)
def test_sources_need_no_library(target, tmp_path):
    assert needed_from_outside(*compile_recorder(tmp_path, target)) == set()


@pytest.mark.parametrize("level", ["-Os", "-O2"])
@pytest.mark.parametrize("target", COMPILERS)
def test_bundle_needs_no_library_and_no_include_path(target, level, tmp_path):
    write_bundle(tmp_path)
    run(*COMPILERS[target], *FLAGS, *WARNINGS, level, "-c", "etscope_record.c", folder=tmp_path)
    assert needed_from_outside(tmp_path / "etscope_record.o") == set()


def test_bundle_header_is_cpp_too(tmp_path):
    write_bundle(tmp_path)
    run(*COMPILERS["Cortex-M4"], "-xc++", "-Wall", "-Werror", "-fsyntax-only", tmp_path / "etscope_record.h")
