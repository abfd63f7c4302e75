"""A trace in each backend's convention. The times are chosen so that the totals can be worked out by eye."""

import base64
import json
import struct

import pytest
from support.etdump import delegate_call, delegated, execution, load, span, write

WRAP = 1 << 32


@pytest.fixture
def report(etscope, tmp_path):
    """The execution of a method that is one delegate call, from 100 to 10,100, with 200 ticks around it."""

    def run(*events, options=(), loaded=(), call=(100, 10_100)):
        start, end = call
        whole = execution(start - 100, end + 100, *delegate_call(0, start, end, *events))
        trace = write(tmp_path / "trace.etdp", [load(0, 0, *loaded), whole, whole])
        return etscope.execution(trace, "--by", "instruction", *options)

    return run


def inside(group):
    """Each row within the delegate as name: (amount, unit, whether it is part of the total)."""
    rows = [row for row in group["rows"] if row["kind"] in ("delegated", "counter")]
    return {row["name"]: (pytest.approx(row["self"]), row["unit"], row["share"] is not None) for row in rows}


def check_total(group, backend, unexplained, total=10_200):
    assert group["total"]["mean"] == total
    assert sum(row["self"] for row in group["rows"] if row["share"] is not None) == pytest.approx(total)
    (overhead,) = (row for row in group["rows"] if row["kind"] == "delegate_overhead")
    assert (overhead["backend"], overhead["self"]) == (backend, pytest.approx(unexplained))


def operators(group):
    return {row["name"]: (row["calls"], row["self"]) for row in group["rows"] if row["kind"] == "delegated"}


def clock(backend, rate, width):
    return delegated(f"etscope:clock:{backend}", 0, 0, struct.pack("<QB", rate, width))


def test_xnnpack_kernels_never_nest(report):
    events = [
        delegated("Add (ND) #1", 1000, 1000),
        delegated("Fully Connected (NC, F32) GEMM #1", 1000, 7000),
        delegated("Add (ND) #2", 7000, 9000),
    ]
    group = report(*events)
    check_total(group, "XnnpackBackend", unexplained=2000)
    assert inside(group)["Fully Connected (NC, F32) GEMM #1"] == (6000, "ns", True)
    assert operators(report(*events, options=["--by", "op"])) == {
        "Add (ND)": (2, 2000),
        "Fully Connected (NC, F32) GEMM": (1, 6000),
    }


@pytest.mark.parametrize("dump_metadata", [b"\x00", b"\x21\x03"])
def test_neutron_cycles_are_not_time(report, dump_metadata):
    group = report(
        delegated(0, WRAP - 100, 224, b"\x17"),
        delegated(1, 224, 872, b"\x05"),
        delegated(2, 872, 9000, dump_metadata),
    )
    check_total(group, "NeutronBackend", unexplained=10_000)
    assert inside(group) == {
        "Neutron kernel 23": (324, "cycles", False),
        "Neutron kernel 5": (648, "cycles", False),
        "Profiling dump": (8128, "ticks", False),
    }


def test_a_declared_clock_turns_cycles_into_time(report):
    group = report(
        delegated(0, WRAP - 100, 224, b"\x17"),
        delegated(1, 224, 872, b"\x05"),
        delegated(2, 872, 900, b"\x00\x01"),
        loaded=[clock("NeutronBackend", 324_000_000, 32)],
    )
    check_total(group, "NeutronBackend", unexplained=7000)
    assert inside(group)["Neutron kernel 23"] == (1000, "ns", True)
    assert inside(group)["Profiling dump"] == (28, "ticks", False)


def test_ethos_u_nests_plain_spans_across_a_wrap(etscope, tmp_path):
    call = delegate_call(
        0,
        WRAP - 1000,
        9000,
        span("+EthosUBackend::execute()handles.input.memcpy()", WRAP - 800, WRAP - 700),
        span("+EthosUBackend::execute()handles.input.memcpy()", WRAP - 700, WRAP - 500),
        span("+EthosUBackend::execute()NPU", WRAP - 400, 7600),
        span("EthosUBackend::execute()", WRAP - 900, 8100),
    )
    trace = write(tmp_path / "trace.etdp", [execution(WRAP - 1100, 9100, *call)])
    group = etscope.execution(trace)
    check_total(group, "EthosUBackend", unexplained=1000)
    assert inside(group) == {
        "Ethos-U input memcpy": (300, "cycles", True),
        "Ethos-U NPU": (8000, "cycles", True),
        "Ethos-U execute": (700, "cycles", True),
    }
    timed = etscope.execution(trace, "--tick-rate", 500_000_000)
    assert inside(timed)["Ethos-U NPU"] == (16_000, "ns", True)


def test_ethos_u_on_linux_counts_nanoseconds(report):
    start = 5 * 10**9
    group = report(
        span("+EthosUBackend::execute()NPU", start + 400, start + 8400), call=(start, start + 10_000)
    )
    assert inside(group) == {"Ethos-U NPU": (8000, "ns", True)}


def test_vgf_steps_nest(report):
    group = report(
        delegated("VGF_COPY_INPUTS", 300, 800),
        delegated("VGF_QUEUE_SUBMIT_AND_WAIT_FENCE", 1000, 7000),
        delegated("VGF_TIMESTAMP_QUERY_READBACK", 7000, 7400),
        delegated("VGF_DISPATCH_AND_WAIT", 900, 7900),
        delegated("VGF_NEURAL_STATISTICS", 7900, 7900, b'{"schema": "executorch.vgf.neural_statistics"}'),
        delegated("VGF_COPY_OUTPUTS", 8000, 8300),
        delegated("VGF_EXECUTE", 200, 9200),
    )
    check_total(group, "VgfBackend", unexplained=1000)
    assert {name: amount for name, (amount, _, _) in inside(group).items()} == {
        "VGF_COPY_INPUTS": 500,
        "VGF_QUEUE_SUBMIT_AND_WAIT_FENCE": 6000,
        "VGF_TIMESTAMP_QUERY_READBACK": 400,
        "VGF_DISPATCH_AND_WAIT": 600,
        "VGF_COPY_OUTPUTS": 300,
        "VGF_EXECUTE": 1200,
    }


def vgf_statistics(version=1, data="AP8QIA=="):
    def blob(text):
        return {"available": True, "encoding": "base64", "data": text}

    segment = {
        "segment_id": 3,
        "debug_database": {"available": False},
        "statistics_info": blob(base64.b64encode(b"cycles per task").decode()),
        "statistics_memory": blob(data),
    }
    document = {
        "schema": "executorch.vgf.neural_statistics",
        "schema_version": version,
        "segments": [segment],
    }
    return json.dumps(document).encode()


def inspected_metadata(etscope, tmp_path, metadata):
    call = delegate_call(0, 10, 90, delegated("VGF_NEURAL_STATISTICS", 20, 20, metadata))
    trace, table = write(tmp_path / "trace.etdp", [execution(0, 100, *call)]), tmp_path / "table.tsv"
    etscope("inspect", "--etdump_path", trace, "--include_delegate_debug_data", "--tsv_path", table)
    return table.read_text()


def test_vgf_statistics_are_decoded_as_the_inspector_decodes_them(etscope, tmp_path):
    from executorch.devtools.inspector.vgf_neural_statistics import parse_vgf_neural_statistics_metadata

    (segment,) = parse_vgf_neural_statistics_metadata(vgf_statistics())["segments"]
    info, memory = (segment[blob]["raw_data"] for blob in ("statistics_info", "statistics_memory"))
    assert (
        f"segment 3; debug_database unavailable; statistics_info {len(info)} bytes: {info.decode()}; "
        f"statistics_memory {len(memory)} bytes: 0x{memory.hex()}"
    ) in inspected_metadata(etscope, tmp_path, vgf_statistics())

    for refused, reason in [(vgf_statistics(version=3), "version 3"), (vgf_statistics(data="A*"), "base64")]:
        with pytest.raises(ValueError, match=reason.split()[0]):
            parse_vgf_neural_statistics_metadata(refused)
        assert reason in inspected_metadata(etscope, tmp_path, refused)


def test_qnn_mixes_units(report):
    events = [
        delegated("RPC (execute) time (us)", 0, 9),
        delegated("Accelerator (execute) time (us)", 0, 7),
        delegated("Accelerator (execute) time (cycles)", 0, 5000),
        delegated("aten_add_tensor:OpId_61 (cycles)", 0, 3000),
        delegated("aten_add_tensor_1:OpId_62 (cycles)", 0, 1500),
        delegated("aten_relu_default:OpId_63 (us)", 0, 2),
        delegated("Number of HVX threads used (count)", 0, 4),
        delegated("Spill (bytes)", 0, 1 << 33),
        delegated("Something of the backend's own", 0, 77),
    ]
    group = report(*events)
    check_total(group, "QnnBackend", unexplained=8000)
    assert inside(group) == {
        "RPC (execute) time (us)": (9000, "ns", False),
        "Accelerator (execute) time (us)": (7000, "ns", False),
        "Accelerator (execute) time (cycles)": (5000, "cycles", False),
        "aten_add_tensor:OpId_61 (cycles)": (3000, "cycles", False),
        "aten_add_tensor_1:OpId_62 (cycles)": (1500, "cycles", False),
        "aten_relu_default:OpId_63 (us)": (2000, "ns", True),
        "Number of HVX threads used (count)": (4, "count", False),
        "Spill (bytes)": (1 << 33, "bytes", False),
        "Something of the backend's own": (77, "ticks", False),
    }
    assert operators(report(*events, options=["--by", "op"]))["aten_add_tensor"] == (2, 4500)


def test_vulkan_shaders_are_within_the_step_that_waits(report):
    tensors = [{"type": "TENSOR", "sizes": sizes} for sizes in ([2, 8], [8, 4], [2, 4])]
    operator = {"name": "aten.mm.default", "delegate_node_id": 1, "args": tensors}
    gpu = 7_000_000_000_000
    group = report(
        delegated("ETVK_COPY_INPUTS", 300, 800),
        delegated("ETVK_COMPUTE_GRAPH_EXECUTE", 1000, 8000),
        delegated("ETVK_COPY_OUTPUTS", 8000, 8500),
        delegated(
            json.dumps({"kernel_name": "nchw_to_image", "operator_id": 0, "dispatch_id": 0}), gpu, gpu + 1000
        ),
        delegated(
            json.dumps({"operator": operator, "kernel_name": "matmul", "dispatch_id": 1}),
            gpu + 1000,
            gpu + 4000,
        ),
        delegated('{Blit_Float_to_Half, "dispatch_id": 2}', gpu + 4000, gpu + 4500),
        delegated("ETVK_EXECUTE", 200, 9200),
    )
    check_total(group, "VulkanBackend", unexplained=1000)
    assert {name: amount for name, (amount, _, _) in inside(group).items()} == {
        "ETVK_COPY_INPUTS": 500,
        "ETVK_COMPUTE_GRAPH_EXECUTE": 2500,
        "ETVK_COPY_OUTPUTS": 500,
        "nchw_to_image": 1000,
        "matmul": 3000,
        "Blit_Float_to_Half": 500,
        "ETVK_EXECUTE": 1000,
    }
    assert [row["shapes"] for row in group["rows"] if row["name"] == "matmul"] == [[[2, 8], [8, 4]]]


def test_older_vulkan_has_workgroups_as_metadata(report):
    workgroups = struct.pack("<6I", 300, 2, 1, 64, 1, 1)
    events = [delegated(f"conv2d_float_{i}", 10**12, 10**12 + 1500, workgroups) for i in (0, 11)]
    group = report(*events)
    check_total(group, "VulkanBackend", unexplained=7000)
    assert {row["detail"] for row in group["rows"] if row["kind"] == "delegated"} == {
        "global 300x2x1, local 64x1x1"
    }
    assert operators(report(*events, options=["--by", "op"])) == {"conv2d_float": (2, 3000)}


def test_core_ml_times_are_estimates(report):
    def operation(name, start, end, unit):
        metadata = json.dumps({"preferredComputeUnit": unit, "estimatedCost": 0.5}).encode()
        return delegated(name, 10**15 + start, 10**15 + end, metadata)

    group = report(operation("y:ios16.conv", 0, 6000, "NE"), operation("z:ios16.relu", 6000, 7000, "CPU"))
    check_total(group, "CoreMLBackend", unexplained=3000)
    rows = [row for row in group["rows"] if row["kind"] == "delegated"]
    assert [(row["self"], row["detail"], row["estimated"]) for row in rows] == [
        (6000, "on Neural Engine", True),
        (1000, "on CPU", True),
    ]


def test_an_unknown_backend_nests_what_is_on_the_hosts_clock(report):
    group = report(
        delegated(4, 1000, 3000), delegated("all", 500, 9500), delegated("device", 10**9, 10**9 + 40)
    )
    check_total(group, None, unexplained=1000)
    assert inside(group) == {
        "4": (2000, "ns", True),
        "all": (7000, "ns", True),
        "device": (40, "ticks", False),
    }


@pytest.mark.parametrize("metadata", [b"\x07", b"\x07\x01"])
def test_an_id_with_short_metadata_is_not_enough_to_be_neutrons(report, metadata):
    group = report(delegated(0, 1000, 3000, metadata), delegated(1, 3000, 4000, metadata))
    check_total(group, None, unexplained=7000)
    assert inside(group) == {"0": (2000, "ns", True), "1": (1000, "ns", True)}


def test_a_huge_name_is_kept_but_not_read(report):
    name = "x" * 9000 + " #1"
    group = report(delegated(name, 1000, 3000))
    check_total(group, None, unexplained=10_000)
    assert inside(group) == {name: (2000, "ticks", False)}


def test_a_silent_delegate_is_all_overhead(report):
    check_total(report(), None, unexplained=10_000)


def test_counters_are_never_time(report):
    group = report(
        *(delegated(f"etscope:{unit}:my {unit}", 0, 500) for unit in ("count", "bytes", "cycles", "ns"))
    )
    check_total(group, None, unexplained=10_000)
    assert inside(group) == {f"my {unit}": (500, unit, False) for unit in ("count", "bytes", "cycles", "ns")}


def test_a_clock_is_not_lent_to_another_backend(report):
    work = delegated("work", 10**9, 10**9 + 40)
    two_clocks = [clock("A", 1000, 32), clock("B", 2000, 32)]
    assert inside(report(work, loaded=two_clocks)) == {"work": (40, "ticks", False)}
    in_the_call = report(clock("B", 10_000_000, 32), work, loaded=two_clocks)
    check_total(in_the_call, "B", unexplained=6000)
    check_total(
        report(delegated("Add (ND) #1", 200, 700), loaded=two_clocks[:1]), "XnnpackBackend", unexplained=9500
    )
