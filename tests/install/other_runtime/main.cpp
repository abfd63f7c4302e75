/* Runs x + x on [1, 2] with a kernel of its own, so that it needs only ExecuTorch's core.
 *
 *     consumer MODEL.pte TRACE.ets [WEIGHTS.ptd] */
#include <etscope/executorch.hpp>
#include <etscope/module.h>

#include <executorch/runtime/kernel/operator_registry.h>

#include <cstdio>

using namespace executorch::runtime;

#if __has_include(<executorch/runtime/executor/program.h>)

namespace {

void add(KernelRuntimeContext & /*context*/, Span<EValue *> arguments) {
    const auto &a = arguments[0]->toTensor(), &b = arguments[1]->toTensor();
    for (ssize_t i = 0; i < a.numel(); i++) {
        arguments[3]->toTensor().mutable_data_ptr<float>()[i] =
            a.const_data_ptr<float>()[i] + b.const_data_ptr<float>()[i];
    }
}

} // namespace

int main(int count, char **words) {
    const float pair[] = {1, 2};
    const int64_t sizes[] = {2};
    ets_module_value input{ETS_MODULE_TENSOR, 0, 0, {6, 1, sizes, nullptr, pair}, sizeof pair};
    ets_module_config config{sizeof config, words[1], nullptr, 0, words + 3, count > 3 ? 1U : 0U};
    ets_module_call call{sizeof call, nullptr, &input, 1};
    static ets_module_error error{sizeof error};
    ets_module *module = nullptr;
    if (register_kernel(Kernel("aten::add.out", add)) != Error::Ok ||
        ets_module_open(&module, &config, &error) || ets_module_run(module, &call, &error) ||
        ets_module_save_journal(module, words[2], &error)) {
        puts(error.message);
        return 1;
    }
    const auto *sums = static_cast<const float *>(ets_module_output_at(module, 0)->tensor.data);
    printf("%g %g\n", sums[0], sums[1]);
    return ets_module_close(module, nullptr);
}

#else

int main() {
    return static_cast<int>(etscope::ETDumpGen().get_num_blocks());
}

#endif
