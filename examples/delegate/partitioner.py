"""The example delegate's export side: what it takes, what it fuses, and each kernel's nodes."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import torch
from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.canonical_partitioners.pattern_op_partitioner import (
    generate_partitions_from_list_of_nodes,
)
from executorch.exir.backend.compile_spec_schema import CompileSpec
from executorch.exir.backend.partitioner import DelegationSpec, Partitioner, PartitionResult
from executorch.exir.backend.utils import DelegateMappingBuilder, tag_constant_data
from executorch.exir.dialects._ops import ops
from torch.export import ExportedProgram
from torch.fx import Node

Region = tuple[int, int]
NOWHERE = (0, 0)


class Function(IntEnum):
    """As in accelerator.c."""

    LINEAR = 1
    LINEAR_RELU = 2
    ADD = 3
    ADD_RELU = 4
    RELU = 5


FUNCTIONS = {
    ops.edge.aten.linear.default: Function.LINEAR,
    ops.edge.aten.add.Tensor: Function.ADD,
    ops.edge.aten.relu.default: Function.RELU,
}
WITH_RELU = {Function.LINEAR: Function.LINEAR_RELU, Function.ADD: Function.ADD_RELU}


def is_supported(node: Node) -> bool:
    if node.target not in FUNCTIONS or node.kwargs or not all(isinstance(a, Node) for a in node.args):
        return False
    tensors = [n.meta["val"] for n in (node, *node.args)]
    if not all(t.dtype == torch.float32 and t.dim() > 0 and isinstance(t.numel(), int) for t in tensors):
        return False
    if FUNCTIONS[node.target] == Function.LINEAR:
        return len(node.args) == 3  # With a bias.
    return all(t.shape == tensors[0].shape for t in tensors)


class ExamplePartitioner(Partitioner):  # type: ignore[misc]
    def __init__(self, declare_clock: bool = True) -> None:
        """Without `declare_clock`, kernels are logged in bare cycles, as on Neutron hardware."""
        super().__init__()
        self.specs = [] if declare_clock else [CompileSpec("no_clock", b"1")]

    def ops_to_not_decompose(self, program: ExportedProgram) -> tuple[list[Any], None]:
        return [torch.ops.aten.linear.default], None

    def partition(self, program: ExportedProgram) -> PartitionResult:
        supported = [[node] for node in program.graph.nodes if is_supported(node)]
        tags = {}
        for partition in generate_partitions_from_list_of_nodes(program.graph_module, supported):
            tag = f"example{partition.id}"
            tags[tag] = DelegationSpec(EtscopeExampleBackend.__name__, self.specs)
            for node in partition.nodes:
                node.meta["delegation_tag"] = tag
        tag_constant_data(program)
        return PartitionResult(program, tags)


@dataclass
class Memory:
    """Gives each tensor a region of the accelerator's memory, in floats."""

    size: int = 0
    regions: dict[Node, Region] = field(default_factory=dict)

    def place(self, node: Node) -> Region:
        if node not in self.regions:
            self.regions[node] = (self.size, node.meta["val"].numel())
            self.size += self.regions[node][1]
        return self.regions[node]


def fuse(program: ExportedProgram) -> list[tuple[Function, list[Node]]]:
    """The kernels, each with the nodes that it computes. A ReLU joins the kernel that feeds only it."""
    kernels = []
    absorbed = set()
    for node in program.graph.nodes:
        if node.op != "call_function" or node in absorbed:
            continue
        function, users = FUNCTIONS[node.target], list(node.users)
        if function in WITH_RELU and [FUNCTIONS.get(user.target) for user in users] == [Function.RELU]:
            kernels.append((WITH_RELU[function], [node, *users]))
            absorbed.update(users)
        else:
            kernels.append((function, [node]))
    return kernels


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


class EtscopeExampleBackend(BackendDetails):  # type: ignore[misc]
    """The class's name is the backend's id."""

    @staticmethod
    def preprocess(program: ExportedProgram, compile_specs: list[Any]) -> PreprocessResult:
        memory, constants, inputs = Memory(), b"", []
        stored = {**program.state_dict, **program.constants}
        placeholders = program.graph.find_nodes(op="placeholder")
        for node, spec in zip(placeholders, program.graph_signature.input_specs, strict=True):
            if spec.target is None:
                inputs.append(node)
            else:
                memory.place(node)
                constants += stored[spec.target].detach().numpy().astype("<f4").tobytes()
        arguments = [*inputs, *program.graph.output_node().args[0]]
        body = b"".join(words(*memory.place(node)) for node in arguments)

        kernels = fuse(program)
        mapping = DelegateMappingBuilder(generated_identifiers=True)
        for function, nodes in kernels:
            mapping.insert_delegate_mapping_entry(nodes)
            operands = [*map(memory.place, nodes[0].args), NOWHERE, NOWHERE][:3]
            body += words(function, nodes[-1].meta["val"].shape[-1])
            body += b"".join(words(*region) for region in (*operands, memory.place(nodes[-1])))
        # The profiling dump stands for no node, which the builder cannot say.
        handles = {**mapping.get_delegate_mapping(), len(kernels): ()}

        counts = words(len(inputs), len(arguments), len(kernels), len(constants) // 4, memory.size)
        return PreprocessResult(b"EEX1" + counts + body + constants, debug_handle_map=handles)
