/* What passes between `etscope run` and its child, etscope-runner, the only process that loads ExecuTorch.
 *
 * The child's arguments are RUNNER_GREETING and then pairs of a name and a value, which the command has
 * checked: its own options under their long names, and the names below. Each RUNNER_JOURNAL begins a model,
 * and the RUNNER_FILE and RUNNER_DATA pairs after it are that model's. A second model is the baseline. The
 * child prints nothing. It writes runner_message structs to RUNNER_CHANNEL. */
#ifndef ETS_RUNNER_PROTOCOL_H
#define ETS_RUNNER_PROTOCOL_H

#include <etscope/status.h>
#include <signal.h>

#define RUNNER_GREETING "etscope-" ETS_VERSION
#define RUNNER_JOURNAL "journal"
#define RUNNER_FILE "file"
#define RUNNER_DATA "data"
#define RUNNER_THREADS "threads"
#define RUNNER_PROGRESS "progress" /* Asks for RUNNER_PROGRESSED messages. */

enum {
    RUNNER_CHANNEL = 3,
    RUNNER_STOP_SIGNAL = SIGUSR1 /* Asks the child to finish after the current run. */
};

typedef enum runner_side {
    RUNNER_NEW, /* The only model, unless there is a baseline. */
    RUNNER_BASELINE,
    RUNNER_SIDE_COUNT
} runner_side;

typedef enum runner_message_kind {
    RUNNER_STARTED,   /* Always first: its libraries have loaded. */
    RUNNER_RECORDING, /* The journals are about to be opened. */
    RUNNER_PROGRESSED,
    RUNNER_WARNED,
    RUNNER_MISMATCHED, /* An output is not what its test case expects. */

    /* One of these comes last, after the journals are closed, unless the child dies. */
    RUNNER_SUCCEEDED,
    RUNNER_NOT_VERIFIED,
    RUNNER_MODEL_FAILED,
    RUNNER_REFUSED /* Bad usage or an unreadable file. */
} runner_message_kind;

typedef struct runner_message {
    runner_message_kind kind;
    char text[1532]; /* May be empty, and may quote a file. */
} runner_message;

#endif
