/* Which inputs of a language model's method are the tokens and the position. */
#ifndef ETS_ANALYSIS_LABELS_LANGUAGE_INPUTS_H
#define ETS_ANALYSIS_LABELS_LANGUAGE_INPUTS_H

#include "analysis/labels/label.h"

typedef struct ets_language_inputs {
    /* Numbers among the method's inputs. Both are ETS_NONE unless it is a language model with a cache. */
    uint32_t tokens;     /* [batch, length] integers, or else [batch, length, width] embeddings. */
    uint32_t position;   /* Its first element is the first token's place in the context. */
    int64_t most_tokens; /* The length that one run takes; if that is dynamic, its upper bound. */
    bool has_dynamic_length;
} ets_language_inputs;

/* The position is a vector of integers that the program uses to index its cache, or that the ETRecord names
 * as a position. Either companion may be absent. It takes one pass over the method's instructions. */
ets_language_inputs ets_find_language_inputs(ets_arena *arena, const ets_method *method);

#endif
