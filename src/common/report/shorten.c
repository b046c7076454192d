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

struct entry {
    str text;
    const char **place;
    size_t shared;           // bytes in common with the entry before it
    VEC(size_t) differences; // the offsets at which it differs from other texts, in order

    // Set only for a label with a variant.
    const char *path, *variant;
    const char **shown_path;
};

typedef const char *fit_function(const struct entry *entry, size_t width, struct arena *arena);

const char *shorten_middle(str text, size_t width, struct arena *arena)
{
    if (width_of(text) <= width)
        return arena_copy(arena, text);
    size_t kept = MAX(width, 1) - 1;
    str head = width_head(text, kept / 2);
    size_t head_end = str_find_last(head, " ");
    head = head_end == STR_NOT_FOUND ? head : str_take(head, head_end + 1);
    str tail = width_tail(text, kept - width_of(head));
    size_t tail_start = head_end == STR_NOT_FOUND ? STR_NOT_FOUND : str_find(tail, " ");
    tail = tail_start == STR_NOT_FOUND ? tail : str_drop(tail, tail_start);
    return arena_printf(arena, "%.*s…%.*s", STR_ARG(head), STR_ARG(tail));
}

static int compare_entries(const void *a, const void *b)
{
    return str_compare(((const struct entry *)a)->text, ((const struct entry *)b)->text);
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

// In sorted order, a text parts from any other where the least of the steps between them does.
// So its differences are the successive minima on either side, and a stack holds just those.
static void find_differences(struct entry *entries, size_t count, bool forwards)
{
    VEC(size_t) minima = {0};
    for (size_t step = 1; step < count; step++) {
        struct entry *entry = &entries[forwards ? step : count - 1 - step];
        size_t shared = forwards ? entry->shared : entry[1].shared;
        while (minima.count && *VEC_LAST(&minima) >= shared)
            minima.count--;
        VEC_PUSH(&minima, shared);
        VEC_EACH (offset, &minima)
            if (*offset < entry->text.length)
                VEC_PUSH(&entry->differences, *offset);
    }
    VEC_FREE(&minima);
}

static void tag_lookalikes(const struct entry *entries, size_t count, fit_function *fitter,
                           size_t width, struct arena *arena)
{
    struct map first_user = {0}, ambiguous = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t key = hash_key(str_from(*entries[i].place));
        if (!str_equal(entries[map_get_or_put(&first_user, key, i)].text, entries[i].text))
            map_put(&ambiguous, key, 0);
    }
    struct map tags = {0};
    for (size_t i = 0; i < count; i++) {
        if (map_get(&ambiguous, hash_key(str_from(*entries[i].place))) == MAP_ABSENT)
            continue;
        const char *body = fitter(&entries[i], MAX(width, TAG_WIDTH + 1) - TAG_WIDTH, arena);
        unsigned tag = (unsigned)hash_key(entries[i].text) & 0xFFFF;
        do
            *entries[i].place = arena_printf(arena, "%s #%04x", body, tag++);
        while (!str_equal(
            entries[map_get_or_put(&tags, hash_key(str_from(*entries[i].place)), i)].text,
            entries[i].text));
    }
    map_free(&first_user);
    map_free(&ambiguous);
    map_free(&tags);
}

static struct entry *make_entries(const char **texts, size_t count)
{
    struct entry *entries = memory_zeroed(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){.text = str_from(texts[i]), .place = &texts[i]};
    return entries;
}

// Frees the entries.
static void shorten(struct entry *entries, size_t count, fit_function *fitter, size_t width,
                    struct arena *arena)
{
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 1; i < count; i++) {
        str text = entries[i].text, before = entries[i - 1].text;
        while (entries[i].shared < MIN(text.length, before.length) &&
               text.data[entries[i].shared] == before.data[entries[i].shared])
            entries[i].shared++;
    }
    find_differences(entries, count, true);
    find_differences(entries, count, false);

    for (size_t i = 0; i < count; i++) {
        VEC_SORT(&entries[i].differences, compare_offsets);
        *entries[i].place = fitter(&entries[i], width, arena);
    }
    tag_lookalikes(entries, count, fitter, width, arena);
    for (size_t i = 0; i < count; i++)
        VEC_FREE(&entries[i].differences);
    free(entries);
}

static const char *fit_code(const struct entry *entry, size_t width, struct arena *arena)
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
static const char *fit_path(const struct entry *entry, size_t width, struct arena *arena)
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
    struct entry *entries = memory_zeroed(count, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct entry){.text = str_from(labels[i].text),
                                    .place = &labels[i].text,
                                    .path = labels[i].path,
                                    .variant = labels[i].variant,
                                    .shown_path = &labels[i].path};
    shorten(entries, count, fit_path, width, arena);
    for (size_t i = 0; i < count; i++)
        if (!labels[i].variant)
            labels[i].path = labels[i].text;
}
