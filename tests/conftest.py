"""Fixtures for every end-to-end test."""

import pytest
from support import paths
from support.command import Command
from support.docs import Shell


@pytest.fixture(scope="session")
def etscope():
    """The command: etscope("report", trace).stdout, or etscope.json("report", trace)."""
    return Command(paths.COMMAND)


@pytest.fixture
def shell(tmp_path):
    """Runs commands from the docs, in tmp_path: shell(block("run/inputs.sh")).stdout."""
    return Shell(tmp_path)


@pytest.fixture(scope="session")
def corpus():
    """Files that ExecuTorch's own exporter, ETDumpGen and Inspector wrote."""
    return paths.reference_folder("corpus")


@pytest.fixture(scope="session")
def public():
    """Files that other people made."""
    return paths.reference_folder("public")
