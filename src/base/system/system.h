/* What differs between Linux, macOS and Windows. posix.c and windows.c each implement all of it, and the rest
 * of the analyser and the command use only this, standard C, and read(), write(), close(), dup() and
 * isatty().
 *
 * On Windows too, paths are in UTF-8 and may be /dev/stdin or /dev/stdout. A function that fails sets errno.
 */
#ifndef ETS_BASE_SYSTEM_H
#define ETS_BASE_SYSTEM_H

#include <etscope/status.h>

#include "base/bytes.h"

#ifdef _WIN32
#define ETS_PATH_SEPARATORS "/\\"
#else
#define ETS_PATH_SEPARATORS "/"
#endif

enum {
    ETS_PATH_SIZE = 4096,
    ETS_LARGEST_TRANSFER = 1 << 30 /* Of one read() or write(). macOS and Windows refuse 2 GiB. */
};

/* Paths */

bool ets_is_absolute(const char *path);

/* With every link followed. The file must exist. */
bool ets_absolute_path(const char *path, char absolute[ETS_PATH_SIZE]);

/* False unless `path` is a symbolic link. A relative `target` starts from the link's folder. */
bool ets_read_link(const char *path, char target[ETS_PATH_SIZE]);

/* Files */

typedef enum ets_file_kind {
    ETS_REGULAR_FILE,
    ETS_FOLDER,
    ETS_DEVICE,
    ETS_PIPE /* Or a socket. */
} ets_file_kind;

typedef struct ets_file_facts {
    ets_file_kind kind;
    uint64_t volume, number; /* Together they tell one file from another. */
    uint64_t size;
    uint64_t modified;    /* In the system's own unit, so only for comparing. */
    unsigned permissions; /* For ets_set_permissions. */
    bool is_in_a_folder;  /* False once it has been removed. */
} ets_file_facts;

/* It follows links. A signal handler may call it. */
bool ets_path_facts(const char *path, ets_file_facts *facts);
bool ets_descriptor_facts(int descriptor, ets_file_facts *facts);

typedef enum ets_open_mode {
    ETS_OPEN_TO_READ,
    ETS_OPEN_TO_OVERWRITE, /* The file must exist. */
    ETS_OPEN_NEW           /* It must not. */
} ets_open_mode;

/* Gives a descriptor that passes bytes unchanged and that no child process inherits, or -1. */
int ets_open_file(const char *path, ets_open_mode mode);

/* A file in `folder` that vanishes however the process ends, unless it is given a name. -1 where the system
 * has no such thing. */
int ets_open_nameless(const char *folder);
bool ets_name_file(int nameless, const char *path);

bool ets_may_write(const char *path);
bool ets_set_permissions(int descriptor, unsigned permissions);
bool ets_move_file(const char *path, const char *target); /* It replaces `target`. */
bool ets_remove_file(const char *path);

/* Folders */

bool ets_make_folder(const char *path);

/* NULL on failure. */
void *ets_open_listing(const char *folder);

/* Gives each name in the folder in turn. It is false at the end too, where errno is 0. */
bool ets_next_name(void *listing, char name[ETS_PATH_SIZE]);
void ets_close_listing(void *listing);

/* Memory */

/* A file's first `size` bytes, which outlive the descriptor. NULL on failure. */
const uint8_t *ets_map_pages(int descriptor, size_t size);

/* Zeroed pages that can be written, of a new temporary file that goes when they are unmapped. The disk's room
 * is taken at once, so that writing them cannot fail later unless the file system copies on writing. NULL on
 * failure. */
void *ets_map_temporary_pages(size_t size);

void ets_unmap_pages(ets_bytes mapping);

/* Stops the start of a mapping from counting as this process's memory, until it is read again. */
void ets_drop_pages(ets_bytes mapping);

/* Advice about a large block from malloc(), which only Linux takes. */
void ets_prefer_huge_pages(void *block, size_t size);

/* Text */

/* Calls `work` with this thread in the "C" locale. It makes no call if there is no memory. */
void ets_call_in_plain_locale(void (*work)(void *context), void *context);

/* The process */

unsigned long ets_process_id(void);
double ets_steady_seconds(void);

/* The rest is for the command. The library never calls it. */

/* Puts the arguments in UTF-8, makes the standard streams pass bytes unchanged, and makes a write past a
 * limit on file size fail like any other. False if there is no memory. */
bool ets_prepare_command(int *count, char ***words);

/* Of the terminal that is standard output, or 0. */
uint32_t ets_terminal_columns(void);

/* Sets the signal handler for reading a mapped file that another process has cut short. */
void ets_handle_lost_pages(void (*handler)(int signal));

#endif
