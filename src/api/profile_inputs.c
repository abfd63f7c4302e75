#include "api/profile_inputs.h"

#include "base/file_warnings.h"
#include "base/folder.h"
#include "formats/containers/gzip.h"
#include "formats/shelf.h"

/* Traces stay in memory, or mapped, until there are this many or they have this many bytes. Later ones are
 * shelved. The bytes of a file that was named and could be mapped are not counted: it may be one of a few
 * long traces, whose pages are released as they are read. */
enum {
    MOST_HELD_TRACES = 256,
    MOST_HELD_BYTES = 4 << 20,
    LEAST_HELD_BYTES = 64 << 10, /* What the arena of one file takes. */
};

typedef struct found_file {
    ets_input input;
    bool is_named; /* By the caller. Otherwise it was in a folder. */
} found_file;

typedef struct input_reader {
    ets_profile *profile;
    ETS_LIST(found_file) files;
    ets_keys paths; /* Absolute, of those that were named or have been read. */
    ets_file_warnings warnings;
    size_t held_traces, held_bytes;
    size_t read_files, read_traces;
    ets_error first_fault, first_named_fault; /* Of the files that were skipped. */
} input_reader;

static ets_status load(ets_arena *arena, const ets_input *input, ets_source *source) {
    source->bytes = (ets_bytes){input->data, input->data_size};
    ets_mappings mappings = {0};
    ETS_TRY(input->data ? ETS_OK
                        : ets_load_file(arena, input->path, &source->bytes, &mappings, source->error));
    source->mapping = mappings.count ? mappings.items[0] : (ets_mapping){0};
    return ETS_OK;
}

static const char *name_of(ets_arena *arena, const ets_input *input) {
    const char *name = ets_format(arena, "%s", input->path ? input->path : "(memory)");
    return input->data ? name : ets_input_name(name);
}

static ets_status require_content(const ets_input *input, ets_error *error) {
    return input->path || input->data
               ? ETS_OK
               : ets_fail(error, ETS_INVALID_ARGUMENT, "an input has neither a path nor data");
}

static ets_profile_file *add_file(ets_profile *profile, const ets_input *input) {
    ets_profile_file file = {name_of(profile->arena, input)};
    file.stamp = input->data ? (ets_file_stamp){0} : ets_stamp_file(profile->arena, input->path);
    ETS_PUSH(profile->arena, profile->files, file);
    return ets_use_indexed(&profile->inputs.trace, &ETS_LAST(profile->files));
}

ets_status ets_load_input(ets_profile *profile, const ets_input *input, const char **name, ets_bytes *bytes,
                          ets_error *error) {
    ETS_TRY(require_content(input, error));
    *name = add_file(profile, input)->name;
    *bytes = (ets_bytes){input->data, input->data_size};
    return input->data ? ETS_OK
                       : ets_load_file(profile->arena, input->path, bytes, &profile->inputs.mappings, error);
}

/* ---- Finding the files ---- */

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void skip(input_reader *reader, const char *name, const ets_error *fault) {
    ets_arena *arena = reader->profile->arena;
    bool has_name = ets_starts_with(fault->message, name) && fault->message[strlen(name)] == ':';
    const char *reason = fault->message + (has_name ? strlen(name) + 1 : 0);
    reason = ets_format(arena, "%s", reason + (*reason == ' '));
    ETS_PUSH(arena, reader->profile->inputs.skipped, (ets_skipped_file){name, reason});
    ets_warn_of_file(&reader->warnings, name,
                     ets_format(arena,
                                strcmp(reason, "is empty") == 0 ? "%s, and is left out" : "%s; left out",
                                fault->message));
    reader->first_fault = reader->first_fault.status ? reader->first_fault : *fault;
}

static ets_status add_folder(input_reader *reader, ets_arena *scratch, const char *folder, ets_error *error) {
    ets_texts files = {0}, folders = {0};
    ETS_TRY(ets_list_folder(scratch, folder, &files, &folders, error));
    for (size_t i = 0; i < folders.count; i++) {
        const char *inner = folders.items[i];
        ets_error fault;
        if (ets_list_folder(scratch, inner, &files, &folders, &fault) != ETS_OK) {
            skip(reader, ets_format(reader->profile->arena, "%s", inner), &fault);
        }
    }
    if (!files.count) {
        return ets_fail(error, ETS_NOT_FOUND, "%s: is a folder with no files in it", folder);
    }
    ETS_SORT(files, compare_texts);
    for (size_t i = 0; i < files.count; i++) {
        ETS_PUSH(scratch, reader->files, (found_file){{files.items[i]}});
        ets_arena_note_use(scratch, &ETS_LAST(reader->files));
    }
    return ETS_OK;
}

static ets_status find_files(input_reader *reader, ets_arena *scratch, const ets_input *input,
                             ets_error *error) {
    ETS_TRY(require_content(input, error));
    if (!input->data && strcmp(input->path, "-") != 0 && ets_is_folder(input->path)) {
        return add_folder(reader, scratch, input->path, error);
    }
    ETS_PUSH(scratch, reader->files, (found_file){*input, true});
    const char *path = input->data ? NULL : ets_stamp_file(scratch, input->path).path;
    if (path) {
        ets_keys_add_text(scratch, &reader->paths, path);
    }
    return ETS_OK;
}

/* ---- Reading one ---- */

static bool is_named_as_companion(const char *name) {
    return ets_ends_with(name, "pte") || ets_ends_with(name, ".etrecord") || ets_ends_with(name, ".ptd");
}

/* The file stays open for as long as the profile. */
static ets_status hold(input_reader *reader, ets_profile_file *file, const ets_source *source) {
    ets_arena *arena = reader->profile->arena;
    ets_inputs *inputs = &reader->profile->inputs;
    size_t tracks = inputs->trace.tracks.count;
    ets_texts earlier = inputs->warnings;
    inputs->warnings = (ets_texts){0};
    ETS_PUSH(arena, inputs->mappings, source->mapping);
    ets_status status = ets_inputs_add(arena, inputs, source->name, source->bytes, source->error);
    inputs->mappings.count -= status != ETS_OK || !source->mapping.bytes.data;
    *source->warnings = inputs->warnings;
    inputs->warnings = earlier;
    if (status == ETS_OK && inputs->trace.tracks.count > tracks && source->mapping.bytes.data) {
        file->growth = ETS_LAST(inputs->trace.tracks).growth;
        file->first_mark = ets_copy_text(arena, file->growth.mark.data, file->growth.mark.size);
    }
    return status;
}

/* `*is_held` says whether the source's arena is still needed. */
static ets_status read_source(input_reader *reader, const found_file *found, ets_profile_file *file,
                              ets_source *source, bool *is_held) {
    ETS_TRY(load(source->arena, &found->input, source));
    if (ets_is_gzip(source->bytes)) {
        ETS_TRY(ets_gunzip(source, &source->bytes));
        source->mapping = (ets_mapping){0};
    }
    ets_inputs *inputs = &reader->profile->inputs;
    bool is_counted = !found->is_named || !source->mapping.bytes.data;
    bool has_room =
        reader->held_traces < MOST_HELD_TRACES && (!is_counted || reader->held_bytes < MOST_HELD_BYTES);
    if (!has_room && file->stamp.path && strcmp(found->input.path, "-") != 0 && ets_is_trace(source->bytes)) {
        return ets_shelve_trace(reader->profile->arena, inputs, source, file->stamp.path);
    }
    size_t tracks = inputs->trace.tracks.count, logs = inputs->logs.count;
    ETS_TRY(hold(reader, file, source));
    if (inputs->logs.count > logs) {
        inputs->mappings.count -= source->mapping.bytes.data != NULL; /* A log's lines are copies. */
        return ETS_OK;
    }
    *is_held = true;
    if (inputs->trace.tracks.count > tracks) {
        reader->held_traces++;
        reader->held_bytes += is_counted ? ETS_MAX(source->bytes.size, (size_t)LEAST_HELD_BYTES) : 0;
    }
    return ETS_OK;
}

/* A file that the caller named is a mistake of theirs if it is missing, or is a program or an ETRecord. Any
 * other may be one bad trace among many. An app that died before its first save leaves an empty one. */
static ets_status skip_or_fail(input_reader *reader, const found_file *found, const ets_source *source,
                               ets_error *error) {
    const ets_error *fault = source->error;
    bool is_mistake = found->is_named && (reader->files.count == 1 || fault->status == ETS_IO_ERROR ||
                                          is_named_as_companion(source->name));
    if (is_mistake || fault->status == ETS_OUT_OF_MEMORY) {
        return ets_fail_at(error, fault->status, fault->position, "%s", fault->message);
    }
    if (found->is_named && source->bytes.size && !reader->first_named_fault.status) {
        reader->first_named_fault = *fault;
    }
    skip(reader, source->name, fault);
    return ETS_OK;
}

static ets_status read_file(input_reader *reader, ets_arena *scratch, const found_file *found,
                            ets_error *error) {
    ets_profile *profile = reader->profile;
    ets_profile_file *file = add_file(profile, &found->input);
    size_t known = reader->paths.list.count, tracks = profile->inputs.trace.tracks.count;
    if (!found->is_named && file->stamp.path &&
        ets_keys_add_text(scratch, &reader->paths, file->stamp.path) < known) {
        profile->files.count--;
        return ETS_OK;
    }
    ets_texts warnings = {0};
    ets_error fault = {0};
    ets_source source = {file->name, {0}, ets_arena_open_child(profile->arena), &warnings, &fault};
    ets_arena_set_spilling(source.arena, false);
    bool is_held = false;
    ets_status status = read_source(reader, found, file, &source, &is_held);
    file->is_closed = !is_held;
    for (size_t i = 0; status == ETS_OK && i < warnings.count; i++) {
        ets_warn_of_file(&reader->warnings, file->name, warnings.items[i]);
    }
    ets_arena_close(is_held ? NULL : source.arena);
    if (status != ETS_OK) {
        return skip_or_fail(reader, found, &source, error);
    }
    reader->read_files++;
    reader->read_traces += profile->inputs.trace.tracks.count > tracks;
    return ETS_OK;
}

ets_status ets_read_inputs(ets_profile *profile, const ets_input *inputs, size_t count, ets_error *error) {
    ets_arena *scratch = ets_arena_open_child(profile->arena);
    input_reader reader = {profile, .warnings = {profile->arena, &profile->inputs.warnings}};
    ets_arena_set_spilling(scratch, true);
    for (size_t i = 0; i < count; i++) {
        ETS_TRY(find_files(&reader, scratch, &inputs[i], error));
    }
    ets_trace *trace = &profile->inputs.trace;
    ets_progress progress = trace->progress;
    if (reader.files.count > MOST_HELD_TRACES) {
        trace->progress = (ets_progress){0}; /* It is told by the file, and not by the place in each. */
        trace->spilling_arena = profile->arena;
        ets_arena_set_spilling(profile->arena, true);
    }
    for (size_t i = 0; i < reader.files.count; i++) {
        ETS_TRY(read_file(&reader, scratch, ets_use_indexed(trace, &reader.files.items[i]), error));
        if ((i + 1) % MOST_HELD_TRACES == 0) {
            ets_tell_progress(&progress, "reading the traces", (double)i / (double)reader.files.count);
        }
    }
    trace->progress = progress;
    ets_arena_close(scratch);
    ets_sum_up_file_warnings(&reader.warnings);

    const ets_error *fault = reader.read_traces < 2 && reader.first_named_fault.status
                                 ? &reader.first_named_fault
                             : reader.read_files == 0 ? &reader.first_fault
                                                      : NULL;
    return fault ? ets_fail_at(error, fault->status, fault->position, "%s", fault->message) : ETS_OK;
}
