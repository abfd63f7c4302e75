/* Finding the model's source on this machine, so that the page can show whole files. */
#ifndef ETS_API_SOURCE_FILES_H
#define ETS_API_SOURCE_FILES_H

#include "views/html/page.h"

/* Fills the page's `source_files`, and warns of a file that is there but has changed since the export.
 * `folder` is looked in first, and may be NULL. Fails only if it is not a folder. */
ets_status ets_find_source_files(ets_arena *arena, ets_page *page, const char *folder, ets_error *error);

#endif
