/* Whether an input is a mask, and which value lets everything through, read from the instructions. */
#ifndef ETS_RUNNER_MASK_H
#define ETS_RUNNER_MASK_H

#include "formats/program/program.h"

typedef enum runner_mask {
    RUNNER_NO_MASK,
    RUNNER_ONE_KEEPS, /* As in Hugging Face's `attention_mask`. */
    RUNNER_ONE_HIDES, /* As in PyTorch's `key_padding_mask`. */
} runner_mask;

/* `input` is a tensor of integers or bools. */
runner_mask runner_classify_mask(const ets_plan *plan, const ets_plan_value *input);

#endif
