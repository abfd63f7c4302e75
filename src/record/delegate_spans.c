/* Spans with more to them than a name: those of delegates, and those that the caller timed. */
#include "record/attached.h"
#include "record/state.h"

/* What a span record may carry after its fixed part. */
typedef struct span_extras {
    const void *metadata;
    size_t metadata_size;
    const char *name; /* Only if the table had no room for it. */
    uint32_t flags;
} span_extras;

static void write_span_with_extras(ets_state *state, const ets_open_span *span, uint64_t end, uint32_t closed,
                                   const span_extras *extras) {
    size_t name_size = extras->name == NULL ? 0 : ets_text_length(extras->name) + 1;
    size_t metadata_size = extras->metadata_size;
    size_t fixed = sizeof(ets_span_record) + sizeof(ets_span_tail);
    size_t most = ets_largest_record(state);
    /* A name or metadata that could never fit is dropped, so that the span keeps its times. */
    if (name_size > most - fixed) {
        name_size = 0;
    }
    if (metadata_size > most - fixed - name_size) {
        metadata_size = 0;
        state->header->lost_names++;
    }
    size_t size = ETS_ALIGN_8(fixed + metadata_size + name_size);
    ets_span_record *record = ets_reserve(state, span->handle & ETS_SPAN_KIND_MASK, size);
    if (record != NULL) {
        ets_clear_padding(record, size);
        ets_span_tail *tail = (ets_span_tail *)(record + 1);
        tail->metadata_size = (uint32_t)metadata_size;
        tail->name_size = (uint32_t)name_size;
        tail->flags = extras->flags;
        tail->reserved = 0;
        ets_copy_bytes(tail + 1, extras->metadata, metadata_size);
        ets_copy_bytes((uint8_t *)(tail + 1) + metadata_size, extras->name, name_size);
    }
    if (name_size != 0) {
        state->header->lost_names--; /* The table counted it, but it is not lost after all. */
    }
    ets_finish_long_span(state, record, size, span, end, closed);
}

ets_span ets_delegate_begin(ets_recorder *recorder, const char *name, int32_t id, int32_t chain,
                            int32_t instruction) {
    ets_state *state = ets_state_of(recorder);
    if (!ets_takes_event(state)) {
        return ETS_NO_SPAN;
    }
    uint32_t identity = name != NULL ? ets_name_intern_for_event(recorder, name) : (uint32_t)id;
    /* ets_span_begin() makes the handle from the serial number, whose low bits are the span's kind. Changing
     * them around the call saves the hot path an argument. */
    uint32_t kind_offset = (name != NULL ? ETS_KIND_DELEGATE_NAME : ETS_KIND_DELEGATE_ID) - ETS_KIND_SPAN;
    state->serial += kind_offset;
    ets_span span = ets_span_begin(recorder, identity, chain, instruction);
    state->serial -= kind_offset;
    return span;
}

void ets_delegate_end(ets_recorder *recorder, ets_span span, const void *metadata, size_t metadata_size) {
    ets_state *state = ets_state_of(recorder);
    if (metadata == NULL || metadata_size == 0) {
        ets_span_end(recorder, span);
        return;
    }
    if (ets_raise_span(state, span)) {
        uint64_t end = ets_recorder_now(recorder);
        ets_open_span copy; /* Making room may move the journal. */
        ets_copy_words(&copy, state->top - 1, sizeof copy);
        span_extras extras = {metadata, metadata_size, NULL, 0};
        write_span_with_extras(state, &copy, end, 1, &extras);
    }
}

void ets_span_log(ets_recorder *recorder, const ets_timed_span *span) {
    ets_state *state = ets_state_of(recorder);
    if (!ets_takes_event(state)) {
        return;
    }
    if (ETS_UNLIKELY(span->size < ETS_FIRST_TIMED_SPAN_SIZE)) {
        state->header->lost_spans++;
        return;
    }
    ets_open_span fields = {span->chain, span->instruction, (uint32_t)span->id, ETS_KIND_DELEGATE_ID,
                            span->start};
    bool delegated = (span->flags & ETS_SPAN_DELEGATED) != 0;
    if (span->name != NULL || !delegated) {
        fields.identity = ets_name_intern_for_event(recorder, span->name);
        fields.handle = delegated ? ETS_KIND_DELEGATE_NAME : ETS_KIND_SPAN;
    }
    uint64_t end = span->end;
    uint32_t flags = span->flags & ETS_SPAN_OTHER_CLOCK;
    /* Delegates log amounts, such as an accelerator's cycles, as spans that start at 0. */
    if (ETS_UNLIKELY(state->clock_mask != UINT64_MAX) && flags == 0 && !(delegated && span->start == 0)) {
        uint64_t now = ets_recorder_now(recorder);
        end = now - ((now - span->end) & state->clock_mask);
        fields.start = end - ((span->end - span->start) & state->clock_mask);
    }
    const char *loose_name = fields.identity == ETS_NO_NAME ? span->name : NULL;
    size_t metadata_size = span->metadata == NULL ? 0 : span->metadata_size;
    if (loose_name == NULL && metadata_size == 0 && flags == 0) {
        ets_write_span(state, &fields, end);
    } else {
        span_extras extras = {span->metadata, metadata_size, loose_name, flags};
        write_span_with_extras(state, &fields, end, 0, &extras);
    }
}
