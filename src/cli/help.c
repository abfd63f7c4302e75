/* --help and the man page, from the commands' own declarations. */
#include <string.h>

#include "cli/frame.h"
#include "views/output/writer.h"

static const char tagline[] = "find the line of an ExecuTorch model that is slow, wrong or failing";
static const char about_files[] =
    "FILE... is a trace (a journal, an ETDump, or a console log that holds one) with its companions "
    "(.pte, .bpte, ETRecord), in any order. Each is recognised by its content, and - is standard input.";
static const char about_status[] =
    "0 done; 1 a check failed (a regression, a divergence, a failed or crashed model); "
    "2 bad usage or unreadable input.";

enum {
    HELP_WIDTH = 100,
    HELP_COLUMN = 24
};

static ets_writer *open_stdout(ets_arena *arena) {
    ets_output output = cli_output(&(cli_arguments){0});
    ets_writer *out = ETS_NEW(arena, ets_writer, 1);
    out->arena = arena;
    out->write = output.write;
    out->width = output.width ? ETS_MIN(output.width, HELP_WIDTH) : HELP_WIDTH;
    return out;
}

static const char *spelling(ets_arena *arena, const cli_option *option) {
    return ets_format(arena, "%s%s%s%s%s", option->alias ? option->alias : "", option->alias ? ", " : "",
                      option->name, option->value ? " " : "", option->value ? option->value : "");
}

/* Calls `put` for each line of `text`. */
static void put_lines(ets_writer *out, const char *text, void (*put)(ets_writer *out, const char *line)) {
    for (; *text; text += *text == '\n') {
        size_t length = strcspn(text, "\n");
        put(out, ets_copy_text(out->arena, text, length));
        text += length;
    }
}

static void put_wrapped(ets_writer *out, const char *line) {
    ets_put_paragraph(out, "", line);
}

static void put_indented(ets_writer *out, const char *line) {
    ets_print(out, "  %s\n", line);
}

void cli_print_overview(ets_arena *arena) {
    ets_writer *out = open_stdout(arena);
    ets_print(out, "etscope: %s\n\nUsage: etscope COMMAND FILE... [OPTIONS]\n\n", tagline);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        ets_put_paragraph(out, ets_format(arena, "  %-10s", (*command)->name), (*command)->summary);
    }
    ets_put(out, "\n");
    put_wrapped(out, about_files);
    ets_put(out, "\nExample:\n  etscope run model.pte model.etrecord --by source\n\n");
    ets_put_paragraph(out, "Exit status: ", about_status);
    put_wrapped(out, "See etscope COMMAND --help, etscope --version, or the man page (etscope --man).");
    ets_flush(out);
}

void cli_print_help(ets_arena *arena, const cli_command *command) {
    ets_writer *out = open_stdout(arena);
    ets_print(out, "Usage: etscope %s %s [OPTIONS]\n\n", command->name, command->operands);
    put_lines(out, command->description, put_wrapped);
    ets_put(out, "\nOptions:\n");
    for (const cli_option *const *option = command->options; *option; option++) {
        const char *term = spelling(arena, *option);
        if (strlen(term) + 4 > HELP_COLUMN) {
            put_indented(out, term);
            term = "";
        }
        ets_put_paragraph(out, ets_format(arena, "  %-*s", HELP_COLUMN - 2, term), (*option)->help);
    }
    ets_put(out, "\nExample:\n");
    put_lines(out, command->example, put_indented);
    ets_flush(out);
}

static void put_roff(ets_writer *out, const char *line) {
    ets_put(out, *line ? "\\&" : ".PP");
    for (; *line; line++) {
        ets_put(out, *line == '-' || *line == '\\' ? "\\" : "");
        ets_put_bytes(out, line, 1);
    }
    ets_put(out, "\n");
}

void cli_print_manual(ets_arena *arena) {
    ets_writer *out = open_stdout(arena);
    ets_print(out, ".TH ETSCOPE 1 \"\" \"etscope %s\"\n.SH NAME\netscope \\- %s\n", ETS_VERSION, tagline);
    ets_put(out, ".SH SYNOPSIS\n.B etscope\n.I COMMAND FILE...\n.RI [ OPTIONS ]\n.SH DESCRIPTION\n");
    put_roff(out, about_files);
    ets_put(out, ".SH COMMANDS\n");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        ets_print(out, ".SS etscope %s %s\n", (*command)->name, (*command)->operands);
        put_lines(out, (*command)->description, put_roff);
        for (const cli_option *const *option = (*command)->options; *option; option++) {
            ets_put(out, ".TP\n.B ");
            put_roff(out, spelling(arena, *option));
            put_roff(out, (*option)->help);
        }
        ets_put(out, ".PP\n.EX\n");
        put_lines(out, (*command)->example, put_roff);
        ets_put(out, ".EE\n");
    }
    ets_put(out, ".SH EXIT STATUS\n");
    put_roff(out, about_status);
    ets_flush(out);
}
