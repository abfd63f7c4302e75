/* Telling the caller how far long work has come. */
#ifndef ETS_BASE_PROGRESS_H
#define ETS_BASE_PROGRESS_H

#include <etscope/analysis/profile.h>

/* If it is zeroed, progress is not reported. */
typedef struct ets_progress {
    ets_progress_fn tell;
    void *context;
} ets_progress;

static inline void ets_tell_progress(const ets_progress *progress, const char *task, double done) {
    if (progress->tell) {
        progress->tell(progress->context, task, done);
    }
}

#endif
