/* Log lines and errors in the journal. */
#include "record/log_text.h"
#include "record/state.h"

static ets_log_text take_log_text(const char *text, size_t limit, size_t *room) {
    ets_log_text cut = ets_cut_log_text(text, limit < *room ? limit : *room);
    *room -= cut.length;
    return cut;
}

void ets_record_log(ets_recorder *recorder, const ets_log_message *message) {
    ets_state *state = ets_state_of(recorder);
    if (!ets_is_recording(state)) {
        return;
    }
    if (message->size < ETS_FIRST_LOG_MESSAGE_SIZE) {
        state->header->lost_logs++;
        return;
    }
    size_t room = ets_largest_record(state) - sizeof(ets_log_record);
    ets_log_text text = take_log_text(message->text, ETS_LOG_LIMIT(text), &room);
    ets_log_text file = take_log_text(ets_log_file_name(message->file), ETS_LOG_LIMIT(file), &room);
    ets_log_text function = take_log_text(message->function, ETS_LOG_LIMIT(function), &room);
    size_t size = ETS_ALIGN_8(sizeof(ets_log_record) + file.length + function.length + text.length);
    ets_log_record *record = ets_reserve(state, ETS_KIND_LOG, size);
    if (record == NULL) {
        state->header->lost_logs++;
        return;
    }
    ets_clear_padding(record, size);
    record->line = message->line;
    record->ticks = message->ticks;
    record->level = (uint8_t)message->level;
    record->file_size = (uint16_t)file.length;
    record->function_size = (uint16_t)function.length;
    record->text_size = (uint16_t)text.length;
    char *texts = (char *)(record + 1);
    ets_copy_bytes(texts, file.start, file.length);
    ets_copy_bytes(texts + file.length, function.start, function.length);
    ets_copy_bytes(texts + file.length + function.length, text.start, text.length);
    ets_commit(state, size, 0);
    state->header->position.logs++;
}

/* Only a run's first error is kept, since it is the cause. The flag is cleared while the fields are written,
 * so that a reader never takes half of one error and half of another. */
static void keep_error_in_header(ets_journal_header *header, uint32_t code, int32_t chain,
                                 int32_t instruction) {
    if ((header->flags & ETS_JOURNAL_ERROR) != 0 && header->error.run == header->position.run) {
        return;
    }
    header->flags &= (uint8_t)~ETS_JOURNAL_ERROR;
    ets_publish(&header->error.run, header->position.run);
    ets_publish((ets_word *)&header->error.chain, (uint32_t)chain);
    ets_publish((ets_word *)&header->error.instruction, (uint32_t)instruction);
    ets_publish_first(&header->error.code, code);
    header->flags |= ETS_JOURNAL_ERROR;
}

void ets_record_error(ets_recorder *recorder, uint32_t code, ets_name method, int32_t chain,
                      int32_t instruction) {
    ets_state *state = ets_state_of(recorder);
    if (!ets_takes_event(state)) {
        return;
    }
    ets_error_record *record = ets_reserve(state, ETS_KIND_ERROR, sizeof *record);
    if (record == NULL) {
        keep_error_in_header(state->header, code, chain, instruction);
        return;
    }
    record->code = code;
    record->method = method;
    record->chain = chain;
    record->instruction = instruction;
    record->reserved = 0;
    ets_commit(state, sizeof *record, 0);
}
