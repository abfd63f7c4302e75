/* A profile in other tools' formats. `output->format` and `output->width` are not used. */
#ifndef ETSCOPE_ANALYSIS_EXPORT_H
#define ETSCOPE_ANALYSIS_EXPORT_H

#include <stdbool.h>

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

/* Zeroed, but for its size, it gives the defaults. */
typedef struct ets_export_options {
    size_t size; /* sizeof(ets_export_options) */
    /* These four are as for a report. */
    const char *method;
    uint32_t skip;
    double peak_gflops, peak_gbytes_per_second;
    const ets_profile *baseline; /* To compare with, or NULL. */
    /* The page holds the whole of each Python file that the ETRecord quotes, if it still has the quoted
     * lines. Files are looked for in this folder, where they were at the export, beside the ETRecord, and in
     * the working folder. It may be NULL. */
    const char *source_folder;
    bool no_source_files; /* Read none, so that the page holds only the quoted lines. */
} ets_export_options;

/* One page that works offline. `options` may be NULL. */
ETS_API ets_status ets_export_page(const ets_profile *profile, const ets_export_options *options,
                                   const ets_output *output, ets_error *error);

/* The page with the default options, but with `no_source_files`. */
ETS_API ets_status ets_export_html(const ets_profile *profile, const ets_output *output, ets_error *error);

/* The ETRecord's graphs for Google's Model Explorer, nested by module. It needs no trace. If the output is a
 * path that ends in ".json", three overlays are written beside it, ending in ".time.json", ".backend.json"
 * and ".error.json". It uses the options' `method` and `skip`, and a `baseline` whose logged values give each
 * node's error. `options` may be NULL. */
ETS_API ets_status ets_export_model_explorer(const ets_profile *profile, const ets_export_options *options,
                                             const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
