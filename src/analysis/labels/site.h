/* A site is a place in a method where spans come from. Its repeats, within a run and across runs, share
 * one reading and one label. */
#ifndef ETS_ANALYSIS_LABELS_SITE_H
#define ETS_ANALYSIS_LABELS_SITE_H

#include "analysis/labels/label.h"
#include "formats/traces/trace.h"

typedef enum ets_role {
    ETS_ROLE_METHOD,        /* Outside any instruction: Method::execute, Method::init and the like. */
    ETS_ROLE_STEP,          /* Method::step. */
    ETS_ROLE_OPERATOR_CALL, /* OPERATOR_CALL. */
    ETS_ROLE_DELEGATE_CALL, /* DELEGATE_CALL. */
    ETS_ROLE_CONTROL,       /* JF_CALL, MOVE_CALL or FREE_CALL. */
    ETS_ROLE_KERNEL,        /* Inside an operator call, or a firmware's own span. */
    ETS_ROLE_DELEGATED,     /* Inside a delegate, whether or not it has a delegate id. */
} ets_role;

typedef enum ets_timing {
    ETS_TIMING_NESTED,  /* On the host's clock; it holds the spans that lie within it. */
    ETS_TIMING_LEAF,    /* On the host's clock, but it never holds another span. */
    ETS_TIMING_DEVICE,  /* On the delegate's own clock, with its own origin. */
    ETS_TIMING_AMOUNT,  /* End less start is an amount with no place in time. */
    ETS_TIMING_IGNORED, /* It measures nothing: a declaration, or a carrier for metadata. */
} ets_timing;

/* How to read a site's spans. Zeroed, they are ordinary spans on the host's clock. */
typedef struct ets_reading {
    ets_timing timing;
    /* For a device or an amount: end less start, modulo 2^width (0: as for any ETDump), times `scale`
     * (0: 1) is in `unit`. Bytes and counts make it a counter. It becomes part of its parent's time if
     * the units agree, it fits there and it is not `aside`. */
    ets_unit unit;
    double scale;
    uint32_t width;
    bool aside;     /* Never part of the run's total: it overlaps other events, or mixes clocks. */
    bool estimated; /* The backend did not measure it. */
    /* In ns: the step that the backend rounds its times down to, and what it spends to log one. 0 is none. */
    double resolution, logging_cost;
    const char *within; /* The stored name of the host span, in the same call, that waits for this work. */
} ets_reading;

typedef struct ets_site {
    const ets_event *event; /* Its first span, among a copy of the others of that run. */
    const ets_block *block; /* The one that has that span. */
    uint32_t group, index_in_group;
    uint32_t executed; /* An index into its group's instructions, or ETS_NONE. */
    ets_role role;
    ets_reading reading;
    const char *name;   /* For one row a site: as stored, or made readable by a convention. */
    const char *op;     /* For one row an operator: the name without what tells its instances apart. */
    const char *detail; /* Decoded metadata, or NULL. */
    ets_label label;
    bool wraps; /* A call whose work has spans of its own, so that its self time is overhead. */

    /* Settled once all spans are nested. */
    ets_unit unit; /* Of its spans' durations. */
    bool counted;  /* Its self time is part of the run's total. */
} ets_site;

static inline bool ets_site_is_on_host_clock(const ets_site *site) {
    return site->reading.timing == ETS_TIMING_NESTED || site->reading.timing == ETS_TIMING_LEAF;
}

/* The kind of row that its self time goes to. */
static inline ets_row_kind ets_site_kind(const ets_site *site) {
    switch (site->role) {
    case ETS_ROLE_KERNEL:
        return ETS_ROW_KERNEL;
    case ETS_ROLE_OPERATOR_CALL:
        return site->wraps ? ETS_ROW_FRAMEWORK : ETS_ROW_KERNEL;
    case ETS_ROLE_DELEGATE_CALL:
        return ETS_ROW_DELEGATE_OVERHEAD;
    case ETS_ROLE_DELEGATED:
        return site->unit == ETS_UNIT_BYTES || site->unit == ETS_UNIT_COUNT ? ETS_ROW_COUNTER
                                                                            : ETS_ROW_DELEGATED;
    default:
        return ETS_ROW_FRAMEWORK;
    }
}

/* Whether it is a delegate's work that is not part of the run's total, and so can be compared only with its
 * backend's other such work. */
static inline bool ets_site_is_in_own_unit(const ets_site *site) {
    return !site->counted && !site->reading.aside && site->reading.timing != ETS_TIMING_IGNORED &&
           ets_site_kind(site) != ETS_ROW_COUNTER;
}

#endif
