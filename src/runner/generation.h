/* The calls that give a language model a prompt, and then make it decode one token at a time. */
#ifndef ETS_RUNNER_GENERATION_H
#define ETS_RUNNER_GENERATION_H

#include "runner/feed.h"

/* Whether the program has a method named "prefill" and one named "decode". */
bool runner_has_stage_methods(const ets_program *program);

/* Whether --prompt and --generate are meant for this program, by its exporter's metadata or its methods. */
bool runner_is_language_model(const ets_program *program);

/* `prefill` and `decode` may be one method. It refuses methods that do not take tokens and a position. */
ets_status runner_open_generation(runner_job *job, const ets_program *program, const ets_plan *prefill,
                                  const ets_plan *decode, runner_feed *feed);

#endif
