"""What the tests of `explain` and `tensors` share: the stored cases, and exports that go wrong."""

import copy
import resource

import numpy as np

from support import paths
from support.command import Command

CASES = paths.DATA / "failures"


def companions(case, stem="model"):
    return [CASES / case / f"{stem}.pte", CASES / case / f"{stem}.etrecord"]


def lines(labelled):
    """The source text of each line that a JSON object is labelled with."""
    return [source["text"] for source in labelled["source"]]


def given(folder, *inputs):
    """The options that give `etscope run` these arrays or tensors."""
    options = []
    for number, value in enumerate(inputs):
        np.save(folder / f"input{number}.npy", np.asarray(value))
        options += ["--input", folder / f"input{number}.npy"]
    return options


def fail(etscope, *arguments, **options):
    """What `etscope run` says of a model that fails."""
    return etscope.json("run", *arguments, status=1, **options)


def fail_with_little_memory(*files):
    """The sanitizers need more address space than this leaves, so it runs the command as it is released."""
    limit = (4 << 30, 4 << 30)
    command = Command(paths.BUILD / "etscope")
    return fail(command, *files, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))


def trace_values(etscope, folder, files, *inputs):
    """Runs a model with every value logged, and gives the trace with its companions."""
    trace = folder / f"{files[0].stem}.ets"
    etscope("run", files[0], *given(folder, *inputs), "--tensors", "all", "-o", trace)
    return [trace, *files]


def causes(result):
    return {cause["rule"]: cause for cause in result["causes"]}


def xnnpack(**options):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    return XnnpackPartitioner(**options)


def quantised(model, inputs, only=None, **settings):
    """The model, or `only` one operator of it, in static int8, calibrated on `inputs`."""
    import torch
    from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as backend
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

    quantizer, config = backend.XNNPACKQuantizer(), backend.get_symmetric_quantization_config(**settings)
    quantizer = quantizer.set_operator_type(only, config) if only else quantizer.set_global(config)
    prepared = prepare_pt2e(torch.export.export(copy.deepcopy(model), inputs).module(), quantizer)
    prepared(*inputs)
    return convert_pt2e(prepared)


def lowered(model, inputs, stem, partitioner=None, dynamic_shapes=None, **settings):
    """Returns the .pte and the ETRecord. `settings` go to ExecutorchBackendConfig."""
    import torch

    from executorch import exir

    program = exir.to_edge_transform_and_lower(
        torch.export.export(model, inputs, dynamic_shapes=dynamic_shapes),
        partitioner=[partitioner] if partitioner else None,
        compile_config=exir.EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=True,
    ).to_executorch(exir.ExecutorchBackendConfig(**settings))
    files = [stem.with_suffix(".pte"), stem.with_suffix(".etrecord")]
    files[0].write_bytes(program.buffer)
    program.get_etrecord().save(str(files[1]))
    if settings.get("external_constants"):
        program.write_tensor_data_to_file(str(stem.parent))
        (stem.parent / "_default_external_constant.ptd").rename(stem.with_suffix(".ptd"))
    return files
