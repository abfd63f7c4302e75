/* Whether an input is a mask, and which value lets everything through, read from the instructions. */
#ifndef ETS_RUNNER_MASK_H
#define ETS_RUNNER_MASK_H

#include "formats/program/program.h"

/* Whether `input`, a tensor of integers or bools, is a mask in which 1 keeps an element, as in Hugging Face's
 * `attention_mask`. It is false for a mask in which 1 hides, as in PyTorch's `key_padding_mask`. */
bool runner_is_keep_mask(const ets_plan *plan, const ets_plan_value *input);

#endif
