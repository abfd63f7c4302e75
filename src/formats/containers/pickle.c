#include "formats/containers/pickle.h"

#include <string.h>

#include "base/keys.h"

typedef enum action {
    UNKNOWN,
    SKIP,
    STOP,
    MARK,
    CONSTANT, /* None or a bool, whose value is the opcode's `count`. */
    UNSIGNED,
    SIGNED,
    LONG,
    FLOAT,
    BYTES,
    GLOBAL,
    COLLECT, /* Makes an object of items from the stack. */
    EXTEND,  /* Adds items from the stack to the object under them. */
    DISCARD,
    MEMOIZE,
    PUT,
    GET,
} action;

enum {
    TO_MARK = UINT8_MAX
};

typedef struct opcode {
    action action;
    uint8_t operand_size;
    uint8_t count; /* How many items it takes from the stack. TO_MARK takes all since the last mark. */
    ets_pickled_kind kind;
} opcode;

static const opcode opcodes[256] = {
    [0x80] = {SKIP, 1}, /* PROTO */
    [0x95] = {SKIP, 8}, /* FRAME */
    ['.'] = {STOP},
    ['('] = {MARK},
    ['N'] = {CONSTANT, 0, 0, ETS_PICKLED_NONE},
    [0x88] = {CONSTANT, 0, 1, ETS_PICKLED_BOOL},
    [0x89] = {CONSTANT, 0, 0, ETS_PICKLED_BOOL},
    ['K'] = {UNSIGNED, 1},
    ['M'] = {UNSIGNED, 2},
    ['J'] = {SIGNED, 4},
    [0x8a] = {LONG, 1},
    ['G'] = {FLOAT, 8},
    ['C'] = {BYTES, 1},
    ['B'] = {BYTES, 4},
    [0x8e] = {BYTES, 8},
    [0x8c] = {BYTES, 1}, /* The same three for strings. */
    ['X'] = {BYTES, 4},
    [0x8d] = {BYTES, 8},
    ['c'] = {GLOBAL},
    [0x93] = {COLLECT, 0, 2, ETS_PICKLED_NAME},
    ['R'] = {COLLECT, 0, 2, ETS_PICKLED_CALL},
    [0x81] = {COLLECT, 0, 2, ETS_PICKLED_CALL}, /* NEWOBJ */
    ['Q'] = {COLLECT, 0, 1, ETS_PICKLED_PERSISTENT},
    ['}'] = {COLLECT, 0, 0, ETS_PICKLED_DICT},
    [']'] = {COLLECT, 0, 0, ETS_PICKLED_SEQUENCE},
    [')'] = {COLLECT, 0, 0, ETS_PICKLED_SEQUENCE},
    [0x85] = {COLLECT, 0, 1, ETS_PICKLED_SEQUENCE},
    [0x86] = {COLLECT, 0, 2, ETS_PICKLED_SEQUENCE},
    [0x87] = {COLLECT, 0, 3, ETS_PICKLED_SEQUENCE},
    ['t'] = {COLLECT, 0, TO_MARK, ETS_PICKLED_SEQUENCE},
    ['a'] = {EXTEND, 0, 1, ETS_PICKLED_SEQUENCE},
    ['e'] = {EXTEND, 0, TO_MARK, ETS_PICKLED_SEQUENCE},
    ['s'] = {EXTEND, 0, 2, ETS_PICKLED_DICT},
    ['u'] = {EXTEND, 0, TO_MARK, ETS_PICKLED_DICT},
    ['b'] = {DISCARD, 0, 1}, /* BUILD: an object's attributes. */
    [0x94] = {MEMOIZE},
    ['q'] = {PUT, 1},
    ['r'] = {PUT, 4},
    ['h'] = {GET, 1},
    ['j'] = {GET, 4},
};

typedef struct machine {
    ets_arena *arena;
    ets_bytes rest;
    ETS_LIST(ets_pickled *) stack, memo;
    ETS_LIST(size_t) marks;
    ets_keys memo_keys; /* Numbered as `memo`, so that a large index costs nothing. */
} machine;

static bool take(machine *m, uint64_t size, ets_bytes *taken) {
    if (size > m->rest.size) {
        return false;
    }
    *taken = (ets_bytes){m->rest.data, (size_t)size};
    m->rest = (ets_bytes){m->rest.data + size, m->rest.size - (size_t)size};
    return true;
}

static uint64_t little_endian(ets_bytes bytes, bool is_signed) {
    uint64_t value = is_signed && bytes.size > 0 && bytes.data[bytes.size - 1] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = bytes.size; i-- > 0;) {
        value = value << 8 | bytes.data[i];
    }
    return value;
}

static bool push(machine *m, ets_pickled object) {
    ets_pickled *kept = ETS_NEW(m->arena, ets_pickled, 1);
    *kept = object;
    ETS_PUSH(m->arena, m->stack, kept);
    return true;
}

static bool push_integer(machine *m, ets_bytes bytes, bool is_signed) {
    return push(m,
                (ets_pickled){.kind = bytes.size > sizeof(int64_t) ? ETS_PICKLED_LARGE_INT : ETS_PICKLED_INT,
                              .integer = (int64_t)little_endian(bytes, is_signed)});
}

static bool push_float(machine *m, uint64_t big_endian) {
    ets_pickled object = {.kind = ETS_PICKLED_FLOAT};
    uint64_t bits = __builtin_bswap64(big_endian);
    memcpy(&object.real, &bits, sizeof bits);
    return push(m, object);
}

static bool push_line(machine *m) {
    const uint8_t *end = memchr(m->rest.data, '\n', m->rest.size);
    ets_bytes line;
    return end && take(m, (size_t)(end - m->rest.data) + 1, &line) &&
           push(m, (ets_pickled){.kind = ETS_PICKLED_BYTES, .bytes = {line.data, line.size - 1}});
}

/* Where the items that an opcode takes begin. */
static bool find_items(machine *m, uint8_t count, size_t *first) {
    if (count != TO_MARK) {
        *first = m->stack.count - count;
        return count <= m->stack.count;
    }
    if (m->marks.count == 0) {
        return false;
    }
    *first = m->marks.items[--m->marks.count];
    return *first <= m->stack.count;
}

static void move_items(machine *m, size_t first, ets_pickled *into) {
    for (size_t i = first; i < m->stack.count; i++) {
        ETS_PUSH(m->arena, into->items, m->stack.items[i]);
    }
    m->stack.count = first;
}

static bool collect(machine *m, uint8_t count, ets_pickled_kind kind) {
    ets_pickled object = {.kind = kind};
    size_t first = 0;
    if (!find_items(m, count, &first)) {
        return false;
    }
    move_items(m, first, &object);
    return push(m, object);
}

static bool extend(machine *m, const opcode *op) {
    size_t first = 0;
    if (!find_items(m, op->count, &first) || first == 0) {
        return false;
    }
    ets_pickled *target = m->stack.items[first - 1], discarded = {0};
    if (op->action == EXTEND && target->kind != op->kind && target->kind != ETS_PICKLED_CALL) {
        return false;
    }
    move_items(m, first, op->action == EXTEND ? target : &discarded);
    return true;
}

static bool put(machine *m, uint64_t key) {
    if (m->stack.count == 0) {
        return false;
    }
    uint32_t slot = ets_keys_add(m->arena, &m->memo_keys, &key, sizeof key);
    if (slot == m->memo.count) {
        ETS_PUSH(m->arena, m->memo, NULL);
    }
    m->memo.items[slot] = ETS_LAST(m->stack);
    return true;
}

static bool get(machine *m, uint64_t key) {
    uint32_t slot = ets_keys_find(&m->memo_keys, &key, sizeof key);
    if (slot >= m->memo.count) {
        return false;
    }
    ETS_PUSH(m->arena, m->stack, m->memo.items[slot]);
    return true;
}

static bool step(machine *m, const opcode *op) {
    ets_bytes bytes;
    if (!take(m, op->operand_size, &bytes)) {
        return false;
    }
    uint64_t operand = little_endian(bytes, false);
    switch (op->action) {
    case MARK:
        ETS_PUSH(m->arena, m->marks, m->stack.count);
        return true;
    case CONSTANT:
        return push(m, (ets_pickled){.kind = op->kind, .integer = op->count});
    case UNSIGNED:
    case SIGNED:
        return push_integer(m, bytes, op->action == SIGNED);
    case LONG:
        return take(m, operand, &bytes) && push_integer(m, bytes, true);
    case FLOAT:
        return push_float(m, operand);
    case BYTES:
        return take(m, operand, &bytes) && push(m, (ets_pickled){.kind = ETS_PICKLED_BYTES, .bytes = bytes});
    case GLOBAL: {
        bool has_module = push_line(m);
        return has_module && push_line(m) && collect(m, 2, ETS_PICKLED_NAME);
    }
    case COLLECT:
        return collect(m, op->count, op->kind);
    case EXTEND:
    case DISCARD:
        return extend(m, op);
    case MEMOIZE:
        return put(m, m->memo.count);
    case PUT:
        return put(m, operand);
    case GET:
        return get(m, operand);
    default:
        return op->action == SKIP;
    }
}

ets_status ets_read_pickle(const ets_source *source, ets_bytes *bytes, const ets_pickled **object) {
    machine m = {.arena = source->arena, .rest = *bytes};
    for (ets_bytes code; take(&m, 1, &code);) {
        const opcode *op = &opcodes[code.data[0]];
        size_t position = (size_t)(code.data - bytes->data);
        if (op->action == STOP && m.stack.count == 1) {
            *object = m.stack.items[0];
            *bytes = m.rest;
            return ETS_OK;
        }
        if (op->action == UNKNOWN) {
            return ets_fail(source->error, ETS_UNSUPPORTED,
                            "%s: byte %zu of the pickle is opcode 0x%02x, which is not read as data",
                            source->name, position, code.data[0]);
        }
        if (!step(&m, op)) {
            return ets_fail(source->error, ETS_DAMAGED, "%s: the pickle is cut short or damaged at byte %zu",
                            source->name, position);
        }
    }
    return ets_fail(source->error, ETS_DAMAGED, "%s: the pickle is cut short at byte %zu", source->name,
                    bytes->size);
}
