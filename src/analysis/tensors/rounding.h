/* Which quantised value each error is charged to.
 *
 * A float operator adds next to no error of its own, but it may magnify what it is given: a LayerNorm that
 * removes one huge channel leaves the others, which rounding has already ruined. Its SNR then falls, and yet
 * leaving it in float gains nothing, since it is in float. So a float value's error is charged to the rounded
 * value that it comes from, along the inputs with the lowest SNR:
 *
 *     value      SNR   drop   charged to   cost
 *     fc1, int8  38.9   3.5   fc1           3.5
 *     fc2, int8  40.8  -1.9   fc2          25.1   (38.9 less 13.8)
 *     norm       13.8  27.0   fc2
 *
 * A rounded value's cost is its inputs' lowest SNR less the lowest SNR of all that is charged to it. The
 * first rounding of exact floats would always cost most, by 100 dB or so, so inputs count as no better than
 * one ordinary rounding leaves them. */
#ifndef ETS_ANALYSIS_TENSORS_ROUNDING_H
#define ETS_ANALYSIS_TENSORS_ROUNDING_H

#include "analysis/tensors/values.h"

/* The step that a value was rounded to, though it may be stored as floats again; 0 if there is none or it is
 * not known. The value must have been measured. */
double ets_rounding_step(const ets_values *values, const ets_logged_value *value);

/* Sets the drop and the charges of a value that has metrics. `weakest_input` is the compared value with the
 * lowest SNR that it was computed from, or NULL. */
void ets_charge_error(const ets_values *values, ets_logged_value *value, ets_logged_value *weakest_input);

#endif
