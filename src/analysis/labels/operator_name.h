/* One operator has three spellings: "aten::addmm.out" in a program, "native_call_addmm.out" in a trace, and
 * "aten.addmm.default" in an ETRecord. */
#ifndef ETS_ANALYSIS_LABELS_OPERATOR_NAME_H
#define ETS_ANALYSIS_LABELS_OPERATOR_NAME_H

#include "base/text.h"

#define ETS_KERNEL_PREFIX "native_call_"

/* A program's or a trace's spelling without its prefix and namespace: "addmm.out". */
const char *ets_bare_operator(const char *name);

/* The part of a name, in any spelling, that its overloads and its in-place variant share: "add". */
ets_bytes ets_operator_base(const char *name);

/* Whether two names, in any spelling, are of one operator, overloads and in-place variants aside. */
bool ets_same_operator(const char *a, const char *b);

/* Whether `word` is one of `words`, which are separated by spaces. */
bool ets_is_listed(const char *word, const char *words);

/* Whether a name, in any spelling, has one of `bases` as its ets_operator_base: "mm bmm addmm". */
bool ets_operator_is(const char *name, const char *bases);

/* Whether the operator only quantizes, dequantizes or chooses the parameters for that. */
bool ets_operator_is_quantization(const char *name);

/* "addmm" for "aten.addmm.default", "aten::addmm.out" and "native_call_addmm.out". "" for NULL. Unlike
 * the base, it keeps the underscore that ends an in-place variant. */
const char *ets_operator_stem(ets_arena *arena, const char *name);

#endif
