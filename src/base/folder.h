/* Listing a folder. */
#ifndef ETS_BASE_FOLDER_H
#define ETS_BASE_FOLDER_H

#include "base/text.h"

/* True for a link to a folder too. */
bool ets_is_folder(const char *path);

/* Appends the paths of the regular files and the folders that are directly in `folder`, in no set order.
 * Names that begin with a dot are left out, and so are links to folders, which could lead in a circle. A link
 * that leads nowhere counts as a file, so that whoever opens it says so. */
ets_status ets_list_folder(ets_arena *arena, const char *folder, ets_texts *files, ets_texts *folders,
                           ets_error *error);

#endif
