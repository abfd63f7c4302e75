#include "formats/etrecord/etrecord_stacks.h"

typedef struct range {
    const char *start, *end;
} range;

static range trimmed(range text) {
    while (text.start < text.end && strchr(" \t\r", *text.start)) {
        text.start++;
    }
    while (text.start < text.end && strchr(" \t\r", text.end[-1])) {
        text.end--;
    }
    return text;
}

/* Where `word` first is in `text`, or the end. */
static const char *find(range text, const char *word) {
    const char *found = memmem(text.start, (size_t)(text.end - text.start), word, strlen(word));
    return found ? found : text.end;
}

/* Cuts `*text` after `separator`, and gives what came before. */
static range take_until(range *text, const char *separator) {
    range taken = {text->start, find(*text, separator)};
    text->start = taken.end == text->end ? taken.end : taken.end + strlen(separator);
    return taken;
}

/* Paths, functions, classes and source lines recur in stack after stack, so there is one copy of each. */
static const char *shared_copy(ets_stack_pool *pool, range text) {
    uint32_t number = ets_keys_add(pool->arena, &pool->names, text.start, (size_t)(text.end - text.start));
    return pool->names.list.items[number].text;
}

/* Reads: File "<path>", line <n>, in <function> */
static bool parse_frame(ets_stack_pool *pool, range line, ets_frame *frame) {
    static const char opening[] = "File \"";
    if (!ets_starts_with(line.start, opening)) {
        return false;
    }
    line.start += strlen(opening);
    range file = take_until(&line, "\", line ");
    if (line.start == line.end) {
        return false;
    }
    unsigned long long number = strtoull(line.start, NULL, 10);
    take_until(&line, ", in ");
    *frame = (ets_frame){.file = shared_copy(pool, file),
                         .function = shared_copy(pool, line),
                         .text = "",
                         .line = number <= UINT32_MAX ? (uint32_t)number : 0};
    return true;
}

static const ets_stack *parse_stack(ets_stack_pool *pool, const char *text) {
    ets_stack *stack = ETS_NEW(pool->arena, ets_stack, 1);
    stack->text = text;
    bool follows_frame = false;
    for (range rest = {text, text + strlen(text)}; rest.start < rest.end;) {
        range line = trimmed(take_until(&rest, "\n"));
        ets_frame frame;
        bool is_frame = parse_frame(pool, line, &frame);
        if (is_frame) {
            ETS_PUSH(pool->arena, stack->frames, frame);
        } else if (follows_frame) {
            ETS_LAST(stack->frames).text = shared_copy(pool, line);
        }
        follows_frame = is_frame;
    }
    return stack;
}

/* A field ends at a comma outside brackets, since a key or path may be an expression such as f(a, b)[0]. */
static const char *take_field(ets_stack_pool *pool, range *entry) {
    range field = {entry->start, entry->start};
    for (ptrdiff_t depth = 0; field.end < entry->end && (depth > 0 || *field.end != ','); field.end++) {
        depth += (*field.end == '(' || *field.end == '[') - (*field.end == ')' || *field.end == ']');
    }
    entry->start = field.end + (field.end < entry->end);
    return shared_copy(pool, trimmed(field));
}

static const char *readable_path(ets_stack_pool *pool, const char *path, const ets_module_entry *caller) {
    /* Each level repeats its caller's path, so without a limit a deep stack would cost its length squared. */
    const size_t longest_caller = 512;
    const char *subscript_end = ets_starts_with(path, "G['") ? strstr(path, "']") : NULL;
    if (!subscript_end) {
        return path;
    }
    const char *name = subscript_end[2] == '.'
                           ? subscript_end + strlen("'].")
                           : shared_copy(pool, (range){path + strlen("G['"), subscript_end});
    if (!caller || !*caller->path || strnlen(caller->readable_path, longest_caller) == longest_caller) {
        return name;
    }
    if (ets_starts_with(path, caller->path) && path[strlen(caller->path)] == '.') {
        name = path + strlen(caller->path) + 1;
    }
    return path == caller->path ? caller->readable_path
                                : ets_format(pool->arena, "%s.%s", caller->readable_path, name);
}

static const ets_module_stack *parse_module_stack(ets_stack_pool *pool, const char *text) {
    ets_module_stack *modules = ETS_NEW(pool->arena, ets_module_stack, 1);
    for (range rest = {text, text + strlen(text)}; rest.start < rest.end;) {
        range fields = take_until(&rest, ";");
        ets_module_entry entry;
        entry.key = take_field(pool, &fields);
        entry.path = take_field(pool, &fields);
        entry.class_name = take_field(pool, &fields);
        entry.readable_path = readable_path(pool, entry.path, modules->count ? &ETS_LAST(*modules) : NULL);
        ETS_PUSH(pool->arena, *modules, entry);
    }
    return modules;
}

const ets_stack *ets_pool_stack(ets_stack_pool *pool, ets_json_text stack_trace) {
    if (!stack_trace.size) {
        return NULL;
    }
    uint32_t number = ets_keys_add(pool->scratch, &pool->traces, stack_trace.data, stack_trace.size);
    if (number == pool->stacks.count) {
        const ets_stack *stack = parse_stack(pool, ets_json_decode(pool->arena, stack_trace));
        ETS_PUSH(pool->scratch, pool->stacks, stack);
    }
    return pool->stacks.items[number];
}

const ets_module_stack *ets_pool_module_stack(ets_stack_pool *pool, ets_json_text nn_module_stack) {
    if (!nn_module_stack.size) {
        return NULL;
    }
    uint32_t number =
        ets_keys_add(pool->scratch, &pool->module_texts, nn_module_stack.data, nn_module_stack.size);
    if (number == pool->module_stacks.count) {
        const char *text = ets_json_decode(pool->scratch, nn_module_stack);
        const ets_module_stack *modules = parse_module_stack(pool, text);
        ETS_PUSH(pool->scratch, pool->module_stacks, modules);
    }
    return pool->module_stacks.items[number];
}
