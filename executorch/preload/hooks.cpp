/* Gives a tracer to each method that is loaded without one, and makes a run of each load and execution. */
#include "hooks.hpp"

#include <etscope/runtime.h>

#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../module/engine.h"
#include "../module/method_facts.hpp"
#include "../module/watching_tracer.hpp"
#include "method_journal.h"
#include "notes.h"

namespace etscope::preload {
namespace {

/* Program keeps its bytes private, and reading them again through its loader would be a side effect that the
 * application could notice. So this reaches the member by an explicit instantiation, which may name it. */
const FreeableBuffer &flatbuffer_of(const Program &program);

template <auto member> struct Reader {
    friend const FreeableBuffer &flatbuffer_of(const Program &program) {
        return program.*member;
    }
};
template struct Reader<&Program::program_data_>;

/* The hooks begin each run themselves, with its method's name. */
class MethodTracer final : public WatchingTracer {
  public:
    explicit MethodTracer(ets_method_journal &journal)
        : WatchingTracer(journal.recorder, true, &journal.memory_watch) {
    }

    void create_event_block(const char * /*name*/) override {
    }

    EventTracerEntry start_profiling(const char *name, ChainID chain_id, DebugHandle debug_handle) override {
        last_chain = chain_id_;
        last_instruction = debug_handle_;
        return WatchingTracer::start_profiling(name, chain_id, debug_handle);
    }

    /* Of the latest span, which is where a run that fails has stopped. */
    ChainID last_chain = kUnsetChainId;
    DebugHandle last_instruction = kUnsetDebugHandle;
};

struct TracedMethod {
    TracedMethod(const Program &program, const MethodMeta &meta)
        : name(meta.name()), has_position(takes_position(program, meta)) {
        const FreeableBuffer &bytes = flatbuffer_of(program);
        journal.method = name.c_str();
        journal.fingerprint = ets_program_fingerprint(bytes.data(), bytes.size());
    }
    ~TracedMethod() {
        ets_method_journal_close(&journal);
    }
    TracedMethod(const TracedMethod &) = delete;
    TracedMethod &operator=(const TracedMethod &) = delete;

    /* The Method points at the tracer, so a forked child builds its own in the same place. If that child gets
     * no file, its tracer stays on the parent's recorder, which is switched off. */
    bool is_recording_here(ets_process_memory before_load = {}) {
        if (journal.process != getpid()) {
            ets_method_journal_open(&journal, before_load);
            has_run = false;
            if (journal.recorder) {
                tracer.emplace(journal);
            }
        }
        return journal.recorder != nullptr;
    }

    std::string name;
    bool has_position, has_run = false;
    uint32_t delegates_begun = 0;
    ets_method_journal journal{};
    std::optional<MethodTracer> tracer;
};

/* One run in a method's journal. It ends even if a kernel throws. */
// NOLINTBEGIN(bugprone-unchecked-optional-access): a method that is recording has its tracer.
class Run {
  public:
    Run(TracedMethod &method, const char *block) : method_(method) {
        method.tracer->last_chain = kUnsetChainId;
        ets_method_journal_begin_run(&method.journal, block);
    }
    ~Run() {
        ets_method_journal_end_run(&method_.journal, static_cast<uint32_t>(result),
                                   method_.tracer->last_chain,
                                   static_cast<int32_t>(method_.tracer->last_instruction));
    }
    Run(const Run &) = delete;
    Run &operator=(const Run &) = delete;

    Error result = Error::Internal;

  private:
    TracedMethod &method_;
};

/* The methods that have a tracer of ours, by that tracer. */
class TracedMethods {
  public:
    /* It is never destroyed, since a program's methods may outlive this library's static objects. */
    static TracedMethods &all() {
        static auto *methods = new TracedMethods;
        return *methods;
    }

    void add(std::unique_ptr<TracedMethod> method) {
        std::scoped_lock held(lock_);
        methods_[&*method->tracer].swap(method);
    }

    TracedMethod *find(Method &method) {
        std::scoped_lock held(lock_);
        auto found = methods_.find(method.get_event_tracer());
        return found == methods_.end() ? nullptr : found->second.get();
    }

    std::unique_ptr<TracedMethod> remove(Method &method) {
        std::scoped_lock held(lock_);
        auto node = methods_.extract(method.get_event_tracer());
        return node ? std::move(node.mapped()) : nullptr;
    }

  private:
    TracedMethods() {
        pthread_atfork([] { all().lock_.lock(); }, [] { all().lock_.unlock(); },
                       [] { all().lock_.unlock(); });
    }

    std::mutex lock_;
    std::unordered_map<const EventTracer *, std::unique_ptr<TracedMethod>> methods_;
};

/* The process's memory before this thread last opened a program. The next method to be traced takes it. */
thread_local ets_process_memory memory_before_program;

thread_local TracedMethod *method_being_loaded;

Result<Program> load_program(LoadProgram real, DataLoader *loader, Program::Verification verification) {
    memory_before_program = ets_read_process_memory();
    Result<Program> program = real(loader, verification);
    if (!program.ok()) {
        auto code = static_cast<uint32_t>(program.error());
        ets_preload_note("ExecuTorch could not open a program; see `etscope explain 0x%02x`", code);
    }
    return program;
}

/* Null if the method is to be left alone. The constants of a language model would only clutter its trace. */
std::unique_ptr<TracedMethod> prepare_to_trace(const Program &program, const char *name,
                                               EventTracer *own_tracer) {
    ets_log_listener listener{};
    listener.quiet = true; /* The real load is about to say the same. */
    ets_log_hook_start();
    ets_log_listen(&listener);
    Result<MethodMeta> meta = program.method_meta(name);
    ets_log_stop_listening(&listener);
    if (!meta.ok() || is_constant_method(*meta)) {
        return nullptr;
    }
    if (own_tracer) {
        ets_preload_note("%s was not traced, since the program gave it a tracer of its own", name);
        return nullptr;
    }
    auto method = std::make_unique<TracedMethod>(program, *meta);
    ets_process_memory before = std::exchange(memory_before_program, {});
    return method->is_recording_here(before.resident ? before : ets_read_process_memory()) ? std::move(method)
                                                                                           : nullptr;
}

Result<Method> load_method(LoadMethod real, const Program *program, const char *name, MemoryManager *memory,
                           EventTracer *own_tracer, const NamedDataMap *weights,
                           const LoadBackendOptionsMap *options, Span<const Kernel> kernels) {
    std::unique_ptr<TracedMethod> traced = prepare_to_trace(*program, name, own_tracer);
    if (!traced) {
        return real(program, name, memory, own_tracer, weights, options, kernels);
    }
    auto end_load = [](TracedMethod *loaded) {
        method_being_loaded = nullptr;
        ets_memory_watch_end_load(&loaded->journal.memory_watch, loaded->journal.method);
    };
    std::unique_ptr<TracedMethod, decltype(end_load)> loading(traced.get(), end_load);
    Run run(*traced, ETS_LOAD_BLOCK);
    method_being_loaded = traced.get();
    ets_memory_watch_begin(&traced->journal.memory_watch);
    Result<Method> method = real(program, name, memory, &*traced->tracer, weights, options, kernels);
    run.result = method.error();
    if (method.ok()) {
        TracedMethods::all().add(std::move(traced));
    }
    return method;
}

Result<FreeableBuffer> load_segment(LoadSegment real, const Program *program,
                                    const DataLoader::SegmentInfo &segment) {
    TracedMethod *method = method_being_loaded;
    if (method && segment.segment_type == DataLoader::SegmentInfo::Type::Backend) {
        ets_memory_watch_enter_delegate(&method->journal.memory_watch, method->delegates_begun++);
    }
    return real(program, segment);
}

/* The inputs up to and including the refused one. Those after it have not been given yet. */
std::vector<EValue> inputs_through(const Method &method, size_t index, const EValue &refused) {
    std::vector<EValue> inputs;
    for (size_t i = 0; i < index && i < method.inputs_size(); i++) {
        inputs.push_back(input_of(method, i));
    }
    inputs.push_back(refused);
    return inputs;
}

/* An input that is refused makes a failed run, though the method never began to execute. Setting an input
 * changes nothing when it fails, so it is tried again to get ExecuTorch's reason into that run. */
Error set_input(SetInput real, Method *method, const EValue &value, size_t index) {
    Error error = real(method, value, index);
    TracedMethod *traced = error == Error::Ok ? nullptr : TracedMethods::all().find(*method);
    if (traced && traced->is_recording_here()) {
        Run run(*traced, ETS_EXECUTE_BLOCK);
        std::vector<EValue> inputs = inputs_through(*method, index, value);
        traced->tracer->record_inputs({inputs.data(), inputs.size()});
        traced->journal.listener.quiet = true;
        run.result = real(method, value, index);
    }
    return error;
}

int64_t position_of(const Method &method) {
    const auto &tensor = input_of(method, 1).toTensor();
    return tensor.numel() > 0 && tensor.const_data_ptr() ? *tensor.const_data_ptr<int64_t>()
                                                         : ETS_NO_POSITION;
}

Error execute(Execute real, Method *method) {
    TracedMethod *traced = TracedMethods::all().find(*method);
    if (!traced || !traced->is_recording_here()) {
        return real(method);
    }
    ets_method_journal &journal = traced->journal;
    if (!std::exchange(traced->has_run, true)) {
        ets_method_journal_describe_processor(&journal);
        ets_memory_watch_begin(&journal.memory_watch);
    }
    Run run(*traced, ETS_EXECUTE_BLOCK);
    traced->tracer->record_inputs(*method, traced->has_position ? position_of(*method) : ETS_NO_POSITION);
    run.result = real(method);
    ets_memory_watch_end_run(&journal.memory_watch, journal.method);
    return run.result;
}
// NOLINTEND(bugprone-unchecked-optional-access)

/* The last reading of memory must come before the method frees its own, and the tracer must outlive it. */
void destroy(Destroy real, Method *method) {
    std::unique_ptr<TracedMethod> traced = TracedMethods::all().remove(*method);
    if (traced && traced->journal.process == getpid()) {
        ets_memory_watch_update(&traced->journal.memory_watch);
    }
    real(method);
}

} // namespace
} // namespace etscope::preload

const etscope::preload::Hooks ets_preload_hooks = {
    etscope::preload::load_program, etscope::preload::load_method, etscope::preload::load_segment,
    etscope::preload::set_input,    etscope::preload::execute,     etscope::preload::destroy};
