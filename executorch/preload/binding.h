/* Finds the function that a call would have reached, had nothing been preloaded. */
#ifndef ETS_PRELOAD_BINDING_H
#define ETS_PRELOAD_BINDING_H

#ifdef __cplusplus
extern "C" {
#endif

/* Method::execute(), which every version of ExecuTorch has. */
#define ETS_EXECUTE_SYMBOL "_ZN10executorch7runtime6Method7executeEv"

typedef struct ets_binding {
    void *real;
    const void *hooks; /* The tracer's library's, or NULL if the runtime that has `real` cannot be traced. */
} ets_binding;

/* `symbol` must be a literal, and `caller` is the call's return address. */
__attribute__((visibility("hidden"))) ets_binding ets_preload_bind(const char *symbol, const void *caller);

#ifdef __cplusplus
}
#endif

#endif
