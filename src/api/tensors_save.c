#include "api/tensors_save.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/tensors/tensor_findings.h"
#include "formats/containers/npy.h"

enum {
    BLOCK = 2048,
};

static void put_block(ets_writer *out, const ets_elements *elements, int type, size_t first, size_t count) {
    double wide[BLOCK];
    float narrow[BLOCK];
    if (type == elements->shape.type) {
        ets_copy_elements(elements, first, count, wide);
    } else {
        ets_read_elements(elements, first, count, wide);
    }
    bool is_narrowed = type != elements->shape.type && type == ETS_FLOAT32;
    for (size_t i = 0; is_narrowed && i < count; i++) {
        narrow[i] = (float)wide[i];
    }
    ets_put_bytes(out, is_narrowed ? (const void *)narrow : wide, count * ets_scalar_size(type));
}

/* A type that NumPy lacks is saved as one that holds it exactly. */
static ets_status write_npy(ets_call *call, void *context) {
    const ets_elements *elements = context;
    ets_shape shape = elements->shape;
    ets_bytes header = ets_npy_header(call->arena, &shape);
    if (header.size == 0) {
        shape.type = ets_scalar_size(shape.type) < sizeof(float) ? ETS_FLOAT32 : ETS_FLOAT64;
        header = ets_npy_header(call->arena, &shape);
    }
    ets_put_bytes(call->out, header.data, header.size);
    for (size_t first = 0; first < elements->count && !call->out->failed; first += BLOCK) {
        size_t count = ETS_MIN(elements->count - first, (size_t)BLOCK);
        put_block(call->out, elements, shape.type, first, count);
        ets_release_elements(elements, first, count);
    }
    return ETS_OK;
}

/* Made of numbers alone, since a name from a trace could be a path. They sort in execution order. */
static const char *file_name(ets_arena *arena, const ets_values *values, size_t index) {
    const ets_logged_value *value = &values->values.items[index];
    const ets_slot *slot = ets_slot_of(values, value);
    const ets_logger *logger = slot->logger;
    return ets_format(
        arena, "run%" PRIu32 "_%04zu_%s%s.npy", value->run, index - values->run_starts[value->run],
        logger->chain == -1 ? "" : ets_format(arena, "instruction%" PRId32 "_", logger->instruction),
        ets_value_role_name(slot->role));
}

static ets_status make_directory(const ets_call *call, const char *directory) {
    char *path = ets_format(call->arena, "%s/", directory);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            return ets_fail(call->error, ETS_IO_ERROR, "%s: %s", path, strerror(errno));
        }
        *slash = '/';
    }
    return *directory ? ETS_OK : ets_fail(call->error, ETS_INVALID_ARGUMENT, "the directory's name is empty");
}

ets_status ets_save_tensors(const ets_call *call, const ets_tensors *tensors, const char *directory,
                            const char *const **files) {
    const ets_values *values = tensors->values;
    const char **names = ETS_NEW(call->arena, const char *, values->values.count);
    ETS_TRY(make_directory(call, directory));
    for (size_t i = 0; i < values->values.count; i++) {
        const ets_logged_value *value = &values->values.items[i];
        if (!tensors->selected[value->run] || value->presence != ETS_PRESENT) {
            continue;
        }
        names[i] = file_name(call->arena, values, i);
        ets_output file = {.size = sizeof file,
                           .path = ets_format(call->arena, "%s/%s", directory, names[i])};
        ets_elements elements = ets_value_elements(values, value);
        ETS_TRY(ets_answer(call->profile, &file, call->error, write_npy, &elements));
    }
    *files = names;
    return ETS_OK;
}
