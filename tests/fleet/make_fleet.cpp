/* Plays one session of an app for each line of its input, on the real runtime and with the real recorder:
 *
 *     TRACE PROGRAM DEVICE VERSION SLOWNESS RUNS FATE
 *
 * A device is simulated by stating its clock's rate as SLOWNESS times too low, and by what the model's own
 * two kernels do on it. FATE is one of:
 *
 *     fine
 *     slow    fleet::smooth has no fast path for more than 3 taps
 *     crash   in the last run, fleet::limit kills the process with SIGSEGV
 *     error   the last run is given a speaker that the model does not have
 *     nan     the last run is given a negative energy, and values are logged
 *     saved   the journal is also saved as TRACE.early, from inside the last run
 */
#include <etscope/executorch.hpp>
#include <etscope/module.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <executorch/runtime/platform/runtime.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

using namespace executorch::runtime;

namespace {

struct Session {
    std::string trace, program, device, version;
    double slowness = 1;
    int runs = 0;
    std::string fate;
    bool is_last_run = false;
};

const Session *current;

/* It does the same work for any number of taps, so only the slow path makes a wider filter cost more. */
void smooth(KernelRuntimeContext & /*context*/, Span<EValue *> arguments) {
    const auto &in = arguments[0]->toTensor();
    const float *x = in.const_data_ptr<float>();
    volatile float *out = arguments[2]->toTensor().mutable_data_ptr<float>();
    int passes = current->fate == "slow" && arguments[1]->toInt() > 3 ? 32 : 8;
    for (int pass = 0; pass < passes; pass++) {
        float mean = 0;
        for (ssize_t i = 0; i < in.numel(); i++) {
            mean = (mean + x[i]) / 2;
            out[i] = mean;
        }
    }
    if (current->fate == "saved" && current->is_last_run) {
        std::filesystem::copy_file(current->trace, current->trace + ".early",
                                   std::filesystem::copy_options::skip_existing);
    }
}

void limit(KernelRuntimeContext & /*context*/, Span<EValue *> arguments) {
    if (current->fate == "crash" && current->is_last_run) {
        (void)raise(SIGSEGV);
    }
    const auto &in = arguments[0]->toTensor();
    std::transform(in.const_data_ptr<float>(), in.const_data_ptr<float>() + in.numel(),
                   arguments[1]->toTensor().mutable_data_ptr<float>(),
                   [](float score) { return std::clamp(score, -8.0F, 8.0F); });
}

ets_status run(ets_module *module, const Session &session, bool warmup, ets_module_error *error) {
    static const int64_t sizes[] = {1, 1, 16, 32}, one[] = {1};
    std::vector<float> energy(size_t{16} * 32, session.fate == "nan" && session.is_last_run ? -1 : 2);
    int64_t speaker = session.fate == "error" && session.is_last_run ? 9 : 1;
    ets_module_value inputs[2] = {};
    inputs[0].type = inputs[1].type = ETS_MODULE_TENSOR;
    inputs[0].tensor.scalar_type = 6; /* float32 */
    inputs[0].tensor.rank = 4;
    inputs[0].tensor.sizes = sizes;
    inputs[0].tensor.data = energy.data();
    inputs[0].data_size = energy.size() * sizeof(float);
    inputs[1].tensor.scalar_type = 4; /* int64 */
    inputs[1].tensor.rank = 1;
    inputs[1].tensor.sizes = one;
    inputs[1].tensor.data = &speaker;
    inputs[1].data_size = sizeof speaker;
    ets_module_call call{};
    call.size = sizeof call;
    call.inputs = inputs;
    call.input_count = 2;
    call.warmup = warmup;
    return ets_module_run(module, &call, error);
}

ets_status open_module(ets_module **module, const Session &session, ets_module_error *error) {
    ets_recorder_config recorder{};
    recorder.size = sizeof recorder;
    recorder.memory_size = size_t{64} << 10;
    recorder.clock = etscope::executorch_clock();
    recorder.clock.ticks_per_second = uint64_t(double(recorder.clock.ticks_per_second) / session.slowness);
    ets_host_config storage{};
    storage.size = sizeof storage;
    storage.path = session.trace.c_str();
    ets_module_config config{};
    config.size = sizeof config;
    config.path = session.program.c_str();
    config.threads = 1;
    config.recorder = &recorder;
    config.storage = &storage;
    config.quiet = true;
    ets_status status = ets_module_open(module, &config, error);
    status = status ? status : ets_module_set_attribute(*module, "device", session.device.c_str(), error);
    return status ? status : ets_module_set_attribute(*module, "app_version", session.version.c_str(), error);
}

bool play(Session &session) {
    ets_module *module = nullptr;
    ets_module_error error{};
    error.size = sizeof error;
    ets_status status = open_module(&module, session, &error);
    if (status == ETS_OK && session.fate == "nan") {
        ets_value_options options{};
        options.size = sizeof options;
        options.summaries_only = true;
        ets_module_set_value_logging(module, ETS_LOG_ALL_VALUES, &options);
    }
    for (int i = 0; i <= session.runs && status == ETS_OK; i++) {
        session.is_last_run = i == session.runs;
        status = run(module, session, i == 0, &error);
    }
    bool is_as_planned = status == (session.fate == "error" ? ETS_MODEL_FAILED : ETS_OK);
    if (!is_as_planned) {
        std::cerr << session.trace << ": " << error.message << '\n';
    }
    return ets_module_close(module, nullptr) == ETS_OK && is_as_planned;
}

bool play_and_die(Session &session) {
    pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        play(session);
        _exit(1);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape): a test's program may end that way
    runtime_init();
    if (register_kernel(Kernel("fleet::smooth.out", smooth)) != Error::Ok ||
        register_kernel(Kernel("fleet::limit.out", limit)) != Error::Ok) {
        return 1;
    }
    static Session session;
    current = &session;
    while (std::cin >> session.trace >> session.program >> session.device >> session.version >>
           session.slowness >> session.runs >> session.fate) {
        if (!(session.fate == "crash" ? play_and_die(session) : play(session))) {
            return 1;
        }
    }
    return 0;
}
