/* ExecuTorch's error codes, with what each means and what to do about it. */
#include "record/error_codes.h"

static const ets_error_code codes[] = {
    {0x00, "Ok", "the call succeeded", "There is nothing to do."},
    {0x01, "Internal", "the runtime or a backend met a fault of its own",
     "Read the first error in the log. With a delegate, it is often the backend's library that failed."},
    {0x02, "InvalidState", "something that the call needs has not been done or given",
     "Load the method before using it, with any .ptd file that was exported with it, and finish or reset a "
     "stepped execution before starting another."},
    {0x03, "EndOfMethod", "there are no more instructions to step through",
     "This is how stepping ends. Call reset_execution() to run the method again."},
    {0x04, "AlreadyLoaded", "it was loaded before", "Use what is loaded, or unload it first."},
    {0x10, "NotSupported", "the program or this build does not allow it",
     "Most often an input has another shape than the model was exported with. Give that shape, or export "
     "with dynamic_shapes."},
    {0x11, "NotImplemented", "the runtime, a kernel or a backend lacks this feature",
     "Try a later ExecuTorch, or change the model so that it does not need the feature."},
    {0x12, "InvalidArgument", "a function or a kernel refused a value",
     "Check the number and types of the inputs. If a kernel failed, look for an index out of range, a "
     "division by zero or a type that it was not built for."},
    {0x13, "InvalidType", "a value is not of the type that was needed",
     "Give tensors, integers and so on in the order that the method was exported with."},
    {0x14, "OperatorMissing", "the program uses an operator that has no kernel in this build",
     "Link the kernel library that has it, whole (--whole-archive), or add it to the selective build."},
    {0x15, "RegistrationExceedingMaxKernels", "the table of kernels is full",
     "Build ExecuTorch with a larger MAX_KERNEL_NUM, or link fewer kernels."},
    {0x16, "RegistrationAlreadyRegistered", "two libraries register the same kernel",
     "Link only one of them: for example, the portable or the optimized kernels, not both."},
    {0x20, "NotFound", "a backend, a weight or another named thing is not there",
     "Link the backend that the model was lowered to, whole (--whole-archive), and give any .ptd file "
     "that was exported with it."},
    {0x21, "MemoryAllocationFailed", "a pool or the heap ran out",
     "Give larger pools. `etscope memory` shows the sizes that a traced run needed."},
    {0x22, "AccessFailed", "a file could not be opened, read or written",
     "Check the path and its permissions. On Android, copy an asset to a real file first."},
    {0x23, "InvalidProgram", "the .pte is damaged, cut short or of another version",
     "Copy the file again, or export it with the ExecuTorch version that runs it."},
    {0x24, "InvalidExternalData", "weights kept outside the program are missing or do not match it",
     "Give the .ptd file that was exported together with this .pte."},
    {0x25, "OutOfResources", "something other than memory ran out",
     "The log says what. Release other models, or raise that limit."},
    {0x30, "DelegateInvalidCompatibility", "a backend cannot run what was compiled for it",
     "Export for this device, with the backend version that the application links."},
    {0x31, "DelegateMemoryAllocationFailed", "a backend could not get memory",
     "Give the backend more memory, or lower a smaller part of the model to it."},
    {0x32, "DelegateInvalidHandle", "a backend was called with a handle that it does not know",
     "Check that the backend initialised, and that the method was not destroyed while in use."},
};

const ets_error_code *ets_error_code_at(size_t index) {
    return index < sizeof codes / sizeof codes[0] ? &codes[index] : NULL;
}

const ets_error_code *ets_error_code_find(uint32_t code) {
    for (size_t i = 0; i < sizeof codes / sizeof codes[0]; i++) {
        if (codes[i].code == code) {
            return &codes[i];
        }
    }
    return NULL;
}
