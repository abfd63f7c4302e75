#include "binding.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "notes.h"

#define RUNTIME_LIBRARY "libexecutorch.so"

static const void *hooks;

/* The library that last gave a definition. Handles are never closed, so what was found in them stays valid.
 */
static void *_Atomic last_library;

__attribute__((constructor)) static void announce(void) {
    ets_preload_note("%s", "");
}

static const char *file_of(const void *address) {
    Dl_info place;
    return dladdr(address, &place) && place.dli_fname ? place.dli_fname : "";
}

static void *find_in(void *library, const char *symbol) {
    void *found = library ? dlsym(library, symbol) : NULL;
    /* The main program's handle searches everything, this library too. */
    return found && file_of(found) != file_of((const void *)&hooks) ? found : NULL;
}

/* Like the dynamic linker, it looks in the global scope and then among the caller's own libraries: Python
 * loads its extensions privately, and each may have its own copy of ExecuTorch. After a tail call the return
 * address is in some other library, and the runtime that was used last is the best guess. */
static void *find_real(const char *symbol, const void *caller) {
    void *real = dlsym(RTLD_NEXT, symbol);
    real = real ? real : find_in(dlopen(file_of(caller), RTLD_LAZY | RTLD_NOLOAD), symbol);
    real = real ? real : find_in(last_library, symbol);
    real = real ? real : find_in(dlopen(RUNTIME_LIBRARY, RTLD_LAZY | RTLD_NOLOAD), symbol);
    if (!real) {
        /* There is nothing to call, and the dynamic linker would have ended the process too. */
        ets_preload_note("%s calls %s, which no library defines", file_of(caller), symbol);
        abort();
    }
    last_library = dlopen(file_of(real), RTLD_LAZY | RTLD_NOLOAD);
    return real;
}

/* ExecuTorch has no stable ABI, but 1.5 and 1.6 agree on all that the hooks use. */
static bool has_our_abi(int major, int minor) {
    bool both_known =
        major == 1 && (minor == 5 || minor == 6) && (ETS_EXECUTORCH_MINOR == 5 || ETS_EXECUTORCH_MINOR == 6);
    return major == ETS_EXECUTORCH_MAJOR && (minor == ETS_EXECUTORCH_MINOR || both_known);
}

/* A wheel has its version in a file above its libraries. A library that was copied elsewhere is trusted. */
static bool is_known_version(const char *runtime) {
    char copy[PATH_MAX], path[PATH_MAX + 16], line[256];
    (void)snprintf(copy, sizeof copy, "%s", runtime);
    (void)snprintf(path, sizeof path, "%s/../version.py", dirname(copy));
    int major = ETS_EXECUTORCH_MAJOR, minor = ETS_EXECUTORCH_MINOR;
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        /* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): other lines are meant to fail. */
        (void)sscanf(line, "__version__ = %*1[\"']%4d.%4d", &major, &minor);
    }
    if (file) {
        (void)fclose(file);
    }
    if (!has_our_abi(major, minor)) {
        ets_preload_note("%s is ExecuTorch %d.%d, which was not traced: this etscope was built for %d.%d",
                         runtime, major, minor, ETS_EXECUTORCH_MAJOR, ETS_EXECUTORCH_MINOR);
    }
    return has_our_abi(major, minor);
}

static void *runtime_symbol(const char *symbol) {
    return find_in(dlopen(RUNTIME_LIBRARY, RTLD_LAZY | RTLD_NOLOAD), symbol);
}

/* The tracer's library needs RUNTIME_LIBRARY, and so gets the copy that the program has already loaded. */
static void open_tracer(void) {
    char own_path[PATH_MAX], path[PATH_MAX + 64];
    if (!ets_preload_folder() || !is_known_version(file_of(runtime_symbol(ETS_EXECUTE_SYMBOL))) ||
        !realpath(file_of((const void *)&hooks), own_path)) {
        return;
    }
    (void)snprintf(path, sizeof path, "%s/libetscope_preload_tracer.so", dirname(own_path));
    void *tracer = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    hooks = tracer ? dlsym(tracer, "ets_preload_hooks") : NULL;
    if (!hooks) {
        ets_preload_note("the tracer could not be loaded: %s", dlerror());
    }
}

static ets_binding bind_afresh(const char *symbol, const void *caller) {
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    void *real = find_real(symbol, caller);
    if (real != runtime_symbol(symbol)) {
        ets_preload_note(
            "%s has its own build of ExecuTorch, which was not traced: that needs the " RUNTIME_LIBRARY
            " of a wheel from 1.5 on",
            file_of(real));
        return (ets_binding){real, NULL};
    }
    pthread_once(&opened, open_tracer);
    return (ets_binding){real, hooks};
}

/* Asking the dynamic linker takes tens of microseconds, so each thread remembers its latest call sites. */
ets_binding ets_preload_bind(const char *symbol, const void *caller) {
    enum {
        REMEMBERED = 32
    };
    static _Thread_local struct {
        const char *symbol;
        const void *caller;
        ets_binding binding;
    } sites[REMEMBERED];
    static _Thread_local size_t oldest;
    for (size_t i = 0; i < REMEMBERED && sites[i].symbol; i++) {
        if (sites[i].caller == caller && sites[i].symbol == symbol) {
            return sites[i].binding;
        }
    }
    ets_binding binding = bind_afresh(symbol, caller);
    size_t i = oldest++ % REMEMBERED;
    sites[i].symbol = symbol;
    sites[i].caller = caller;
    sites[i].binding = binding;
    return binding;
}
