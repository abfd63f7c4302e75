/* A delegate that did not load. ExecuTorch names only its backend, so the instruction has to be found. */
#include "analysis/explain/causes/causes.h"
#include "formats/program/xnnpack.h"

enum {
    /* XNNPACK's 8-bit layers refuse an input scale times a weight scale of this many output scales. */
    XNNPACK_SCALE_LIMIT = 256,
    /* No real node is smaller than this, so a payload that claims more nodes is not read. */
    BYTES_PER_XNNPACK_NODE = 16,
    MOST_PAYLOADS_READ = 1024,
};

static bool calls_backend(const ets_plan *plan, const ets_instruction *instruction, const void *backend) {
    (void)plan;
    return instruction->kind == ETS_INSTRUCTION_DELEGATE &&
           ets_same_text(instruction->delegate->backend, backend);
}

static void blame_missing_backend(ets_failure *failure, const char *backend) {
    failure->incident.operator_name = backend;
    failure->incident.label = ets_label_where(failure, calls_backend, backend);
    ets_conclude(
        failure, "missing_backend",
        ets_format(failure->arena, "%s needs the backend %s, which is not registered",
                   ets_failed_method(failure), backend),
        failure->options->is_from_run
            ? "If a warning above names an SDK, install that. Otherwise load the backend's library with "
              "--library, or export the model for a backend that this build has."
            : "Link that backend's library, whole (--whole-archive), or export the model for a backend "
              "that this build has.");
}

/* ---- Scales that XNNPACK refuses ---- */

typedef struct refused_layer {
    const ets_xnn_node *node; /* NULL if there is none. */
    double ratio;
} refused_layer;

static double largest_scale(const ets_program *program, const ets_xnn_value *value) {
    float largest = value->scale;
    ets_bytes scales =
        value->scales.key ? ets_program_named_data(program, value->scales.key) : value->scales.bytes;
    for (size_t at = 0; at + sizeof(float) <= scales.size; at += sizeof(float)) {
        float scale;
        memcpy(&scale, scales.data + at, sizeof scale);
        largest = ETS_MAX(largest, scale);
    }
    return largest;
}

static refused_layer find_refused_layer(const ets_failure *failure, const ets_plan_delegate *delegate) {
    ets_texts ignored = {0};
    ets_source source = {delegate->backend, delegate->payload, failure->arena, &ignored};
    ets_xnn_graph graph = {0};
    if (ets_read_xnnpack(&source, delegate->payload.size / BYTES_PER_XNNPACK_NODE, &graph) != ETS_OK) {
        return (refused_layer){0};
    }
    for (const ets_xnn_node *node = graph.nodes; node < graph.nodes + graph.node_count; node++) {
        bool has_weights = node->type == ETS_XNN_FULLY_CONNECTED || node->type == ETS_XNN_CONVOLUTION ||
                           node->type == ETS_XNN_DEPTHWISE || node->type == ETS_XNN_DECONVOLUTION;
        if (has_weights && node->output->scale > 0) {
            double ratio = node->inputs[0]->scale * largest_scale(failure->program, node->inputs[1]) /
                           node->output->scale;
            if (ratio >= (double)XNNPACK_SCALE_LIMIT) {
                return (refused_layer){node, ratio};
            }
        }
    }
    return (refused_layer){0};
}

static void blame_scales(ets_failure *failure, refused_layer layer) {
    const ets_etrecord_method *etrecord = failure->method.etrecord;
    ets_label label = {.backend = failure->incident.label.backend};
    if (etrecord && !etrecord->handles_are_instructions && layer.node->handle) {
        ets_label_add_nodes(failure->arena, &label, ets_etrecord_nodes(etrecord, layer.node->handle));
    }
    if (label.nodes.count > 0) {
        failure->incident.label = label;
    }
    ets_conclude(
        failure, "quantisation_scales",
        ets_format(
            failure->arena,
            "XNNPACK refuses a quantised layer's scales: the input's times the weight's is %.0f times the "
            "output's (%.3g), and must be under %d times",
            layer.ratio, (double)layer.node->output->scale, XNNPACK_SCALE_LIMIT),
        "The layer's output was nearly constant during calibration. Calibrate with inputs that exercise "
        "it, or leave it in float.");
}

/* ---- Which call it was ---- */

/* The instructions that may be the one that failed. If the module API logged which payload was read last,
 * that is the one call with this payload. Otherwise it is every call of the backend. */
static ets_indices find_calls(const ets_failure *failure, const char *backend) {
    const ets_plan *plan = failure->method.plan;
    const ets_log_line *read = ets_find_line(failure, ETS_MESSAGE_PAYLOAD_READ);
    ets_indices calls = {0};
    for (uint32_t i = 0; plan && plan->chains.count > 0 && i < plan->chains.items[0].count; i++) {
        const ets_instruction *call = &plan->chains.items[0].items[i];
        if (!calls_backend(plan, call, backend)) {
            continue;
        }
        const uint8_t *payload = call->delegate->payload.data;
        if (read && payload &&
            (uint64_t)(payload - failure->program->bytes.data) == read->message.numbers[0]) {
            calls.count = 0;
            ETS_PUSH(failure->arena, calls, i);
            break;
        }
        ETS_PUSH(failure->arena, calls, i);
    }
    return calls;
}

void ets_find_refused_delegate(ets_failure *failure) {
    const ets_log_line *missing = ets_find_line(failure, ETS_MESSAGE_MISSING_BACKEND);
    if (missing && missing->message.name) {
        blame_missing_backend(failure, missing->message.name);
        return;
    }
    const ets_log_line *refusal = ets_find_line(failure, ETS_MESSAGE_DELEGATE_NOT_LOADED);
    if (!refusal) {
        return;
    }
    failure->incident.operator_name = refusal->message.name;
    ets_indices calls = find_calls(failure, refusal->message.name);
    bool may_be_scales = ets_find_line(failure, ETS_MESSAGE_PARAMETER_REFUSED) != NULL;
    /* Delegates load in order, so the first with such a layer is the one that stopped the load. */
    for (size_t i = 0; may_be_scales && i < ETS_MIN(calls.count, (size_t)MOST_PAYLOADS_READ); i++) {
        refused_layer layer = find_refused_layer(
            failure, ets_plan_instruction(failure->method.plan, 0, (int32_t)calls.items[i])->delegate);
        if (layer.node) {
            ets_place_failure(failure, ETS_EVIDENCE_PROGRAM, 0, (int32_t)calls.items[i]);
            blame_scales(failure, layer);
            return;
        }
    }
    if (calls.count == 1) {
        ets_place_failure(failure, ETS_EVIDENCE_PROGRAM, 0, (int32_t)calls.items[0]);
    } else {
        failure->incident.label = ets_label_where(failure, calls_backend, refusal->message.name);
    }
}
