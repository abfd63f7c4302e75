"""SmolLM2-135M, exported by ExecuTorch's own exporter with a KV cache, its custom attention and 8da4w."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"

EXPORT_OPTIONS = """
    base.model_class=smollm2 base.params=params.json base.checkpoint=checkpoint.pth
    base.metadata='{"get_bos_id":1,"get_eos_ids":[2]}'
    model.use_kv_cache=True model.use_sdpa_with_kv_cache=True model.enable_dynamic_shape=True
    model.dtype_override=fp32 backend.xnnpack.enabled=True backend.xnnpack.extended_ops=True
    quantization.qmode=8da4w quantization.group_size=32 quantization.embedding_quantize='8,0'
    export.max_seq_length=256 export.max_context_length=1024 export.output_name=model.pte
    debug.generate_etrecord=True
"""

# The exporter's names for a layer's weights and for the model's settings, and Hugging Face's.
LAYER_WEIGHTS = {
    "attention.wq": "self_attn.q_proj",
    "attention.wk": "self_attn.k_proj",
    "attention.wv": "self_attn.v_proj",
    "attention.wo": "self_attn.o_proj",
    "attention_norm": "input_layernorm",
    "ffn_norm": "post_attention_layernorm",
    "feed_forward.w1": "mlp.gate_proj",
    "feed_forward.w2": "mlp.down_proj",
    "feed_forward.w3": "mlp.up_proj",
}
SETTINGS = {
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_heads": "num_attention_heads",
    "n_kv_heads": "num_key_value_heads",
    "n_layers": "num_hidden_layers",
    "norm_eps": "rms_norm_eps",
    "rope_theta": "rope_theta",
    "vocab_size": "vocab_size",
}


def interleave_halves(weight: Any, heads: int) -> Any:
    """Hugging Face rotates each head's first half with its second, and the exporter rotates neighbours."""
    return weight.view(heads, 2, -1, weight.shape[1]).transpose(1, 2).reshape(weight.shape)


def write_checkpoint(folder: Path) -> None:
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    shutil.copy(hf_hub_download(REPOSITORY, "tokenizer.json"), folder)
    shutil.copy(hf_hub_download(REPOSITORY, "tokenizer_config.json"), folder)
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_text())
    settings = {ours: config[theirs] for ours, theirs in SETTINGS.items()}
    (folder / "params.json").write_text(json.dumps({**settings, "ffn_dim_multiplier": 1}))

    given = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    table = given["model.embed_tokens.weight"]
    weights = {
        "tok_embeddings.weight": table,
        "output.weight": table,
        "norm.weight": given["model.norm.weight"],
    }
    rotated = {"attention.wq": settings["n_heads"], "attention.wk": settings["n_kv_heads"]}
    for layer in range(settings["n_layers"]):
        for ours, theirs in LAYER_WEIGHTS.items():
            weight = given[f"model.layers.{layer}.{theirs}.weight"]
            weights[f"layers.{layer}.{ours}.weight"] = (
                interleave_halves(weight, rotated[ours]) if ours in rotated else weight
            )
    torch.save(weights, folder / "checkpoint.pth")


def export(folder: Path) -> None:
    exporter = [sys.executable, "-m", "executorch.extension.llm.export.export_llm"]
    subprocess.run([*exporter, *EXPORT_OPTIONS.split()], cwd=folder, check=True, capture_output=True)


def find_or_make(root: Path) -> Path:
    """A folder with model.pte and tokenizer.json: the one that ETSCOPE_SMOLLM2 names, or one under build/."""
    folder = Path(os.environ.get("ETSCOPE_SMOLLM2", root / "build" / "bench" / "smollm2"))
    if not (folder / "model.pte").exists():
        print(f"Exporting {REPOSITORY} to {folder}, which takes about a quarter of an hour", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        write_checkpoint(folder)
        export(folder)
    return folder
