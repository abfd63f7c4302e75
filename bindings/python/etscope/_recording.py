"""Records a run of an exported program in PyTorch, as a journal in which each operator is an instruction."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputKind

from etscope._eager import RETURNED, placeholder_values
from etscope._graph import Graph, operator_name
from etscope._journal import Journal, is_recordable

Chooser = Callable[[torch.fx.Node, list[torch.Tensor]], list[torch.Tensor]]
"""Given a node and what PyTorch computed for it, gives the tensors to log."""

# Export wraps a `no_grad` or `autocast` block in one of these operators. The operators inside it are recorded
# in its place, so that each has its own name and source line.
_BLOCKS = ("wrap_with_set_grad_enabled", "wrap_with_autocast")


def _user_tensors(program: torch.export.ExportedProgram, values: Sequence[Any]) -> list[torch.Tensor]:
    specs = zip(program.graph_signature.input_specs, values, strict=True)
    return [value for spec, value in specs if spec.kind == InputKind.USER_INPUT and is_recordable(value)]


def record_run(
    program: torch.export.ExportedProgram,
    given: Sequence[Any],
    journal: Journal,
    method: str = "forward",
    choose: Chooser = lambda _, tensors: tensors,
    results: Sequence[Any] | None = None,
) -> None:
    """`choose` and `results` let a journal hold what was computed elsewhere, under this graph's labels."""
    signature = program.graph_signature
    values = placeholder_values(program, given)
    graph = Graph()
    placeholders = program.graph.find_nodes(op="placeholder")
    for node, spec, value in zip(placeholders, signature.input_specs, values, strict=True):
        if is_recordable(value):
            graph.add_input(node, value, is_constant=spec.kind != InputKind.USER_INPUT)
    for value in _user_tensors(program, values):
        journal.log_input(value)

    versions = [(value, value._version) for value in _user_tensors(program, values)]
    with journal.span("Method::execute"):
        outputs = _Interpreter(program.graph_module, graph, journal, choose).run(
            *values, enable_io_processing=False
        )

    if results is None:
        # A graph that is not functional writes to its inputs in place, where ExecuTorch would return them.
        changed = [value for value, version in versions if value._version != version]
        returned = zip(signature.output_specs, outputs, strict=True)
        results = [] if signature.user_inputs_to_mutate else changed
        results += [value for spec, value in returned if spec.kind in RETURNED]
    for value in results:
        journal.log_output(value)
    graph.set_outputs(program.graph.output_node())
    journal.embed_etrecord(graph.as_etrecord(method))


class _Interpreter(torch.fx.Interpreter):  # type: ignore[misc]
    def __init__(self, module: torch.fx.GraphModule, graph: Graph, journal: Journal, choose: Chooser) -> None:
        super().__init__(module)
        self._etrecord_graph = graph
        self._journal = journal
        self._choose = choose

    def run_node(self, node: torch.fx.Node) -> Any:
        if node.op != "call_function":
            return super().run_node(node)
        if node.target is operator.getitem:
            self._etrecord_graph.add_item(node)
            return super().run_node(node)
        if node.target.__name__ in _BLOCKS:
            return self._run_block(node)
        return self._run_operator(node)

    def _run_block(self, node: torch.fx.Node) -> Any:
        """Its arguments are the block's settings, its body, and then the body's inputs."""
        arguments, _ = self.fetch_args_kwargs_from_env(node)
        at = next(i for i, argument in enumerate(arguments) if isinstance(argument, torch.fx.GraphModule))
        body = arguments[at]
        for placeholder, source in zip(
            body.graph.find_nodes(op="placeholder"), node.args[at + 1 :], strict=True
        ):
            self._etrecord_graph.add_alias(placeholder, [source])
        inner = _Interpreter(body, self._etrecord_graph, self._journal, self._choose)
        result = node.target(*arguments[:at], inner.run, *arguments[at + 1 :])
        (outputs,) = body.graph.output_node().args
        self._etrecord_graph.add_alias(node, outputs if isinstance(outputs, list | tuple) else [outputs])
        return result

    def _run_operator(self, node: torch.fx.Node) -> Any:
        instruction = self._etrecord_graph.node_count
        with self._journal.span("OPERATOR_CALL", instruction):
            with self._journal.span("native_call_" + operator_name(node).partition(".")[2], instruction):
                result = super().run_node(node)
            results = list(result) if isinstance(result, list | tuple) else [result]
            tensors = results if all(map(is_recordable, results)) else []
            for tensor in self._choose(node, tensors):
                self._journal.log(tensor, instruction)
        self._etrecord_graph.add_node(node, tensors)
        return result
