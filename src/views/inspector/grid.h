/* A table as Python's tabulate draws its "fancy_grid". */
#ifndef ETS_VIEWS_INSPECTOR_GRID_H
#define ETS_VIEWS_INSPECTOR_GRID_H

#include "views/output/table.h"

enum {
    /* Rows times characters. One long cell among very many rows would otherwise pad them all. */
    ETS_GRID_MAX_COLUMN_AREA = 1 << 26
};

/* Numbers line up on their decimal points. No column is cut or left out, whatever the writer's width. A
 * cell too wide for the column's greatest area sticks out. */
void ets_grid_write(const ets_table *table);

#endif
