"""Ranks the quantised modules of a model by what leaving each in float gains at the output.

The error where a layer writes says little: a float norm can show the error of the layer before it, and a
large error can be scaled away. So each module is spared in turn, and the whole model is run.

Quantising the model again for each would take minutes. Observers see float values whatever is spared, so the
scales do not depend on that. The model is therefore calibrated once, and a module is spared by going around
the quantise and dequantise operators that only it asked for. The proposal is then quantised for real, and
the figure that is given for it is that model's.
"""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import Node
from torch.utils._pytree import tree_leaves
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import Quantizer

from etscope._agreement import lowest_snr, profile_of_results
from etscope._eager import as_arguments
from etscope._export import export
from etscope._graph import module_paths
from etscope._progress import Progress
from etscope._quantization import (
    annotations_of,
    is_dequantize,
    is_quantize,
    leave_in_float,
    matches,
    spared_nodes,
    ties,
)
from etscope._text import for_terminal

# After each choice, this many of the next best are measured again, since gains do not simply add up.
_SHORTLIST = 8
_ROWS_SHOWN = 10


@dataclass(frozen=True)
class Layer:
    module: str
    """Its path. With a `*`, it is the same module in every one of several numbered blocks."""
    snr: float
    """Of the model's worst output, in dB, with only this left in float."""
    gain: float
    """Over the wholly quantised model, in dB."""


@dataclass(frozen=True)
class Ranking:
    """What `rank_layers` gives. `pandas.DataFrame(ranking.layers)` makes a data frame of it."""

    snr: float
    """Of the wholly quantised model's worst output, in dB."""
    layers: list[Layer]
    """With the largest gain first."""
    min_snr: float
    proposal: list[str]
    """The modules to give to `leave_in_float`."""
    proposal_snr: float
    """With those in float. It is below `min_snr` if no choice reached that."""
    model: torch.fx.GraphModule
    """Quantised as proposed, and ready to be exported."""

    def __str__(self) -> str:
        lines = [
            f"Wholly quantised, the output has an SNR of {self.snr:.1f} dB.",
            "",
            "    gain       SNR  left in float",
        ]
        for layer in self.layers[:_ROWS_SHOWN]:
            lines.append(f"{layer.gain:+5.1f} dB  {layer.snr:5.1f} dB  {for_terminal(layer.module)}")
        outcome = "reaches" if self.proposal_snr >= self.min_snr else "is the best found, but falls short of"
        if self.proposal:
            lines += ["", f"This gives {self.proposal_snr:.1f} dB, which {outcome} {self.min_snr:g} dB:"]
            lines.append(
                f"    quantizer = etscope.leave_in_float(quantizer, {', '.join(map(repr, self.proposal))})"
            )
        else:
            lines += ["", f"Leaving nothing in float {outcome} {self.min_snr:g} dB."]
        return "\n".join(lines)


def rank_layers(
    model: torch.nn.Module | ExportedProgram,
    quantizer: Quantizer,
    inputs: Sequence[Any],
    *,
    min_snr: float = 20.0,
    progress: bool = True,
) -> Ranking:
    """Finds which modules to leave in float, so that the quantised model's outputs reach `min_snr` dB.

    `inputs` is a list of examples, each a tuple of arguments; one tuple is one example. They calibrate the
    model and judge it, in PyTorch. The model is not changed.
    """
    examples = [as_arguments(example)[0] for example in (inputs if isinstance(inputs, list) else [inputs])]
    if not examples:
        raise ValueError("give at least one example of the inputs")
    say = Progress(progress)
    exported, _ = export(model, examples[0])
    with torch.no_grad():
        say("Calibrating the quantised model")
        trials = _Trials(exported, quantizer, examples)
        candidates = _with_patterns(trials.modules)
        say(f"Leaving each of {len(candidates)} modules in float")
        whole = trials.snr([])
        layers = [Layer(module, snr := trials.snr([module]), snr - whole) for module in candidates]
        layers.sort(key=lambda layer: -layer.snr)
        say(f"Looking for the fewest that reach {min_snr:g} dB")
        proposal = _propose(trials, [layer.module for layer in layers], min_snr)
        quantised = convert_pt2e(_calibrated(exported, leave_in_float(quantizer, *proposal), examples))
        reached = trials.judge([quantised(*example) for example in examples])
    return Ranking(whole, layers, min_snr, proposal, reached, quantised)


def _calibrated(
    exported: ExportedProgram, quantizer: Quantizer, examples: Sequence[Any]
) -> torch.fx.GraphModule:
    # Preparing folds batch norms into weights, so it gets weights of its own.
    prepared = prepare_pt2e(copy.deepcopy(exported.module(check_guards=False)), quantizer)
    for example in examples:
        prepared(*example)
    return prepared


def _worth_ranking(stacks: Sequence[Sequence[str]]) -> list[str]:
    """The modules that have a quantised operator of their own, given each such operator's modules.

    A parent that holds most of the operators is left out. It would always win, by leaving the model in float.
    """
    held = Counter(path for stack in stacks for path in set(stack))
    own = Counter(stack[-1] for stack in stacks if stack)
    return [path for path in own if held[path] == own[path] or 2 * held[path] <= len(stacks)]


def _with_patterns(modules: Sequence[str]) -> list[str]:
    """Adds a pattern such as "layer.*.output" for each module that recurs in numbered blocks.

    If every block loses as much accuracy, sparing one gains little, so they are also tried together.
    """
    patterns = Counter(re.sub(r"(?<![^.])\d+(?=\.)", "*", module) for module in modules)
    return [*modules, *(pattern for pattern, count in patterns.items() if count > 1)]


def _propose(trials: _Trials, ranked: Sequence[str], min_snr: float) -> list[str]:
    """Adds the best module until the target is met, and then takes back any that it can do without."""
    chosen: list[str] = []
    waiting = list(ranked)
    while waiting and trials.snr(chosen) < min_snr:
        best = max(waiting[:_SHORTLIST], key=lambda module: trials.snr([*chosen, module]))
        chosen += [module for module in trials.modules if matches(module, best) and module not in chosen]
        waiting = [module for module in waiting if not trials.spared([module]) <= trials.spared(chosen)]
    needed = min(min_snr, trials.snr(chosen))
    for module in sorted(chosen, key=lambda module: trials.snr([module])):
        if trials.snr(rest := [other for other in chosen if other != module]) >= needed:
            chosen = rest
    return chosen


class _Trials:
    """Runs the calibrated model with any of its modules in float."""

    def __init__(self, exported: ExportedProgram, quantizer: Quantizer, examples: Sequence[Any]) -> None:
        self._examples = examples
        floating = copy.deepcopy(exported.module(check_guards=False))
        self._expected = profile_of_results(_pooled([floating(*example) for example in examples]))
        prepared = _calibrated(exported, quantizer, examples)
        self._annotations = {
            node: annotation
            for node, annotation in annotations_of(prepared.graph).items()
            if node.op == "call_function"
        }
        if not self._annotations:
            raise ValueError("the quantiser quantises nothing in this model")
        self._ties = ties(self._annotations)
        self._converted = convert_pt2e(prepared, fold_quantize=False)  # It keeps the float weights.
        self._weights = _weight_values(self._converted, examples[0])
        self._snrs: dict[frozenset[Node], float] = {}
        self.modules = _worth_ranking([module_paths(node) for node in self._annotations])

    def spared(self, modules: Iterable[str]) -> frozenset[Node]:
        return frozenset(spared_nodes(self._ties, modules))

    def snr(self, modules: Iterable[str]) -> float:
        spared = self.spared(modules)
        if spared not in self._snrs:
            kept = {node: annotation for node, annotation in self._annotations.items() if node not in spared}
            model = _SparingInterpreter(self._converted, kept)
            self._snrs[spared] = self.judge(
                [model.run(*x, initial_env=dict(self._weights)) for x in self._examples]
            )
        return self._snrs[spared]

    def judge(self, outputs: Sequence[Any]) -> float:
        with profile_of_results(_pooled(outputs)) as actual:
            return lowest_snr(actual.tensors(self._expected))


def _pooled(outputs: Sequence[Any]) -> list[torch.Tensor]:
    """One tensor for each float output, holding its values for all the examples."""
    columns = zip(*map(tree_leaves, outputs), strict=True)
    floats = [column for column in columns if torch.is_tensor(column[0]) and column[0].is_floating_point()]
    if not floats:
        raise ValueError("the model has no floating-point output to judge it by")
    return [torch.cat([tensor.flatten() for tensor in column]) for column in floats]


def _weight_values(converted: torch.fx.GraphModule, example: Sequence[Any]) -> dict[Node, Any]:
    """The weights and their quantised forms, which are the same in every trial."""
    interpreter = torch.fx.Interpreter(converted, garbage_collect_values=False)
    interpreter.run(*example)
    values = {}
    for node in converted.graph.nodes:
        is_conversion = is_quantize(node) or is_dequantize(node)
        if node.op == "get_attr" or (
            is_conversion and all(source in values for source in node.all_input_nodes)
        ):
            values[node] = interpreter.env[node]
    return values


class _SparingInterpreter(torch.fx.Interpreter):  # type: ignore[misc]
    """Gives an operator a quantised input only if it, or the input's writer, still has its annotation."""

    def __init__(self, converted: torch.fx.GraphModule, annotations: dict[Node, Any]) -> None:
        super().__init__(converted, garbage_collect_values=False)
        self._annotations = annotations

    def map_nodes_to_values(self, arguments: Any, reader: Node) -> Any:
        return torch.fx.map_arg(arguments, lambda source: self.env[self._to_read(source, reader)])

    def _to_read(self, source: Node, reader: Node) -> Node:
        if not is_dequantize(source) or not is_quantize(source.args[0]):
            return source
        writer = source.args[0].args[0]
        if is_dequantize(writer):  # The reader asked for other scales than the writer's.
            return source if reader in self._annotations else self._to_read(writer, reader)
        is_written_quantised = writer in self._annotations and self._annotations[writer].output_qspec
        is_read_quantised = reader in self._annotations and self._annotations[reader].input_qspec_map
        return source if is_written_quantised or is_read_quantised else writer
