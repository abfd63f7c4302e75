#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/path.h"
#include "cli/frame.h"
#include "runner/version.h"

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

#define INSTALL_ADVICE                                                                                      \
    "in etscope's source folder, build it with `make`, or install it with `pip install \".[run]\"`, which " \
    "replaces any ExecuTorch that it cannot use, and its torch"

enum {
    TICK_MS = 100,
    GRACE_TICKS = 20 /* How long an interrupted model has to finish its run. */
};

static const int interrupting_signals[] = {SIGINT, SIGTERM, SIGHUP};

static volatile sig_atomic_t interruption;

static void on_interruption(int number) {
    interruption = number;
}

/* A signal that was ignored, as by nohup, stays ignored. */
static void handle_interruptions(void (*handler)(int)) {
    for (size_t i = 0; i < ETS_COUNT(interrupting_signals); i++) {
        struct sigaction old;
        if (sigaction(interrupting_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) {
            sigaction(interrupting_signals[i], &(struct sigaction){.sa_handler = handler}, NULL);
        }
    }
}

static const char *own_folder(ets_arena *arena) {
    char link[PATH_MAX] = "/proc/self/exe", path[PATH_MAX];
#ifdef __APPLE__
    _NSGetExecutablePath(link, &(uint32_t){sizeof link});
#endif
    return realpath(link, path) ? ets_copy_text(arena, path, (size_t)(strrchr(path, '/') - path)) : NULL;
}

const char *cli_find_helper(ets_arena *arena, const char *name) {
    static const char *const places[] = {"", "../libexec/etscope/"};
    const char *folder = own_folder(arena);
    for (size_t i = 0; folder && i < ETS_COUNT(places); i++) {
        const char *path = ets_format(arena, "%s/%s%s", folder, places[i], name);
        if (access(path, R_OK) == 0) {
            return path;
        }
    }
    return NULL;
}

const char *cli_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

void cli_append_to_variable(ets_arena *arena, const char *name, const char *item) {
    const char *old = getenv(name);
    setenv(name, old && *old ? ets_format(arena, "%s:%s", old, item) : item, true);
}

static const char *find_runner(ets_arena *arena) {
    const char *chosen = getenv("ETSCOPE_RUNNER");
    return chosen && *chosen ? chosen : cli_find_helper(arena, "etscope-runner");
}

/* QNN's libraries find one another by bare name, and a process cannot change its own loader's path. */
static void add_qnn_to_loader_path(ets_arena *arena) {
    const char *sdk = getenv("QNN_SDK_ROOT");
    if (sdk && *sdk) {
        cli_append_to_variable(arena, "LD_LIBRARY_PATH", ets_format(arena, "%s/lib/x86_64-linux-clang", sdk));
    }
}

/* What a kernel or a backend prints goes to standard error, and so cannot spoil the report. The stop signal
 * is blocked until the child has a handler for it. Returns an errno. */
static int spawn(char *const *words, int channel, pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, RUNNER_STOP_SIGNAL);
    sigaddset(&blocked, SIGINT);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, RUNNER_CHANNEL);
    int failure = posix_spawn(process, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

typedef struct watch {
    cli_child *child;
    pid_t process;
    bool started, finished;
    int ticks_since_interruption;
} watch;

static void take_message(watch *state, runner_message *message) {
    message->text[sizeof message->text - 1] = '\0';
    cli_erase_progress();
    switch (message->kind) {
    case RUNNER_STARTED:
        state->started = true;
        break;
    case RUNNER_RECORDING:
        state->child->recorded = true;
        break;
    case RUNNER_PROGRESSED:
        cli_show_progress_line(message->text);
        break;
    case RUNNER_WARNED:
        cli_warn("%s", message->text);
        break;
    case RUNNER_MISMATCHED:
        cli_error("%s", message->text);
        break;
    default:
        state->child->verdict = *message;
        state->finished = true;
    }
}

static void pass_on_interruption(watch *state) {
    if (interruption) {
        kill(state->process, state->ticks_since_interruption++ < GRACE_TICKS ? RUNNER_STOP_SIGNAL : SIGKILL);
    }
}

static void read_messages(watch *state, int channel) {
    runner_message message;
    size_t filled = 0;
    for (;;) {
        if (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, TICK_MS) > 0) {
            ssize_t count = read(channel, (char *)&message + filled, sizeof message - filled);
            if (count == 0 || (count < 0 && errno != EINTR)) {
                break;
            }
            filled += count > 0 ? (size_t)count : 0;
        }
        if (filled == sizeof message) {
            take_message(state, &message);
            filled = 0;
        }
        pass_on_interruption(state);
    }
    cli_erase_progress();
}

/* How a process ended, from its wait status: "killed by SIGSEGV", or "ended by exit(3)". */
static const char *describe_death(ets_arena *arena, int status) {
    static const struct {
        int number;
        const char *name;
    } signals[] = {{SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGHUP, "SIGHUP"},
                   {SIGILL, "SIGILL"},   {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGTERM, "SIGTERM"},
                   {SIGTRAP, "SIGTRAP"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
    if (!WIFSIGNALED(status)) {
        return ets_format(arena, "ended by exit(%d)", WEXITSTATUS(status));
    }
    for (size_t i = 0; i < ETS_COUNT(signals); i++) {
        if (signals[i].number == WTERMSIG(status)) {
            return ets_format(arena, "killed by %s", signals[i].name);
        }
    }
    return ets_format(arena, "killed by signal %d", WTERMSIG(status));
}

/* Gives a message if the ExecuTorch wheel on the runner's library path is of a version that the runner cannot
 * use, and otherwise NULL. */
static const char *explain_version_mismatch(ets_arena *arena, const char *runner) {
#ifdef ETS_EXECUTORCH_VERSION
    const char *searched = getenv("LD_LIBRARY_PATH");
    char *folders = ets_format(arena, "%s:%s/../executorch/lib:%s/lib", searched ? searched : "",
                               ets_folder_of(arena, runner), ETS_EXECUTORCH_WHEEL);
    char *rest = NULL, wheel[PATH_MAX];
    for (char *folder = strtok_r(folders, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest)) {
        if (ets_ends_with(folder, "executorch/lib") && realpath(ets_folder_of(arena, folder), wheel)) {
            return runner_refuse_wheel(arena, ETS_EXECUTORCH_VERSION, wheel);
        }
    }
#endif
    (void)arena, (void)runner;
    return NULL;
}

static int watch_to_end(ets_arena *arena, const char *runner, watch *state, int channel) {
    read_messages(state, channel);
    int status = 0;
    while (waitpid(state->process, &status, 0) < 0 && errno == EINTR) {
        kill(state->process, SIGKILL);
    }
    if (!state->started && !WIFSIGNALED(status)) {
        const char *refusal = explain_version_mismatch(arena, runner);
        return refusal ? cli_error("%s", refusal)
                       : cli_error("%s could not start, most likely for want of ExecuTorch's "
                                   "libraries: " INSTALL_ADVICE,
                                   runner);
    }
    if (!state->finished || status != 0) {
        state->child->death = describe_death(arena, status);
    }
    return CLI_DONE;
}

int cli_run_child(ets_arena *arena, ets_texts words, cli_child *child) {
    *child = (cli_child){0};
    const char *runner = find_runner(arena);
    if (!runner) {
        return cli_error(
            "running a model needs etscope-runner, which comes with ExecuTorch support: " INSTALL_ADVICE);
    }
    const char **line = ETS_NEW(arena, const char *, words.count + 3);
    line[0] = runner;
    line[1] = RUNNER_GREETING;
    memcpy((void *)(line + 2), (const void *)words.items, words.count * sizeof *line);

    int ends[2];
    if (pipe(ends) != 0) {
        return cli_error("cannot make a pipe: %s", strerror(errno));
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    signal(SIGCHLD, SIG_DFL); /* If it was inherited as ignored, the child would leave no status. */
    handle_interruptions(on_interruption);
    add_qnn_to_loader_path(arena);
    watch state = {.child = child};
    int failure = spawn((char *const *)line, ends[1], &state.process);
    close(ends[1]);
    int status = failure ? cli_error("cannot start %s: %s; " INSTALL_ADVICE, runner, strerror(failure))
                         : watch_to_end(arena, runner, &state, ends[0]);
    close(ends[0]);
    handle_interruptions(SIG_DFL);
    child->interruption = interruption;
    return status;
}
