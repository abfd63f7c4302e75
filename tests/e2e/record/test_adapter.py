"""etscope::ETDumpGen beside ExecuTorch's, on real models, judged by ExecuTorch's Inspector."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.paths import BUILD, DATA, DEMO, ROOT
from support.tools import require

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

TRANSFORMER = DATA / "runtime" / "transformer.pte"
MODELS = pytest.mark.parametrize("model", [TRANSFORMER, DEMO / "model.pte"], ids=["portable", "xnnpack"])


def trace(generator, model, folder, buffer_size=0, tensors=False, runs=2):
    """Returns the Inspector's arguments."""
    files = {"etdump_path": str(folder / f"{generator}.etdp")}
    if tensors:
        files["debug_buffer_path"] = str(folder / f"{generator}.bin")
    dump, *debug_buffer = files.values()
    command = [BUILD / "tests/runtime/trace_model", generator, model, dump, str(buffer_size), *debug_buffer]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "RUNS": str(runs)})
    return files


def inspect(**files):
    from executorch.devtools import Inspector

    return Inspector(**files).event_blocks


def without_times(blocks):
    return [
        (
            block.name,
            event.name,
            event._instruction_id,
            event.is_delegated_op,
            event.delegate_debug_identifier,
            event.op_types,
            event.module_hierarchy,
            event.raw_delegate_debug_metadatas,
            event.perf_data and len(event.perf_data.raw),
        )
        for block in blocks
        for event in block.events
    ]


@MODELS
@pytest.mark.parametrize("buffer_size", [0, 300_000], ids=["heap", "static"])
def test_the_inspector_sees_the_same_events(model, buffer_size, tmp_path):
    record = {"etrecord": str(DEMO / "model.etrecord")} if model.parent == DEMO and not buffer_size else {}
    ours, theirs = (
        without_times(inspect(**trace(generator, model, tmp_path, buffer_size), **record))
        for generator in ("etscope", "upstream")
    )
    assert len(theirs) > 40
    assert ours == theirs


@MODELS
def test_the_inspector_sees_the_same_tensors(model, tmp_path):
    def tensors(generator):
        blocks = inspect(**trace(generator, model, tmp_path, tensors=True))
        values = [value for block in blocks for event in block.events for value in event.debug_data]
        values += blocks[-1].run_output
        return [tensor for value in values for tensor in (value if isinstance(value, list) else [value])]

    ours, theirs = tensors("etscope"), tensors("upstream")
    assert len(ours) == len(theirs) >= 6
    for our, their in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(our.numpy(), their.numpy(), strict=True)


def test_the_inspector_reads_a_trace_from_run(etscope, tmp_path):
    journal, dump, buffer = tmp_path / "run.ets", tmp_path / "run.etdp", tmp_path / "run.bin"
    etscope(
        "run",
        TRANSFORMER,
        "--input",
        TRANSFORMER.with_suffix(".input.npy"),
        "--tensors",
        "all",
        "-o",
        journal,
    )
    etscope("export", journal, "--to", "etdump", "-o", dump, "--debug-buffer-out", buffer)
    (output,) = inspect(etdump_path=str(dump), debug_buffer_path=str(buffer))[-1].run_output
    np.testing.assert_allclose(output.numpy(), np.load(TRANSFORMER.with_suffix(".output.npy")), atol=1e-4)


@pytest.mark.parametrize(
    ("model", "size"), [(TRANSFORMER, 200_000), (TRANSFORMER, 8_000_000), (DEMO / "model.pte", 200_000)]
)
def test_a_static_buffer_holds_as_much_as_upstreams(etscope, model, size, tmp_path):
    """Upstream aborts when it is full, so it must not get through the runs of which we keep a part."""
    too_many = size // (1500 if model.parent == DEMO else 8000)
    runs = etscope.events(trace("etscope", model, tmp_path, size, runs=too_many)["etdump_path"])[-1]["run"]
    assert 2 < runs < too_many
    with pytest.raises(subprocess.CalledProcessError, match="SIGABRT"):
        trace("upstream", model, tmp_path, size, runs=runs - 1)


def build_consumer(folder, *options, target):
    import executorch

    tools = Path(sys.executable).parent
    cmake, wheel = tools / "cmake", executorch.__path__[0]
    source = ROOT / "tests" / "runtime" / "consumer"
    configure = [cmake, "-S", source, "-B", folder, "-GNinja", f"-DCMAKE_MAKE_PROGRAM={tools / 'ninja'}"]
    for command in (
        [*configure, f"-DWHEEL={wheel}", *options],
        [cmake, "--build", folder, "-j2", "-t", target],
    ):
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def test_another_project_takes_it_with_add_subdirectory(etscope, tmp_path):
    build_consumer(tmp_path, target="consumer")
    subprocess.run([tmp_path / "consumer", DEMO / "model.pte", tmp_path / "trace.ets"], check=True)
    assert etscope.execution(tmp_path / "trace.ets")["method"] == "forward"


def test_it_compiles_for_cortex_m_without_exceptions_or_rtti(tmp_path):
    require("arm-none-eabi-g++")
    flags = "-mcpu=cortex-m4 -mthumb -Os"
    build_consumer(
        tmp_path,
        "-DCMAKE_SYSTEM_NAME=Generic",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
        "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
        "-DCMAKE_CXX_COMPILER=arm-none-eabi-g++",
        f"-DCMAKE_C_FLAGS={flags}",
        f"-DCMAKE_CXX_FLAGS={flags} -fno-exceptions -fno-rtti",
        target="etscope_executorch",
    )
    library = tmp_path / "etscope" / "executorch" / "libetscope_executorch.a"
    needed = subprocess.check_output(["arm-none-eabi-nm", "--undefined-only", library], text=True)
    assert "ets_etdump_write_in_place" in needed
    for unwanted in ("__cxa_throw", "__gxx_personality", "type_info", "ets_recorder_open", "flatcc"):
        assert unwanted not in needed
