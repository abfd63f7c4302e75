/* What the companions say about a piece of work: its operators, modules, source lines and shapes. */
#ifndef ETS_ANALYSIS_LABELS_LABEL_H
#define ETS_ANALYSIS_LABELS_LABEL_H

#include <etscope/analysis/report.h>

#include "formats/etrecord/etrecord.h"
#include "formats/program/program.h"

/* A method with what is known of it. Companions that do not match the trace are left out. */
typedef struct ets_method {
    const char *name;                    /* NULL if unknown. */
    const ets_plan *plan;                /* NULL without a program. */
    const ets_etrecord_method *etrecord; /* NULL without an ETRecord. */
} ets_method;

/* NULL without an ETRecord, or if that has no graph of the method. */
static inline const ets_graph *ets_method_graph(const ets_method *method) {
    return method->etrecord ? method->etrecord->graph : NULL;
}

typedef struct ets_label_source {
    const ets_frame *frame; /* The innermost outside the torch package. */
    const ets_stack *stack; /* The frames before `frame` are its callers. */
} ets_label_source;

/* Zeroed, it says nothing. No list has repeats, but for `shapes`. */
typedef struct ets_label {
    ets_attribution attribution;
    const char *operator_name; /* A kernel's, from the program. */
    const char *backend;       /* A delegate's id. */
    ets_nodes nodes;
    ets_texts ops;
    ETS_LIST(const ets_module_stack *) modules; /* Distinct by ets_innermost_path. */
    ETS_LIST(ets_label_source) sources;

    /* The work of one call, as work.h counts it. An amount is 0 if there is none or it is not known. */
    ETS_LIST(ets_shape) shapes; /* Of the tensors that go in. */
    const ets_shape *result;    /* Of the first that comes out, or NULL. */
    const char *dtype;          /* The type of a product's weights, or else of the first input; or NULL. */
    double flops;
    double bytes;        /* Read and written. */
    double weight_bytes; /* How many of those are constants. */
    /* Where an amount depends on the run, it is 0 above and has a formula here. See binding.h. */
    const ets_formula *flops_formula, *bytes_formula;
} ets_label;

/* Clears the label's FLOPs and bytes, for a span that only wraps the one that does the work. */
void ets_label_forget_amounts(ets_label *label);

/* Clears those, and its shapes and type too. */
void ets_label_forget_work(ets_label *label);

/* Sets the label's work to that of one node of an ETRecord. measure.h has the other ways to set it. */
void ets_label_measure_node(ets_arena *arena, ets_label *label, const ets_node *node);

/* Labels a kernel call or a whole delegate call. Does what it can with the companions that are there. */
ets_label ets_label_instruction(ets_arena *arena, const ets_method *method, int32_t chain,
                                int32_t instruction);

/* The same, where the name that the kernel gave itself can stand in for a missing program. */
ets_label ets_label_kernel(ets_arena *arena, const ets_method *method, int32_t chain, int32_t instruction,
                           const char *stored_name);

/* The nodes that the ETRecord gives for an instruction, before they are narrowed by operator. */
ets_nodes ets_instruction_nodes(ets_arena *arena, const ets_etrecord_method *etrecord,
                                const ets_etrecord_instruction *entry);

/* Those of `nodes` with this operator and, if `result` is not NULL, a first output of that shape. */
ets_nodes ets_matching_nodes(ets_arena *arena, ets_nodes nodes, const char *operator_name,
                             const ets_shape *result);

/* A kernel's first result, or NULL if it is not a tensor. */
const ets_shape *ets_kernel_result(const ets_plan *plan, const ets_instruction *kernel);

/* Adds nodes, with their operators, modules and sources. Quantize and dequantize nodes give no module or
 * source unless they are all there is, since they borrow a neighbour's. */
void ets_label_add_nodes(ets_arena *arena, ets_label *label, ets_nodes nodes);

/* Gathers several labels' operators, modules and sources. Start it zeroed, and take `label` at the end. */
typedef struct ets_label_union {
    ets_label label;
    ets_keys seen;
} ets_label_union;

void ets_label_union_add(ets_arena *arena, ets_label_union *all, const ets_label *label);

/* The innermost module's path; "" for the root. */
const char *ets_innermost_path(const ets_module_stack *modules);

/* Whether the frame lies in the torch package, which is never what its user wants to see. */
bool ets_frame_is_torch(const ets_frame *frame);

/* Whether the node only quantizes, dequantizes or chooses the parameters for that. */
bool ets_node_is_quantization(const ets_node *node);

#endif
