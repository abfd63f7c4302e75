"""Real Vulkan exports, and the events that the runtime would log for their payloads. No GPU runs them."""

import json
from pathlib import Path

from support.etdump import delegate_call, delegated, execution, kernel_call

GPU_ORIGIN = 7 * 10**12
CALL_TIME = 10**6


def lower(programs, stem, **options):
    """Returns the program, and the paths of it and its record. `options` go to the partitioner."""
    from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner
    from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower

    program = to_edge_transform_and_lower(
        programs,
        partitioner=[VulkanPartitioner(**options)],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=True,
    ).to_executorch()
    pte, etrecord = Path(f"{stem}.pte"), Path(f"{stem}.etrecord")
    pte.write_bytes(program.buffer)
    program.get_etrecord().save(str(etrecord))
    return Runtime(pte), pte, etrecord


def describe_argument(graph, index):
    value = graph.values[index].value
    kind = type(value).__name__
    if kind == "VkTensor":
        return {
            "type": "TENSORREF" if value.constant_id >= 0 else "TENSOR",
            "value_ref": index,
            "sizes": value.dims,
        }
    described = {"type": kind.upper(), "value_ref": index}
    if kind in ("ValueList", "IntList"):
        described["values"] = value.items
    if kind == "Double":
        described["value"] = float(value.double_val)
    return described


class Runtime:
    """Names shaders as the backend's Logging.cpp and DispatchNode.cpp do, one for each operator."""

    def __init__(self, pte):
        from executorch.backends.vulkan.serialization import vulkan_graph_serialize as serialize
        from executorch.exir._serialize._program import deserialize_pte_binary

        self.program = deserialize_pte_binary(pte.read_bytes()).program
        self.graphs = [
            serialize.flatbuffer_to_vk_graph(serialize.extract_vk_flatbuffer(data.data))
            for data in self.program.backend_delegate_data
        ]

    def shaders(self, graph, state, node_ids):
        """`state` stands for the runtime's statics, which outlive a partition."""
        shaders = [{**state, "kernel_name": "nchw_to_image_texture3d_float"} for _ in graph.input_ids]
        for call in graph.chain:
            node = {"delegate_node_id": call.node_id} if node_ids else {}
            arguments = [describe_argument(graph, index) for index in call.args]
            state["operator"] = {"name": call.name, **node, "args": arguments}
            state["operator_id"] += 1
            if "prepack" not in call.name:
                shaders.append({**state, "kernel_name": call.name.split(".")[1] + "_texture3d_float"})
        for _ in graph.output_ids:
            state["operator_id"] += 1
            shaders.append({**state, "kernel_name": "image_to_nchw_texture3d_float"})
        return shaders

    def run(self, method="forward", node_ids=True, edit=lambda shader: shader):
        """One execution, with a microsecond for each shader. ExecuTorch 1.1 to 1.4 log no `node_ids`."""
        (plan,) = (plan for plan in self.program.execution_plan if plan.name == method)
        state, events = {"operator_id": 40}, []
        for i, instruction in enumerate(plan.chains[0].instructions):
            start, call = (i + 1) * CALL_TIME, instruction.instr_args
            if hasattr(call, "op_index"):
                operator = plan.operators[call.op_index]
                name = f"{operator.name.partition('::')[2]}.{operator.overload}"
                events += kernel_call(i, name, start, start + 1000)
                continue
            graph = self.graphs[plan.delegates[call.delegate_index].processed.index]
            inner = [delegated("ETVK_COMPUTE_GRAPH_EXECUTE", start + 10, start + CALL_TIME - 20)]
            for n, shader in enumerate(self.shaders(graph, state, node_ids)):
                name = json.dumps({**edit(shader), "dispatch_id": n})
                name = name.replace("Infinity", "inf").replace("NaN", "nan")
                inner.append(delegated(name, GPU_ORIGIN + 1000 * n, GPU_ORIGIN + 1000 * (n + 1)))
            events += delegate_call(i, start, start + CALL_TIME - 10, *inner)
        return execution(0, (len(plan.chains[0].instructions) + 1) * CALL_TIME, *events)
