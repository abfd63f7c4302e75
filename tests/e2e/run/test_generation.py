"""etscope run --prompt N --generate M."""

import pytest
from support.paths import DATA

PROGRAMS = DATA / "run"
LLAMA = DATA / "labels" / "llm.pte"


@pytest.fixture
def calls(outputs):
    """For each run, how many tokens the model was given, and which positions. See Echo in export.py."""

    def run(name, *arguments):
        results = outputs(PROGRAMS / f"{name}.pte", *arguments)
        return [(int((r < 100).sum()), (r[r >= 100] - 100).astype(int).tolist()) for r in results]

    return run


def test_a_dynamic_method_takes_the_prompt_in_chunks_and_then_a_token_at_a_time(calls):
    assert calls("dynamic", "--prompt", 11, "--generate", 2) == [(8, [0]), (3, [8]), (1, [11]), (1, [12])]


def test_a_method_may_take_the_position_of_each_token(calls):
    assert calls("each_position", "--prompt", 3, "--generate", 2) == [(3, [0, 1, 2]), (1, [3]), (1, [4])]


def test_a_single_token_method_takes_the_prompt_a_token_at_a_time(calls):
    expected = [(1, [position]) for position in range(5)]
    assert calls("single_token", "--prompt", 3, "--generate", 2, "--runs", 2) == expected * 2


def test_a_prefill_of_fixed_size_is_padded_and_decoding_starts_after_the_prompt(calls, etscope):
    assert calls("two_stages", "--prompt", 5, "--generate", 2) == [(8, list(range(8))), (1, [5]), (1, [6])]
    result = etscope("run", PROGRAMS / "two_stages.pte", "--prompt", 5, "--generate", 2)
    assert "the prompt of 5 is padded to 8" in result.stderr


def test_the_tokens_cover_the_vocabulary_and_the_whole_context_can_be_used(outputs):
    results = outputs(PROGRAMS / "dynamic.pte", "--prompt", 8)
    tokens = {int(token) for result in results for token in result[:-1]}
    assert results[-1][-1] == 139 and len(tokens) > 5 and tokens <= set(range(11))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dynamic.pte", "--prompt", 39, "--generate", 2], "its context holds 40 tokens"),
        (["single_token.pte", "--generate", 9], "--prompt 32 with --generate 9 needs 41"),
        (["two_stages.pte", "--method", "prefill", "--prompt", 8], "cannot decode one at a time"),
        (["difference.pte", "--prompt", 2], "but forward takes float32"),
        (["masks.pte", "--method", "padding_id", "--prompt", 2], "their position in a KV cache"),
        (["dynamic.pte", "--prompt", 2, "--input", "x.npy"], "leave out --input"),
        (["dynamic.pte", "--against", "single_token.pte", "--prompt", 4], "they cannot be paired"),
    ],
)
def test_what_cannot_be_generated_is_refused(etscope, arguments, message):
    assert message in etscope("run", *arguments, cwd=PROGRAMS, status=2).stderr


def test_the_output_of_executorchs_llm_exporter_runs_with_no_options(etscope):
    result = etscope("run", LLAMA, "--runs", 1, "--threads", 1, "--top", 0)
    assert (
        "llama::custom_sdpa.out" in result.stdout and "quantized_decomposed::embedding_byte" in result.stdout
    )
    assert "--prompt N --generate M" in result.stderr


def test_the_llm_kernels_are_loaded_only_when_they_are_needed(etscope):
    loaded = etscope("run", PROGRAMS / "dynamic.pte", "--runs", 1, env={"LD_DEBUG": "files"}).stderr
    assert "libexecutorch.so" in loaded and "libtorch" not in loaded and "libpython" not in loaded


@pytest.mark.parametrize("form", ["dynamic", "each_position", "single_token", "two_stages"])
def test_every_form_gets_a_table_for_each_stage(etscope, form):
    groups = etscope.json("run", PROGRAMS / f"{form}.pte", "--prompt", 8, "--generate", 5, "--runs", 2)[
        "groups"
    ]
    tokens = {g["stage"]: g["runs"] * g["tokens"] for g in groups if g["phase"] == "execute"}
    assert tokens == {"prefill": 2 * 8, "decode": 2 * 5}


def test_two_language_models_are_compared_stage_by_stage(etscope):
    sides = [PROGRAMS / "two_stages.pte", "--against", PROGRAMS / "dynamic.pte"]
    groups = etscope.json("run", *sides, "--prompt", 8, "--generate", 2, "--runs", 9)["groups"]
    pairs = {g["stage"]: (g["base"]["runs"], g["new"]["runs"]) for g in groups if g["phase"] == "execute"}
    assert pairs == {"prefill": (9, 9), "decode": (18, 18)}
