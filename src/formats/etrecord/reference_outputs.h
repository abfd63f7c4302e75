/* The outputs that an ETRecord expects of each test case. They are pickled, and read as data only. */
#ifndef ETS_FORMATS_ETRECORD_REFERENCE_OUTPUTS_H
#define ETS_FORMATS_ETRECORD_REFERENCE_OUTPUTS_H

#include "formats/program/bundle.h"

/* A suite for each method. Its cases have outputs and no inputs. */
typedef ETS_LIST(ets_test_suite) ets_reference_outputs;

/* `source` has the ETRecord's name, and its `reference_outputs` as bytes: a plain pickle, or what torch.save
 * writes. No bytes give no suites. */
ets_status ets_read_reference_outputs(const ets_source *source, ets_reference_outputs *outputs);

#endif
