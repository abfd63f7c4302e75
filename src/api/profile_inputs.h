/* Reading a profile's inputs: finding the files in folders, and leaving out the bad ones among many. */
#ifndef ETS_API_PROFILE_INPUTS_H
#define ETS_API_PROFILE_INPUTS_H

#include "api/profile.h"

/* Gives one file's bytes and its name for messages. They last as long as the profile. */
ets_status ets_load_input(ets_profile *profile, const ets_input *input, const char **name, ets_bytes *bytes,
                          ets_error *error);

ets_status ets_read_inputs(ets_profile *profile, const ets_input *inputs, size_t count, ets_error *error);

#endif
