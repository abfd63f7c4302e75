/* An application that knows nothing of etscope, for `etscope record` to trace. It runs a method three times,
 * prints the first number of each result, and exits with 3 if a run fails.
 *
 *     plain_app once|threads|fork|own-tracer|decode MODEL.pte [METHOD] [KERNELS.so] */
#include <executorch/devtools/etdump/etdump_flatcc.h>
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr_maker.h>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

using executorch::extension::Module;
using executorch::extension::TensorPtr;
using executorch::runtime::EValue;

namespace {

const char *method = "forward";

/* Each input is filled with one number: the first with `first`, and any other with `rest`. */
void run(Module &module, int first = 1, int rest = 1) {
    auto meta = module.method_meta(method);
    std::vector<TensorPtr> tensors;
    for (size_t i = 0; meta.ok() && i < meta->num_inputs(); i++) {
        auto input = meta->input_tensor_meta(i);
        tensors.push_back(executorch::extension::full({input->sizes().begin(), input->sizes().end()},
                                                      i == 0 ? first : rest, input->scalar_type()));
    }
    auto outputs = module.execute(method, std::vector<EValue>(tensors.begin(), tensors.end()));
    if (!outputs.ok()) {
        exit(3);
    }
    printf("%g\n", outputs->at(0).toTensor().const_data_ptr<float>()[0]);
    fflush(stdout);
}

void run_three_times(Module &module) {
    for (int i = 0; i < 3; i++) {
        run(module);
    }
}

/* Each module is loaded on this thread, and run on another. */
void run_on_threads(const char *path) {
    std::vector<std::unique_ptr<Module>> modules;
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++) {
        ET_CHECK(modules.emplace_back(std::make_unique<Module>(path))->load_method(method) ==
                 executorch::runtime::Error::Ok);
    }
    threads.reserve(modules.size());
    for (auto &module : modules) {
        threads.emplace_back(run_three_times, std::ref(*module));
    }
    for (auto &thread : threads) {
        thread.join();
    }
}

/* Parent and child both go on with a method that was loaded before the fork, and both destroy it. */
void run_and_fork(Module &module) {
    run(module);
    pid_t child = fork();
    if (child > 0) {
        waitpid(child, nullptr, 0);
    }
    run_three_times(module);
}

} // namespace

int main(int count, char **words) {
    if (count < 3 || (count > 4 && !dlopen(words[4], RTLD_NOW))) {
        return 2;
    }
    std::string action = words[1];
    method = count > 3 ? words[3] : method;
    Module module(words[2], Module::LoadMode::File,
                  action == "own-tracer" ? std::make_unique<executorch::etdump::ETDumpGen>() : nullptr);
    if (action == "threads") {
        run_on_threads(words[2]);
    } else if (action == "fork") {
        run_and_fork(module);
    } else if (action == "decode") {
        for (int position = 100; position < 103; position++) {
            run(module, 7, position);
        }
    } else {
        run_three_times(module);
    }
    if (auto *own = static_cast<executorch::etdump::ETDumpGen *>(module.event_tracer())) {
        printf("%zu blocks\n", own->get_num_blocks());
    }
    return 0;
}
