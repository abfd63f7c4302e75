// The class that ExecuTorch needs. The work and the logging are in accelerator.c.
#include <executorch/runtime/backend/interface.h>

#include <algorithm>
#include <cstring>

#include "accelerator.h"

namespace {

using namespace executorch::runtime;

class ExampleBackend final : public BackendInterface {
  public:
    [[nodiscard]] bool is_available() const override {
        return true;
    }

    Result<DelegateHandle *> init(BackendInitContext &context, FreeableBuffer *payload,
                                  ArrayRef<CompileSpec> specs) const override {
        auto *tracer = reinterpret_cast<ets_tracer *>(context.event_tracer());
        if (!has_spec(specs, "no_clock")) {
            accelerator_declare_clock(tracer);
        }
        accelerator *device = accelerator_open(payload->data(), payload->size(), tracer);
        payload->Free();
        ET_CHECK_OR_RETURN_ERROR(device, DelegateInvalidCompatibility,
                                 "Could not load the example's payload");
        return device;
    }

    Error execute(BackendExecutionContext &context, DelegateHandle *handle,
                  Span<EValue *> arguments) const override {
        auto *device = static_cast<accelerator *>(handle);
        ET_CHECK_OR_RETURN_ERROR(arguments.size() == accelerator_argument_count(device), InvalidArgument,
                                 "The payload does not take %zu arguments", arguments.size());
        for (size_t i = 0; i < arguments.size(); i++) {
            ET_CHECK_OR_RETURN_ERROR(bind(device, i, *arguments[i]), InvalidArgument,
                                     "Argument %zu is not a float tensor of the exported size", i);
        }
        accelerator_run(device, reinterpret_cast<ets_tracer *>(context.event_tracer()));
        return Error::Ok;
    }

    void destroy(DelegateHandle *handle) const override {
        accelerator_close(static_cast<accelerator *>(handle));
    }

  private:
    static bool has_spec(ArrayRef<CompileSpec> specs, const char *key) {
        return std::any_of(specs.begin(), specs.end(),
                           [key](const CompileSpec &spec) { return std::strcmp(spec.key, key) == 0; });
    }

    static bool bind(accelerator *device, size_t index, const EValue &value) {
        return value.isTensor() && value.toTensor().scalar_type() == executorch::aten::ScalarType::Float &&
               accelerator_bind(device, index, value.toTensor().mutable_data_ptr<float>(),
                                value.toTensor().numel());
    }
};

ExampleBackend backend;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how every backend registers.
[[maybe_unused]] const Error registered = register_backend({EXAMPLE_BACKEND, &backend});

} // namespace
