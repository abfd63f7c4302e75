/* The analyser: open files as a profile, then ask it a question. Nothing here aborts, exits or prints.
 *
 * A struct that you fill begins with its size, so that later versions can add fields at its end. If you leave
 * the size 0, the fields of the struct's first release are read, and any that were added later are not. */
#ifndef ETSCOPE_ANALYSIS_H
#define ETSCOPE_ANALYSIS_H

#include <etscope/analysis/check.h>
#include <etscope/analysis/dataset.h>
#include <etscope/analysis/diff.h>
#include <etscope/analysis/events.h>
#include <etscope/analysis/explain.h>
#include <etscope/analysis/export.h>
#include <etscope/analysis/inspect.h>
#include <etscope/analysis/memory.h>
#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>
#include <etscope/analysis/report.h>
#include <etscope/analysis/table.h>
#include <etscope/analysis/tensors.h>

#endif
