#include "api/tensors_save.h"

#include <errno.h>
#include <string.h>

#include "analysis/tensors/value_words.h"
#include "base/system/system.h"
#include "formats/arrays/npy.h"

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

static ets_status make_directory(const ets_call *call, const char *directory) {
    char *path = ets_format(call->arena, "%s/", directory);
    for (char *end = path; (end = strpbrk(end + 1, ETS_PATH_SEPARATORS));) {
        char separator = *end;
        *end = '\0';
        /* A drive such as C: cannot be made, and does not say that it exists. */
        ets_file_facts facts;
        if (!ets_path_facts(path, &facts) && !ets_make_folder(path) && errno != EEXIST) {
            return ets_fail(call->error, ETS_IO_ERROR, "%s: %s", path, strerror(errno));
        }
        *end = separator;
    }
    return *directory ? ETS_OK : ets_fail(call->error, ETS_INVALID_ARGUMENT, "the directory's name is empty");
}

static ets_status save_run(const ets_call *call, const ets_tensors *tensors, ets_arena *scratch, uint32_t run,
                           const char *directory) {
    ets_run_values values =
        tensors->selected[run] ? ets_load_values(scratch, tensors->values, run) : (ets_run_values){0};
    for (size_t i = 0; i < values.count; i++) {
        const char *name = ets_value_file_name(scratch, tensors->values, &values.items[i]);
        if (name) {
            ets_output file = {.size = sizeof file, .path = ets_format(scratch, "%s/%s", directory, name)};
            ets_elements elements = ets_value_elements(tensors->values, &values.items[i]);
            ETS_TRY(ets_answer(call->profile, &file, call->error, write_npy, &elements));
        }
    }
    return ETS_OK;
}

ets_status ets_save_tensors(const ets_call *call, const ets_tensors *tensors, const char *directory) {
    ETS_TRY(make_directory(call, directory));
    for (uint32_t run = 0; run < tensors->values->analysis->runs.count; run++) {
        ets_arena *scratch = ets_arena_open_child(call->arena);
        ETS_TRY(save_run(call, tensors, scratch, run, directory));
        ets_arena_close(scratch);
    }
    return ETS_OK;
}
