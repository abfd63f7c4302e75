/* An ETRecord names its files by their paths on the machine that exported it, and quotes some of their lines.
 * A file here is taken for one of them only if it has every quoted line at the quoted number. The paths come
 * from a file that anyone may have made, so only Python files of a modest size are opened at all. */
#include "api/source_files.h"

#include "base/file.h"
#include "base/path.h"

enum {
    MOST_FILES = 200,
    LARGEST_FILE = 512 << 10,
    ALL_FILES = 1536 << 10, /* Bytes on one page. */
    MOST_PATH_PARTS = 12,   /* In the longest ending of a path that is tried under a folder. */
};

typedef ETS_LIST(const ets_frame *) frame_list;

typedef struct quoted_files {
    ets_keys paths;
    ETS_LIST(frame_list) frames; /* Numbered as `paths`. */
    ets_keys seen;               /* The addresses of stacks, and of lists of sources. */
} quoted_files;

static bool is_first_sight(ets_arena *arena, quoted_files *quoted, const void *address) {
    size_t count = quoted->seen.list.count;
    return ets_keys_add_address(arena, &quoted->seen, address) == count;
}

static void add_stack(ets_arena *arena, quoted_files *quoted, const ets_stack *stack) {
    for (size_t i = 0; i < stack->frames.count; i++) {
        const ets_frame *frame = &stack->frames.items[i];
        if (!*frame->text || ets_frame_is_torch(frame) || !ets_ends_with(frame->file, ".py")) {
            continue;
        }
        uint32_t file = ets_keys_add_text(arena, &quoted->paths, frame->file);
        if (file == quoted->frames.count) {
            ETS_PUSH(arena, quoted->frames, (frame_list){0});
        }
        ETS_PUSH(arena, quoted->frames.items[file], frame);
    }
}

static quoted_files list_quoted_files(ets_arena *arena, const ets_analysis *analysis) {
    quoted_files quoted = {0};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const ets_label *label = &analysis->sites.items[i].label;
        size_t count = is_first_sight(arena, &quoted, label->sources.items) ? label->sources.count : 0;
        for (size_t j = 0; j < count; j++) {
            if (is_first_sight(arena, &quoted, label->sources.items[j].stack)) {
                add_stack(arena, &quoted, label->sources.items[j].stack);
            }
        }
    }
    return quoted;
}

/* The path itself, and each ending of it under each of the folders, the longest first. */
static ets_texts list_candidates(ets_arena *arena, const char *recorded, const char *first_folder,
                                 const char *etrecord) {
    char *path = ets_format(arena, "%s", recorded);
    for (char *slash = path; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }
    ets_texts endings = {0}, candidates = {0};
    for (size_t i = strlen(path); i-- > 0 && endings.count < MOST_PATH_PARTS;) {
        if (i == 0 || path[i - 1] == '/') {
            ETS_PUSH(arena, endings, path + i);
        }
    }
    const char *const folders[] = {first_folder, ets_folder_of(arena, etrecord), "."};
    for (size_t i = 0; i < ETS_COUNT(folders); i++) {
        for (size_t j = endings.count; folders[i] && j-- > 0;) {
            ets_add_text(arena, &candidates, "%s/%s", folders[i], endings.items[j]);
        }
        /* To Windows, a path that begins with two slashes is on another machine, which is not to be asked. */
        if (i == 0 && !ets_starts_with(path, "//")) {
            ETS_PUSH(arena, candidates, recorded);
        }
    }
    return candidates;
}

static ets_texts split_lines(ets_arena *arena, ets_bytes bytes) {
    ets_texts lines = {0};
    for (char *rest = ets_copy_text(arena, bytes.data, bytes.size); rest && *rest;) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "\r")] = '\0';
        ETS_PUSH(arena, lines, line);
    }
    return lines;
}

static bool has_line(ets_texts lines, const ets_frame *frame) {
    if (frame->line == 0 || frame->line > lines.count) {
        return false;
    }
    const char *line = lines.items[frame->line - 1];
    line += strspn(line, " \t");
    if (!ets_starts_with(line, frame->text)) {
        return false;
    }
    line += strlen(frame->text);
    return line[strspn(line, " \t")] == '\0';
}

static bool has_lines(ets_texts lines, frame_list frames) {
    for (size_t i = 0; i < frames.count; i++) {
        if (!has_line(lines, frames.items[i])) {
            return false;
        }
    }
    return true;
}

/* Reads a regular file of at most `*size` bytes, and sets `*size` to its size. Any other path gives no lines.
 */
static ets_texts read_lines(ets_arena *arena, const char *path, size_t *size) {
    ets_file_facts facts;
    ets_bytes bytes = {0};
    ets_error ignored;
    ets_texts lines = {0};
    ets_arena *mapping = ets_arena_open_child(arena);
    if (ets_path_facts(path, &facts) && facts.kind == ETS_REGULAR_FILE && facts.size > 0 &&
        facts.size <= *size && ets_map_file(mapping, path, &bytes, &ignored) == ETS_OK) {
        lines = split_lines(arena, bytes);
        *size = bytes.size;
    }
    ets_arena_close(mapping);
    return lines;
}

/* Adds the first candidate that has the quoted lines to the page as `path`, and returns its size. If none has
 * them, it returns 0, and warns of the first that exists. */
static size_t add_source_file(ets_arena *arena, ets_page *page, const char *path, frame_list frames,
                              ets_texts candidates, size_t largest) {
    const char *changed = NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        ets_arena *scratch = ets_arena_open_child(arena);
        size_t size = largest;
        ets_texts lines = read_lines(scratch, candidates.items[i], &size);
        if (has_lines(lines, frames)) {
            /* The lines are in `scratch`, which now lasts as long as its parent. */
            ETS_PUSH(arena, page->source_files, (ets_source_file){path, lines});
            return size;
        }
        if (!changed && lines.count) {
            changed = candidates.items[i];
        }
        ets_arena_close(scratch);
    }
    if (changed) {
        ets_add_text(
            arena, &page->warnings,
            "%s is not as it was when the model was exported, so the page has only the lines that the "
            "ETRecord quotes",
            ets_file_name(changed));
    }
    return 0;
}

ets_status ets_find_source_files(ets_arena *arena, ets_page *page, const char *folder, ets_error *error) {
    ets_file_facts facts;
    if (folder && !(ets_path_facts(folder, &facts) && facts.kind == ETS_FOLDER)) {
        return ets_fail(error, ETS_NOT_FOUND, "%s: is not a folder, so it holds no source", folder);
    }
    const ets_analysis *analysis = page->profile.analysis;
    quoted_files quoted = list_quoted_files(arena, analysis);
    const ets_etrecord *etrecord = analysis->etrecord ? analysis->etrecord : analysis->inputs->etrecord;
    size_t room = ALL_FILES;
    for (size_t i = 0; etrecord && i < ETS_MIN(quoted.frames.count, (size_t)MOST_FILES); i++) {
        const char *path = quoted.paths.list.items[i].text;
        ets_texts candidates = list_candidates(arena, path, folder, etrecord->file);
        room -= add_source_file(arena, page, path, quoted.frames.items[i], candidates,
                                ETS_MIN(room, (size_t)LARGEST_FILE));
    }
    return ETS_OK;
}
