/* etscope-runner: reads its arguments, does the job, and tells the command how that went. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "runner/job.h"

static volatile sig_atomic_t stopping;

static void on_stop_signal(int number) {
    (void)number;
    stopping = 1;
}

bool runner_is_stopping(void) {
    return stopping;
}

void runner_say(runner_message_kind kind, const char *format, ...) {
    runner_message message = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    for (size_t sent = 0; sent < sizeof message;) {
        ssize_t count = write(RUNNER_CHANNEL, (char *)&message + sent, sizeof message - sent);
        if (count < 0 && errno != EINTR) {
            _exit(2); /* The command is gone, and the journal is valid as it stands. */
        }
        sent += count > 0 ? (size_t)count : 0;
    }
}

static ets_status set_option(runner_job *job, const char *name, const char *value) {
    if (strcmp(name, RUNNER_JOURNAL) == 0 && job->model_count < RUNNER_SIDE_COUNT) {
        job->model_count++;
    }
    runner_model *model = &job->models[job->model_count > 1 ? RUNNER_BASELINE : RUNNER_NEW];
    const struct {
        const char *name;
        ets_texts *list;
        const char **text;
        double *number;
    } options[] = {
        {RUNNER_JOURNAL, .text = &model->journal},  {RUNNER_FILE, .list = &model->files},
        {RUNNER_DATA, .list = &model->data_files},  {RUNNER_THREADS, .number = &job->threads},
        {RUNNER_PROGRESS, .text = &job->progress},  {"--input", .list = &job->input_files},
        {"--library", .list = &job->libraries},     {"--method", .text = &job->method},
        {"--tensors", .text = &job->tensors},       {"--verify", .text = &job->verify},
        {"--runs", .number = &job->runs},           {"--warmup", .number = &job->warmup},
        {"--prompt", .number = &job->prompt},       {"--generate", .number = &job->generate},
        {"--rtol", .number = &job->rtol},           {"--atol", .number = &job->atol},
        {"--fail-over", .number = &job->fail_over}, {"--time-limit", .number = &job->time_limit},
    };
    for (size_t i = 0; i < ETS_COUNT(options); i++) {
        if (strcmp(options[i].name, name) != 0) {
            continue;
        }
        if (options[i].list) {
            ETS_PUSH(job->arena, *options[i].list, value);
        } else if (options[i].text) {
            *options[i].text = value;
        } else {
            *options[i].number = strtod(value, NULL);
        }
        return ETS_OK;
    }
    return ets_fail(&job->error, ETS_INVALID_ARGUMENT, "etscope-runner does not know %s", name);
}

typedef struct request {
    runner_job job;
    char **words;
} request;

static ets_status serve(void *context) {
    runner_job *job = &((request *)context)->job;
    char **words = ((request *)context)->words;
    if (!ets_same_text(words[0], RUNNER_GREETING)) {
        return ets_fail(&job->error, ETS_UNSUPPORTED, "the runner is of version %s, and the command is not",
                        ETS_VERSION);
    }
    for (words++; words[0] && words[1]; words += 2) {
        ETS_TRY(set_option(job, words[0], words[1]));
    }
    return runner_do_job(job);
}

/* Ctrl-C reaches both processes. The command decides what it means. */
static void listen_to_command(void) {
    sigaction(RUNNER_STOP_SIGNAL, &(struct sigaction){.sa_handler = on_stop_signal, .sa_flags = SA_RESTART},
              NULL);
    signal(SIGINT, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

int main(int count, char **words) {
    if (count < 2 || !ets_starts_with(words[1], "etscope-") ||
        fcntl(RUNNER_CHANNEL, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("etscope-runner is started by `etscope run`. See `etscope run --help`.\n", stderr);
        return 2;
    }
    listen_to_command();
    runner_say(RUNNER_STARTED, "%s", "");

    request asked = {.job = {.arena = ets_arena_open(),
                             .runs = -1,
                             .warmup = -1,
                             .prompt = -1,
                             .generate = -1,
                             .fail_over = NAN,
                             .time_limit = 30,
                             .rtol = 1e-3,
                             .atol = 1e-5,
                             .verdict.kind = RUNNER_SUCCEEDED},
                     .words = words + 1};
    runner_job *job = &asked.job;
    ets_status status = job->arena ? ets_arena_guard(job->arena, serve, &asked, &job->error)
                                   : ets_fail(&job->error, ETS_OUT_OF_MEMORY, "out of memory");
    ets_arena_close(job->arena);
    if (status == ETS_OK) {
        runner_say(job->verdict.kind, "%s", job->verdict.text);
    } else {
        runner_say(RUNNER_REFUSED, "%s", job->error.message);
    }
    return 0;
}
