/* Which of ExecuTorch's own libraries has the kernel for an operator. */
#ifndef ETS_ANALYSIS_LABELS_KERNEL_LIBRARIES_H
#define ETS_ANALYSIS_LABELS_KERNEL_LIBRARIES_H

/* The release that the lists are of. A test holds them to the kernels that its wheel registers. */
#define ETS_KERNELS_VERSION "1.6"

typedef enum ets_kernel_library {
    ETS_KERNELS_NONE, /* It is one of PyTorch's operators, and ExecuTorch has no kernel for it. */
    ETS_KERNELS_PORTABLE,
    ETS_KERNELS_OPTIMIZED, /* And not the portable one. */
    ETS_KERNELS_QUANTIZED,
    ETS_KERNELS_PRIMITIVE, /* Arithmetic on sizes, which the runtime itself registers. */
    ETS_KERNELS_LLM,
    ETS_KERNELS_CUSTOM, /* Its namespace is a backend's or the user's. */
    ETS_KERNEL_LIBRARY_COUNT,
} ets_kernel_library;

/* `name` is as a program spells it: "aten::add.out". */
ets_kernel_library ets_kernel_library_of(const char *name);

#endif
