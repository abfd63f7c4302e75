#include "analysis/explain/failure_groups.h"

#include <ctype.h>

#include "analysis/labels/describe.h"

typedef struct key_writer {
    ets_arena *arena;
    ETS_LIST(char) bytes;
} key_writer;

static void put_bytes(key_writer *key, const void *data, size_t size) {
    ETS_RESERVE(key->arena, key->bytes, size);
    memcpy(key->bytes.items + key->bytes.count, data, size);
    key->bytes.count += size;
}

static void put_text(key_writer *key, const char *text) {
    put_bytes(key, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* One fault is logged with other indices, sizes and addresses each time, so numbers are left out. */
static void put_without_numbers(key_writer *key, const char *text) {
    for (bool in_number = false; text && *text; text++) {
        in_number =
            isdigit((unsigned char)*text) || (in_number && (isxdigit((unsigned char)*text) || *text == 'x'));
        if (!in_number && *text != '-') {
            ETS_PUSH(key->arena, key->bytes, *text);
        }
    }
    ETS_PUSH(key->arena, key->bytes, '\0');
}

static void put_symptoms(key_writer *key, const ets_failed_call *call) {
    put_bytes(key, call->facts.data, call->facts.size);
    for (size_t i = 0; i < call->lines.count; i++) {
        const ets_log_line *line = &call->lines.items[i];
        const ets_runtime_message *message = &line->message;
        if (message->kind != ETS_MESSAGE_UNKNOWN || (line->log.level != 'D' && line->log.level != 'I')) {
            int64_t numbers[] = {message->kind, message->code, message->chain, message->instruction};
            put_bytes(key, numbers, sizeof numbers);
            put_text(key, message->method);
            put_text(key, message->name);
            put_without_numbers(key, line->log.message);
        }
    }
}

/* A source line identifies the place across all exports of a model. Where no line is known, the place is the
 * instruction together with its program's fingerprint. */
static void put_cause(key_writer *key, const ets_incident *incident, const ets_track *track) {
    uint32_t numbers[] = {incident->outcome, incident->code, incident->phase};
    put_bytes(key, numbers, sizeof numbers);
    put_text(key, incident->method);
    put_text(key, incident->operator_name);
    put_without_numbers(key, incident->rule ? incident->rule : incident->cause);
    for (size_t i = 0; i < incident->label.sources.count; i++) {
        const ets_frame *frame = incident->label.sources.items[i].frame;
        put_text(key, ets_source_file_name(frame));
        put_bytes(key, &frame->line, sizeof frame->line);
    }
    if (!incident->label.sources.count && incident->instruction >= 0) {
        int64_t place[] = {incident->chain, incident->instruction, track ? (int64_t)track->fingerprint : 0};
        put_bytes(key, place, sizeof place);
    }
}

/* Explains the call and returns its group, or ETS_NONE if it needs a new one and there is no room. The
 * incident is kept only if it begins a group, as that group's example. */
static uint32_t group_by_cause(ets_failure_grouper *grouper, const ets_failed_call *call) {
    ets_arena *own = ets_arena_open_child(grouper->arena);
    ets_incident incident = call->explain(own, call);
    key_writer key = {own};
    put_cause(&key, &incident, call->track);
    uint32_t group = ets_keys_find(&grouper->causes, key.bytes.items, key.bytes.count);
    if (group != ETS_NONE || grouper->causes.list.count == ETS_MOST_FAILURE_GROUPS) {
        ets_arena_close(own);
        return group;
    }
    group = ets_keys_add(grouper->arena, &grouper->causes, key.bytes.items, key.bytes.count);
    ETS_PUSH(grouper->arena, grouper->explanation->groups, (ets_failure_group){incident, group});
    return group;
}

static uint32_t group_by_symptoms(ets_failure_grouper *grouper, const ets_failed_call *call) {
    key_writer key = {ets_arena_open_child(grouper->arena)};
    put_symptoms(&key, call);
    uint32_t known = ets_keys_find(&grouper->symptoms, key.bytes.items, key.bytes.count);
    if (known == ETS_NONE && grouper->symptoms.list.count < ETS_MOST_SYMPTOMS) {
        known = ets_keys_add(grouper->arena, &grouper->symptoms, key.bytes.items, key.bytes.count);
        uint32_t group = group_by_cause(grouper, call);
        ETS_PUSH(grouper->arena, grouper->group_of_symptoms, group);
    }
    ets_arena_close(key.arena);
    return known == ETS_NONE ? ETS_NONE : grouper->group_of_symptoms.items[known];
}

void ets_add_failed_call(ets_failure_grouper *grouper, const ets_failed_call *call) {
    ets_explanation *explanation = grouper->explanation;
    if (explanation->incident_count++ < ETS_EXPLAINED_RUNS) {
        ets_incident incident = call->explain(grouper->arena, call);
        ETS_PUSH(grouper->arena, explanation->incidents, incident);
    }
    explanation->bad_file_count += call->file != grouper->latest_file;
    grouper->latest_file = call->file;
    uint32_t index = group_by_symptoms(grouper, call);
    if (index == ETS_NONE) {
        return;
    }
    ets_failure_group *group = &explanation->groups.items[index];
    group->count++;
    ets_share_labels(grouper->arena, &group->app_labels, call->track);
    if (call->file != group->latest_file && group->file_count++ < ETS_FILES_OF_A_FAILURE) {
        ETS_PUSH(grouper->arena, group->files, call->file);
    }
    group->latest_file = call->file;
}

static int compare_groups(const void *a, const void *b) {
    const ets_failure_group *first = a, *second = b;
    int order = ETS_COMPARE(second->file_count, first->file_count);
    order = order ? order : ETS_COMPARE(second->count, first->count);
    return order ? order : ETS_COMPARE(first->order, second->order);
}

void ets_rank_failure_groups(ets_explanation *explanation) {
    ETS_SORT(explanation->groups, compare_groups);
}
