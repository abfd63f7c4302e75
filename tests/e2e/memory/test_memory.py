"""`etscope memory`, against ExecuTorch's MethodMeta and the lifetimes that its planner used."""

import csv
import io
import operator

import pytest
from support import etdump, paths
from support.command import Command
from support.schemas import instruction, kernel, method, place, tensor, write_program
from support.scripted import Journal

DEMO = [paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]


def only_arena(etscope, *files):
    (plan,) = etscope.json("memory", *files)["methods"]
    (arena,) = plan["arenas"]
    return arena


@pytest.mark.parametrize("path", [DEMO[0], *paths.reference_files("corpus", "*.pte")], ids=lambda p: p.name)
def test_arena_sizes_equal_method_meta(etscope, path):
    expected = Command(paths.COMMAND.with_name("print_method_meta"))(path).stdout.splitlines()
    for plan, line in zip(etscope.json("memory", path)["methods"], expected, strict=True):
        assert [plan["method"], *(str(arena["size"]) for arena in plan["arenas"])] == line.split()
        for arena in plan["arenas"]:
            assert max(arena["live"]) == arena["peak"] == sum(tensor["size"] for tensor in arena["tensors"])
            assert arena["peak"] + arena["waste"] == arena["size"]


def planner_live_bytes(program):
    """For each instruction, the bytes of the tensors that ExecuTorch's planner holds to be alive."""
    from executorch.exir import memory
    from executorch.exir.memory_planning import get_node_tensor_specs

    nodes = list(program.exported_program().graph.nodes)
    specs = [spec for node in nodes for spec in get_node_tensor_specs(node) if spec and spec.mem_id]
    silent = (memory.alloc, memory.view, operator.getitem)
    return [
        sum({s.mem_offset: s.nbytes() for s in specs if s.lifetime[0] <= index <= s.lifetime[1]}.values())
        for index, node in enumerate(nodes)
        if node.op == "call_function" and node.target not in silent
    ]


@pytest.mark.parametrize("delegated", [False, True], ids=["portable", "xnnpack"])
def test_live_bytes_equal_the_planners(etscope, tmp_path, delegated):
    import torch
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    class Attention(torch.nn.Module):
        """It has views, a residual, operators with several results, a cache and an unused input."""

        def __init__(self):
            super().__init__()
            self.norm = torch.nn.LayerNorm(16)
            self.qkv = torch.nn.Linear(16, 48)
            self.out = torch.nn.Linear(16, 16)
            self.register_buffer("cache", torch.zeros(1, 8, 16))

        def forward(self, x, unused):
            q, k, v = self.qkv(self.norm(x)).chunk(3, dim=-1)
            self.cache.add_(k.cumsum(1))
            scores = (q @ self.cache.transpose(1, 2)).softmax(-1)
            mixed = (scores @ v).reshape(4, 32).cumsum(0).reshape(1, 8, 16)
            return x + self.out(mixed), scores

    program = to_edge_transform_and_lower(
        torch.export.export(Attention().eval().requires_grad_(False), (torch.ones(1, 8, 16), torch.ones(64))),
        partitioner=[XnnpackPartitioner()] if delegated else None,
    ).to_executorch()
    (tmp_path / "model.pte").write_bytes(program.buffer)
    arena = only_arena(etscope, tmp_path / "model.pte")
    assert arena["live"] == planner_live_bytes(program)
    assert arena["state"] == 8 * 16 * 4


def test_tensors_at_the_peak_get_their_modules(etscope, corpus):
    """A block's residual is alive while its depthwise convolution is normalised."""
    arena = only_arena(etscope, corpus / "cnn_portable.pte", corpus / "cnn_portable.etrecord")
    largest = {tuple(tensor["modules"]) for tensor in arena["tensors"] if tensor["sizes"] == [1, 16, 16, 16]}
    assert largest == {("",), ("blocks.0.depthwise",), ("blocks.0.norm",)}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """input -> add -> (a view) -> delegate, with state and scratch -> output."""
    state = tensor([8], 0, data_buffer_idx=1, extra_tensor_info={"fully_qualified_name": "cache"})
    values = [state, tensor([16], 32), tensor([64], 96), tensor([8, 8], 96), tensor([4], 32)]
    call = instruction("DelegateCall", args=[3, 0, 4], scratch=[{"allocation": place(352), "size": 512}])
    plan = method(values, [kernel(1, 2), call], [1024], inputs=[1], outputs=[4], delegates=[{"id": "Npu"}])
    return write_program(tmp_path_factory.mktemp("memory") / "small.pte", plan)


def test_text(etscope, small):
    assert etscope("memory", small.name, "--top", 3, cwd=small.parent).stdout == (
        f"""\
small.pte: {small.stat().st_size} B

forward, arena 1: 1.00 KiB (1024 bytes)
  816 B alive at the peak, in instruction 1 (Npu)
  208 B (20.3%) wasted on gaps and alignment
  32 B of state that lasts from run to run
  512 B of scratch for one call, at most
  Live bytes over 2 instructions:
  ▃▇

At the peak  Share  Tensor       Role          Alive  Written by     Module
      512 B  62.7%               scratch         1-1  Npu
      256 B  31.4%  float32[64]  intermediate    0-1  aten::add.out
       32 B   3.9%  float32[8]   state           0-1                 cache
       16 B   2.0%  (1 more)
"""
    )


def test_csv_and_markdown(etscope, small):
    rows = list(csv.DictReader(io.StringIO(etscope("memory", small, "--format", "csv").stdout)))
    assert [(row["kind"], int(row["bytes"])) for row in rows if row["arena"]] == [
        ("arena", 1024),
        ("peak", 816),
        ("waste", 208),
        ("scratch", 512),
        ("intermediate", 256),
        ("state", 32),
        ("output", 16),
        ("live", 32 + 64 + 256),
        ("live", 816),
    ]
    assert "\n### forward, arena 1" in etscope("memory", small, "--format", "markdown").stdout


def test_state_of_one_shape_shares_a_row(etscope, tmp_path):
    """Keys and values alternate, and each is smaller than the input."""
    caches = [tensor([2, 8] if index % 2 else [8, 2], 64 * index) for index in range(5)]
    plan = method([*caches, tensor([25], 320)], [], [420], inputs=[5])
    path = write_program(tmp_path / "cache.pte", plan)
    assert etscope("memory", path).stdout.endswith(
        """
forward, arena 1: 420 B
  420 B alive
  320 B of state that lasts from run to run

At the peak  Share  Tensor             Role
      192 B  45.7%  3 x float32[8, 2]  state
      128 B  30.5%  2 x float32[2, 8]  state
      100 B  23.8%  float32[25]        input
"""
    )
    assert "228 B  54.3%  (3 more)" in etscope("memory", path, "--top", 1).stdout
    assert len(only_arena(etscope, path)["tensors"]) == 6


FLAG = {"val_type": "Bool", "val": {}}


def test_what_a_loop_reads_is_alive_throughout(etscope, tmp_path):
    values = [tensor([1], 0), tensor([10], 16), tensor([100], 64), tensor([1000], 512), FLAG]
    back = instruction("JumpFalseCall", cond_value_index=4, destination_instruction=1)
    plan = method(values, [kernel(0, 1), kernel(1, 2), kernel(2, 3), back], [8192], inputs=[0], outputs=[3])
    assert only_arena(etscope, write_program(tmp_path / "loop.pte", plan))["live"] == [44, 440, 4440, 4040]


def test_moves_and_dynamic_views_keep_their_source_alive(etscope, tmp_path):
    values = [tensor([1], 0), tensor([10], 16), tensor([10]), tensor([10]), tensor([100], 64)]
    steps = [
        kernel(0, 1),
        instruction("MoveCall", move_from=1, move_to=2),
        instruction("KernelCall", op_index=1, args=[2, 3]),
        kernel(3, 4),
    ]
    operators = [{"name": "aten::add"}, {"name": "executorch_prim::et_view", "overload": "default"}]
    plan = method(values, steps, [512], inputs=[0], outputs=[4], operators=operators)
    assert only_arena(etscope, write_program(tmp_path / "move.pte", plan))["live"] == [44, 40, 40, 440]


def test_a_tensor_that_nothing_writes_is_a_kernels_scratch(etscope, tmp_path):
    """Cortex-M kernels take their scratch as an argument, here in the place of a tensor that is dead."""
    values = [tensor([100], 0), tensor([10], 400), tensor([5], 0), tensor([1], 32)]
    plan = method(values, [kernel(0, 1), kernel(1, 2, 3)], [440], inputs=[0], outputs=[3])
    arena = only_arena(etscope, write_program(tmp_path / "scratch.pte", plan))
    assert (arena["live"], arena["scratch"]) == ([440, 64], 20)


def test_an_input_that_nothing_reads_gives_up_its_place(etscope, tmp_path):
    values = [tensor([8], 32), tensor([8], 0), tensor([8], 0)]
    plan = method(values, [kernel(0, 2)], [64], inputs=[0, 1], outputs=[2])
    path = write_program(tmp_path / "unused.pte", plan)
    assert (only_arena(etscope, path)["live"], etscope("memory", path).stderr) == ([64], "")


def test_an_arena_may_pass_4_gib(etscope, tmp_path):
    plan = method([tensor([2**15, 2**15], 2**32)], [kernel(0)], [2**33], outputs=[0])
    (held,) = only_arena(etscope, write_program(tmp_path / "large.pte", plan))["tensors"]
    assert (held["offset"], held["size"]) == (2**32, 2**32)


def test_an_inconsistent_plan_is_said_to_be(etscope, tmp_path):
    values = [tensor([8], 0), tensor([8], 16), tensor([8], 32)]
    plan = method(values, [kernel(0, 1), kernel(1, 2)], [48], inputs=[0], outputs=[2])
    outside, overlap = etscope.json("memory", write_program(tmp_path / "bad.pte", plan))["warnings"]
    assert "1 tensor outside its arenas" in outside
    assert "tensors overlap in arena 1" in overlap


def test_memory_outside_the_plan(etscope, tmp_path):
    weight = tensor([10], extra_tensor_info={"fully_qualified_name": "fc.weight", "location": "EXTERNAL"})
    plan = method([weight, weight, tensor([3]), tensor([4])], [kernel(0, 1, 2, 3)], inputs=[2], outputs=[3])
    path = write_program(tmp_path / "unplanned.pte", plan, method([], [], name="get_size"))
    ours, _ = etscope.json("memory", path)["methods"]
    assert (ours["external_weights"], ours["unplanned"]) == (40, 28)
    assert "No planned memory: get_size." in etscope("memory", path).stdout


def test_choosing_a_method(etscope, tmp_path):
    path = write_program(tmp_path / "two.pte", method([], [], name="prefill"), method([], [], name="decode"))
    assert [plan["method"] for plan in etscope.json("memory", path, "--method", "decode")["methods"]] == [
        "decode"
    ]
    assert "it has prefill, decode" in etscope("memory", path, "--method", "forward", status=2).stderr


def needed(etscope, *files):
    return {use["name"]: use["needed"] for use in etscope.json("memory", *files)["allocators"]}


def test_allocations_that_etdumpgen_wrote(etscope, corpus):
    pools = needed(etscope, corpus / "cnn_portable.allocations.etdp")
    assert pools == {"method_pool": 4096 + 1000, "temporary_pool": 256}


def test_the_pools_of_a_real_run(etscope, tmp_path):
    """Loading takes the method pool, so more runs need no more of it."""
    for runs in (1, 3):
        etscope("run", DEMO[0], "--runs", runs, "-o", tmp_path / f"{runs}.ets")
    pools = needed(etscope, tmp_path / "1.ets")
    assert pools["method_pool"] > 0
    assert needed(etscope, tmp_path / "3.ets", *DEMO) == pools
    assert etscope("memory", tmp_path / "1.ets").stderr == ""


def test_pools_without_their_load_are_said_to_be_too_small(etscope, tmp_path):
    journal = Journal()
    journal.begin_run("decode")
    journal.call(
        "ets_record_allocation", journal.call("ets_record_allocator", journal.name("method_pool")), 8
    )
    journal.kernel(0, "mm.out", 10)
    journal.call("ets_run_end")
    (warning,) = etscope.json("memory", journal.save(tmp_path / "late.ets"))["warnings"]
    assert "the load of decode was not recorded" in warning


def test_a_pool_needs_its_sum_and_the_temporary_pool_its_peak(etscope, tmp_path):
    def block(*allocations):
        events = [{"allocation_event": {"allocator_id": i, "allocation_size": n}} for i, n in allocations]
        return {"allocators": [{"name": "method_pool"}, {"name": "temporary_pool"}], "events": events}

    path = etdump.write(tmp_path / "pools.etdp", [block((1, 100), (2, 30)), block((1, 20), (2, 50), (7, 1))])
    expected = {"method_pool": 120, "temporary_pool": 50, "allocator 7": 1}
    assert needed(etscope, path) == expected
    assert needed(etscope, path, path) == expected
    assert "for the ABI that ran" in etscope("memory", path).stdout


def test_files_with_nothing_to_show_say_what_to_add(etscope, tmp_path):
    path = etdump.write(tmp_path / "plain.etdp", [etdump.execution(1, 2)])
    assert "has no allocations" in etscope("memory", path, status=2).stderr
    assert "add the .pte" in etscope("memory", DEMO[1], status=2).stderr
