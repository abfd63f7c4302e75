/* How `etscope record` traces a program that was not changed.
 *
 * The dynamic linker preloads libetscope_preload.so into every process of the command, where its definitions
 * of a few of ExecuTorch's functions take the place of the real ones. Most of those processes never use
 * ExecuTorch, and Python loads it late, so that library needs only libc. When one of its functions is first
 * called on a runtime that it suits, it opens libetscope_preload_tracer.so, which is linked to that runtime
 * and has the hooks below. On any other runtime it calls the real function and does nothing else. */
#ifndef ETS_PRELOAD_HOOKS_HPP
#define ETS_PRELOAD_HOOKS_HPP

#include <executorch/runtime/executor/program.h>

namespace etscope::preload {

using namespace ::executorch::runtime;

/* The real member functions. The ABI passes `this` as a first argument. */
using LoadProgram = Result<Program> (*)(DataLoader *, Program::Verification);
using LoadMethod = Result<Method> (*)(const Program *, const char *, MemoryManager *, EventTracer *,
                                      const NamedDataMap *, const LoadBackendOptionsMap *,
                                      Span<const Kernel>);
using LoadSegment = Result<FreeableBuffer> (*)(const Program *, const DataLoader::SegmentInfo &);
using SetInput = Error (*)(Method *, const EValue &, size_t);
using Execute = Error (*)(Method *);
using Destroy = void (*)(Method *);

/* The type of a hook, which takes the real function and then that function's arguments. */
template <typename Returned, typename... Arguments>
auto hook_for(Returned (*)(Arguments...)) -> Returned (*)(Returned (*)(Arguments...), Arguments...);

template <typename Real> using Hook = decltype(hook_for(Real{}));

struct Hooks {
    Hook<LoadProgram> load_program;
    Hook<LoadMethod> load_method;
    Hook<LoadSegment> load_segment;
    Hook<SetInput> set_input;
    Hook<Execute> execute;
    Hook<Destroy> destroy;
};

} // namespace etscope::preload

/* The only symbol that the tracer's library exports. */
extern "C" __attribute__((visibility("default"))) const etscope::preload::Hooks ets_preload_hooks;

#endif
