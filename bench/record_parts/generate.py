"""Generates text with ExecuTorch's TextLLMRunner, which prints its own figures. It knows nothing of etscope.

python generate.py FOLDER NEW_TOKENS
"""

import sys

import torch  # noqa: F401  The kernels below need its libraries.

# isort: split
import executorch.extension.llm.custom_ops.custom_ops
import executorch.kernels.quantized  # noqa: F401
from executorch.extension.llm.runner import GenerationConfig, TextLLMRunner

STORY = "Once upon a time there was a lighthouse keeper who wrote down everything that the sea brought in. "

folder, new_tokens = sys.argv[1], int(sys.argv[2])
runner = TextLLMRunner(f"{folder}/model.pte", f"{folder}/tokenizer.json")
runner.generate(
    STORY * 3 + "On the first day,", GenerationConfig(echo=False, max_new_tokens=new_tokens, temperature=0)
)
