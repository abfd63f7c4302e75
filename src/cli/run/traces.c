#include "cli/run/traces.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/child.h"

/* Names that promise something other than a journal, and the command that makes it. */
static const struct {
    const char *extension, *advice;
} other_formats[] = {
    {"etdp", "`etscope export --to etdump` makes an ETDump of it"},
    {"etdump", "`etscope export --to etdump` makes an ETDump of it"},
    {"json", "--format json prints the report as JSON, and `etscope export --to chrome` makes a timeline"},
    {"csv", "--format csv prints the report as CSV"},
    {"md", "--format markdown prints the report as Markdown"},
    {"txt", "the report itself goes to standard output"},
};

bool cli_is_special_file(const char *path) {
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode));
}

/* Points at the dot, or at the end of a name that has no extension. */
static const char *find_extension(const char *path) {
    const char *dot = strrchr(ets_after_last(path, '/'), '.');
    return dot ? dot : path + strlen(path);
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = find_extension(path);
    return *dot && strcasecmp(dot + 1, extension) == 0;
}

static int check_destination(const cli_run_request *request, const char *path) {
    if (cli_is_special_file(path)) {
        return cli_error("%s: the trace is mapped as it is recorded, so -o needs a regular file", path);
    }
    for (size_t i = 0; i < request->read_files.count; i++) {
        if (ets_same_file(path, request->read_files.items[i])) {
            return cli_error("%s: it is one of the inputs, so the trace will not be written over it", path);
        }
    }
    for (size_t i = 0; i < ETS_COUNT(other_formats); i++) {
        if (has_extension(path, other_formats[i].extension)) {
            cli_warn("%s will be a journal, whatever its name; %s", path, other_formats[i].advice);
        }
    }
    return CLI_DONE;
}

static int add_temporary_journal(ets_arena *arena, cli_run_traces *traces) {
    const char *folder = cli_temporary_folder();
    char *path = ets_format(arena, "%s/etscope-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        return cli_error("%s: cannot make a file for the trace: %s; give -o TRACE, or set TMPDIR", folder,
                         strerror(errno));
    }
    close(descriptor);
    ETS_PUSH(arena, traces->temporary, path);
    ETS_PUSH(arena, traces->journals, path);
    return CLI_DONE;
}

/* A journal has one thread count, so with several, trace.ets becomes trace.threads1.ets and so on. */
static int add_journal(const cli_run_request *request, size_t side, uint32_t threads,
                       cli_run_traces *traces) {
    ets_arena *arena = request->arguments->arena;
    const char *path = request->models[side].output;
    if (path && (has_extension(path, "html") || has_extension(path, "htm"))) {
        traces->pages[side] = path;
    } else if (path && request->thread_counts.count > 1) {
        const char *dot = find_extension(path);
        path = ets_format(arena, "%.*s.threads%u%s", (int)(dot - path), path, threads, dot);
    }
    int status = path ? check_destination(request, path) : CLI_DONE;
    if (status != CLI_DONE) {
        return status;
    }
    if (!path || traces->pages[side]) {
        return add_temporary_journal(arena, traces);
    }
    ETS_PUSH(arena, traces->journals, path);
    return CLI_DONE;
}

int cli_place_traces(const cli_run_request *request, cli_run_traces *traces) {
    ets_arena *arena = request->arguments->arena;
    const char *output = request->models[RUNNER_NEW].output, *other = request->models[RUNNER_BASELINE].output;
    *traces = (cli_run_traces){0};
    if (output && other && ets_same_destination(arena, output, other)) {
        return cli_error("%s: the model and the baseline each need a file of their own", output);
    }
    int status = CLI_DONE;
    for (size_t side = 0; side < request->model_count; side++) {
        for (size_t i = 0; i < request->thread_counts.count && status == CLI_DONE; i++) {
            status = add_journal(request, side, request->thread_counts.items[i], traces);
        }
    }
    if (status == CLI_DONE && request->thread_counts.count > 1 && traces->temporary.count == 0) {
        cli_warn("each thread count has a trace of its own: %s",
                 ets_join(arena, traces->journals.items, traces->journals.count, ", "));
    }
    return status;
}

void cli_remove_temporary_traces(cli_run_traces *traces) {
    for (size_t i = 0; i < traces->temporary.count; i++) {
        unlink(traces->temporary.items[i]);
    }
    traces->temporary.count = 0;
}
