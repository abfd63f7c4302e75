#include <stdio.h>
#include <string.h>

#include "base/system/system.h"
#include "cli/frame.h"

const cli_command *const cli_commands[] = {
#ifdef CLI_RUNS_MODELS
    &cli_run_command,     &cli_record_command,
#endif
    &cli_report_command,  &cli_events_command,
    &cli_inspect_command, &cli_explain_command,
    &cli_tensors_command, &cli_memory_command,
    &cli_check_command,   &cli_diff_command,
    &cli_export_command,  NULL,
};

typedef struct invocation {
    ets_arena *arena;
    int count;
    char **words; /* After the program's name. */
    int exit_status;
} invocation;

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static const cli_command *find_command(ets_arena *arena, const char *name) {
    ets_texts names = {0};
    for (size_t i = 0; cli_commands[i]; i++) {
        if (strcmp(cli_commands[i]->name, name) == 0) {
            return cli_commands[i];
        }
        ETS_PUSH(arena, names, cli_commands[i]->name);
    }
    if (strcmp(name, "run") == 0 || strcmp(name, "record") == 0) {
        cli_error("etscope cannot %s a model on this system; do that on Linux, and read the trace here",
                  name);
        return NULL;
    }
    static const char *const lone_options[] = {"--help", "--version", "--man"};
    for (size_t i = 0; i < ETS_COUNT(lone_options); i++) {
        ETS_PUSH(arena, names, lone_options[i]);
    }
    const char *suggestion = cli_suggest(arena, name, names);
    cli_error("there is no command %s%s", name, *suggestion ? suggestion : "; see etscope --help");
    return NULL;
}

static int run_command(ets_arena *arena, int count, char **words) {
    bool wants_help = strcmp(words[0], "help") == 0;
    cli_arguments arguments = {.arena = arena, .command = find_command(arena, words[wants_help])};
    if (!arguments.command) {
        return CLI_BAD_INPUT;
    }
    for (int i = 1; i < count && strcmp(words[i], "--") != 0; i++) {
        wants_help = wants_help || asks_for_help(words[i]);
    }
    if (wants_help) {
        cli_print_help(arena, arguments.command);
        return CLI_DONE;
    }
    int status = cli_parse(&arguments, count - 1, words + 1);
    return status == CLI_DONE ? arguments.command->run(&arguments) : status;
}

static bool asks_for_overview(int count, char **words) {
    bool is_help = strcmp(words[0], "help") == 0;
    return asks_for_help(words[0]) || (is_help && (count == 1 || asks_for_help(words[1])));
}

static ets_status dispatch(void *context) {
    invocation *call = context;
    if (call->count < 1) {
        call->exit_status = cli_error("no command was given; see etscope --help");
    } else if (asks_for_overview(call->count, call->words)) {
        cli_print_overview(call->arena);
    } else if (strcmp(call->words[0], "--version") == 0) {
        (void)puts("etscope " ETS_VERSION);
    } else if (strcmp(call->words[0], "--man") == 0) {
        cli_print_manual(call->arena);
    } else {
        call->exit_status = run_command(call->arena, call->count, call->words);
    }
    return ETS_OK;
}

int main(int argc, char **argv) {
    if (!ets_prepare_command(&argc, &argv)) {
        return cli_error("out of memory");
    }
    invocation call = {.arena = ets_arena_open(), .count = argc - 1, .words = argv + 1};
    if (!call.arena) {
        return cli_error("out of memory");
    }
    ets_error error;
    int status = cli_finish(ets_arena_guard(call.arena, dispatch, &call, &error), &error);
    ets_arena_close(call.arena);
    return ETS_MAX(status, call.exit_status);
}
