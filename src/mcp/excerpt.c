#include "mcp/excerpt.h"

#include <inttypes.h>

#include "common/base/utf8.h"

enum {
    STRING_BYTES_PER_ITEM = 100, // the limit on strings is this times the limit on arrays
    MIN_CUT_STRING_LENGTH = 240,
    MAX_CUTS_LISTED = 16,
    PRIORITY_FACTOR = 8, // a priority array keeps this many times the items of the others
};

// --- JSON pointers (RFC 6901): "" is the whole value, and "/a/0" the first item of its member a.

static void pointer_append_key(struct buffer *pointer, const char *key)
{
    buffer_putc(pointer, '/');
    for (; *key; key++) {
        if (*key == '~')
            buffer_puts(pointer, "~0");
        else if (*key == '/')
            buffer_puts(pointer, "~1");
        else
            buffer_putc(pointer, *key);
    }
}

static json_t *pointer_step(json_t *value, str token)
{
    int64_t index = 0;
    if (json_is_array(value) && str_to_count(token, &index))
        return json_array_get(value, (size_t)index);
    struct buffer key = {0};
    while (token.length) {
        if (str_cut_prefix(&token, "~0")) {
            buffer_putc(&key, '~');
        } else if (str_cut_prefix(&token, "~1")) {
            buffer_putc(&key, '/');
        } else {
            buffer_putc(&key, token.data[0]);
            token = str_drop(token, 1);
        }
    }
    json_t *member = json_object_getn(value, buffer_str(&key).data, key.length);
    buffer_free(&key);
    return member;
}

// The result is borrowed from `value`, which may be null. Null if there is nothing there.
static json_t *pointer_get(json_t *value, const char *pointer)
{
    while (value && *pointer == '/') {
        str token = {pointer + 1, strcspn(pointer + 1, "/")};
        value = pointer_step(value, token);
        pointer = token.data + token.length;
    }
    return *pointer ? NULL : value;
}

// --- Truncation

// An array or a string that was truncated.
struct cut {
    const char *pointer;
    size_t depth, shown, total;
};

// One attempt at a truncated copy.
struct truncation {
    size_t max_items, max_priority_items, max_bytes;
    size_t min_size; // a lower bound on the copy's size; the attempt stops once it passes max_bytes
    struct buffer pointer; // of the value being copied
    VEC(struct cut) cuts;
    struct arena arena;
};

static size_t serialized_size(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static bool is_over_limit(const struct truncation *truncation)
{
    return truncation->min_size > truncation->max_bytes;
}

static void record_cut(struct truncation *truncation, size_t depth, size_t shown, size_t total)
{
    const char *pointer = arena_copy(&truncation->arena, buffer_str(&truncation->pointer));
    VEC_PUSH(&truncation->cuts, (struct cut){pointer, depth, shown, total});
}

// "..." is a wildcard for `why`, so a truncated name still works as a query.
static json_t *truncate_string(struct truncation *truncation, json_t *value, size_t depth)
{
    str text = {json_string_value(value), json_string_length(value)};
    size_t max_length =
        MAX(truncation->max_items * STRING_BYTES_PER_ITEM, (size_t)MIN_CUT_STRING_LENGTH);
    truncation->min_size += MIN(text.length, max_length - 4);
    if (text.length <= max_length)
        return json_incref(value);
    str head = utf8_take(text, max_length / 2);
    struct buffer shortened = {0};
    buffer_append(&shortened, head);
    buffer_puts(&shortened, "...");
    buffer_append(&shortened, utf8_take_last(text, max_length / 2));
    record_cut(truncation, depth, head.length, text.length);
    json_t *string = json_text(buffer_str(&shortened));
    buffer_free(&shortened);
    return string;
}

// These arrays are short, and each of their items matters.
static bool is_priority_array(str pointer)
{
    return STR_IS_ANY(pointer, "/advice", "/findings", "/errors", "/archs", "/phases", "/devices",
                      "/missing", "/checks");
}

static json_t *truncate_value(struct truncation *truncation, json_t *value, size_t depth);

static json_t *truncate_array(struct truncation *truncation, json_t *array, size_t depth)
{
    size_t max_items = truncation->max_items;
    if (is_priority_array(buffer_str(&truncation->pointer)))
        max_items = truncation->max_priority_items;
    size_t shown = MIN(json_array_size(array), max_items);
    if (shown < json_array_size(array))
        record_cut(truncation, depth, shown, json_array_size(array));
    json_t *copy = json_array();
    size_t pointer_length = truncation->pointer.length;
    for (size_t i = 0; i < shown && !is_over_limit(truncation); i++) {
        buffer_printf(&truncation->pointer, "/%zu", i);
        json_array_append_new(copy,
                              truncate_value(truncation, json_array_get(array, i), depth + 1));
        truncation->pointer.length = pointer_length;
    }
    return copy;
}

static json_t *truncate_object(struct truncation *truncation, json_t *object, size_t depth)
{
    json_t *copy = json_object();
    size_t pointer_length = truncation->pointer.length;
    for (void *member = json_object_iter(object); member;
         member = json_object_iter_next(object, member)) {
        const char *key = json_object_iter_key(member);
        pointer_append_key(&truncation->pointer, key);
        json_object_set_new(copy, key,
                            truncate_value(truncation, json_object_iter_value(member), depth + 1));
        truncation->pointer.length = pointer_length;
    }
    return copy;
}

static json_t *truncate_value(struct truncation *truncation, json_t *value, size_t depth)
{
    if (json_is_string(value))
        return truncate_string(truncation, value, depth);
    truncation->min_size++;
    if (is_over_limit(truncation))
        return json_incref(value);
    if (json_is_array(value))
        return truncate_array(truncation, value, depth);
    if (json_is_object(value))
        return truncate_object(truncation, value, depth);
    return json_incref(value);
}

// The outermost cuts hide the most, so they are the ones listed.
static json_t *cuts_json(const struct truncation *truncation, const char *handle)
{
    json_t *cuts = json_array();
    size_t listed = MIN(truncation->cuts.count, (size_t)MAX_CUTS_LISTED);
    for (size_t depth = 0; json_array_size(cuts) < listed; depth++)
        VEC_EACH (cut, &truncation->cuts)
            if (cut->depth == depth && json_array_size(cuts) < listed)
                json_array_append_new(cuts, json_pack("{ss sI sI}", "pointer", cut->pointer,
                                                      "shown", (json_int_t)cut->shown, "total",
                                                      (json_int_t)cut->total));
    return json_pack("{ss so sI ss}", "result", handle, "cuts", cuts, "unlisted_cuts",
                     (json_int_t)(truncation->cuts.count - listed), "hint",
                     "Arrays were cut short, and long strings in the middle. For the rest, call "
                     "the tool `" EXCERPT_TOOL
                     "` with this result, a cut's pointer, and its `shown` as the offset.");
}

// A whole result, or the part of one that a page shows.
struct excerpt_source {
    json_t *value;
    json_t *page;        // the object that gets the excerpt as its "value"; null for a whole result
    bool is_array_item;  // then the page's "value" is an array of this one item
    const char *handle;  // the result's name for the client, such as "r15"
    const char *pointer; // to `value`, in the result
    size_t max_bytes;
};

// Null if the excerpt is larger than `max_bytes`.
static json_t *try_truncation(const struct excerpt_source *source, size_t max_priority_items,
                              size_t max_bytes)
{
    struct truncation truncation = {.max_items = MAX(max_priority_items / PRIORITY_FACTOR, 1),
                                    .max_priority_items = max_priority_items,
                                    .max_bytes = max_bytes};
    buffer_puts(&truncation.pointer, source->pointer);
    json_t *excerpt = truncate_value(&truncation, source->value, 0);
    if (source->is_array_item)
        excerpt = json_pack("[o]", excerpt);
    if (source->page) {
        json_t *page = json_copy(source->page);
        json_object_set_new(page, "value", excerpt);
        excerpt = page;
    }
    if (truncation.cuts.count)
        json_object_set_new(excerpt, "more", cuts_json(&truncation, source->handle));
    if (is_over_limit(&truncation) || serialized_size(excerpt) > max_bytes) {
        json_decref(excerpt);
        excerpt = NULL;
    }
    buffer_free(&truncation.pointer);
    VEC_FREE(&truncation.cuts);
    arena_free(&truncation.arena);
    return excerpt;
}

// A binary search for the largest limit on items that fits.
static json_t *truncate_to_fit(const struct excerpt_source *source)
{
    json_t *best = NULL;
    for (size_t low = 1, high = source->max_bytes * PRIORITY_FACTOR; low <= high;) {
        size_t middle = low + (high - low) / 2;
        json_t *excerpt = try_truncation(source, middle, source->max_bytes);
        if (excerpt) {
            json_decref(best);
            best = excerpt;
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    if (best)
        return best;
    // The schemas forbid some empty arrays, so one item of each stays even if that exceeds the
    // limit. No result has enough arrays to exceed it by much.
    return try_truncation(source, 1, SIZE_MAX);
}

json_t *excerpt_fit(struct excerpts *excerpts, json_t *result)
{
    if (serialized_size(result) <= excerpts->max_bytes)
        return result;
    excerpts->last_id++;
    struct buffer *stored = &excerpts->results[excerpts->last_id % EXCERPT_RESULTS_STORED];
    buffer_free(stored);
    json_append(stored, result, JSON_COMPACT);

    char handle[32];
    snprintf(handle, sizeof handle, "r%" PRIu64, excerpts->last_id);
    const struct excerpt_source source = {
        .value = result, .handle = handle, .pointer = "", .max_bytes = excerpts->max_bytes};
    json_t *excerpt = truncate_to_fit(&source);
    json_decref(result);
    return excerpt;
}

// --- Paging

static void set_page_end(json_t *page, size_t end, size_t total)
{
    json_object_set_new(page, "total", json_integer((json_int_t)total));
    json_object_set_new(page, "next_offset",
                        end < total ? json_integer((json_int_t)end) : json_null());
}

// Escaping makes the size hard to predict, so the piece shrinks until it fits.
static json_t *string_page(const struct excerpt_source *source, size_t offset)
{
    str text = {json_string_value(source->value), json_string_length(source->value)};
    json_t *page = json_incref(source->page);
    size_t start = utf8_take(text, offset).length;
    for (size_t length = source->max_bytes;; length = length * 7 / 8) {
        size_t end = utf8_take(text, start + length).length;
        json_object_set_new(page, "value", json_text((str){text.data + start, end - start}));
        set_page_end(page, end, text.length);
        if (serialized_size(page) <= source->max_bytes || length < MIN_CUT_STRING_LENGTH)
            return page;
    }
}

// As many whole items as fit or, if none does, an excerpt of one.
static json_t *array_page(const struct excerpt_source *source, size_t offset, struct arena *arena)
{
    size_t total = json_array_size(source->value);
    json_t *items = json_array();
    json_object_set_new(source->page, "value", items);
    set_page_end(source->page, 0, total);
    // With room for the longest next_offset.
    size_t size = serialized_size(source->page) + sizeof "18446744073709551615";
    size_t end = offset;
    for (; end < total; end++) {
        json_t *item = json_array_get(source->value, end);
        size += serialized_size(item) + strlen(",");
        if (size > source->max_bytes)
            break;
        json_array_append(items, item);
    }
    if (end > offset || end >= total) {
        set_page_end(source->page, end, total);
        return json_incref(source->page);
    }
    set_page_end(source->page, offset + 1, total);
    struct excerpt_source item = *source;
    item.value = json_array_get(source->value, offset);
    item.is_array_item = true;
    item.pointer = arena_printf(arena, "%s/%zu", source->pointer, offset);
    return truncate_to_fit(&item);
}

static json_t *load_result(const struct excerpts *excerpts, const char *handle)
{
    str digits = str_from(handle);
    int64_t id = 0;
    if (!str_cut_prefix(&digits, "r") || !str_to_count(digits, &id))
        return NULL;
    // For an id from the future, the difference wraps around.
    if (excerpts->last_id - (uint64_t)id >= EXCERPT_RESULTS_STORED)
        return NULL;
    str text = buffer_str(&excerpts->results[id % EXCERPT_RESULTS_STORED]);
    return json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
}

static bool has_unknown_argument(const json_t *arguments)
{
    static const char *const names[] = {"result", "pointer", "offset"};
    size_t known = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_object_get(arguments, names[i]))
            known++;
    return known < json_object_size(arguments);
}

static bool read_offset(const json_t *arguments, size_t *offset)
{
    const json_t *given = json_object_get(arguments, "offset");
    *offset = (size_t)json_member_count(arguments, "offset");
    if (!given || json_is_null(given))
        return true;
    return json_is_number(given) && json_number_value(given) == (double)*offset;
}

json_t *excerpt_next_page(const struct excerpts *excerpts, const json_t *arguments,
                          struct error *error)
{
    struct arena arena = {0};
    const char *handle = json_member_text(arguments, "result", &arena);
    const char *pointer = json_member_text(arguments, "pointer", &arena);
    size_t offset = 0;
    bool is_offset_valid = read_offset(arguments, &offset);
    json_t *result = load_result(excerpts, handle);
    const struct excerpt_source source = {.value = pointer_get(result, pointer),
                                          .page = json_pack("{si}", "schema", 1),
                                          .handle = handle,
                                          .pointer = pointer,
                                          .max_bytes = excerpts->max_bytes};
    json_t *page = NULL;
    if (has_unknown_argument(arguments))
        error_set(error,
                  "the arguments of `" EXCERPT_TOOL "` are `result`, `pointer` and `offset`");
    else if (!result)
        error_set(error,
                  "there is no result '%.*s'; only the last %d truncated results are kept, so call "
                  "its tool again",
                  UTF8_ARG(handle, 40), EXCERPT_RESULTS_STORED);
    else if (!source.value)
        error_set(error, "that result has nothing at '%.*s'; a pointer looks like /families/0/name",
                  UTF8_ARG(pointer, 200));
    else if (!is_offset_valid)
        error_set(error, "`offset` must be a whole number, 0 or more");
    else if (json_is_string(source.value))
        page = string_page(&source, offset);
    else if (json_is_array(source.value))
        page = array_page(&source, offset, &arena);
    else
        page = truncate_to_fit(&source);
    json_decref(source.page);
    json_decref(result);
    arena_free(&arena);
    return page;
}

void excerpts_free(struct excerpts *excerpts)
{
    for (size_t i = 0; i < COUNT_OF(excerpts->results); i++)
        buffer_free(&excerpts->results[i]);
}
