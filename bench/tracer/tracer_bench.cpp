/* Times etscope::ETDumpGen beside ExecuTorch's, in one process, and prints the figures as JSON.
 *
 *     tracer_bench PORTABLE.pte XNNPACK.pte
 *
 * It runs each model once to learn its events, and replays them through the EventTracer interface. The
 * contestants take turns in short rounds, and each keeps its best, so that a busy machine treats them alike.
 */
#include <etscope/executorch.hpp>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr_maker.h>
#include <executorch/runtime/platform/runtime.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

using namespace executorch::runtime;
using executorch::extension::Module;
using Upstream = executorch::etdump::ETDumpGen;

namespace {

constexpr int rounds = 300;
constexpr size_t spans_in_a_round = 20000;
constexpr size_t runs_in_a_round = 20;
constexpr size_t name_capacity = 64;

struct Event {
    std::string name;
    DebugHandle instruction;
    et_timestamp_t start, end;
    const char *literal; /* A kernel's name, at the address that the runtime gives. */
};

/* Keeps the names of kernels and of delegated events. */
class Listener final : public Upstream {
  public:
    EventTracerEntry start_profiling(const char *name, ChainID chain, DebugHandle handle) override {
        if (std::string(name).rfind("native_call_", 0) == 0) {
            kernels.push_back({name, debug_handle_, 0, 0, name});
        }
        return Upstream::start_profiling(name, chain, handle);
    }

    void log_profiling_delegate(const char *name, DelegateDebugIntId /*id*/, et_timestamp_t start,
                                et_timestamp_t end, const void * /*metadata*/, size_t /*size*/) override {
        delegated.push_back({name, debug_handle_, start, end});
        ET_CHECK(strlen(name) < name_capacity);
        delegated.back().name.resize(name_capacity);
    }

    std::vector<Event> kernels, delegated;
};

class Model {
  public:
    Model(const char *path, EventTracer *tracer) : module_(path) {
        ET_CHECK_MSG(module_.load_forward(nullptr, tracer) == Error::Ok, "%s did not load", path);
        auto input = module_.method_meta("forward")->input_tensor_meta(0);
        input_ = executorch::extension::ones({input->sizes().begin(), input->sizes().end()});
    }

    void run(size_t count) {
        for (size_t i = 0; i < count; i++) {
            ET_CHECK(module_.forward(input_).ok());
        }
    }

  private:
    Module module_;
    executorch::extension::TensorPtr input_;
};

/* The replays are kept apart from their callers, so that every call stays virtual, as in the runtime. */
[[gnu::noinline]] size_t replay_kernels(EventTracer *volatile opaque, const std::vector<Event> &kernels) {
    EventTracer *tracer = opaque;
    size_t spans = 0;
    for (; spans < spans_in_a_round; spans += 2 * kernels.size()) {
        tracer->create_event_block("Execute");
        for (const Event &kernel : kernels) {
            tracer->set_chain_debug_handle(0, kernel.instruction);
            EventTracerEntry call = tracer->start_profiling("OPERATOR_CALL");
            tracer->end_profiling(tracer->start_profiling(kernel.literal));
            tracer->end_profiling(call);
        }
    }
    return spans;
}

/* XNNPACK makes each name afresh, so its address says nothing of it. Both contestants pay for the copy. */
[[gnu::noinline]] size_t replay_delegated(EventTracer *volatile opaque, const std::vector<Event> &events) {
    EventTracer *tracer = opaque;
    alignas(64) char name[name_capacity];
    size_t spans = 0;
    for (; spans < spans_in_a_round; spans += events.size()) {
        tracer->create_event_block("Execute");
        for (const Event &event : events) {
            tracer->set_chain_debug_handle(0, event.instruction);
            memcpy(name, event.name.data(), sizeof name);
            tracer->log_profiling_delegate(name, kUnsetDelegateDebugIntId, event.start, event.end);
        }
    }
    return spans;
}

size_t read_clock_twice() {
    for (size_t i = 0; i < spans_in_a_round; i++) {
        pal_current_ticks();
        pal_current_ticks();
    }
    return spans_in_a_round;
}

struct Contestant {
    std::string name;
    std::function<size_t()> work; /* Returns how many times it did the thing. */
    std::function<void()> clean_up = [] {};
    double best_ns = INFINITY;
};

void race(std::vector<Contestant> contestants) {
    for (int round = 0; round < rounds; round++) {
        for (Contestant &contestant : contestants) {
            auto start = std::chrono::steady_clock::now();
            auto count = static_cast<double>(contestant.work());
            std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
            contestant.best_ns = std::min(contestant.best_ns, taken.count() / count);
            contestant.clean_up();
        }
    }
    for (const Contestant &contestant : contestants) {
        printf("\"%s\": %.2f,\n", contestant.name.c_str(), contestant.best_ns);
    }
}

/* A recorder that dropped spans would look fast. */
ets_recorder_stats complete_stats(etscope::ETDumpGen &tracer) {
    ets_recorder_stats stats{sizeof stats};
    ets_recorder_get_stats(tracer.recorder(), &stats);
    ET_CHECK(stats.spans > 0 && stats.lost_spans == 0 && stats.lost_names == 0);
    return stats;
}

void check_and_reset(etscope::ETDumpGen &tracer) {
    complete_stats(tracer);
    tracer.reset();
}

void race_replays(const std::string &name, size_t (*replay)(EventTracer *, const std::vector<Event> &),
                  const std::vector<Event> &events) {
    etscope::ETDumpGen ours;
    Upstream upstream;
    race({{name + "_ours", [&] { return replay(&ours, events); }, [&] { check_and_reset(ours); }},
          {name + "_upstream", [&] { return replay(&upstream, events); }, [&] { upstream.reset(); }},
          {name + "_clock", read_clock_twice}});
}

/* Of real runs, so that durations and gaps are real, with the names and headers counted. */
void measure_size(const char *name, const char *path) {
    etscope::ETDumpGen ours;
    Upstream upstream;
    Model(path, &ours).run(200);
    Model(path, &upstream).run(200);
    ets_recorder_stats stats = complete_stats(ours);
    executorch::etdump::ETDumpResult dump = upstream.get_etdump_data();
    auto spans = static_cast<double>(stats.spans);
    printf("\"%s_ours\": %.2f,\n\"%s_upstream\": %.2f,\n", name, static_cast<double>(stats.bytes) / spans,
           name, static_cast<double>(dump.size) / spans);
    free(dump.buf);
}

void race_whole_runs(const char *path) {
    etscope::ETDumpGen ours;
    Upstream upstream;
    Model with_ours(path, &ours), with_upstream(path, &upstream), untraced(path, nullptr);
    auto runs = [](Model &model) {
        return [&model] {
            model.run(runs_in_a_round);
            return runs_in_a_round;
        };
    };
    race({{"run_ours", runs(with_ours), [&] { check_and_reset(ours); }},
          {"run_upstream", runs(with_upstream), [&] { upstream.reset(); }},
          {"run_untraced", runs(untraced)}});
}

et_timestamp_t free_clock() {
    static et_timestamp_t ticks;
    return ticks += 50;
}

} // namespace

int main(int count, char **paths) {
    if (count != 3) {
        fputs("usage: tracer_bench PORTABLE.pte XNNPACK.pte\n", stderr);
        return 2;
    }
    runtime_init();
    Listener portable, xnnpack;
    Model(paths[1], &portable).run(1);
    Model(paths[2], &xnnpack).run(1);
    ET_CHECK(!portable.kernels.empty() && !xnnpack.delegated.empty());

    puts("{");
    measure_size("kernel_bytes", paths[1]);
    measure_size("xnnpack_bytes", paths[2]);
    race_whole_runs(paths[1]);
    race_replays("real", replay_kernels, portable.kernels);

    register_pal(PalImpl::create(nullptr, nullptr, free_clock, nullptr, nullptr, nullptr, nullptr, __FILE__));
    race_replays("free", replay_kernels, portable.kernels);
    race_replays("xnnpack", replay_delegated, xnnpack.delegated);
    printf("\"operators\": %zu\n}\n", portable.kernels.size());
    return 0;
}
