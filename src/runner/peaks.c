/* Every thread times short bursts of the same work, all threads at once, and the peak is the sum of their
 * rates. A burst is far shorter than a time slice, so other processes spoil only a few. A thread's rate is
 * that of one of its better bursts, and not of its best, during which the threads that share its core may
 * have been idle.
 *
 * Memory is measured on a small buffer that is flushed from the caches before each burst. One that outgrew
 * the caches read at the same rate, but took up to half a second to map in a virtual machine.
 *
 * It all happens in a process of its own, so that it is no part of the model's peak memory. */
#include "runner/peaks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/numerics/statistics.h"
#include "base/system/system.h"
#include "base/text.h"
#include "runner/peak_kernels.h"
#include "runner/session.h"

enum {
    READ_BURSTS = 15,
    COMPUTE_BURSTS = 100,
    GOOD_PERCENTILE = 85,
    COMPUTE_STEPS = 50000, /* About 100 us. */
    READ_SIZE = 2 << 20,   /* Bytes, for each thread: about 100 us, and one huge page. */
};

typedef struct peaks {
    double flops, bytes; /* Each second. */
} peaks;

typedef struct worker {
    pthread_t thread;
    atomic_size_t *arrivals; /* How many times any worker has reached a barrier. */
    size_t count;            /* Of workers. */
    char *data;
    peaks found;
} worker;

static double good_rate(double *rates, size_t count) {
    ets_sort_samples(rates, count);
    return ets_percentile(rates, count, GOOD_PERCENTILE);
}

/* macOS has no pthread_barrier_t. No two workers need share a processor, so they can afford to spin. */
static void wait_at_barrier(const worker *own) {
    size_t everyone = (atomic_fetch_add(own->arrivals, 1) / own->count + 1) * own->count;
    while (*own->arrivals < everyone) {
        sched_yield();
    }
}

static void *work(void *context) {
    worker *own = context;
    runner_peak_kernels kernels = runner_choose_peak_kernels();
    double rates[COMPUTE_BURSTS] = {0};
    /* A page that was never written is the system's one page of zeros. */
    memset(own->data, 0, READ_SIZE);
    for (size_t i = 0; i < READ_BURSTS && runner_flush_from_caches(own->data, READ_SIZE); i++) {
        wait_at_barrier(own);
        double start = ets_steady_seconds();
        kernels.read(own->data, READ_SIZE);
        rates[i] = (double)READ_SIZE / (ets_steady_seconds() - start);
    }
    own->found.bytes = good_rate(rates, READ_BURSTS);

    wait_at_barrier(own);
    for (size_t i = 0; i < COMPUTE_BURSTS; i++) {
        double start = ets_steady_seconds(), operations = kernels.compute(COMPUTE_STEPS);
        rates[i] = operations / (ets_steady_seconds() - start);
    }
    own->found.flops = good_rate(rates, COMPUTE_BURSTS);
    return NULL;
}

/* Gives zeros if it cannot measure. Its process ends next, so nothing is freed or stopped. */
static peaks measure(size_t count) {
    static atomic_size_t arrivals;
    static worker workers[ETS_MODULE_MAX_THREADS];
    size_t size = (count + 1) * READ_SIZE;
    char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED) {
        return (peaks){0};
    }
    buffer += -(uintptr_t)buffer % READ_SIZE;
    ets_prefer_huge_pages(buffer, count * READ_SIZE);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (worker){.arrivals = &arrivals, .count = count, .data = buffer + i * READ_SIZE};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            return (peaks){0};
        }
    }
    peaks total = {0};
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        total.flops += workers[i].found.flops;
        total.bytes += workers[i].found.bytes;
    }
    return total;
}

/* Threads beyond the processors that this process may use would take turns, and each be counted in full. */
static size_t count_workers(const ets_module *module) {
    size_t threads = ETS_MIN(ETS_MAX(ets_module_threads(module), 1U), (size_t)ETS_MODULE_MAX_THREADS);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return ETS_MIN(threads, (size_t)CPU_COUNT(&allowed));
    }
#endif
    return ETS_MIN(threads, (size_t)sysconf(_SC_NPROCESSORS_ONLN));
}

static void record_rate(ets_arena *arena, ets_module *module, const char *key, double rate) {
    if (rate > 0) {
        ets_recorder_set_attribute(ets_module_recorder(module), key, ets_format(arena, "%.2f", rate / 1e9));
    }
}

runner_gauge runner_start_gauge(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) {
        return (runner_gauge){0};
    }
    pid_t process = fork();
    if (process == 0) {
        close(ends[0]);
        size_t count = 0;
        if (recv(ends[1], &count, sizeof count, MSG_WAITALL) == sizeof count) {
            peaks found = measure(count);
            send(ends[1], &found, sizeof found, MSG_NOSIGNAL);
        }
        _exit(0);
    }
    close(ends[1]);
    return (runner_gauge){process, ends[0]};
}

void runner_record_peaks(ets_arena *arena, runner_gauge gauge, ets_module *module) {
    size_t count = count_workers(module);
    peaks found = {0};
    if (gauge.process > 0 && send(gauge.socket, &count, sizeof count, MSG_NOSIGNAL) == sizeof count &&
        recv(gauge.socket, &found, sizeof found, MSG_WAITALL) == sizeof found) {
        waitpid(gauge.process, NULL, 0); /* So that its end does not disturb the first run. */
        record_rate(arena, module, "peak_gflops", found.flops);
        record_rate(arena, module, "peak_gbytes_per_second", found.bytes);
    }
}
