/* A table as Python's tabulate draws its "fancy_grid". */
#ifndef ETS_VIEWS_GRID_H
#define ETS_VIEWS_GRID_H

#include "views/table.h"

/* Numbers line up on their decimal points. No column is cut or left out, whatever the writer's width. */
void ets_grid_write(const ets_table *table);

#endif
