#include "formats/arrays/npz.h"

#include "formats/arrays/npy.h"
#include "formats/containers/zip.h"

static const char suffix[] = ".npy";

static ets_status read_array(ets_zip *zip, const ets_zip_entry *entry, ets_array *array) {
    ets_source inner = zip->source;
    if (!ets_ends_with(entry->name, suffix)) {
        return ets_fail(inner.error, ETS_UNSUPPORTED, "%s: a zip file, but not an .npz: it holds %s",
                        inner.name, entry->name);
    }
    array->key = ets_copy_text(inner.arena, entry->name, strlen(entry->name) - strlen(suffix));
    array->name = inner.name = ets_format(inner.arena, "%s: %s", inner.name, array->key);
    ETS_TRY(ets_zip_content(zip, entry, &inner.bytes));
    return ets_read_npy(&inner, &array->tensor);
}

ets_status ets_read_npz(const ets_source *source, ets_arrays *arrays) {
    ets_zip zip;
    ETS_TRY(ets_read_zip(source, &zip));
    ets_arrays named = {0};
    *arrays = (ets_arrays){0};
    for (size_t i = 0; i < zip.entries.count; i++) {
        ets_array array = {0};
        ETS_TRY(read_array(&zip, &zip.entries.items[i], &array));
        ets_arrays *list = ets_starts_with(array.key, "arr_") ? arrays : &named;
        ETS_PUSH(source->arena, *list, array);
    }
    ETS_APPEND(source->arena, *arrays, named);
    return arrays->count > 0 ? ETS_OK
                             : ets_fail(source->error, ETS_NOT_FOUND, "%s: it holds no array", source->name);
}
