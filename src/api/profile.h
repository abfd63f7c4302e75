/* An opened profile, and what is checked before a question is put to it. */
#ifndef ETS_API_PROFILE_H
#define ETS_API_PROFILE_H

#include <etscope/analysis/profile.h>

#include "base/path.h"
#include "formats/inputs.h"

typedef struct ets_profile_file {
    const char *name;
    ets_file_stamp stamp;
    ets_growth growth;
    const char *first_mark; /* A copy of the growth's, as it was read. */
    bool is_closed; /* Nothing points into it. If it is a shelved trace, that is checked when it is read. */
} ets_profile_file;

struct ets_profile {
    ets_arena *arena;
    ets_inputs inputs;
    ETS_LIST(ets_profile_file) files;
    ets_keys methods;
};

/* Fails if a file was overwritten since it was opened. What points into it would be wrong, or would fault. */
ets_status ets_require_unchanged(const ets_profile *profile, ets_error *error);

/* Does that too, and fails, saying what to give, if the profile has no trace. */
ets_status ets_require_trace(const ets_profile *profile, ets_error *error);

/* Fails if `output`, which may be NULL, is the path of one of the profile's files. */
ets_status ets_spare_inputs(const ets_profile *profile, const char *output, ets_error *error);

#endif
