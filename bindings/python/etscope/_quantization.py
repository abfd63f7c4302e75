"""Leaves some modules in float, whatever the quantiser.

A quantiser annotates each operator with how its inputs and its output are to be quantised. A module is
"spared", or left in float, by taking the annotations off its operators. Its neighbours keep theirs, so a
tensor between the two is still quantised if the neighbour asks for that.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

import torch
from torch.fx import Node
from torchao.quantization.pt2e.quantizer import Quantizer, SharedQuantizationSpec

from etscope._graph import module_paths, operator_name

ANNOTATION = "quantization_annotation"


def is_quantize(node: Node) -> bool:
    return node.op == "call_function" and operator_name(node).split(".")[1].startswith("quantize_")


def is_dequantize(node: Node) -> bool:
    return node.op == "call_function" and operator_name(node).split(".")[1].startswith("dequantize_")


def annotations_of(graph: torch.fx.Graph) -> dict[Node, Any]:
    """The annotations that ask for something to be quantised, in the graph's order."""
    annotations = ((node, node.meta.get(ANNOTATION)) for node in graph.nodes)
    return {
        node: annotation
        for node, annotation in annotations
        if annotation and (annotation.output_qspec or any(annotation.input_qspec_map.values()))
    }


def matches(path: str, pattern: str) -> bool:
    """A `*` stands for one name in the path, so "layer.*.output" is not "layer.0.attention.output"."""
    names, patterns = path.split("."), pattern.split(".")
    return len(names) == len(patterns) and all(map(fnmatchcase, names, patterns))


def ties(annotations: Mapping[Node, Any]) -> dict[Node, list[Node]]:
    """For each node, the others that cannot stay quantised without it."""
    tied: dict[Node, list[Node]] = {node: [] for node in annotations}
    for node, annotation in annotations.items():
        for spec in (annotation.output_qspec, *annotation.input_qspec_map.values()):
            if isinstance(spec, SharedQuantizationSpec):  # It borrows the scale of a node or of an edge.
                owner = spec.edge_or_node if isinstance(spec.edge_or_node, Node) else spec.edge_or_node[1]
                tied.get(owner, []).append(node)
        # A fused pair, such as a convolution and its ReLU, has the inputs of one and the output of the other.
        for user in node.users:
            if not annotation.output_qspec and user in annotations and not annotations[user].input_qspec_map:
                tied[node].append(user)
                tied[user].append(node)
    return tied


def spared_nodes(tied: Mapping[Node, list[Node]], patterns: Iterable[str]) -> set[Node]:
    patterns = list(patterns)
    waiting = [
        node for node in tied if any(matches(path, p) for path in module_paths(node) for p in patterns)
    ]
    spared: set[Node] = set()
    while waiting:
        if (node := waiting.pop()) not in spared:
            spared.add(node)
            waiting += tied[node]
    return spared


class _SparingQuantizer(Quantizer):  # type: ignore[misc]
    def __init__(self, quantizer: Quantizer, patterns: tuple[str, ...]) -> None:
        super().__init__()
        self._quantizer, self._patterns = quantizer, patterns

    def transform_for_annotation(self, model: torch.fx.GraphModule) -> torch.fx.GraphModule:
        return self._quantizer.transform_for_annotation(model)

    def annotate(self, model: torch.fx.GraphModule) -> torch.fx.GraphModule:
        self._quantizer.annotate(model)
        tied = ties(annotations_of(model.graph))
        for pattern in self._patterns:
            if not spared_nodes(tied, [pattern]):
                raise ValueError(f"no module that the quantiser quantises matches {pattern!r}")
        for node in spared_nodes(tied, self._patterns):
            del node.meta[ANNOTATION]
        return model

    def validate(self, model: torch.fx.GraphModule) -> None:
        self._quantizer.validate(model)

    def prepare_obs_or_fq_callback(self, *arguments: Any) -> None:
        self._quantizer.prepare_obs_or_fq_callback(*arguments)


def leave_in_float(quantizer: Quantizer, *modules: str) -> Quantizer:
    """A quantiser that does what `quantizer` does, except in these modules and their submodules.

    Each is a path, as `named_modules` gives it, in which `*` stands for any one name.
    """
    return _SparingQuantizer(quantizer, modules)
