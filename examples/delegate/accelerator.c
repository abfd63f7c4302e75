#include "accelerator.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAGIC = 0x31584545, /* "EEX1" */
    CLOCK_RATE = 324000000,
    CLOCK_WIDTH = 32,
    DRIVER_VERSION = 0x0100, /* 1.0.0 */
    FLOAT32 = 6,             /* ExecuTorch's ScalarType. */
};

/* A kernel's function code, which is also its event's metadata. */
enum {
    LINEAR = 1,
    LINEAR_RELU,
    ADD,
    ADD_RELU,
    RELU
};

/* A payload is a header, its arguments, its kernels and its constants, all in 32-bit words. A tensor is a
 * region of the accelerator's memory, which begins with the constants. */
typedef struct header {
    uint32_t magic, input_count, argument_count, kernel_count, constant_count, memory_size;
} header;

typedef struct region {
    uint32_t offset, size;
} region;

typedef struct kernel {
    uint32_t function, columns;
    region input, operand, bias, output; /* The operand is the weights, or the other addend. */
} kernel;

typedef struct timing {
    uint32_t start, stop;
} timing;

struct accelerator {
    header header;
    region *arguments;
    float **bound;
    kernel *kernels;
    timing *profile; /* What a real NPU's counters would fill in. */
    float *memory;
};

static uint32_t read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)((uint64_t)now.tv_sec * CLOCK_RATE + (uint64_t)now.tv_nsec * CLOCK_RATE / 1000000000);
}

/* ---- Loading ---- */

static bool fits(const accelerator *device, region tensor) {
    return (uint64_t)tensor.offset + tensor.size <= device->header.memory_size;
}

static bool is_valid(const accelerator *device, const kernel *k) {
    if (!fits(device, k->input) || !fits(device, k->operand) || !fits(device, k->bias) ||
        !fits(device, k->output) || k->columns == 0 || k->output.size % k->columns != 0) {
        return false;
    }
    if (k->function == LINEAR || k->function == LINEAR_RELU) {
        return k->bias.size == k->columns &&
               k->input.size == (uint64_t)(k->output.size / k->columns) * (k->operand.size / k->columns);
    }
    return k->input.size == k->output.size &&
           (k->function == RELU ||
            ((k->function == ADD || k->function == ADD_RELU) && k->operand.size == k->output.size));
}

static bool load(accelerator *device, const uint8_t *payload, size_t size) {
    const header *h = &device->header;
    uint64_t arguments = (uint64_t)h->argument_count * sizeof(region);
    uint64_t kernels = (uint64_t)h->kernel_count * sizeof(kernel);
    uint64_t constants = (uint64_t)h->constant_count * sizeof(float);
    if (h->magic != MAGIC || arguments + kernels + constants != size || h->kernel_count == 0 ||
        h->input_count >= h->argument_count || h->constant_count >= h->memory_size) {
        return false;
    }
    device->arguments = calloc(h->argument_count, sizeof *device->arguments);
    device->bound = (float **)calloc(h->argument_count, sizeof *device->bound);
    device->kernels = calloc(h->kernel_count, sizeof *device->kernels);
    device->profile = calloc(h->kernel_count, sizeof *device->profile);
    device->memory = calloc(h->memory_size, sizeof *device->memory);
    if (!device->arguments || !device->bound || !device->kernels || !device->profile || !device->memory) {
        return false;
    }
    memcpy(device->arguments, payload, arguments);
    memcpy(device->kernels, payload + arguments, kernels);
    memcpy(device->memory, payload + arguments + kernels, constants);
    bool valid = true;
    for (uint32_t i = 0; i < h->argument_count; i++) {
        valid &= fits(device, device->arguments[i]);
    }
    for (uint32_t i = 0; i < h->kernel_count; i++) {
        valid &= is_valid(device, &device->kernels[i]);
    }
    return valid;
}

accelerator *accelerator_open(const void *payload, size_t size, ets_tracer *tracer) {
    accelerator *device = size >= sizeof(header) ? calloc(1, sizeof *device) : NULL;
    if (!device) {
        return NULL;
    }
    memcpy(&device->header, payload, sizeof(header));
    if (!load(device, (const uint8_t *)payload + sizeof(header), size - sizeof(header))) {
        accelerator_close(device);
        return NULL;
    }
    ets_tracer_count(tracer, "accelerator memory", device->header.memory_size * sizeof(float),
                     ETS_COUNTER_BYTES);
    return device;
}

void accelerator_declare_clock(ets_tracer *tracer) {
    ets_tracer_declare_clock(tracer, EXAMPLE_BACKEND, CLOCK_RATE, CLOCK_WIDTH);
}

void accelerator_close(accelerator *device) {
    free(device->arguments);
    free((void *)device->bound);
    free(device->kernels);
    free(device->profile);
    free(device->memory);
    free(device);
}

size_t accelerator_argument_count(const accelerator *device) {
    return device->header.argument_count;
}

bool accelerator_bind(accelerator *device, size_t argument, float *data, size_t elements) {
    device->bound[argument] = data;
    return elements == device->arguments[argument].size;
}

/* ---- Running ---- */

static void compute(float *memory, const kernel *k) {
    const float *input = memory + k->input.offset, *operand = memory + k->operand.offset;
    size_t depth = k->operand.size / k->columns;
    for (size_t i = 0; i < k->output.size; i++) {
        float result = 0;
        if (k->function == LINEAR || k->function == LINEAR_RELU) {
            size_t row = i / k->columns, column = i % k->columns;
            result = memory[k->bias.offset + column];
            for (size_t j = 0; j < depth; j++) {
                result += input[row * depth + j] * operand[column * depth + j];
            }
        } else {
            result = k->function == RELU ? input[i] : input[i] + operand[i];
        }
        bool rectifies = k->function != LINEAR && k->function != ADD;
        memory[k->output.offset + i] = rectifies && result < 0 ? 0 : result;
    }
}

/* Kernel i has the id i, which partitioner.py maps to the operators that it fused. */
static void log_profile(const accelerator *device, ets_tracer *tracer) {
    uint32_t dump_start = read_clock();
    int32_t count = (int32_t)device->header.kernel_count;
    for (int32_t i = 0; i < count; i++) {
        uint8_t function = (uint8_t)device->kernels[i].function;
        ets_tracer_log(tracer, ets_delegate_number(i), device->profile[i].start, device->profile[i].stop,
                       &function, sizeof function);
    }
    const uint8_t version[] = {DRIVER_VERSION & 0xff, DRIVER_VERSION >> 8};
    ets_tracer_log(tracer, ets_delegate_number(count), dump_start, read_clock(), version, sizeof version);
}

static void log_results(const accelerator *device, ets_tracer *tracer) {
    for (uint32_t i = 0; i < device->header.kernel_count; i++) {
        const kernel *k = &device->kernels[i];
        int64_t sizes[] = {k->output.size / k->columns, k->columns};
        ets_tensor_view tensor = {
            .scalar_type = FLOAT32, .rank = 2, .sizes = sizes, .data = device->memory + k->output.offset};
        ets_value_view value = {
            .size = sizeof value, .type = ETS_RECORD_TENSOR, .tensors = &tensor, .tensor_count = 1};
        ets_tracer_log_value(tracer, ets_delegate_number((int32_t)i), &value);
    }
}

void accelerator_run(accelerator *device, ets_tracer *tracer) {
    const header *h = &device->header;
    for (uint32_t i = 0; i < h->input_count; i++) {
        region input = device->arguments[i];
        memcpy(device->memory + input.offset, device->bound[i], input.size * sizeof(float));
    }
    for (uint32_t i = 0; i < h->kernel_count; i++) {
        device->profile[i].start = read_clock();
        compute(device->memory, &device->kernels[i]);
        device->profile[i].stop = read_clock();
    }
    for (uint32_t i = h->input_count; i < h->argument_count; i++) {
        region output = device->arguments[i];
        memcpy(device->bound[i], device->memory + output.offset, output.size * sizeof(float));
    }
    log_profile(device, tracer);
    if (ets_tracer_wants_values(tracer)) {
        log_results(device, tracer);
    }
}
