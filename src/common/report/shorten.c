#include "common/report/shorten.h"

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "common/base/vec.h"
#include "common/report/outline.h"
#include "common/report/width.h"

enum {
    TAG_WIDTH = 6
};

// One text of the column.
struct column_entry {
    str text;
    const char **result;     // where the shortened text goes
    size_t shared;           // bytes in common with the entry before it
    VEC(size_t) differences; // the offsets at which it differs from other texts, in order

    // Set only for a label with a variant.
    const char *path, *variant;
    const char **shown_path;
};

typedef const char *fit_function(const struct column_entry *entry, size_t width,
                                 struct arena *arena);

const char *shorten_middle(str text, size_t width, struct arena *arena)
{
    if (width_of(text) <= width)
        return arena_copy(arena, text);
    size_t kept = MAX(width, 1) - 1;
    str head = width_head(text, kept / 2);
    size_t last_space = str_find_last(head, " ");
    bool has_words = last_space != STR_NOT_FOUND;
    if (has_words)
        head = str_take(head, last_space + 1);
    str tail = width_tail(text, kept - width_of(head));
    if (has_words && str_contains(tail, " "))
        tail = str_drop(tail, str_find(tail, " "));
    return arena_printf(arena, "%.*s…%.*s", STR_ARG(head), STR_ARG(tail));
}

static int compare_entries(const void *a, const void *b)
{
    return str_compare(((const struct column_entry *)a)->text,
                       ((const struct column_entry *)b)->text);
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

// In a sorted list, the common prefix of two texts is the shortest of those of the adjacent pairs
// between them. So the offsets at which a text differs from the others are the running minima of
// `shared` in each direction, which a monotonic stack holds.
static void find_differences(struct column_entry *entries, size_t count, bool forwards)
{
    VEC(size_t) minima = {0};
    for (size_t step = 1; step < count; step++) {
        struct column_entry *entry = &entries[step];
        size_t shared = entry->shared;
        if (!forwards) {
            entry = &entries[count - 1 - step];
            shared = entry[1].shared;
        }
        while (minima.count && *VEC_LAST(&minima) >= shared)
            minima.count--;
        VEC_PUSH(&minima, shared);
        VEC_EACH (offset, &minima)
            if (*offset < entry->text.length)
                VEC_PUSH(&entry->differences, *offset);
    }
    VEC_FREE(&minima);
}

// Records in `owners` that entry `index` has its current result. Returns false if an entry with a
// different text already has that result.
static bool claim_result(struct map *owners, const struct column_entry *entries, size_t index)
{
    uint64_t key = hash_key(str_from(*entries[index].result));
    uint32_t owner = map_get_or_put(owners, key, index);
    return str_equal(entries[owner].text, entries[index].text);
}

// Appends a tag to the results that different texts have been shortened to.
static void tag_collisions(const struct column_entry *entries, size_t count, fit_function *fit,
                           size_t width, struct arena *arena)
{
    struct map owners = {0}, ambiguous = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_unique = claim_result(&owners, entries, i);
        if (!is_unique)
            map_put(&ambiguous, hash_key(str_from(*entries[i].result)), 0);
    }
    struct map tagged_owners = {0};
    for (size_t i = 0; i < count; i++) {
        if (map_get(&ambiguous, hash_key(str_from(*entries[i].result))) == MAP_ABSENT)
            continue;
        const char *body = fit(&entries[i], MAX(width, TAG_WIDTH + 1) - TAG_WIDTH, arena);
        unsigned tag = (unsigned)hash_key(entries[i].text) & 0xFFFF;
        for (bool is_unique = false; !is_unique; tag++) {
            *entries[i].result = arena_printf(arena, "%s #%04x", body, tag);
            is_unique = claim_result(&tagged_owners, entries, i);
        }
    }
    map_free(&owners);
    map_free(&ambiguous);
    map_free(&tagged_owners);
}

static struct column_entry *make_entries(const char **texts, size_t count)
{
    struct column_entry *entries = memory_zeroed(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct column_entry){.text = str_from(texts[i]), .result = &texts[i]};
    return entries;
}

// Frees the entries.
static void shorten(struct column_entry *entries, size_t count, fit_function *fit, size_t width,
                    struct arena *arena)
{
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 1; i < count; i++) {
        str text = entries[i].text;
        str before = entries[i - 1].text;
        while (entries[i].shared < MIN(text.length, before.length) &&
               text.data[entries[i].shared] == before.data[entries[i].shared])
            entries[i].shared++;
    }
    find_differences(entries, count, true);
    find_differences(entries, count, false);

    for (size_t i = 0; i < count; i++) {
        VEC_SORT(&entries[i].differences, compare_offsets);
        *entries[i].result = fit(&entries[i], width, arena);
    }
    tag_collisions(entries, count, fit, width, arena);
    for (size_t i = 0; i < count; i++)
        VEC_FREE(&entries[i].differences);
    free(entries);
}

static const char *fit_code(const struct column_entry *entry, size_t width, struct arena *arena)
{
    return outline_fit(entry->text, entry->differences.items, entry->differences.count, width,
                       arena);
}

void shorten_code(const char **names, size_t count, size_t width, struct arena *arena)
{
    shorten(make_entries(names, count), count, fit_code, width, arena);
}

static const char *keep_end(str path, size_t width, struct arena *arena)
{
    if (width_of(path) <= width)
        return arena_copy(arena, path);
    str tail = width_tail(path, width - 1);
    size_t slash = str_find(tail, "/");
    if (slash != STR_NOT_FOUND)
        return arena_printf(arena, "…%.*s", STR_ARG(str_drop(tail, slash)));
    return shorten_middle(path_name(path), width, arena);
}

// A variant gets the width that the file's name leaves, and at least half.
static const char *fit_path(const struct column_entry *entry, size_t width, struct arena *arena)
{
    if (!entry->variant || width_of(entry->text) <= width)
        return keep_end(entry->text, width, arena);
    str path = str_from(entry->path);
    size_t room = width - strlen(" []");
    size_t name_width = width_of(path_name(path)) + width_of(STR("…/"));
    const char *variant =
        keep_end(str_from(entry->variant), room - MIN(name_width, room / 2), arena);
    *entry->shown_path = keep_end(path, room - width_of(str_from(variant)), arena);
    return arena_printf(arena, "%s [%s]", *entry->shown_path, variant);
}

void shorten_paths(const char **paths, size_t count, size_t width, struct arena *arena)
{
    shorten(make_entries(paths, count), count, fit_path, width, arena);
}

void shorten_labels(struct path_label *labels, size_t count, size_t width, struct arena *arena)
{
    struct column_entry *entries = memory_zeroed(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct column_entry){.text = str_from(labels[i].text),
                                           .result = &labels[i].text,
                                           .path = labels[i].path,
                                           .variant = labels[i].variant,
                                           .shown_path = &labels[i].path};
    shorten(entries, count, fit_path, width, arena);
    for (size_t i = 0; i < count; i++)
        if (!labels[i].variant)
            labels[i].path = labels[i].text;
}
