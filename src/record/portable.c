#include "record/portable.h"

void ets_copy_words(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size / 4; i++) {
        ((volatile ets_word *)to)[i] = ((const ets_word *)from)[i];
    }
}

ETS_NEVER_INLINE void ets_clear_words(void *words, size_t size) {
    while (size != 0) {
        size -= 4;
        *(volatile ets_word *)((uint8_t *)words + size) = 0;
    }
}
