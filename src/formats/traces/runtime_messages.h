/* What ExecuTorch, its runners and its bindings say when something fails, with the numbers and names in it.
 * The same messages are found in a journal's log lines and in a plain log. */
#ifndef ETS_FORMATS_TRACES_RUNTIME_MESSAGES_H
#define ETS_FORMATS_TRACES_RUNTIME_MESSAGES_H

#include "base/text.h"

typedef enum ets_message_kind {
    ETS_MESSAGE_UNKNOWN,

    /* The caller's report of a call that failed: an exception, or a runner's last line. */
    ETS_MESSAGE_CALL_FAILED,

    /* The runtime's own report of what failed. */
    ETS_MESSAGE_KERNEL_FAILED, /* Names the operator. */
    ETS_MESSAGE_DELEGATE_FAILED,
    ETS_MESSAGE_DELEGATE_NOT_LOADED, /* Names the backend. */
    ETS_MESSAGE_OPERATORS_MISSING,   /* Gives how many instructions have no kernel. */
    ETS_MESSAGE_INPUT_REFUSED,       /* Gives the input's position. */

    /* Reasons, which come before such a report or in place of one. */
    ETS_MESSAGE_MISSING_OPERATOR, /* Names it. */
    ETS_MESSAGE_MISSING_BACKEND,  /* Names it. */
    ETS_MESSAGE_UNAVAILABLE_BACKEND,
    ETS_MESSAGE_MISSING_METHOD,
    ETS_MESSAGE_MISSING_WEIGHT, /* Names it. */
    ETS_MESSAGE_NO_WEIGHTS,
    ETS_MESSAGE_WEIGHT_DIFFERS,
    ETS_MESSAGE_WEIGHTS_DAMAGED,
    ETS_MESSAGE_OVER_BOUND, /* Gives the elements that a dynamic tensor may have, and those it was given. */
    ETS_MESSAGE_STATIC_SHAPE,
    ETS_MESSAGE_WRONG_RANK,
    ETS_MESSAGE_WRONG_INPUT_TYPE,
    ETS_MESSAGE_WRONG_INPUT_COUNT,
    ETS_MESSAGE_MIXED_DIM_ORDERS,
    ETS_MESSAGE_UNSUPPORTED_DIM_ORDER,
    ETS_MESSAGE_BAD_INDEX,
    ETS_MESSAGE_DIVISION_BY_ZERO,
    ETS_MESSAGE_UNHANDLED_TYPE,
    ETS_MESSAGE_TYPE_NOT_SELECTED,
    ETS_MESSAGE_POOL_EXHAUSTED, /* Gives the bytes asked for, and those that were left. */
    ETS_MESSAGE_HEAP_EXHAUSTED, /* May give the bytes asked for. */
    ETS_MESSAGE_OLD_PROGRAM,
    ETS_MESSAGE_NOT_A_PROGRAM,
    ETS_MESSAGE_FILE_CUT_SHORT, /* Gives the size that the file states, and the size that it has. */
    ETS_MESSAGE_KERNEL_REGISTERED_TWICE,
    ETS_MESSAGE_TOO_MANY_KERNELS,
    ETS_MESSAGE_PARAMETER_REFUSED, /* By XNNPACK, as it loads. */
    ETS_MESSAGE_CHECK_FAILED,      /* Any other check or assertion. */

    /* Lines that tell of no failure. */
    ETS_MESSAGE_METHOD_CHOSEN,
    ETS_MESSAGE_PAYLOAD_READ, /* The module API's. Gives the payload's offset in the program. */
    ETS_MESSAGE_HARMLESS,     /* Logged by calls that succeed, sometimes as an error. */
    ETS_MESSAGE_ARGUMENT,     /* One of those that follow a kernel's failure, for each argument. */
    ETS_MESSAGE_NOISE,        /* The registry's dump of a kernel's key, a few characters to a line. */
} ets_message_kind;

typedef struct ets_runtime_message {
    ets_message_kind kind;
    const char *start;          /* Where the message begins in the text, after any logger's prefix. */
    uint32_t code;              /* The error that it states or implies, or ETS_NONE. */
    bool is_from_load;          /* Only loading gives it. */
    int32_t chain, instruction; /* Both -1 unless it names an instruction. */
    const char *method, *name;  /* NULL unless it gives them. */
    uint64_t numbers[2];        /* In the order of the text; 0 where it gives none. */
} ets_runtime_message;

/* Looks for a known message anywhere in `text`. */
ets_runtime_message ets_parse_runtime_message(ets_arena *arena, const char *text);

/* Whether messages of the kind come only from a call that fails. */
static inline bool ets_is_failure_message(ets_message_kind kind) {
    return kind != ETS_MESSAGE_UNKNOWN && kind < ETS_MESSAGE_METHOD_CHOSEN;
}

#endif
