#include "record/struct_size.h"

#include "record/portable.h"

void ets_copy_struct(void *to, size_t to_size, const void *from) {
    ets_clear_words(to, to_size & ~(size_t)3);
    ets_copy_words(to, from, ets_smaller(*(const ets_word *)from, to_size));
    *(ets_word *)to = (uint32_t)to_size;
}
