#include "cli/foreground.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stopping_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

static volatile pid_t command;

/* A terminal sends its signals to the command too, but kill() may have named only this process. */
static void pass_on(int number, siginfo_t *details, void *context) {
    (void)context;
    if (command > 0 && details->si_code == SI_USER && details->si_pid != command) {
        kill(command, number);
    }
}

/* The handlers are set after the fork, so that the command inherits what this process was given. */
static void handle_stopping_signals(void) {
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < ETS_COUNT(stopping_signals); i++) {
        sigaction(stopping_signals[i], &action, NULL);
    }
}

/* If exec fails its errno is written to `report`, which otherwise closes empty. Unlike posix_spawnp(),
 * execvp() runs a script that has no "#!" line, as a shell does. */
static _Noreturn void become_command(char *const *line, const sigset_t *mask, int report) {
    (void)signal(SIGXFSZ, SIG_DFL); /* main() ignores it for etscope's own sake. */
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(line[0], line);
    int failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0);
}

int cli_run_in_foreground(ets_arena *arena, ets_texts words, int *wait_status) {
    const char **line = ETS_NEW(arena, const char *, words.count + 1);
    memcpy((void *)line, (const void *)words.items, words.count * sizeof *line);
    int report[2];
    if (pipe(report) != 0) {
        return errno;
    }
    fcntl(report[0], F_SETFD, FD_CLOEXEC);
    fcntl(report[1], F_SETFD, FD_CLOEXEC);
    (void)signal(SIGCHLD, SIG_DFL); /* If it was inherited as ignored, the command would leave no status. */

    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    pid_t started = fork();
    int failure = started < 0 ? errno : 0;
    if (started == 0) {
        become_command((char *const *)line, &mask, report[1]);
    }
    command = started;
    handle_stopping_signals();
    sigprocmask(SIG_SETMASK, &mask, NULL);

    close(report[1]);
    if (started > 0 &&
        (read(report[0], &failure, sizeof failure) < 0 || waitpid(started, wait_status, 0) < 0)) {
        failure = errno;
    }
    command = 0;
    close(report[0]);
    return failure;
}

int cli_end_like_command(int wait_status) {
    if (!WIFSIGNALED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
    int number = WTERMSIG(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* A core file of etscope would replace the command's. */
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    return 128 + number;
}
