#include "mcp/excerpt.h"

#include <inttypes.h>

#include "common/base/utf8.h"
#include "mcp/pointer.h"

enum {
    BYTES_PER_ITEM = 100, // strings are cut to this, times the items that arrays are cut to
    MIN_CUT_STRING_LENGTH = 240,
    MAX_CUTS_LISTED = 16,
    FAVOUR = 8, // some arrays get so many times the items of the others
};

struct cut {
    const char *pointer;
    size_t depth, shown, total;
};

struct cutter {
    size_t most_items, most_favoured, most_bytes;
    size_t
        spent; // no more than the bytes copied; once it passes `most_bytes`, the copy is given up
    struct buffer pointer;
    VEC(struct cut) cuts;
    struct arena arena;
};

static size_t size_of(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void note_cut(struct cutter *cutter, size_t depth, size_t shown, size_t total)
{
    VEC_PUSH(&cutter->cuts, (struct cut){arena_copy(&cutter->arena, buffer_str(&cutter->pointer)),
                                         depth, shown, total});
}

// `why` takes "..." for anything, so a name that is cut can still be asked about.
static json_t *cut_string(struct cutter *cutter, json_t *value, size_t depth)
{
    str text = {json_string_value(value), json_string_length(value)};
    size_t longest = MAX(cutter->most_items * BYTES_PER_ITEM, (size_t)MIN_CUT_STRING_LENGTH);
    cutter->spent += MIN(text.length, longest - 4);
    if (text.length <= longest)
        return json_incref(value);
    str head = utf8_take(text, longest / 2);
    struct buffer cut = {0};
    buffer_append(&cut, head);
    buffer_puts(&cut, "...");
    buffer_append(&cut, utf8_take_last(text, longest / 2));
    note_cut(cutter, depth, head.length, text.length);
    json_t *string = json_text(buffer_str(&cut));
    buffer_free(&cut);
    return string;
}

// These are short, and every item of them is an answer.
static bool is_favoured(str pointer)
{
    return STR_IS_ANY(pointer, "/advice", "/findings", "/errors", "/archs", "/phases", "/devices",
                      "/missing", "/checks");
}

static json_t *cut_value(struct cutter *cutter, json_t *value, size_t depth)
{
    size_t start = cutter->pointer.length,
           most = is_favoured(buffer_str(&cutter->pointer)) ? cutter->most_favoured
                                                            : cutter->most_items,
           shown = MIN(json_array_size(value), most);
    if (json_is_string(value))
        return cut_string(cutter, value, depth);
    if (++cutter->spent > cutter->most_bytes || !(json_is_array(value) || json_is_object(value)))
        return json_incref(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    if (shown < json_array_size(value))
        note_cut(cutter, depth, shown, json_array_size(value));
    for (size_t i = 0; i < shown && cutter->spent <= cutter->most_bytes; i++) {
        buffer_printf(&cutter->pointer, "/%zu", i);
        json_array_append_new(copy, cut_value(cutter, json_array_get(value, i), depth + 1));
        cutter->pointer.length = start;
    }
    for (void *member = json_object_iter(value); member;
         member = json_object_iter_next(value, member)) {
        const char *key = json_object_iter_key(member);
        json_pointer_append(&cutter->pointer, key);
        json_object_set_new(copy, key,
                            cut_value(cutter, json_object_iter_value(member), depth + 1));
        cutter->pointer.length = start;
    }
    return copy;
}

// The outermost cuts hide the most, so they are the ones listed.
static json_t *cuts_json(const struct cutter *cutter, const char *handle)
{
    json_t *cuts = json_array();
    size_t listed = MIN(cutter->cuts.count, (size_t)MAX_CUTS_LISTED);
    for (size_t depth = 0; json_array_size(cuts) < listed; depth++)
        VEC_EACH (cut, &cutter->cuts)
            if (cut->depth == depth && json_array_size(cuts) < listed)
                json_array_append_new(cuts, json_pack("{ss sI sI}", "pointer", cut->pointer,
                                                      "shown", (json_int_t)cut->shown, "total",
                                                      (json_int_t)cut->total));
    return json_pack("{ss so sI ss}", "result", handle, "cuts", cuts, "unlisted_cuts",
                     (json_int_t)(cutter->cuts.count - listed), "hint",
                     "Arrays were cut short, and long strings in the middle. For the rest, call "
                     "the tool `" EXCERPT_TOOL
                     "` with this result, a cut's pointer, and its `shown` as the offset.");
}

// What is to be cut: all of a result, or one part that goes into a frame as its member "value".
struct source {
    json_t *value, *frame;
    const char *handle, *pointer;
    size_t most_bytes;
};

// Null if that is too long, unless `most_bytes` is SIZE_MAX.
static json_t *try_cutting(const struct source *source, size_t most_favoured, size_t most_bytes)
{
    struct cutter cutter = {.most_items = MAX(most_favoured / FAVOUR, 1),
                            .most_favoured = most_favoured,
                            .most_bytes = most_bytes};
    buffer_puts(&cutter.pointer, source->pointer);
    json_t *excerpt = cut_value(&cutter, source->value, 0);
    if (source->frame) {
        json_t *part =
            json_object_get(source->frame, "value") ? json_pack("[o]", excerpt) : excerpt;
        excerpt = json_copy(source->frame);
        json_object_set_new(excerpt, "value", part);
    }
    if (cutter.cuts.count)
        json_object_set_new(excerpt, "more", cuts_json(&cutter, source->handle));
    if (cutter.spent > most_bytes || size_of(excerpt) > most_bytes) {
        json_decref(excerpt);
        excerpt = NULL;
    }
    buffer_free(&cutter.pointer);
    VEC_FREE(&cutter.cuts);
    arena_free(&cutter.arena);
    return excerpt;
}

static json_t *cut_to_fit(const struct source *source)
{
    json_t *best = NULL;
    for (size_t low = 1, high = source->most_bytes * FAVOUR; low <= high;) {
        size_t middle = low + (high - low) / 2;
        json_t *excerpt = try_cutting(source, middle, source->most_bytes);
        if (excerpt) {
            json_decref(best);
            best = excerpt;
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    // Some arrays may not be empty. No result is so broad that one item of each is much too long.
    return best ? best : try_cutting(source, 1, SIZE_MAX);
}

json_t *excerpt_of(struct excerpts *excerpts, json_t *result)
{
    if (size_of(result) <= excerpts->most_bytes)
        return result;
    char handle[32];
    snprintf(handle, sizeof handle, "r%" PRIu64, ++excerpts->count);
    struct buffer *kept = &excerpts->kept[excerpts->count % EXCERPT_RESULTS_KEPT];
    buffer_free(kept);
    json_append(kept, result, JSON_COMPACT);
    json_t *excerpt = cut_to_fit(&(struct source){result, NULL, handle, "", excerpts->most_bytes});
    json_decref(result);
    return excerpt;
}

// --- Reading on

static json_t *with_end(json_t *page, size_t end, size_t total)
{
    json_object_set_new(page, "total", json_integer((json_int_t)total));
    json_object_set_new(page, "next_offset",
                        end < total ? json_integer((json_int_t)end) : json_null());
    return page;
}

static json_t *page_of_string(const struct source *source, size_t offset)
{
    str text = {json_string_value(source->value), json_string_length(source->value)};
    json_t *page = json_incref(source->frame);
    size_t start = utf8_take(text, offset).length;
    for (size_t length = source->most_bytes;; length = length * 7 / 8) {
        size_t end = utf8_take(text, start + length).length;
        json_object_set_new(page, "value", json_text((str){text.data + start, end - start}));
        if (size_of(with_end(page, end, text.length)) <= source->most_bytes ||
            length < MIN_CUT_STRING_LENGTH)
            return page;
    }
}

// Whole items, or else the excerpt of one.
static json_t *page_of_array(const struct source *source, size_t offset, struct arena *arena)
{
    size_t total = json_array_size(source->value), end = offset;
    json_t *items = json_array();
    json_object_set_new(source->frame, "value", items);
    size_t size = size_of(with_end(source->frame, 0, total)) + sizeof "18446744073709551615";
    while (end < total &&
           (size += size_of(json_array_get(source->value, end)) + 1) <= source->most_bytes)
        json_array_append(items, json_array_get(source->value, end++));
    if (end > offset || end >= total)
        return json_incref(with_end(source->frame, end, total));
    return cut_to_fit(&(struct source){json_array_get(source->value, offset),
                                       with_end(source->frame, offset + 1, total), source->handle,
                                       arena_printf(arena, "%s/%zu", source->pointer, offset),
                                       source->most_bytes});
}

static json_t *recall(const struct excerpts *excerpts, const char *handle)
{
    str digits = str_from(handle);
    int64_t number = 0;
    if (!str_cut_prefix(&digits, "r") || !str_to_count(digits, &number) ||
        excerpts->count - (uint64_t)number >= EXCERPT_RESULTS_KEPT)
        return NULL;
    str text = buffer_str(&excerpts->kept[number % EXCERPT_RESULTS_KEPT]);
    return json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
}

json_t *excerpt_more(const struct excerpts *excerpts, const json_t *arguments, struct error *error)
{
    struct arena arena = {0};
    const char *handle = json_member_text(arguments, "result", &arena),
               *pointer = json_member_text(arguments, "pointer", &arena);
    const json_t *given = json_object_get(arguments, "offset");
    size_t offset = (size_t)json_member_count(arguments, "offset");
    json_t *result = recall(excerpts, handle), *page = NULL;
    struct source source = {json_pointer_get(result, pointer), json_pack("{si}", "schema", 1),
                            handle, pointer, excerpts->most_bytes};
    size_t known = 0;
    for (const char *const *key = (const char *const[]){"result", "pointer", "offset", NULL}; *key;
         key++)
        known += json_object_get(arguments, *key) != NULL;
    if (known < json_object_size(arguments))
        error_set(error,
                  "the arguments of `" EXCERPT_TOOL "` are `result`, `pointer` and `offset`");
    else if (!result)
        error_set(error,
                  "there is no result '%.*s'; only the last %d that were cut are kept, so call "
                  "its tool again",
                  UTF8_ARG(handle, 40), EXCERPT_RESULTS_KEPT);
    else if (!source.value)
        error_set(error, "that result has nothing at '%.*s'; a pointer looks like /families/0/name",
                  UTF8_ARG(pointer, 200));
    else if (given && !json_is_null(given) &&
             (!json_is_number(given) || json_number_value(given) != (double)offset))
        error_set(error, "`offset` must be a whole number, 0 or more");
    else
        page = json_is_string(source.value)  ? page_of_string(&source, offset)
               : json_is_array(source.value) ? page_of_array(&source, offset, &arena)
                                             : cut_to_fit(&source);
    json_decref(source.frame);
    json_decref(result);
    arena_free(&arena);
    return page;
}

void excerpts_free(struct excerpts *excerpts)
{
    for (size_t i = 0; i < COUNT_OF(excerpts->kept); i++)
        buffer_free(&excerpts->kept[i]);
}
