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

/* "addmm" for "aten.addmm.default", "aten::addmm.out" and "native_call_addmm.out". "" for NULL. */
const char *ets_operator_stem(ets_arena *arena, const char *name);

#endif
