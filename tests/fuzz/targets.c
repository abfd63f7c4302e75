#include <math.h>
#include <stdio.h>
#include <zlib.h>

#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"
#include "formats/containers/flatbuffer.h"
#include "formats/etrecord/formula.h"
#include "formats/program/data_file.h"
#include "formats/program/program.h"
#include "formats/program/vulkan.h"
#include "formats/program/xnnpack.h"
#include "fuzz.h"

static ets_source source_of(const fuzz_case *work, ets_bytes bytes) {
    return (ets_source){"input", bytes, work->arena, ETS_NEW(work->arena, ets_texts, 1)};
}

/* Half of all inputs get right checksums, and the rest try the checks. */
static ets_bytes sealed(const fuzz_case *work, void (*seal)(uint8_t *bytes, size_t size)) {
    uint8_t *copy = fuzz_copy(work->arena, work->input);
    if (work->input.size % 2 == 0) {
        seal(copy, work->input.size);
    }
    return (ets_bytes){copy, work->input.size};
}

static bool place_journal(fuzz_case *work) {
    work->files.trace = sealed(work, fuzz_seal_stream);
    work->files.debug_buffer = (ets_bytes){0};
    return true;
}

static bool place_console(fuzz_case *work) {
    work->files.trace = sealed(work, fuzz_seal_console);
    work->files.debug_buffer = (ets_bytes){0};
    return true;
}

static bool place_etdump(fuzz_case *work) {
    work->files.trace = work->input;
    return true;
}

/* A plain log stands where the trace would, and only `explain` answers for it. */
static bool place_log(fuzz_case *work) {
    work->files.trace = work->input;
    work->files.debug_buffer = (ets_bytes){0};
    return true;
}

static bool place_program(fuzz_case *work) {
    /* Alone too, since a program that does not match the trace is set aside. */
    fuzz_ask(work->arena, &(fuzz_files){.program = work->input}, work->choice);
    work->files.program = work->input;
    return true;
}

static bool place_zip(fuzz_case *work) {
    work->files.etrecord = work->input;
    return true;
}

static void replace_entry(fuzz_case *work, const char *name, ets_bytes content) {
    work->files.etrecord = fuzz_replace_entry(work->arena, work->files.etrecord, name, content);
}

static bool place_graph(fuzz_case *work) {
    replace_entry(work, "edge_dialect_exported_program/forward", work->input);
    return true;
}

/* Gives the input up to the next `separator`, and moves past that. */
static ets_bytes take_until(ets_bytes *rest, char separator) {
    const uint8_t *end = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    ets_bytes taken = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t used = taken.size + (end != NULL);
    *rest = (ets_bytes){rest->data + used, rest->size - used};
    return taken;
}

/* The record's three maps, a line each. */
static bool place_maps(fuzz_case *work) {
    ets_bytes rest = work->input;
    replace_entry(work, "debug_handle_map", take_until(&rest, '\n'));
    replace_entry(work, "delegate_map", take_until(&rest, '\n'));
    replace_entry(work, "num_outs_map", rest);
    return true;
}

/* A pickle of protocol 2 goes inside what torch.save wrote. Anything else is the whole entry. */
static bool place_reference_outputs(fuzz_case *work) {
    ets_bytes content = work->input;
    if (content.size >= 2 && memcmp(content.data, "\x80\x02", 2) == 0) {
        ets_bytes saved = fuzz_zip_entry(work->arena, work->files.etrecord, "reference_outputs");
        content = fuzz_replace_entry(work->arena, saved, "data.pkl", content);
    }
    replace_entry(work, "reference_outputs", content);
    return true;
}

/* As much as fits takes the place of each payload in the program. */
static bool place_xnnpack(fuzz_case *work) {
    ets_source source = source_of(work, work->input);
    ets_xnn_graph graph;
    if (ets_read_xnnpack(&source, work->input.size, &graph) != ETS_OK) {
        return false;
    }
    uint8_t *copy = fuzz_copy(work->arena, work->files.program);
    source.bytes = work->files.program = (ets_bytes){copy, work->files.program.size};
    ets_program program;
    if (ets_read_program(&source, &program) != ETS_OK) {
        fuzz_fail("the model's program is read");
    }
    const ets_plan *plan = &program.plans.items[0];
    for (size_t i = 0; i < plan->delegates.count; i++) {
        ets_bytes payload = plan->delegates.items[i].payload;
        memcpy(copy + (payload.data - copy), work->input.data, ETS_MIN(payload.size, work->input.size));
    }
    return true;
}

/* A formula that parses must give a finite number or none, whatever its symbols stand for. */
static bool place_formula(fuzz_case *work) {
    static const double values[] = {0, 1, 127, -3, 0x1p62};
    ets_keys symbols = {0};
    const ets_formula *formula = ets_parse_formula(work->arena, &symbols, work->input);
    if (isinf(ets_evaluate(formula, &(ets_binding){values, ETS_COUNT(values), 0}))) {
        fuzz_fail("a formula's value is finite");
    }
    work->files = (fuzz_files){0};
    return formula != NULL;
}

/* An array is only ever given to the runtime, so this reads each element as the runner would. */
static void rewrite_array(fuzz_case *work, ets_trace_tensor tensor) {
    fuzz_buffer again = {work->arena};
    ets_bytes header = ets_npy_header(work->arena, &tensor.shape);
    fuzz_append(&again, header.data, header.size);
    size_t width = ets_scalar_size(tensor.shape.type);
    for (int64_t i = 0, count = ets_shape_elements(&tensor.shape); i < count; i++) {
        int64_t position = tensor.strides ? 0 : i;
        for (int64_t rest = i, axis = tensor.shape.rank; tensor.strides && axis-- > 0;) {
            position += rest % tensor.shape.sizes[axis] * tensor.strides[axis];
            rest /= tensor.shape.sizes[axis];
        }
        fuzz_append(&again, tensor.data.data + (size_t)position * width, width);
    }
    ets_trace_tensor reread;
    ets_source source = source_of(work, fuzz_finish(&again));
    if (ets_read_npy(&source, &reread) != ETS_OK || reread.data.size != tensor.data.size ||
        reread.shape.type != tensor.shape.type || reread.shape.rank != tensor.shape.rank) {
        fuzz_fail("an array that is read can be written and read again");
    }
}

/* Files are recognised by their content, so a .ptd file can take the ETRecord's place. */
static bool place_data_file(fuzz_case *work) {
    fuzz_files files = {.program = work->files.program, .etrecord = work->input};
    work->files = (fuzz_files){0};
    return ets_is_data_file(work->input) && fuzz_ask(work->arena, &files, work->choice);
}

static bool place_npy(fuzz_case *work) {
    ets_source source = source_of(work, work->input);
    ets_trace_tensor tensor;
    if (ets_read_npy(&source, &tensor) != ETS_OK) {
        return false;
    }
    rewrite_array(work, tensor);
    work->files = (fuzz_files){0};
    return true;
}

/* The model has no Vulkan partition, so this goes no further than the reader. */
static bool place_vulkan(fuzz_case *work) {
    ets_source source = source_of(work, work->input);
    ets_vulkan_operators operators;
    work->files = (fuzz_files){0};
    return ets_read_vulkan(&source, &operators) == ETS_OK;
}

static bool place_npz(fuzz_case *work) {
    ets_source source = source_of(work, work->input);
    ets_arrays arrays;
    if (ets_read_npz(&source, &arrays) != ETS_OK) {
        return false;
    }
    for (size_t i = 0; i < arrays.count; i++) {
        rewrite_array(work, arrays.items[i].tensor);
    }
    work->files = (fuzz_files){0};
    return true;
}

/* ---- What a backend logs ----
 *
 * The input's first line is the backend's id, or empty for a trace with no companions. Each line after it is
 * a span in every delegate call: kind, name, start, end and metadata, between tabs. The kind is 'n' for a
 * name, 'i' for an integer id, and 'p' for a plain span. In capitals, the times are on a clock of its own,
 * and otherwise they count from the call's start. */

static void record_script(void *context, ets_recorder *recorder, const ets_event *call) {
    const fuzz_case *work = context;
    ets_bytes rest = work->input;
    for (take_until(&rest, '\n'); rest.size;) {
        ets_bytes line = take_until(&rest, '\n');
        const char *fields[4];
        for (size_t i = 0; i < ETS_COUNT(fields); i++) {
            ets_bytes field = take_until(&line, '\t');
            fields[i] = ets_copy_text(work->arena, field.data, field.size);
        }
        char kind = (char)(fields[0][0] | 0x20);
        uint64_t origin = kind == fields[0][0] ? call->start : 0;
        ets_timed_span span = {
            .size = sizeof span,
            .flags = kind == 'p' ? 0 : ETS_SPAN_DELEGATED,
            .name = kind == 'i' ? NULL : fields[1],
            .id = (int32_t)strtoul(fields[1], NULL, 10),
            .chain = call->chain,
            .instruction = call->instruction,
            .start = origin + strtoull(fields[2], NULL, 10),
            .end = origin + strtoull(fields[3], NULL, 10),
            .metadata = line.data,
            .metadata_size = line.size,
        };
        ets_span_log(recorder, &span);
    }
}

static bool place_backend(fuzz_case *work) {
    ets_recorder recorder;
    ets_recorder_config config = fuzz_recorder_config(work->arena, 64 << 10, ETS_POLICY_STOP);
    config.clock.ticks_per_second *= work->input.size % 2;
    fuzz_buffer journal = {work->arena};
    (void)ets_recorder_init(&recorder, &config);
    fuzz_record_model(work->arena, &recorder, record_script, work);
    (void)ets_recorder_save(&recorder, fuzz_append, &journal);

    ets_bytes program = work->files.program;
    ets_bytes rest = work->input;
    ets_bytes backend = take_until(&rest, '\n');
    work->files.trace = fuzz_finish(&journal);
    work->files.debug_buffer = (ets_bytes){0};
    static const char exported[] = "XnnpackBackend";
    if (backend.size == 0) {
        work->files = (fuzz_files){.trace = work->files.trace};
    } else if (backend.size != strlen(exported) || memcmp(backend.data, exported, backend.size) != 0) {
        uint8_t *copy = fuzz_copy(work->arena, program);
        for (uint8_t *id = copy;
             (id = memmem(id, program.size - (size_t)(id - copy), exported, strlen(exported))); id++) {
            memset(id, 0, strlen(exported));
            memcpy(id, backend.data, ETS_MIN(backend.size, strlen(exported)));
        }
        work->files = (fuzz_files){.trace = work->files.trace, .program = {copy, program.size}};
    }
    return true;
}

static const fuzz_target targets[] = {
    {"journal", place_journal}, {"etdump", place_etdump},
    {"program", place_program}, {"bundle", place_program},
    {"xnnpack", place_xnnpack}, {"vulkan", place_vulkan},
    {"zip", place_zip},         {"graph", place_graph},
    {"maps", place_maps},       {"reference_outputs", place_reference_outputs},
    {"console", place_console}, {"npy", place_npy},
    {"npz", place_npz},         {"backend", place_backend},
    {"log", place_log},         {"gzip", place_etdump},
    {"formula", place_formula}, {"data_file", place_data_file},
};

const fuzz_target *fuzz_find_target(const char *name) {
    for (size_t i = 0; i < ETS_COUNT(targets); i++) {
        if (ets_same_text(targets[i].name, name)) {
            return &targets[i];
        }
    }
    (void)fprintf(stderr, "there is no target named %s\n", name);
    exit(2);
}

typedef struct run {
    fuzz_case work;
    const fuzz_target *target;
    bool is_accepted;
} run;

/* Each command takes other paths without a companion, so those that the target left alone come and go. */
static bool ask_with_some_companions(const fuzz_case *work) {
    enum {
        WITHOUT_PROGRAM = 1,
        WITHOUT_ETRECORD = 2,
        CHOICE_SHIFT = 30, /* fuzz_ask makes little use of the highest bits. */
    };
    const fuzz_files *model = fuzz_model();
    size_t optional = (work->files.program.data == model->program.data ? WITHOUT_PROGRAM : 0U) |
                      (work->files.etrecord.data == model->etrecord.data ? WITHOUT_ETRECORD : 0U);
    bool is_accepted = true;
    for (size_t absent = 0; absent <= optional; absent++) {
        size_t wanted = work->choice == SIZE_MAX ? absent : work->choice >> CHOICE_SHIFT;
        if (absent == (wanted & optional)) {
            fuzz_files files = work->files;
            files.program = absent & WITHOUT_PROGRAM ? (ets_bytes){0} : files.program;
            files.etrecord = absent & WITHOUT_ETRECORD ? (ets_bytes){0} : files.etrecord;
            is_accepted = fuzz_ask(work->arena, &files, work->choice) && is_accepted;
        }
    }
    return is_accepted;
}

static ets_status run_guarded(void *context) {
    run *r = context;
    r->work.input.data = fuzz_copy(r->work.arena, r->work.input);
    r->is_accepted = r->target->place(&r->work);
    if (r->is_accepted && r->work.files.trace.data) {
        r->is_accepted = ask_with_some_companions(&r->work);
    }
    return ETS_OK;
}

bool fuzz_run(const fuzz_target *target, ets_bytes input, bool is_thorough) {
    run r = {
        .work = {ets_arena_open(), input, is_thorough ? SIZE_MAX : crc32_z(0, input.data, input.size),
                 *fuzz_model()},
        .target = target,
    };
    if (!r.work.arena || ets_arena_guard(r.work.arena, run_guarded, &r, NULL) != ETS_OK) {
        fuzz_fail("there is memory for the case");
    }
    ets_arena_close(r.work.arena);
    return r.is_accepted;
}
