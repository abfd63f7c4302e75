/* A consumer may keep any one column of a batch and release the rest, on any thread and at any time. So each
 * schema and array here owns one block from calloc, and not a part of an arena. */
#include "views/output/arrow.h"

#include <errno.h>

#include "base/unicode.h"

enum {
    NULLABLE = 2,
    BATCH_ROWS = 1 << 16,
    /* Offsets have 32 bits. A batch is halved until each of its columns has no more text than this. */
    BATCH_TEXT_SIZE = 1 << 30,
};

typedef struct stream_state {
    ets_data_table *table;
    size_t next_row;
    const char *error;
} stream_state;

/* ---- The schema ---- */

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    free(schema->private_data);
    schema->release = NULL;
}

static char *put_counted(char *at, const char *text) {
    int32_t size = (int32_t)strlen(text);
    return mempcpy(mempcpy(at, &size, sizeof size), text, (size_t)size);
}

/* Its metadata is one pair: "meaning", and the sentence from its declaration. */
static bool describe_column(const ets_data_column *column, struct ArrowSchema *out) {
    static const char *const formats[] = {
        [ETS_DATA_TEXT] = "u", [ETS_DATA_NUMBER] = "g", [ETS_DATA_INTEGER] = "l", [ETS_DATA_BOOL] = "b"};
    const char *key = "meaning", *meaning = column->meaning ? column->meaning : "";
    const int32_t pairs = 1;
    char *metadata = calloc(1, 3 * sizeof pairs + strlen(key) + strlen(meaning));
    if (!metadata) {
        return false;
    }
    put_counted(put_counted(mempcpy(metadata, &pairs, sizeof pairs), key), meaning);
    *out = (struct ArrowSchema){
        formats[column->type],   column->name, metadata, NULLABLE, .release = release_schema,
        .private_data = metadata};
    return true;
}

static int run_out_of_memory(stream_state *state) {
    state->error = "there is not enough memory for the table's next rows";
    return ENOMEM;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    stream_state *state = stream->private_data;
    size_t count = state->table->columns.count;
    struct ArrowSchema *children = calloc(count + 1, sizeof *children + sizeof(void *));
    if (!children) {
        return run_out_of_memory(state);
    }
    *out = (struct ArrowSchema){"+s", "", .children = (struct ArrowSchema **)(children + count),
                                .release = release_schema, .private_data = children};
    for (size_t i = 0; i < count; i++) {
        out->children[out->n_children++] = &children[i];
        if (!describe_column(&state->table->columns.items[i].published, &children[i])) {
            release_schema(out);
            return run_out_of_memory(state);
        }
    }
    return 0;
}

/* ---- Text ---- */

/* Arrow's text must be UTF-8, so a byte that is not is spelled out, as \xff. With no `out`, it only counts.
 */
static size_t put_utf8(char *out, const char *text) {
    static const char digits[] = "0123456789abcdef";
    size_t size = 0;
    while (*text) {
        size_t valid = 0;
        while ((uint8_t)(text[valid] - 1) < 0x7f) {
            valid++;
        }
        if (!valid) {
            ets_character character = ets_first_character(text);
            valid = character.code_point == ETS_INVALID_CODE_POINT ? 0 : character.size;
        }
        const char spelled[] = {'\\', 'x', digits[(uint8_t)*text >> 4], digits[*text & 15]};
        size_t length = valid ? valid : sizeof spelled;
        if (out) {
            memcpy(out + size, valid ? text : spelled, length);
        }
        size += length;
        text += valid ? valid : 1;
    }
    return size;
}

/* A table keeps each text once, so a row that repeats the one before has the same pointer. */
static size_t measure_texts(const char *const *texts, size_t count) {
    size_t sum = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || texts[i] != texts[i - 1]) {
            size = texts[i] ? put_utf8(NULL, texts[i]) : 0;
        }
        sum += size;
    }
    return sum;
}

static void copy_texts(const char *const *texts, size_t count, int32_t *offsets, char *bytes) {
    for (size_t i = 0; i < count; i++) {
        size_t size = texts[i] ? put_utf8(bytes + offsets[i], texts[i]) : 0;
        offsets[i + 1] = offsets[i] + (int32_t)size;
    }
}

/* ---- Batches ---- */

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) {
            array->children[i]->release(array->children[i]);
        }
    }
    free(array->private_data);
    array->release = NULL;
}

static void set_bit(uint8_t *bits, size_t index, bool value) {
    bits[index / 8] |= (uint8_t)(value << index % 8);
}

static size_t in_words(size_t size) {
    return (size + 7) / 8 * 8;
}

/* Returns 0, ENOMEM, or EOVERFLOW if there is too much text for one batch. */
static int export_column(const ets_data_column *column, size_t first, size_t count, struct ArrowArray *out) {
    bool is_text = column->type == ETS_DATA_TEXT;
    size_t text_size = is_text ? measure_texts(column->texts + first, count) : 0;
    if (text_size > BATCH_TEXT_SIZE) {
        return EOVERFLOW;
    }
    size_t bits_size = in_words((count + 7) / 8);
    size_t values_size = is_text                         ? in_words((count + 1) * sizeof(int32_t))
                         : column->type == ETS_DATA_BOOL ? bits_size
                                                         : count * sizeof(int64_t);
    size_t list_size = in_words(3 * sizeof(void *));
    uint8_t *block = calloc(1, list_size + bits_size + values_size + text_size);
    if (!block) {
        return ENOMEM;
    }
    uint8_t *known = block + list_size, *values = known + bits_size, *text = values + values_size;
    *out = (struct ArrowArray){(int64_t)count, .n_buffers = is_text ? 3 : 2, .buffers = (const void **)block,
                               .release = release_array, .private_data = block};
    out->buffers[0] = known;
    out->buffers[1] = values;
    out->buffers[2] = text;
    for (size_t i = 0; i < count; i++) {
        set_bit(known, i, column->known[first + i]);
        out->null_count += !column->known[first + i];
    }
    if (is_text) {
        copy_texts(column->texts + first, count, (int32_t *)(void *)values, (char *)text);
    } else if (column->type == ETS_DATA_NUMBER) {
        memcpy(values, column->numbers + first, values_size);
    } else if (column->type == ETS_DATA_INTEGER) {
        memcpy(values, column->integers + first, values_size);
    }
    for (size_t i = 0; column->type == ETS_DATA_BOOL && i < count; i++) {
        set_bit(values, i, column->integers[first + i] != 0);
    }
    return 0;
}

static int export_batch(const ets_data_table *table, size_t first, size_t count, struct ArrowArray *out) {
    size_t columns = table->columns.count;
    struct ArrowArray *children = calloc(columns + 1, sizeof *children + sizeof(void *));
    if (!children) {
        return ENOMEM;
    }
    struct ArrowArray **list = (struct ArrowArray **)(children + columns);
    /* The null pointer after the list is its one buffer, which says that no row is null. */
    *out = (struct ArrowArray){
        (int64_t)count,   .n_buffers = 1,           .buffers = (const void **)(list + columns),
        .children = list, .release = release_array, .private_data = children};
    for (size_t i = 0; i < columns; i++) {
        list[out->n_children++] = &children[i];
        int failure = export_column(&table->columns.items[i].published, first, count, &children[i]);
        if (failure) {
            release_array(out);
            return failure;
        }
    }
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    stream_state *state = stream->private_data;
    size_t count = ETS_MIN(state->table->row_count - state->next_row, (size_t)BATCH_ROWS);
    *out = (struct ArrowArray){0}; /* A released array is the end of the stream. */
    int failure = count ? export_batch(state->table, state->next_row, count, out) : 0;
    while (failure == EOVERFLOW && count > 1) {
        count /= 2;
        failure = export_batch(state->table, state->next_row, count, out);
    }
    if (failure == ENOMEM) {
        return run_out_of_memory(state);
    }
    state->error = failure ? "one text in the table is over 1 GiB" : NULL;
    state->next_row += failure ? 0 : count;
    return failure;
}

/* ---- The stream ---- */

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((const stream_state *)stream->private_data)->error;
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream_state *state = stream->private_data;
    ets_data_table_let_go(state->table);
    free(state);
    stream->release = NULL;
}

bool ets_open_arrow_stream(ets_data_table *table, struct ArrowArrayStream *stream) {
    stream_state *state = calloc(1, sizeof *state);
    if (!state) {
        return false;
    }
    state->table = table;
    atomic_fetch_add(&table->other_holders, 1);
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, state};
    return true;
}
