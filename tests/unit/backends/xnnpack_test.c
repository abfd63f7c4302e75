#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "analysis/backends/xnnpack/steps.h"
#include "base/file.h"

enum {
    MAX_LENGTH = 6
};

static const ets_xnn_node known_node = {.type = ETS_XNN_ADD};

/* A problem small enough to try every alignment of. */
typedef struct problem {
    ets_xnn_step steps[MAX_LENGTH];
    ets_xnn_kernel events[MAX_LENGTH];
    size_t step_count, event_count;
    unsigned least;
    unsigned
        options[MAX_LENGTH]; /* A bit for each step that a cheapest alignment gives the event, or none. */
} problem;

static const unsigned unpaired = 1U << MAX_LENGTH;

static void try_all(problem *p, size_t event, size_t step, unsigned cost, unsigned chosen[MAX_LENGTH]) {
    if (event == p->event_count && step == p->step_count && cost <= p->least) {
        for (size_t i = 0; i < p->event_count; i++) {
            p->options[i] = chosen[i] | (cost == p->least ? p->options[i] : 0);
        }
        p->least = cost;
    }
    if (step < p->step_count) {
        try_all(p, event, step + 1, cost + !p->steps[step].kernel.optional, chosen);
    }
    if (event < p->event_count) {
        chosen[event] = unpaired;
        try_all(p, event + 1, step, cost + !p->events[event].optional, chosen);
    }
    if (event < p->event_count && step < p->step_count &&
        p->events[event].types == p->steps[step].kernel.types) {
        chosen[event] = 1U << step;
        try_all(p, event + 1, step + 1, cost, chosen);
    }
}

static uint32_t below(uint32_t *seed, uint32_t limit) {
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 16) % limit;
}

static ets_status align_random_problems(void *arena) {
    uint32_t seed = 1;
    size_t labelled = 0, disputed = 0;
    for (int round = 0; round < 2000; round++) {
        problem p = {.least = UINT32_MAX};
        p.step_count = below(&seed, MAX_LENGTH + 1);
        p.event_count = below(&seed, MAX_LENGTH + 1);
        for (size_t i = 0; i < MAX_LENGTH; i++) {
            p.steps[i].node = &known_node;
            p.steps[i].kernel.types = 1U << below(&seed, 3);
            p.steps[i].kernel.optional = below(&seed, 3) == 0;
            p.events[i].types = 1U << below(&seed, 3);
            p.events[i].optional = below(&seed, 8) == 0;
        }
        try_all(&p, 0, 0, 0, (unsigned[MAX_LENGTH]){0});

        ets_xnn_pairing pairings[MAX_LENGTH] = {0};
        ets_xnn_match match =
            ets_xnn_align(arena, (ets_xnn_steps){p.steps, p.step_count}, p.events, p.event_count, pairings);
        assert_int_equal(match, p.least == 0   ? ETS_XNN_MATCHES
                                : p.least <= 4 ? ETS_XNN_MATCHES_LOOSELY
                                               : ETS_XNN_NO_MATCH);
        for (size_t i = 0; i < p.event_count && match != ETS_XNN_NO_MATCH; i++) {
            if (p.options[i] != unpaired && __builtin_popcount(p.options[i]) == 1) {
                assert_false(pairings[i].disputed);
                assert_ptr_equal(pairings[i].first, &p.steps[__builtin_ctz(p.options[i])]);
                labelled++;
            } else {
                assert_true(pairings[i].disputed);
                disputed++;
            }
        }
    }
    assert_true(labelled > 500 && disputed > 500);
    return ETS_OK;
}

static void with_arena(ets_status (*work)(void *arena)) {
    ets_arena *arena = ets_arena_open();
    assert_int_equal(ets_arena_guard(arena, work, arena, NULL), ETS_OK);
    ets_arena_close(arena);
}

static void the_alignment_agrees_with_trying_every_one(void **state) {
    (void)state;
    with_arena(align_random_problems);
}

/* Takes the bytes as far as they go, from a block of their own size so that a sanitizer sees an overrun. */
static ets_status digest(ets_arena *parent, ets_bytes payload, size_t position, uint8_t change) {
    uint8_t *copy = malloc(payload.size + (payload.size == 0));
    assert_non_null(copy);
    memcpy(copy, payload.data, payload.size);
    if (position < payload.size) {
        copy[position] ^= change;
    }
    ets_source source = {
        .name = "payload", .bytes = {copy, payload.size}, .arena = ets_arena_open_child(parent)};
    ets_xnn_graph graph;
    ets_status status = ets_read_xnnpack(&source, 1000, &graph);
    ets_xnn_steps steps = status == ETS_OK ? ets_xnn_list_steps(source.arena, &graph) : (ets_xnn_steps){0};
    for (size_t i = 0; i < steps.count; i++) {
        assert_non_null(steps.items[i].node->output);
    }
    ets_arena_close(source.arena);
    free(copy);
    return status;
}

static ets_status damage_the_demos_payload(void *arena) {
    ets_texts warnings = {0};
    ets_source source = {
        .name = ETS_SOURCE_DIR "/examples/demo/model.pte", .arena = arena, .warnings = &warnings};
    ets_program program = {0};
    ETS_TRY(ets_map_file(arena, source.name, &source.bytes, NULL));
    ETS_TRY(ets_read_program(&source, &program));
    source.bytes = program.plans.items[0].delegates.items[0].payload;

    ets_xnn_graph graph;
    assert_int_equal(ets_read_xnnpack(&source, 0, &graph), ETS_OVER_LIMIT);
    assert_int_equal(digest(arena, source.bytes, 0, 0), ETS_OK);
    assert_int_equal(digest(arena, (ets_bytes){source.bytes.data, 100}, 0, 0), ETS_DAMAGED);
    size_t refused = 0;
    for (size_t i = 0; i < source.bytes.size; i++) {
        digest(arena, (ets_bytes){source.bytes.data, i}, 0, 0);
        refused += digest(arena, source.bytes, i, 0x01) != ETS_OK;
        refused += digest(arena, source.bytes, i, 0xff) != ETS_OK;
    }
    assert_true(refused > 100);
    return ETS_OK;
}

static void a_damaged_payload_is_read_safely(void **state) {
    (void)state;
    with_arena(damage_the_demos_payload);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_alignment_agrees_with_trying_every_one),
        cmocka_unit_test(a_damaged_payload_is_read_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
