/* The event names that <etscope/delegate.h> reserves, for those who read a trace or log without the hooks. */
#ifndef ETSCOPE_DELEGATE_NAMES_H
#define ETSCOPE_DELEGATE_NAMES_H

/* Clocks and counters travel as delegate events whose names begin with these, so any tracer can carry them.
 * A counter's value is its event's end, from a start of 0. A clock's metadata is its rate, as 8
 * little-endian bytes, and then its width, as one. */
#define ETS_DELEGATE_PREFIX_CLOCK "etscope:clock:"
#define ETS_DELEGATE_PREFIX_COUNT "etscope:count:"
#define ETS_DELEGATE_PREFIX_BYTES "etscope:bytes:"
#define ETS_DELEGATE_PREFIX_CYCLES "etscope:cycles:"
#define ETS_DELEGATE_PREFIX_NS "etscope:ns:"
#define ETS_DELEGATE_CLOCK_SIZE 9

#endif
