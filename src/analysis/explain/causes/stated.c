/* Failures whose cause one message states, or one error code, so that only the advice is left to add. */
#include "analysis/explain/causes/causes.h"

/* What must also hold for an entry to apply. */
typedef enum condition {
    ALWAYS,
    BEFORE_ANY_INSTRUCTION, /* The same message from a kernel means something else. */
    ON_MADE_UP_INPUTS,
} condition;

#define GIVE_REAL_INPUTS \
    "The inputs were made up, and may be to blame. Give real ones with `etscope run --input`."

/* The first entry that matches is taken. */
static const struct {
    ets_message_kind message;
    condition condition;
    const char *rule;
    const char *cause; /* NULL if the message says it well. */
    const char *advice;
} stated[] = {
    {ETS_MESSAGE_OLD_PROGRAM, ALWAYS, "old_program",
     "the program is from an old ExecuTorch, and is stored in a way that this runtime no longer reads",
     "Export the model again, with the version of ExecuTorch that runs it."},
    {ETS_MESSAGE_NOT_A_PROGRAM, ALWAYS, "not_a_program", NULL,
     "The file is not a .pte. `etscope explain FILE` shows what it holds instead."},
    {ETS_MESSAGE_FILE_CUT_SHORT, ALWAYS, "file_cut_short", NULL,
     "Copy or download the file again, and check that its size is the one that was exported."},
    {ETS_MESSAGE_WEIGHTS_DAMAGED, ALWAYS, "damaged_weights", NULL,
     "The .ptd file is damaged, or is from another version of ExecuTorch. Export it and the .pte again."},
    {ETS_MESSAGE_MISSING_METHOD, ALWAYS, "missing_method", NULL,
     "Call one of the methods that the program has. `etscope check` lists them."},
    {ETS_MESSAGE_UNAVAILABLE_BACKEND, ALWAYS, "unavailable_backend", NULL,
     "The backend is linked, but cannot work on this device. Export for a backend that the device supports."},
    {ETS_MESSAGE_KERNEL_REGISTERED_TWICE, ALWAYS, "kernel_registered_twice", NULL,
     "Link only one library that registers that kernel: for example, the portable or the optimized kernels."},
    {ETS_MESSAGE_TOO_MANY_KERNELS, ALWAYS, "too_many_kernels", NULL,
     "Build ExecuTorch with a larger MAX_KERNEL_NUM, or link fewer kernels."},
    {ETS_MESSAGE_POOL_EXHAUSTED, ALWAYS, "small_pool", NULL,
     "Give the allocator a larger pool. `etscope memory` shows the sizes that a traced run needed."},
    {ETS_MESSAGE_STATIC_SHAPE, BEFORE_ANY_INSTRUCTION, "static_shape", NULL,
     "Give the shape that the model was exported with, or export that dimension as dynamic, with "
     "dynamic_shapes."},
    {ETS_MESSAGE_WRONG_RANK, BEFORE_ANY_INSTRUCTION, "input_rank", NULL,
     "Give the input as many dimensions as it was exported with, even if some have a size of 1."},
    {ETS_MESSAGE_WRONG_INPUT_TYPE, ALWAYS, "input_type", NULL,
     "Convert the input to the type that it was exported with, and check the order of the inputs."},
    {ETS_MESSAGE_WRONG_INPUT_COUNT, ALWAYS, "input_count", NULL,
     "Give one value for each input that the method was exported with. `etscope check` lists them."},
    {ETS_MESSAGE_BAD_INDEX, ON_MADE_UP_INPUTS, "index_out_of_range", NULL, GIVE_REAL_INPUTS},
    {ETS_MESSAGE_BAD_INDEX, ALWAYS, "index_out_of_range", NULL,
     "Keep the index within the table. If it is a token or a position, check that the tokenizer and the "
     "longest sequence are those that the model was exported for."},
    {ETS_MESSAGE_DIVISION_BY_ZERO, ON_MADE_UP_INPUTS, "division_by_zero", NULL, GIVE_REAL_INPUTS},
    {ETS_MESSAGE_DIVISION_BY_ZERO, ALWAYS, "division_by_zero", NULL,
     "Keep the divisor from being 0, as with clamp(min=1)."},
    {ETS_MESSAGE_UNHANDLED_TYPE, ALWAYS, "unhandled_type", NULL,
     "The kernel does not take that type. Convert its operands to one that it does, such as float32."},
    {ETS_MESSAGE_TYPE_NOT_SELECTED, ALWAYS, "type_not_selected", NULL,
     "The selective build left that type out of the kernel. Build it again from this program."},
    {ETS_MESSAGE_UNSUPPORTED_DIM_ORDER, ALWAYS, "dim_order", NULL,
     "The kernel does not take that memory format. Call .contiguous() on its input, and export again."},
};

/* These codes have one cause each, so their general advice always fits. The others have many. */
static const uint32_t codes_with_one_cause[] = {
    0x15, /* RegistrationExceedingMaxKernels */
    0x16, /* RegistrationAlreadyRegistered */
    ETS_CODE_ACCESS_FAILED,
    ETS_CODE_INVALID_EXTERNAL_DATA,
    0x30, /* DelegateInvalidCompatibility */
    0x31, /* DelegateMemoryAllocationFailed */
};

static bool meets(const ets_incident *incident, condition wanted) {
    return wanted == BEFORE_ANY_INSTRUCTION ? incident->instruction < 0
                                            : wanted == ALWAYS || incident->has_made_up_inputs;
}

void ets_find_stated_cause(ets_failure *failure) {
    ets_incident *incident = &failure->incident;
    for (size_t i = 0; i < ETS_COUNT(stated) && incident->outcome == ETS_OUTCOME_ERROR; i++) {
        if (ets_find_line(failure, stated[i].message) && meets(incident, stated[i].condition)) {
            /* Advice that is there already is the module API's, which has the method's real inputs in it. */
            ets_conclude(failure, stated[i].rule, stated[i].cause ? stated[i].cause : incident->cause,
                         incident->advice && !stated[i].cause ? incident->advice : stated[i].advice);
            return;
        }
    }
    for (size_t i = 0; i < ETS_COUNT(codes_with_one_cause) && !incident->advice; i++) {
        incident->advice =
            incident->code == codes_with_one_cause[i] ? ets_incident_code(incident)->advice : NULL;
    }
}
