/* What lies between main and a command. */
#ifndef ETS_CLI_FRAME_H
#define ETS_CLI_FRAME_H

#include "cli/command.h"

/* In the order that help lists them, ending with NULL. */
extern const cli_command *const cli_commands[];

/* Fills `arguments`, whose arena and command are set, from the words after the command's name. */
int cli_parse(cli_arguments *arguments, int count, char **words);

/* "; did you mean X?" for the candidate nearest to `word`, or "" if none is near. */
const char *cli_suggest(ets_arena *arena, const char *word, ets_texts candidates);

/* From now until `arena` closes, losing the file's pages is an error that names it, and not a crash. */
void cli_watch_input(ets_arena *arena, const char *path);

/* An ets_progress_fn. If standard error is a terminal, it shows work that has taken a while, on a line that
 * the next output erases. */
void cli_show_progress(void *context, const char *task, double done);

/* Shows `text` at once on that line, which must be empty. */
void cli_show_progress_line(const char *text);
void cli_erase_progress(void);

void cli_print_overview(ets_arena *arena);
void cli_print_help(ets_arena *arena, const cli_command *command);
void cli_print_manual(ets_arena *arena);

#endif
