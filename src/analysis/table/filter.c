#include "analysis/table/filter.h"

#include "base/system/libc.h"

enum {
    LONGEST_MATCHED = 1024 /* Of a name. The rest is not looked at. */
};

typedef struct match_rule {
    const char *separators;
    bool from_any_part, to_any_part;
    int flags;
} match_rule;

/* Whether the pattern matches some whole parts of the name, which lie between separators. */
static bool matches_parts(const char *pattern, const char *name, match_rule rule) {
    char text[LONGEST_MATCHED + 1] = {0};
    size_t size = name ? strnlen(name, LONGEST_MATCHED) : 0;
    memcpy(text, name ? name : "", size);
    for (size_t start = 0; start < size; start += strcspn(text + start, rule.separators) + 1) {
        for (size_t end = start; end < size; end++) {
            end += strcspn(text + end, rule.separators);
            char separator = text[end];
            text[end] = '\0';
            bool matches =
                (rule.to_any_part || end == size) && fnmatch(pattern, text + start, rule.flags) == 0;
            text[end] = separator;
            if (matches) {
                return true;
            }
        }
        if (!rule.from_any_part) {
            break;
        }
    }
    return false;
}

/* Framework, overhead and inserted work borrow the label of what they are next to, but are not its time. */
static bool is_models_own(const ets_site *site) {
    return !site->wraps && site->label.attribution != ETS_ATTRIBUTION_INSERTED &&
           site->role != ETS_ROLE_CONTROL;
}

/* How many entries all the label's stacks of modules begin with. */
static size_t shared_depth(const ets_label *label) {
    const ets_module_stack *first = label->modules.items[0];
    size_t depth = first->count;
    for (size_t i = 1; i < label->modules.count; i++) {
        const ets_module_stack *other = label->modules.items[i];
        size_t same = 0;
        while (same < ETS_MIN(depth, other->count) &&
               ets_same_text(first->items[same].path, other->items[same].path)) {
            same++;
        }
        depth = same;
    }
    return depth;
}

/* Work that spans several modules is that of the innermost one that holds them all, as in the tree of
 * modules. A path need not begin with its parent's, so each entry of the stack is tried. */
static bool module_passes(const ets_filter *filter, const ets_site *site) {
    size_t depth = is_models_own(site) && site->label.modules.count ? shared_depth(&site->label) : 0;
    match_rule rule = {".", filter->is_unanchored, !filter->own};
    for (size_t i = filter->own && depth ? depth - 1 : 0; i < depth; i++) {
        const ets_module_entry *entry = &site->label.modules.items[0]->items[i];
        if (matches_parts(filter->module, entry->path, rule) ||
            matches_parts(filter->module, entry->readable_path, rule) ||
            (!*entry->path && strcmp(filter->module, "(root)") == 0)) {
            return true;
        }
    }
    return false;
}

bool ets_label_is_sites_own(const ets_site *site, size_t label_count) {
    return is_models_own(site) && (site->label.attribution > ETS_ATTRIBUTION_PARTITION || label_count == 1);
}

/* "add" matches aten::add.out, aten.add.Tensor and XNNPACK's "Add (ND)", but not aten::addmm.out. */
static bool op_passes(const ets_filter *filter, const ets_site *site) {
    match_rule rule = {".: ", true, true, FNM_CASEFOLD};
    bool passes = matches_parts(filter->op, site->op, rule) || matches_parts(filter->op, site->name, rule);
    for (size_t i = 0;
         !passes && ets_label_is_sites_own(site, site->label.ops.count) && i < site->label.ops.count; i++) {
        passes = matches_parts(filter->op, site->label.ops.items[i], rule);
    }
    return passes;
}

static bool line_passes(const ets_filter *filter, const ets_site *site) {
    match_rule rule = {"/\\", true, false, FNM_NOESCAPE};
    for (size_t i = 0;
         ets_label_is_sites_own(site, site->label.sources.count) && i < site->label.sources.count; i++) {
        const ets_frame *frame = site->label.sources.items[i].frame;
        if ((!filter->line_number || frame->line == filter->line_number) &&
            matches_parts(filter->file, frame->file, rule)) {
            return true;
        }
    }
    return false;
}

bool ets_site_passes(const ets_filter *filter, const ets_site *site) {
    return (!filter->line || line_passes(filter, site)) && (!filter->op || op_passes(filter, site)) &&
           (!filter->module || module_passes(filter, site));
}

void ets_prepare_filter(ets_arena *arena, const ets_analysis *analysis, ets_filter *filter) {
    const char *colon = filter->line ? strrchr(filter->line, ':') : NULL;
    bool has_number = colon && colon[1] && strspn(colon + 1, "0123456789") == strlen(colon + 1);
    filter->file =
        has_number ? ets_copy_text(arena, filter->line, (size_t)(colon - filter->line)) : filter->line;
    filter->line_number = has_number ? (uint32_t)ETS_MIN(strtoull(colon + 1, NULL, 10), UINT32_MAX) : 0;

    ets_filter anchored = {filter->module};
    filter->is_unanchored = true;
    for (size_t i = 0; filter->module && filter->is_unanchored && i < analysis->sites.count; i++) {
        filter->is_unanchored = !module_passes(&anchored, &analysis->sites.items[i]);
    }
}

const char *ets_describe_filter(ets_arena *arena, const ets_filter *filter) {
    const char *const names[] = {"--module", "--op", "--line"};
    const char *const values[] = {filter->module, filter->op, filter->line};
    ets_texts parts = {0};
    for (size_t i = 0; i < ETS_COUNT(names); i++) {
        if (values[i]) {
            ets_add_text(arena, &parts, "%s %s%s", names[i], values[i],
                         i == 0 && filter->own ? " --own" : "");
        }
    }
    return ets_join(arena, parts.items, parts.count, " ");
}
