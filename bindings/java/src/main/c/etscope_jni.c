/* The native methods of etscope.Native, on the module API. Native.java has checked every argument, and
 * ends every text with a NUL.
 *
 * A JNI call that fails leaves an exception pending, after which almost no other may be made. So every
 * helper here gives NULL or false in that case, and its caller goes straight to releasing what it holds. */
#include <etscope/module.h>
#include <jni.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

_Static_assert(sizeof(jlong) == sizeof(int64_t), "sizes are copied as they are");

static struct {
    jclass native, slot, byte_array, out_of_memory;
    jmethodID failure, new_slot;
    jfieldID type, integer, real, scalar_type, sizes, data;
} java;

/* The memory of one native call, which is freed together. */
typedef struct allocation {
    struct allocation *next;
    max_align_t bytes[];
} allocation;

typedef struct call {
    JNIEnv *env;
    allocation *allocations;
} call;

static void *allocate(call *self, size_t count, size_t size) {
    allocation *block = count < SIZE_MAX / 2 / size ? malloc(sizeof *block + count * size) : NULL;
    if (!block) {
        (*self->env)->ThrowNew(self->env, java.out_of_memory, "in etscope's native code");
        return NULL;
    }
    block->next = self->allocations;
    self->allocations = block;
    return block->bytes;
}

static void release(call *self) {
    while (self->allocations) {
        allocation *next = self->allocations->next;
        free(self->allocations);
        self->allocations = next;
    }
}

static ets_module *module_of(jlong handle) {
    return (ets_module *)(intptr_t)handle; // NOLINT(performance-no-int-to-ptr)
}

/* ---- From Java ---- */

static void *copy_bytes(call *self, jbyteArray array) {
    JNIEnv *env = self->env;
    jsize size = (*env)->GetArrayLength(env, array);
    jbyte *copy = allocate(self, (size_t)size, 1);
    if (copy) {
        (*env)->GetByteArrayRegion(env, array, 0, size, copy);
    }
    return copy;
}

static const char **copy_texts(call *self, jobjectArray array, size_t *count) {
    JNIEnv *env = self->env;
    *count = (size_t)(*env)->GetArrayLength(env, array);
    const char **texts = allocate(self, *count, sizeof *texts);
    for (size_t i = 0; texts && i < *count; i++) {
        jbyteArray text = (*env)->GetObjectArrayElement(env, array, (jsize)i);
        texts[i] = copy_bytes(self, text);
        (*env)->DeleteLocalRef(env, text);
        if (!texts[i]) {
            return NULL;
        }
    }
    return texts;
}

static bool copy_tensor(call *self, jobject slot, ets_module_value *value) {
    JNIEnv *env = self->env;
    jlongArray shape = (*env)->GetObjectField(env, slot, java.sizes);
    jbyteArray data = (*env)->GetObjectField(env, slot, java.data);
    jsize rank = (*env)->GetArrayLength(env, shape);
    value->tensor.scalar_type = (*env)->GetIntField(env, slot, java.scalar_type);
    value->tensor.rank = (uint32_t)rank;
    value->data_size = (size_t)(*env)->GetArrayLength(env, data);
    void *sizes = allocate(self, (size_t)rank, sizeof(jlong));
    if (sizes) {
        (*env)->GetLongArrayRegion(env, shape, 0, rank, sizes);
        value->tensor.sizes = sizes;
        value->tensor.data = copy_bytes(self, data);
    }
    (*env)->DeleteLocalRef(env, shape);
    (*env)->DeleteLocalRef(env, data);
    return value->tensor.data != NULL;
}

static ets_module_value *copy_inputs(call *self, jobjectArray slots, size_t *count) {
    JNIEnv *env = self->env;
    *count = (size_t)(*env)->GetArrayLength(env, slots);
    ets_module_value *values = allocate(self, *count, sizeof *values);
    for (size_t i = 0; values && i < *count; i++) {
        jobject slot = (*env)->GetObjectArrayElement(env, slots, (jsize)i);
        values[i] = (ets_module_value){
            .type = (uint32_t)(*env)->GetIntField(env, slot, java.type),
            .integer = (*env)->GetLongField(env, slot, java.integer),
            .real = (*env)->GetDoubleField(env, slot, java.real),
        };
        bool copied = values[i].type != ETS_MODULE_TENSOR || copy_tensor(self, slot, &values[i]);
        (*env)->DeleteLocalRef(env, slot);
        if (!copied) {
            return NULL;
        }
    }
    return values;
}

/* ---- To Java ---- */

static jbyteArray new_bytes(JNIEnv *env, const void *data, size_t size) {
    if (size > INT32_MAX) {
        (*env)->ThrowNew(env, java.out_of_memory, "a tensor is too large for a Java array");
        return NULL;
    }
    jbyteArray array = (*env)->NewByteArray(env, (jsize)size);
    if (array && size > 0) {
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)size, data);
    }
    return array;
}

static jbyteArray new_text(JNIEnv *env, const char *text) {
    return new_bytes(env, text, strlen(text));
}

static jlongArray new_longs(JNIEnv *env, const int64_t *values, uint32_t count) {
    jlongArray array = (*env)->NewLongArray(env, (jsize)count);
    if (array && count > 0) {
        (*env)->SetLongArrayRegion(env, array, 0, (jsize)count, (const jlong *)values);
    }
    return array;
}

/* These two take over the reference to `item`, which is NULL if making it failed. */
static bool set_element(JNIEnv *env, jobjectArray array, size_t index, jobject item) {
    if (!item) {
        return false;
    }
    (*env)->SetObjectArrayElement(env, array, (jsize)index, item);
    (*env)->DeleteLocalRef(env, item);
    return true;
}

static bool set_field(JNIEnv *env, jobject object, jfieldID field, jobject item) {
    if (!item) {
        return false;
    }
    (*env)->SetObjectField(env, object, field, item);
    (*env)->DeleteLocalRef(env, item);
    return true;
}

static jobjectArray new_log_lines(JNIEnv *env, const ets_log_entry *entries, size_t count) {
    jobjectArray lines = (*env)->NewObjectArray(env, (jsize)count, java.byte_array, NULL);
    for (size_t i = 0; lines && i < count; i++) {
        const ets_log_entry *entry = &entries[i];
        char line[sizeof *entry];
        (void)snprintf(line, sizeof line, "%c %s:%u: %s", entry->level, entry->file, entry->line,
                       entry->text);
        if (!set_element(env, lines, i, new_text(env, line))) {
            return NULL;
        }
    }
    return lines;
}

static jobject new_slot(JNIEnv *env, const ets_module_value *value) {
    jobject slot = (*env)->NewObject(env, java.slot, java.new_slot);
    if (!slot) {
        return NULL;
    }
    const ets_tensor_view *tensor = &value->tensor;
    (*env)->SetIntField(env, slot, java.type, (jint)value->type);
    (*env)->SetLongField(env, slot, java.integer, value->integer);
    (*env)->SetDoubleField(env, slot, java.real, value->real);
    (*env)->SetIntField(env, slot, java.scalar_type, tensor->scalar_type);
    size_t data_size = tensor->data ? value->data_size : 0; /* A method's description has no data. */
    bool filled = value->type != ETS_MODULE_TENSOR ||
                  (set_field(env, slot, java.sizes, new_longs(env, tensor->sizes, tensor->rank)) &&
                   set_field(env, slot, java.data, new_bytes(env, tensor->data, data_size)));
    return filled ? slot : NULL;
}

static jobjectArray new_outputs(JNIEnv *env, const ets_module *module) {
    size_t count = 0;
    while (ets_module_output_at(module, count)) {
        count++;
    }
    jobjectArray slots = (*env)->NewObjectArray(env, (jsize)count, java.slot, NULL);
    for (size_t i = 0; slots && i < count; i++) {
        if (!set_element(env, slots, i, new_slot(env, ets_module_output_at(module, i)))) {
            return NULL;
        }
    }
    return slots;
}

/* Throws `error` unless the call that filled it succeeded. */
static bool succeeded(call *self, ets_status status, const ets_module_error *error) {
    if (status == ETS_OK) {
        return true;
    }
    JNIEnv *env = self->env;
    size_t size = ets_module_error_format(error, NULL, 0) + 1;
    char *text = allocate(self, size, 1);
    if (text) {
        ets_module_error_format(error, text, size);
    }
    jbyteArray report = text ? new_text(env, text) : NULL;
    jbyteArray method = report ? new_text(env, error->method) : NULL;
    jbyteArray operator_name = method ? new_text(env, error->operator_name) : NULL;
    jobjectArray lines = operator_name ? new_log_lines(env, error->logs, error->log_count) : NULL;
    if (lines) {
        jthrowable failure = (*env)->CallStaticObjectMethod(
            env, java.native, java.failure, (jint)error->code, (jboolean)(status == ETS_INVALID_ARGUMENT),
            (jint)error->instruction, method, operator_name, report, lines);
        if (!(*env)->ExceptionCheck(env)) {
            (*env)->Throw(env, failure);
        }
    }
    return false;
}

/* ---- The methods ---- */

static jlong open_module(JNIEnv *env, jclass owner, jbyteArray path, jobjectArray data_paths, jint threads,
                         jint flags, jbyteArray journal_path, jint journal_size) {
    (void)owner;
    call self = {.env = env};
    ets_recorder_config recorder = {
        .size = sizeof recorder,
        .policy = ETS_POLICY_RING,
        .memory_size = (size_t)journal_size,
    };
    ets_host_config storage = {.size = sizeof storage, .keep_crashed = true};
    ets_module_config config = {
        .size = sizeof config,
        .threads = (uint32_t)threads,
        .recorder = &recorder,
        .storage = &storage,
        .flags = (uint32_t)flags,
    };
    ets_module *module = NULL;
    config.path = copy_bytes(&self, path);
    config.data_paths = config.path ? copy_texts(&self, data_paths, &config.data_path_count) : NULL;
    storage.path = config.data_paths && journal_path ? copy_bytes(&self, journal_path) : NULL;
    if (config.data_paths && (storage.path || !journal_path)) {
        ets_module_error error = {.size = sizeof error};
        succeeded(&self, ets_module_open(&module, &config, &error), &error);
    }
    release(&self);
    return (jlong)(intptr_t)module;
}

static void close_module(JNIEnv *env, jclass owner, jlong module) {
    (void)owner;
    call self = {.env = env};
    ets_module_error error = {.size = sizeof error};
    succeeded(&self, ets_module_close(module_of(module), &error), &error);
    release(&self);
}

static void load(JNIEnv *env, jclass owner, jlong module, jbyteArray method) {
    (void)owner;
    call self = {.env = env};
    const char *name = copy_bytes(&self, method);
    if (name) {
        ets_module_error error = {.size = sizeof error};
        succeeded(&self, ets_module_load(module_of(module), name, &error), &error);
    }
    release(&self);
}

static jobjectArray run(JNIEnv *env, jclass owner, jlong module, jbyteArray method, jobjectArray inputs,
                        jlong position) {
    (void)owner;
    call self = {.env = env};
    ets_module_call request = {.size = sizeof request,
                               .row_major_outputs = true,
                               .position = position,
                               .has_position = position >= 0};
    ets_module_error error = {.size = sizeof error};
    request.method = copy_bytes(&self, method);
    request.inputs = request.method ? copy_inputs(&self, inputs, &request.input_count) : NULL;
    bool ran =
        request.inputs && succeeded(&self, ets_module_run(module_of(module), &request, &error), &error);
    jobjectArray outputs = ran ? new_outputs(env, module_of(module)) : NULL;
    release(&self);
    return outputs;
}

static jobjectArray list_methods(JNIEnv *env, jclass owner, jlong module) {
    (void)owner;
    size_t count = 0;
    while (ets_module_method_at(module_of(module), count)) {
        count++;
    }
    jobjectArray names = (*env)->NewObjectArray(env, (jsize)count, java.byte_array, NULL);
    for (size_t i = 0; names && i < count; i++) {
        const char *name = ets_module_method_at(module_of(module), i)->name;
        if (!set_element(env, names, i, new_text(env, name))) {
            return NULL;
        }
    }
    return names;
}

static const ets_module_method *find_method(JNIEnv *env, jlong module, jbyteArray method) {
    call self = {.env = env};
    const char *name = copy_bytes(&self, method);
    const ets_module_method *found = name ? ets_module_find_method(module_of(module), name) : NULL;
    release(&self);
    return found;
}

static jobjectArray list_backends(JNIEnv *env, jclass owner, jlong module, jbyteArray name) {
    (void)owner;
    const ets_module_method *method = find_method(env, module, name);
    jobjectArray names =
        method ? (*env)->NewObjectArray(env, (jsize)method->backend_count, java.byte_array, NULL) : NULL;
    for (size_t i = 0; names && i < method->backend_count; i++) {
        if (!set_element(env, names, i, new_text(env, method->backends[i]))) {
            return NULL;
        }
    }
    return names;
}

static jobjectArray list_inputs(JNIEnv *env, jclass owner, jlong module, jbyteArray name) {
    (void)owner;
    const ets_module_method *method = find_method(env, module, name);
    jobjectArray slots =
        method ? (*env)->NewObjectArray(env, (jsize)method->input_count, java.slot, NULL) : NULL;
    for (size_t i = 0; slots && i < method->input_count; i++) {
        if (!set_element(env, slots, i, new_slot(env, &method->inputs[i]))) {
            return NULL;
        }
    }
    return slots;
}

static void set_attribute(JNIEnv *env, jclass owner, jlong module, jbyteArray key, jbyteArray value) {
    (void)owner;
    call self = {.env = env};
    const char *name = copy_bytes(&self, key);
    const char *text = name && value ? copy_bytes(&self, value) : NULL;
    if (name && (text || !value)) {
        ets_module_error error = {.size = sizeof error};
        succeeded(&self, ets_module_set_attribute(module_of(module), name, text, &error), &error);
    }
    release(&self);
}

static void set_tracing(JNIEnv *env, jclass owner, jlong module, jboolean on) {
    (void)env, (void)owner;
    ets_module_set_tracing(module_of(module), on);
}

static void save(JNIEnv *env, jclass owner, jlong module, jbyteArray path, jboolean as_etdump) {
    (void)owner;
    call self = {.env = env};
    const char *file = copy_bytes(&self, path);
    if (file) {
        ets_module_error error = {.size = sizeof error};
        ets_status status = as_etdump ? ets_module_save_etdump(module_of(module), file, &error)
                                      : ets_module_save_journal(module_of(module), file, &error);
        succeeded(&self, status, &error);
    }
    release(&self);
}

static jobjectArray read_log(JNIEnv *env, jclass owner) {
    (void)owner;
    call self = {.env = env};
    ets_log_entry *entries = allocate(&self, ETS_MODULE_LOG_CAPACITY, sizeof *entries);
    jobjectArray lines =
        entries ? new_log_lines(env, entries, ets_module_read_log(entries, ETS_MODULE_LOG_CAPACITY)) : NULL;
    release(&self);
    return lines;
}

/* ---- Loading ---- */

static const struct {
    jclass *found;
    const char *name;
} classes[] = {
    {&java.native, "etscope/Native"},
    {&java.slot, "etscope/Native$Slot"},
    {&java.byte_array, "[B"},
    {&java.out_of_memory, "java/lang/OutOfMemoryError"},
};

static const struct {
    jfieldID *found;
    const char *name, *type;
} slot_fields[] = {
    {&java.type, "type", "I"},    {&java.integer, "integer", "J"},
    {&java.real, "real", "D"},    {&java.scalar_type, "scalarType", "I"},
    {&java.sizes, "sizes", "[J"}, {&java.data, "data", "[B"},
};

static bool find_members(JNIEnv *env) {
    for (size_t i = 0; i < COUNT(classes); i++) {
        jclass local = (*env)->FindClass(env, classes[i].name);
        *classes[i].found = local ? (*env)->NewGlobalRef(env, local) : NULL;
        if (!*classes[i].found) {
            return false;
        }
    }
    for (size_t i = 0; i < COUNT(slot_fields); i++) {
        *slot_fields[i].found = (*env)->GetFieldID(env, java.slot, slot_fields[i].name, slot_fields[i].type);
        if (!*slot_fields[i].found) {
            return false;
        }
    }
    java.new_slot = (*env)->GetMethodID(env, java.slot, "<init>", "()V");
    if (!java.new_slot) {
        return false;
    }
    java.failure =
        (*env)->GetStaticMethodID(env, java.native, "failure", "(IZI[B[B[B[[B)Ljava/lang/Throwable;");
    return java.failure != NULL;
}

/* JNI wants functions as object pointers, which ISO C does not promise. */
#define METHOD(name, signature, function) {name, signature, __extension__(void *)(function)}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *machine, void *reserved) {
    (void)reserved;
    const JNINativeMethod methods[] = {
        METHOD("open", "([B[[BII[BI)J", open_module),
        METHOD("close", "(J)V", close_module),
        METHOD("load", "(J[B)V", load),
        METHOD("run", "(J[B[Letscope/Native$Slot;J)[Letscope/Native$Slot;", run),
        METHOD("methods", "(J)[[B", list_methods),
        METHOD("backends", "(J[B)[[B", list_backends),
        METHOD("inputs", "(J[B)[Letscope/Native$Slot;", list_inputs),
        METHOD("setAttribute", "(J[B[B)V", set_attribute),
        METHOD("setTracing", "(JZ)V", set_tracing),
        METHOD("save", "(J[BZ)V", save),
        METHOD("readLog", "()[[B", read_log),
    };
    JNIEnv *env = NULL;
    bool ready = (*machine)->GetEnv(machine, (void **)&env, JNI_VERSION_1_6) == JNI_OK && find_members(env) &&
                 (*env)->RegisterNatives(env, java.native, methods, COUNT(methods)) == JNI_OK;
    return ready ? JNI_VERSION_1_6 : JNI_ERR;
}
