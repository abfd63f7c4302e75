"""The inputs that each fuzz target starts from. All come from the small model in model/."""

import base64
import gzip
import io
import json
import pickle
import re
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np

MODEL = Path(__file__).resolve().parent / "model"
FINDINGS = MODEL.with_name("findings")
LOGS = MODEL.parents[1] / "data" / "failures"


def model_file(name):
    return (MODEL / name).read_bytes()


def record_entry(name):
    with zipfile.ZipFile(MODEL / "model.etrecord") as record:
        return record.read(name)


def journals(build, *options, forms=("file", "ring", "stream")):
    commands = ([build / "fuzz_write_journal", form, *options] for form in forms)
    return [subprocess.run(command, check=True, capture_output=True).stdout for command in commands]


def console_logs(build):
    encoded = base64.b64encode(model_file("model.etdp"))
    arm_runner = b'#[RUN THIS]\necho "%b" | base64 -d >etdump.bin\n#[END]\n' % encoded
    return [*journals(build, "console", forms=("file", "ring", "stream", "etdump")), arm_runner]


def payloads():
    """Each XNNPACK header starts 4 bytes before its identifier, and says where its graph ends."""
    program = model_file("model.pte")
    for match in re.finditer(b"XH00", program):
        start = match.start() - 4
        offset, size = struct.unpack_from("<II", program, start + 10)
        yield program[start : start + offset + size]


def archives():
    small = io.BytesIO()
    with zipfile.ZipFile(small, "w") as archive:
        for name in ("ETRECORD_V0", "debug_handle_map", "edge_dialect_exported_program/forward"):
            with archive.open(name, "w", force_zip64=True) as entry:
                entry.write(b'{"graph_module": {"graph": {}}}' if "/" in name else record_entry(name))
    return [model_file("model.etrecord"), small.getvalue()]


def reference_outputs():
    saved = record_entry("reference_outputs")
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("data.pkl"))
        return [saved, archive.read(name), pickle.dumps({"forward": [[1, 2.5, True, None, (3,)]]}, 4)]


def arrays():
    for version, array in (
        ((1, 0), np.arange(6, dtype="<f4").reshape(2, 3)),
        ((2, 0), np.asfortranarray(np.arange(6, dtype=">i8").reshape(2, 3))),
        ((3, 0), np.array(1j, ">c8")),
    ):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version)
        yield file.getvalue()


def array_archives():
    for save in np.savez, np.savez_compressed:
        file = io.BytesIO()
        save(file, np.arange(6, dtype="<f4").reshape(2, 3).T, mask=np.ones(3, bool))
        yield file.getvalue()


SHADER = {
    "operator": {"name": "aten.add", "delegate_node_id": 1, "args": [{"sizes": [1, 2]}, {"sizes": [1, 2]}]},
    "kernel_name": "add_float",
    "dispatch_id": 0,
}
PLACEMENT = {"preferredComputeUnit": "NE", "operatorName": "conv", "estimatedCost": 0.5}
STATISTICS = {
    "schema": "executorch.vgf.neural_statistics",
    "available": True,
    "segments": [{"segment_id": 0}],
}

# What each backend logs. targets.c explains the fields.
BACKENDS = {
    "XnnpackBackend": [
        ("n", "Transpose (ND, X32) #1", 10, 20, ""),
        ("n", "Convolution (NHWC, F32) IGEMM #1", 20, 90, ""),
        ("n", "Transpose (ND, X32) #2", 90, 95, ""),
    ],
    "NeutronBackend": [("I", 0, 100, 300, "\1"), ("I", 1, 300, 700, "\2"), ("I", 2, 700, 90000, "\1\2")],
    "EthosUBackend": [
        ("p", "+EthosUBackend::execute()NPU", 20, 80, ""),
        ("p", "EthosUBackend::execute()", 10, 90, ""),
    ],
    "VgfBackend": [
        ("n", "VGF_DISPATCH_AND_WAIT", 20, 80, ""),
        ("n", "VGF_NEURAL_STATISTICS", 80, 80, json.dumps(STATISTICS)),
        ("n", "VGF_EXECUTE", 10, 90, ""),
    ],
    "QnnBackend": [
        ("N", "aten_add_tensor:OpId_61 (cycles)", 0, 500, ""),
        ("N", "Accelerator (execute) time (us)", 0, 3, ""),
        ("N", "Spill (bytes)", 0, 64, ""),
    ],
    "VulkanBackend": [
        ("n", "ETVK_COMPUTE_GRAPH_EXECUTE", 10, 900, ""),
        ("N", json.dumps(SHADER), 5000, 5200, ""),
        ("N", "conv2d_float_1", 5200, 5400, "\1\0\0\0" * 6),
    ],
    "CoreMLBackend": [("N", "out_1:conv", 100, 400, json.dumps(PLACEMENT))],
}


def backend_scripts():
    for backend, spans in BACKENDS.items():
        lines = ["\t".join(map(str, span)) for span in spans]
        for first_line in (backend, ""):
            yield "\n".join([first_line, *lines]).encode()


MAPS = ("debug_handle_map", "delegate_map", "instruction_id_to_num_outs_map")

# Each takes the folder of a build, and gives one target's seeds.
SEEDS = {
    "journal": journals,
    "etdump": lambda build: [model_file("model.etdp"), *journals(build, forms=["etdump"])],
    "program": lambda _: [model_file("model.pte")],
    "bundle": lambda _: [model_file("model.bpte")],
    "xnnpack": lambda _: payloads(),
    "vulkan": lambda _: [model_file("vulkan.payload")],
    "zip": lambda _: archives(),
    "graph": lambda _: [record_entry("edge_dialect_exported_program/forward")],
    "maps": lambda _: [b"\n".join(map(record_entry, MAPS))],
    "reference_outputs": lambda _: reference_outputs(),
    "console": console_logs,
    "log": lambda _: [path.read_bytes() for path in sorted(LOGS.glob("*.txt"))],
    "gzip": lambda _: [gzip.compress(model_file("model.etdp"), mtime=0)],
    "npy": lambda _: arrays(),
    "npz": lambda _: array_archives(),
    "data_file": lambda _: [(MODEL.parents[1] / "data" / "check" / "encoder.ptd").read_bytes()],
    "formula": lambda _: [b"16*s11", b"(((s0 - 1)//2)) + u3**2", b"Max(1, TruncToInt(0.5*s0) % 3)"],
    "backend": lambda _: backend_scripts(),
}


def write_seeds(target, build, folder):
    """Returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    seeds = {folder / f"seed{number}": seed for number, seed in enumerate(SEEDS[target](build))}
    for path, seed in seeds.items():
        path.write_bytes(seed)
    return list(seeds)
