#include "api/profile.h"

#include <string.h>

#include "api/profile_inputs.h"
#include "api/sized.h"
#include "base/file.h"
#include "formats/traces/saves.h"

enum {
    MAX_KERNEL_NAMES_SIZE = 64 << 10
};

typedef struct opening {
    ets_arena *arena;
    ets_profile_config config;
    ets_profile *profile;
    ets_error *error;
} opening;

static ets_status read_kernel_names(ets_profile *profile, const ets_input *input, ets_error *error) {
    const char *name = NULL;
    ets_bytes bytes = {0};
    ETS_TRY(ets_load_input(profile, input, &name, &bytes, error));
    if (bytes.size > MAX_KERNEL_NAMES_SIZE) {
        return ets_fail(error, ETS_OVER_LIMIT, "%s: is over the limit of %d bytes for a list of kernels",
                        name, MAX_KERNEL_NAMES_SIZE);
    }
    profile->inputs.kernel_names = ets_copy_text(profile->arena, bytes.data, bytes.size);
    return ETS_OK;
}

static void add_method(ets_profile *profile, const char *name) {
    if (name) {
        ets_keys_add_text(profile->arena, &profile->methods, name);
    }
}

static void list_methods(ets_profile *profile) {
    const ets_inputs *inputs = &profile->inputs;
    for (size_t i = 0; i < inputs->trace.blocks.count; i++) {
        add_method(profile, ets_trace_name(&inputs->trace, ets_block_at(&inputs->trace, i)->method));
    }
    for (size_t i = 0; i < inputs->programs.count; i++) {
        for (size_t j = 0; j < inputs->programs.items[i]->plans.count; j++) {
            add_method(profile, inputs->programs.items[i]->plans.items[j].name);
        }
    }
    for (size_t i = 0; i < inputs->etrecords.count; i++) {
        for (size_t j = 0; j < inputs->etrecords.items[i]->methods.count; j++) {
            add_method(profile, inputs->etrecords.items[i]->methods.items[j].name);
        }
    }
}

static ets_status read_inputs(void *context) {
    opening *work = context;
    ets_profile *profile = work->profile = ETS_NEW(work->arena, ets_profile, 1);
    ets_inputs *inputs = &profile->inputs;
    profile->arena = work->arena;
    inputs->tick_rate = work->config.tick_rate;
    inputs->delegate_tick_rate = work->config.delegate_tick_rate;
    inputs->first_run = work->config.first_run;
    inputs->run_count = work->config.run_count;
    inputs->trace.progress = (ets_progress){work->config.progress, work->config.progress_context};
    ETS_TRY(ets_read_inputs(profile, work->config.inputs, work->config.input_count, work->error));
    ets_merge_saves(work->arena, &inputs->trace, &inputs->warnings);
    list_methods(profile);
    if (work->config.kernel_names) {
        ETS_TRY(read_kernel_names(profile, work->config.kernel_names, work->error));
    }
    if (!work->config.debug_buffer) {
        return ETS_OK;
    }
    return ets_load_input(profile, work->config.debug_buffer, &inputs->debug_buffer_file,
                          &inputs->debug_buffer, work->error);
}

static ets_status check_rate(double rate, ets_error *error) {
    bool is_possible = rate == 0 || (rate >= 1e-3 && rate <= 1e15);
    return is_possible ? ETS_OK
                       : ets_fail(error, ETS_INVALID_ARGUMENT, "no clock ticks %g times a second", rate);
}

ets_status ets_profile_open(ets_profile **profile, const ets_profile_config *config, ets_error *error) {
    opening work = {.error = error};
    ETS_COPY_SIZED(&work.config, config, tick_rate);
    if (!profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "there is nowhere to put the profile");
    }
    *profile = NULL;
    if (!work.config.inputs || !work.config.input_count) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no file was given");
    }
    ETS_TRY(check_rate(work.config.tick_rate, error));
    ETS_TRY(check_rate(work.config.delegate_tick_rate, error));
    ETS_TRY(ets_open_guarded(&work.arena, read_inputs, &work, error));
    *profile = work.profile;
    return ETS_OK;
}

const char *ets_profile_method_at(const ets_profile *profile, size_t method) {
    return profile && method < profile->methods.list.count ? profile->methods.list.items[method].text : NULL;
}

const char *ets_profile_warning_at(const ets_profile *profile, size_t warning) {
    return profile && warning < profile->inputs.warnings.count ? profile->inputs.warnings.items[warning]
                                                               : NULL;
}

void ets_profile_close(ets_profile *profile) {
    ets_arena_close(profile ? profile->arena : NULL);
}

static const ets_profile_file *file_at(const ets_profile *profile, size_t file) {
    return ets_use_indexed(&profile->inputs.trace, &profile->files.items[file]);
}

/* The mark is read through the mapping, so only once it is known to be there. */
static bool has_only_grown(const ets_profile_file *file) {
    const ets_growth *growth = &file->growth;
    ets_file_facts now;
    return growth->is_allowed && ets_path_facts(file->stamp.path, &now) && now.size >= growth->extent &&
           (!growth->mark.size || memcmp(growth->mark.data, file->first_mark, growth->mark.size) == 0);
}

ets_status ets_require_unchanged(const ets_profile *profile, ets_error *error) {
    for (size_t i = 0; i < profile->files.count; i++) {
        const ets_profile_file *file = file_at(profile, i);
        if (!file->is_closed && ets_was_rewritten(&file->stamp) && !has_only_grown(file)) {
            return ets_fail(error, ETS_IO_ERROR, "%s: has changed since it was opened; open it again",
                            file->name);
        }
    }
    return ETS_OK;
}

ets_status ets_require_trace(const ets_profile *profile, ets_error *error) {
    const ets_inputs *inputs = &profile->inputs;
    if (inputs->trace.tracks.count) {
        return ets_require_unchanged(profile, error);
    }
    if (inputs->logs.count > 0) {
        return ets_fail(
            error, ETS_NOT_FOUND,
            "%s: is ExecuTorch's log, with no trace in it; `etscope explain` says what failed in it",
            inputs->logs.items[0].file);
    }
    const char *file = inputs->program    ? inputs->program->file
                       : inputs->etrecord ? inputs->etrecord->file
                                          : "the input";
    return ets_fail(
        error, ETS_NOT_FOUND,
        "%s: has no events in it; add a trace (a journal, an ETDump or a console log), or make one "
        "with `etscope run`",
        file);
}

ets_status ets_spare_inputs(const ets_profile *profile, const char *output, ets_error *error) {
    for (size_t i = 0; output && i < profile->files.count; i++) {
        const char *input = file_at(profile, i)->stamp.path;
        if (input && ets_same_file(ets_output_place(output), input)) {
            return ets_fail(error, ETS_INVALID_ARGUMENT, "%s: is an input, so it is not overwritten", output);
        }
    }
    return ETS_OK;
}
