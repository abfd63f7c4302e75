#include <math.h>

#include "analysis/check/stages.h"
#include "analysis/labels/kernel_libraries.h"
#include "base/units.h"

enum {
    /* One node is read from payloads for each this many bytes of the program, plus the spare ones. A real
     * node is far larger, so the limit is reached only if many calls share a payload. */
    BYTES_FOR_A_NODE = 32,
    SPARE_NODES = 4096,
};

static void list_parts(ets_arena *arena, ets_check *check) {
    const ets_program *program = check->program;
    const ets_file_part parts[] = {
        {"named_data", "weights for delegates", program->stored.named_data},
        {"constants", "weights for kernels", program->stored.constants},
        {"payloads", "delegates' payloads", program->stored.payloads},
        {"initial_state", "initial state", program->stored.initial_state},
        {"plans", "instructions and values", program->stored.plans},
        {"padding", "padding", UINT64_MAX},
    };
    /* Each part is held to what the others leave, since a damaged file's segments may overlap. */
    uint64_t left = program->bytes.size;
    for (size_t i = 0; i < ETS_COUNT(parts); i++) {
        ETS_PUSH(arena, check->parts, parts[i]);
        ETS_LAST(check->parts).bytes = ETS_MIN(parts[i].bytes, left);
        left -= ETS_LAST(check->parts).bytes;
    }
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static ets_texts sorted_texts(ets_arena *arena, const ets_keys *keys) {
    ets_texts texts = {0};
    for (size_t i = 0; i < keys->list.count; i++) {
        ETS_PUSH(arena, texts, keys->list.items[i].text);
    }
    ETS_SORT(texts, compare_texts);
    return texts;
}

static void list_needs(ets_arena *arena, ets_check *check) {
    ets_keys kernels = {0};
    ets_keys backends = {0};
    for (size_t i = 0; i < check->methods.count; i++) {
        const ets_plan *plan = check->methods.items[i].method.plan;
        for (size_t j = 0; j < plan->operators.count; j++) {
            if (ets_kernel_library_of(plan->operators.items[j].name) != ETS_KERNELS_PRIMITIVE) {
                ets_keys_add_text(arena, &kernels, plan->operators.items[j].name);
            }
        }
        for (size_t j = 0; j < plan->delegates.count; j++) {
            ets_keys_add_text(arena, &backends, plan->delegates.items[j].backend);
        }
    }
    check->kernels = sorted_texts(arena, &kernels);
    check->backends = sorted_texts(arena, &backends);
}

/* Tied parameters have one name among those that are read, since the exporter leaves the others unused. */
static void add_parameters(ets_arena *arena, const ets_graph *graph, ets_keys *seen, double *total) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ets_node *node = graph->nodes.items[i];
        for (size_t j = 0; j < node->arguments.count; j++) {
            ets_graph_tensors tensors = node->arguments.items[j].tensors;
            for (size_t k = 0; k < tensors.count; k++) {
                const ets_graph_tensor *tensor = tensors.items[k];
                size_t count = seen->list.count;
                if (tensor->is_parameter && tensor->qualified_name &&
                    ets_keys_add_text(arena, seen, tensor->qualified_name) == count) {
                    *total += (double)ETS_MAX(ets_shape_bytes(&tensor->shape), 0);
                }
            }
        }
        for (size_t j = 0; j < node->subgraphs.count; j++) {
            add_parameters(arena, node->subgraphs.items[j], seen, total);
        }
    }
}

static double count_parameter_bytes(ets_arena *arena, const ets_etrecord *etrecord) {
    ets_keys seen = {0};
    double total = 0;
    for (size_t i = 0; i < etrecord->methods.count; i++) {
        if (etrecord->methods.items[i].graph) {
            add_parameters(arena, etrecord->methods.items[i].graph, &seen, &total);
        }
    }
    return total;
}

static void warn_of_absent_weights(ets_arena *arena, ets_check *check) {
    const ets_weight *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < check->weights.count; i++) {
        first = first || check->weights.items[i].file ? first : &check->weights.items[i];
        count += !check->weights.items[i].file;
    }
    if (first) {
        ets_add_text(arena, &check->warnings, "%s: keeps %zu weight%s, such as %s, in a .ptd file%s",
                     check->program->file, count, ets_plural(count), first->name,
                     check->data_files.count ? " that is not among those given"
                                             : "; add that file to check it too");
    }
}

static const ets_etrecord_method *etrecord_of(const ets_etrecord *etrecord, const ets_keys *names,
                                              const char *name) {
    uint32_t index = ets_keys_find_text(names, name);
    return index == ETS_NONE ? NULL : &etrecord->methods.items[index];
}

/* Every method is walked, even if only one is wanted, since all of them tell what the weights are. Returns
 * NULL, or the reason why the ETRecord cannot be this program's. */
static const char *check_methods(ets_arena *arena, ets_check *check, const ets_etrecord *etrecord,
                                 const char *wanted) {
    const ets_program *program = check->program;
    ets_weight_finder weights = {arena, program, check->data_files};
    ets_checker checker = {arena, check, &weights, SPARE_NODES + program->bytes.size / BYTES_FOR_A_NODE};
    ets_keys names = {0};
    for (size_t i = 0; etrecord && i < etrecord->methods.count; i++) {
        ets_keys_add_text(arena, &names, etrecord->methods.items[i].name);
    }
    check->methods.count = 0;
    for (size_t i = 0; i < program->plans.count; i++) {
        const ets_plan *plan = &program->plans.items[i];
        ets_checked_method checked = {
            .method = {plan->name, plan, etrecord_of(etrecord, &names, plan->name)}};
        const char *mismatch = ets_list_costs(&checker, &checked);
        if (mismatch) {
            return mismatch;
        }
        if (!wanted || ets_same_text(wanted, plan->name)) {
            ets_sum_costs(arena, &checked);
            ets_read_interface(arena, &checked);
            ETS_PUSH(arena, check->methods, checked);
        }
    }
    check->weights = ets_finish_weights(&weights);
    return NULL;
}

ets_check ets_check_program(ets_arena *arena, const ets_analysis *analysis, ets_data_files data_files,
                            const char *method) {
    ets_check check = {.program = analysis->program, .data_files = data_files};
    ETS_APPEND(arena, check.warnings, analysis->warnings);
    const ets_etrecord *etrecord = analysis->etrecord;
    const char *mismatch = check_methods(arena, &check, etrecord, method);
    if (etrecord && mismatch) {
        ets_add_text(arena, &check.warnings,
                     "%s: is the ETRecord of another model or export (%s), so it gives no labels",
                     etrecord->file, mismatch);
        etrecord = NULL;
        check_methods(arena, &check, NULL, method);
    }
    check.has_etrecord = etrecord && etrecord->methods.count;
    check.parameter_bytes = etrecord && check.has_etrecord ? count_parameter_bytes(arena, etrecord) : NAN;
    list_parts(arena, &check);
    list_needs(arena, &check);
    warn_of_absent_weights(arena, &check);
    ets_advise_on_program(arena, &check);
    return check;
}
