/* What the recorder needs of a compiler and a processor, and what it has in place of a C library. */
#ifndef ETS_RECORD_PORTABLE_H
#define ETS_RECORD_PORTABLE_H

#include "record/layout.h"

#define ETS_ALWAYS_INLINE static inline __attribute__((always_inline))
#define ETS_NEVER_INLINE __attribute__((noinline))
#define ETS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A 64-bit machine with a C library, whose string functions beat any loop. Elsewhere they cost flash. */
#define ETS_HAS_FAST_LIBRARY (__STDC_HOSTED__ && UINTPTR_MAX > UINT32_MAX)

/* With no operating system there is no other processor to order stores for, and flash is dearer than time or
 * a few bytes a run. So the recorder then leaves out such things as its index of names and a run's short
 * form. */
#if defined(__unix__) || defined(__APPLE__)
#define ETS_HAS_SYSTEM 1
#else
#define ETS_HAS_SYSTEM 0
#endif

/* A build option that saves flash: the tracers log no values, and ETDumps leave out any that a journal has.
 */
#ifdef ETSCOPE_NO_VALUES
#define ETS_DUMPS_VALUES 0
#else
#define ETS_DUMPS_VALUES 1
#endif

/* Stores a word only after all that was written before it. A reader is another processor only where
 * there is an operating system; on a microcontroller it is a debugger or a fault handler. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it does not see the atomic store. */
ETS_ALWAYS_INLINE void ets_publish(ets_word *place, uint32_t value) {
#if ETS_HAS_SYSTEM
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    *(volatile ets_word *)place = value;
#endif
}

/* The same, and also before all that is written after it. */
ETS_ALWAYS_INLINE void ets_publish_first(ets_word *place, uint32_t value) {
    ets_publish(place, value);
#if defined(__aarch64__)
    __asm__ volatile("dmb ishst" ::: "memory");
#elif ETS_HAS_SYSTEM && !defined(__x86_64__)
    __sync_synchronize();
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

/* Stores two neighbouring words with one instruction, where the processor has one, after all that was written
 * before them and before all that is written after. */
ETS_ALWAYS_INLINE void ets_publish_pair(ets_word *place, uint32_t first, uint32_t second) {
    typedef uint64_t ETS_OVERLAY __attribute__((aligned(4))) word_pair_store;
    ets_publish_first(place, *place);
    *(volatile word_pair_store *)place = (uint64_t)second << 32 | first;
    ets_publish_first(place, first);
}

/* Word by word, in a way that no compiler turns into a call to the C library. */
void ets_copy_words(void *to, const void *from, size_t size);
void ets_clear_words(void *words, size_t size);

ETS_ALWAYS_INLINE void ets_copy_bytes(void *to, const void *from, size_t size) {
#if ETS_HAS_FAST_LIBRARY
    if (size != 0) {
        __builtin_memcpy(to, from, size);
    }
#else
    for (size_t i = 0; i < size; i++) {
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
#endif
}

ETS_ALWAYS_INLINE size_t ets_text_length(const char *text) {
#if ETS_HAS_FAST_LIBRARY
    return __builtin_strlen(text);
#else
    size_t length = 0;
    while (((const volatile char *)text)[length] != '\0') {
        length++;
    }
    return length;
#endif
}

ETS_ALWAYS_INLINE bool ets_texts_equal(const char *a, const char *b) {
#if ETS_HAS_FAST_LIBRARY
    return __builtin_strcmp(a, b) == 0;
#else
    for (; *a != '\0' && *a == *b; a++) {
        b++;
    }
    return *a == *b;
#endif
}

ETS_ALWAYS_INLINE size_t ets_larger(size_t a, size_t b) {
    return a > b ? a : b;
}

ETS_ALWAYS_INLINE size_t ets_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

#endif
