/* From shaders to the model, in two joins. Each shader is found among the payload's operators, and those are
 * matched with the ETRecord's nodes. The delegate map is of no use for the second, since the backend's passes
 * number the debug handles again. Without a program, the shaders' own descriptions stand in for the payload,
 * though they lack the operators that dispatch nothing. */
#include "analysis/backends/graph_match.h"
#include "analysis/backends/vulkan/shader.h"
#include "analysis/labels/operator_name.h"

enum {
    /* Finding where operator ids start costs a pass over the shaders for each guess, and this many in all. */
    MOST_SHADER_COMPARISONS = 1 << 22
};

/* ---- Shaders and operators ---- */

/* An event with no arguments can be held only to its operator's name. */
static bool describes(const ets_vulkan_operator *logged, const ets_vulkan_operator *stored) {
    if (!ets_same_text(logged->name, stored->name)) {
        return false;
    }
    size_t next = 0;
    for (size_t i = 0; i < logged->arguments.count; i++) {
        const ets_vulkan_argument *argument = &logged->arguments.items[i];
        if (!argument->is_tensor) {
            continue;
        }
        while (next < stored->arguments.count && !stored->arguments.items[next].is_tensor) {
            next++;
        }
        if (next < stored->arguments.count &&
            !ets_same_sizes(&argument->shape, &stored->arguments.items[next].shape)) {
            return false;
        }
        next++;
    }
    return true;
}

/* The operator that the shader is, given the operator id of the payload's first; or ETS_NONE. */
static uint32_t place_of(const ets_shader *shader, ets_vulkan_operators operators, int64_t first_id) {
    /* The exporter numbers nodes from 0 as it adds them to the payload. */
    int64_t index = shader->op.node_id >= 0 ? shader->op.node_id : shader->operator_id - first_id;
    bool is_there = (shader->op.node_id >= 0 || (shader->operator_id >= 0 && first_id >= 0)) && index >= 0 &&
                    (uint64_t)index < operators.count && describes(&shader->op, &operators.items[index]);
    return is_there ? (uint32_t)index : ETS_NONE;
}

/* ExecuTorch 1.1 to 1.4 log no node id, and their operator ids go on from whatever the process built before.
 * This finds the start that puts the most shaders on operators that they describe. -1 if no one start does.
 */
static int64_t find_first_id(ets_shaders shaders, ets_vulkan_operators operators) {
    const ets_shader *probe = &shaders.items[0];
    size_t best = 0, comparisons = 0;
    int64_t first_id = -1;
    for (size_t i = 0; probe->op.node_id < 0 && i < operators.count; i++) {
        int64_t guess = probe->operator_id - (int64_t)i;
        if (guess < 0 || !describes(&probe->op, &operators.items[i])) {
            continue;
        }
        if ((comparisons += shaders.count) > MOST_SHADER_COMPARISONS) {
            return -1;
        }
        size_t placed = 0;
        for (size_t j = 0; j < shaders.count; j++) {
            placed += place_of(&shaders.items[j], operators, guess) != ETS_NONE;
        }
        first_id = placed > best ? guess : placed == best ? -1 : first_id;
        best = ETS_MAX(best, placed);
    }
    return first_id;
}

static void place_in_payload(ets_delegate_call *call, ets_shaders shaders, ets_vulkan_operators operators,
                             uint32_t *places) {
    int64_t first_id = find_first_id(shaders, operators);
    size_t unplaced = 0;
    for (size_t i = 0; i < shaders.count; i++) {
        places[i] = place_of(&shaders.items[i], operators, first_id);
        unplaced += places[i] == ETS_NONE;
    }
    call->unexplained += unplaced;
    if (2 * unplaced > shaders.count) {
        call->program_mismatch =
            ets_format(call->arena, "its instruction %d has other operators or sizes than Vulkan ran",
                       call->instruction);
    } else if (unplaced > 0) {
        ets_add_distinct(call->arena, call->warnings,
                         "VulkanBackend ran shaders that differ from the program's operators; those are "
                         "attributed only to their partition");
    }
}

static int compare_shaders(const void *a, const void *b) {
    const ets_shader *first = a, *second = b;
    int order = ETS_COMPARE(first->operator_id, second->operator_id);
    order = order ? order : ETS_COMPARE(first->op.node_id, second->op.node_id);
    return order ? order : ETS_COMPARE((uintptr_t)first->site, (uintptr_t)second->site);
}

static ets_vulkan_operators operators_of_shaders(ets_arena *scratch, ets_shaders shaders, uint32_t *places) {
    ets_vulkan_operators operators = {0};
    for (size_t i = 0; i < shaders.count; i++) {
        const ets_shader *shader = &shaders.items[i];
        bool is_numbered = shader->operator_id >= 0 || shader->op.node_id >= 0;
        bool continues = i > 0 && is_numbered && shader->operator_id == shader[-1].operator_id &&
                         shader->op.node_id == shader[-1].op.node_id;
        if (!continues) {
            ETS_PUSH(scratch, operators, shader->op);
        }
        places[i] = (uint32_t)operators.count - 1;
    }
    return operators;
}

static bool read_payload(ets_arena *scratch, const ets_delegate_call *call, ets_vulkan_operators *operators) {
    const ets_instruction *instruction =
        ets_plan_instruction(call->method->plan, call->chain, call->instruction);
    if (!instruction || !instruction->delegate) {
        return false;
    }
    ets_source source = {.name = "payload", .bytes = instruction->delegate->payload, .arena = scratch};
    return ets_read_vulkan(&source, operators) == ETS_OK;
}

/* ---- Operators and nodes ---- */

/* For an operator that Vulkan's passes fuse from many nodes, the family of one that is always among them. */
static const char *fused_around(const char *family) {
    static const struct {
        const char *fusion, *node;
    } fusions[] = {{"rms_norm", "rsqrt"},
                   {"apply_rotary_emb", "sub"},
                   {"apply_rotary_emb_hf", "neg"},
                   {"swiglu", "mul"},
                   {"select_as_symint", "select_copy"}};
    for (size_t i = 0; i < ETS_COUNT(fusions); i++) {
        if (ets_same_text(family, fusions[i].fusion)) {
            return fusions[i].node;
        }
    }
    return NULL;
}

/* The backend drops the model's own clones, and adds its own to change how a tensor is stored. */
static bool is_inserted(const char *name) {
    return ets_starts_with(name, "aten.clone.") || ets_starts_with(name, "et_vk.prepack.") ||
           ets_operator_is_quantization(name);
}

/* Weight-only quantization splits a linear layer into a product and the addition of its bias, which is the
 * only operand with one dimension. */
static bool may_add_a_bias(ets_vulkan_operators operators, size_t index) {
    const ets_vulkan_operator *add = &operators.items[index];
    return index > 0 && ets_starts_with(add->name, "aten.add.") && add->arguments.count == 3 &&
           add->arguments.items[1].shape.rank == 1 &&
           (strstr(add[-1].name, "_weight_int8pack_mm") || strstr(add[-1].name, "linear_qcs4w"));
}

static bool has_bias(const ets_node *product) {
    size_t tensors = 0;
    for (size_t i = 0; i < product->arguments.count; i++) {
        tensors += product->arguments.items[i].tensors.count;
    }
    return tensors == 3;
}

/* Such an addition was kept out of the match, and now joins its product. */
static void place_biases(ets_vulkan_operators operators, ets_backend_ops ops) {
    for (size_t i = 0; i < ops.count; i++) {
        ets_backend_op *add = &ops.items[i];
        if (may_add_a_bias(operators, i)) {
            add->is_inserted = false;
            add->nodes =
                add[-1].nodes.count > 0 && has_bias(add[-1].nodes.items[0]) ? add[-1].nodes : add->nodes;
        }
    }
}

/* An operator writes its last argument and reads the others, which gives each one's producers. */
static ets_backend_ops describe_operators(ets_arena *scratch, ets_vulkan_operators operators) {
    ets_backend_ops ops = {0};
    ets_keys results = {0};
    ets_indices writers = {0}; /* Numbered as `results`. */
    for (uint32_t i = 0; i < operators.count; i++) {
        const ets_vulkan_operator *stored = &operators.items[i];
        ets_backend_op op = {.family = ets_family_of(scratch, stored->name),
                             .is_inserted = is_inserted(stored->name) || may_add_a_bias(operators, i),
                             .result = stored->result};
        op.fused_around = ets_starts_with(stored->name, "et_vk.") ? fused_around(op.family.name) : NULL;
        for (size_t j = 0; j < stored->arguments.count; j++) {
            ets_indices values = stored->arguments.items[j].values;
            for (size_t k = 0; k < values.count; k++) {
                uint32_t number = ets_keys_find(&results, &values.items[k], sizeof(uint32_t));
                if (j + 1 < stored->arguments.count && number < writers.count) {
                    ETS_PUSH(scratch, op.producers, writers.items[number]);
                } else if (j + 1 == stored->arguments.count && number == ETS_NONE &&
                           values.items[k] != ETS_NONE) {
                    ets_keys_add(scratch, &results, &values.items[k], sizeof(uint32_t));
                    ETS_PUSH(scratch, writers, i);
                }
            }
        }
        ETS_PUSH(scratch, ops, op);
    }
    return ops;
}

static uint64_t duration(const ets_shader *shader) {
    return shader->site->event->end - shader->site->event->start;
}

void ets_label_shaders(ets_arena *scratch, ets_delegate_call *call, ets_shaders shaders) {
    if (shaders.count == 0) {
        return;
    }
    ETS_SORT(shaders, compare_shaders);
    uint32_t *places = ETS_NEW(scratch, uint32_t, shaders.count);
    ets_vulkan_operators operators;
    if (read_payload(scratch, call, &operators)) {
        place_in_payload(call, shaders, operators, places);
    } else {
        operators = operators_of_shaders(scratch, shaders, places);
    }
    ets_backend_ops ops = describe_operators(scratch, operators);
    ets_match_graph(scratch, call, ops);
    place_biases(operators, ops);

    /* An operator may also dispatch shaders that pack or unfold its input. The longest does its work. */
    uint32_t *longest = ets_new_indices(scratch, ops.count);
    for (uint32_t i = 0; i < shaders.count; i++) {
        uint32_t *so_far = places[i] == ETS_NONE ? NULL : &longest[places[i]];
        if (so_far &&
            (*so_far == ETS_NONE || duration(&shaders.items[i]) > duration(&shaders.items[*so_far]))) {
            *so_far = i;
        }
    }
    for (uint32_t i = 0; i < shaders.count; i++) {
        if (places[i] != ETS_NONE) {
            ets_label_by_match(call, shaders.items[i].site, &ops.items[places[i]],
                               longest[places[i]] == i && !may_add_a_bias(operators, places[i]));
        }
    }
}
