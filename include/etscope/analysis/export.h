/* A profile in other tools' formats. `output->format` and `output->width` are not used. */
#ifndef ETSCOPE_ANALYSIS_EXPORT_H
#define ETSCOPE_ANALYSIS_EXPORT_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An ETDump that ExecuTorch's Inspector opens. Tensors go to `debug_buffer`, which may be NULL. */
ETS_API ets_status ets_export_etdump(const ets_profile *profile, const ets_output *output,
                                     const ets_output *debug_buffer, ets_error *error);

/* Trace Event JSON, for Perfetto. */
ETS_API ets_status ets_export_chrome(const ets_profile *profile, const ets_output *output, ets_error *error);

/* One page that works offline. */
ETS_API ets_status ets_export_html(const ets_profile *profile, const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
