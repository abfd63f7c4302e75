// Prints each method of a program with its planned buffers' sizes, as ExecuTorch's MethodMeta gives them.
#include <executorch/extension/data_loader/buffer_data_loader.h>
#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/platform/runtime.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

int main(int count, char **arguments) {
    if (count != 2) {
        return 2;
    }
    executorch::runtime::runtime_init();
    std::ifstream file(arguments[1], std::ios::binary);
    const std::vector<char> bytes{std::istreambuf_iterator<char>(file), {}};
    executorch::extension::BufferDataLoader loader(bytes.data(), bytes.size());
    auto program = executorch::runtime::Program::load(&loader);
    if (!program.ok()) {
        return 1;
    }
    for (size_t i = 0; i < program->num_methods(); i++) {
        auto meta = program->method_meta(program->get_method_name(i).get());
        std::cout << meta->name();
        for (size_t j = 0; j < meta->num_memory_planned_buffers(); j++) {
            std::cout << ' ' << meta->memory_planned_buffer_size(j).get();
        }
        std::cout << '\n';
    }
    return 0;
}
