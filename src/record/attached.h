/* What a recorder is told only when it is attached to ExecuTorch, as its tracer. */
#ifndef ETS_RECORD_ATTACHED_H
#define ETS_RECORD_ATTACHED_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For ets_run_begin(), since ExecuTorch never tells a tracer that a run has ended: the run is over when no
 * span is open. */
enum {
    ETS_RUN_OPEN_ENDED = 2
};

/* Says that the runtime ran a model. If the journal is empty all the same, the ETDump writer reports
 * ETS_NO_HOOKS and not ETS_NEVER_ATTACHED. */
void ets_recorder_mark_attached(ets_recorder *recorder);

#ifdef __cplusplus
}
#endif

#endif
