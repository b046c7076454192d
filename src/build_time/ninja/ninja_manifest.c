// ninja's tools print neither the order of the edges nor their pools, and running ninja can rewrite
// its logs, so the manifest is read here. Its statements are:
//
//     NAME = VALUE
//     include PATH, subninja PATH          the second has a scope of its own
//     rule NAME, pool NAME                 followed by indented bindings, as `build` may be
//     build OUTPUTS | MORE: RULE INPUTS | IMPLICIT || ORDER-ONLY |@ VALIDATIONS
//     default TARGETS
//
// "$" escapes a space, a colon, itself and the end of a line, or names a variable.
#include "build_time/ninja/ninja_manifest.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/formats/input.h"

enum {
    SIZE_LIMIT = 1 << 30, // of all files together
    FILE_LIMIT = 100000,
    DEPTH_LIMIT = 32,
    VALUE_LIMIT = 1 << 16, // what a variable expands to is cut there; no path is as long
};

struct scope {
    const struct scope *outer;
    struct map variables, rule_pools; // into `values`
};

struct reader {
    struct ninja_manifest *manifest;
    const char *folder;
    struct arena *arena, scratch;
    struct error *error;
    VEC(str) values;
    size_t bytes_left, files_left;
};

struct file {
    struct reader *reader;
    struct scope *scope;
    const char *path;
    str whole, rest;
    int depth;
};

static bool read_file(struct reader *reader, struct scope *scope, const char *name, int depth);

static bool fail(const struct file *file, const char *cause)
{
    size_t line = 1;
    for (const char *c = file->whole.data; c < file->rest.data; c++)
        line += *c == '\n';
    return error_set(file->reader->error, "%s:%zu: %s", file->path, line, cause);
}

static bool take_line_end(str *text)
{
    return str_cut_prefix(text, "\n") || str_cut_prefix(text, "\r\n");
}

static bool at_line_end(str text)
{
    return !text.length || take_line_end(&text);
}

static void skip_spaces(str *text)
{
    while (str_cut_prefix(text, " ") || str_cut_prefix(text, "$\n") ||
           str_cut_prefix(text, "$\r\n"))
        continue;
}

static str take_name(str *text, bool with_dots)
{
    size_t length = 0;
    while (length < text->length &&
           (char_is_word(text->data[length]) || text->data[length] == '-' ||
            (with_dots && text->data[length] == '.')))
        length++;
    str name = str_take(*text, length);
    *text = str_drop(*text, length);
    return name;
}

// A path or a value as it is written, with its escapes.
static str take_raw(str *text, bool is_path)
{
    size_t length = 0;
    for (; length < text->length; length++) {
        char c = text->data[length];
        if (c == '\n' || c == '\r' || (is_path && (c == ' ' || c == ':' || c == '|')))
            break;
        str after = c == '$' ? str_drop(*text, ++length) : STR("");
        if (take_line_end(&after)) {
            while (str_cut_prefix(&after, " "))
                continue;
            length = text->length - after.length - 1;
        }
    }
    str raw = str_take(*text, length);
    *text = str_drop(*text, length);
    skip_spaces(text);
    return raw;
}

static str look_up(const struct reader *reader, const struct scope *scope, str name, bool is_rule)
{
    for (; scope; scope = scope->outer) {
        uint32_t index = map_get(is_rule ? &scope->rule_pools : &scope->variables, hash_key(name));
        if (index < reader->values.count)
            return reader->values.items[index];
    }
    return STR("");
}

static str expand(struct reader *reader, const struct scope *scope, str raw)
{
    if (!str_contains(raw, "$"))
        return raw;
    struct buffer text = {0};
    while (raw.length && text.length < VALUE_LIMIT) {
        buffer_append(&text, str_next(&raw, '$'));
        str name = str_cut_prefix(&raw, "{") ? str_next(&raw, '}') : take_name(&raw, false);
        if (name.length) {
            buffer_append(&text, look_up(reader, scope, name, false));
        } else if (take_line_end(&raw)) {
            skip_spaces(&raw);
        } else {
            buffer_append(&text, str_take(raw, 1));
            raw = str_drop(raw, 1);
        }
    }
    reader->bytes_left -= MIN(reader->bytes_left, text.length);
    return str_take(str_from(buffer_finish(&text, &reader->scratch)), VALUE_LIMIT);
}

static void bind(struct reader *reader, struct map *names, str name, str value)
{
    map_put(names, hash_key(name), reader->values.count);
    VEC_PUSH(&reader->values, value);
}

// Moves to the first word of the next line that has one, and says whether that is indented.
static bool next_line(struct file *file)
{
    for (;;) {
        bool is_indented = str_starts(file->rest, " ");
        skip_spaces(&file->rest);
        if (str_starts(file->rest, "#"))
            str_next(&file->rest, '\n');
        else if (!take_line_end(&file->rest))
            return is_indented && file->rest.length;
    }
}

static bool read_value(struct file *file, str name, str *raw)
{
    skip_spaces(&file->rest);
    if (!name.length || !str_cut_prefix(&file->rest, "="))
        return fail(file, "expected a statement, or NAME = VALUE");
    skip_spaces(&file->rest);
    *raw = take_raw(&file->rest, false);
    return true;
}

// The bindings under a statement go into a scope of their own. A rule's are expanded only when
// used.
static bool read_bindings(struct file *file, struct scope *scope, bool expands)
{
    if (!at_line_end(file->rest))
        return fail(file, "expected the end of the line");
    while (next_line(file)) {
        str name = take_name(&file->rest, true), raw = STR("");
        if (!read_value(file, name, &raw))
            return false;
        bind(file->reader, &scope->variables, name,
             expands ? expand(file->reader, file->scope, raw) : raw);
    }
    return true;
}

static bool read_rule_or_pool(struct file *file, bool is_rule)
{
    struct reader *reader = file->reader;
    struct scope own = {0};
    str name = take_name(&file->rest, true);
    skip_spaces(&file->rest);
    bool ok = read_bindings(file, &own, !is_rule);
    struct pool pool = {arena_copy(reader->arena, name), 0};
    if (is_rule)
        bind(reader, &file->scope->rule_pools, name, look_up(reader, &own, STR("pool"), false));
    else if (str_to_count(str_trim(look_up(reader, &own, STR("depth"), false)), &pool.depth))
        VEC_PUSH(&reader->manifest->pools, pool);
    map_free(&own.variables);
    return ok;
}

typedef VEC(str) raw_list;

static void take_paths(str *text, raw_list *paths)
{
    skip_spaces(text);
    for (str raw; (raw = take_raw(text, true)).length;)
        VEC_PUSH(paths, raw);
}

static void expand_paths(struct reader *reader, const struct scope *scope, raw_list *raws,
                         string_list *paths)
{
    VEC_EACH (raw, raws)
        VEC_PUSH(paths, path_normalize(reader->arena, expand(reader, scope, *raw)));
    VEC_FREE(raws);
}

// The edge's own binding beats its rule's, which beats the file's.
static uint32_t find_pool(struct reader *reader, const struct scope *own, str rule)
{
    str raw = look_up(reader, own, rule, true);
    bool is_own = map_get(&own->variables, hash_key(STR("pool"))) != MAP_ABSENT;
    str name =
        is_own || !raw.length ? look_up(reader, own, STR("pool"), false) : expand(reader, own, raw);
    for (uint32_t i = 0; name.length && i < reader->manifest->pools.count; i++)
        if (str_is(str_trim(name), reader->manifest->pools.items[i].name))
            return i;
    return NO_INDEX;
}

static bool read_edge(struct file *file)
{
    struct reader *reader = file->reader;
    raw_list outputs = {0}, inputs = {0}, validations = {0};
    do
        take_paths(&file->rest, &outputs);
    while (str_cut_prefix(&file->rest, "|"));
    bool ok = (outputs.count && str_cut_prefix(&file->rest, ":")) ||
              fail(file, "expected outputs and a ':'");
    skip_spaces(&file->rest);
    str rule = take_name(&file->rest, true);
    take_paths(&file->rest, &inputs);
    struct edge edge = {.explicit_inputs = inputs.count};
    if (!str_starts(file->rest, "||") && !str_starts(file->rest, "|@") &&
        str_cut_prefix(&file->rest, "|"))
        take_paths(&file->rest, &inputs);
    edge.real_inputs = inputs.count;
    if (str_cut_prefix(&file->rest, "||"))
        take_paths(&file->rest, &inputs);
    if (str_cut_prefix(&file->rest, "|@"))
        take_paths(&file->rest, &validations);

    struct scope own = {.outer = file->scope};
    size_t value_count = reader->values.count;
    ok = ok && read_bindings(file, &own, true);
    expand_paths(reader, &own, &outputs, &edge.outputs);
    expand_paths(reader, &own, &inputs, &edge.inputs);
    edge.pool = find_pool(reader, &own, rule);
    VEC_PUSH(&reader->manifest->edges, edge);
    reader->values.count = value_count;
    map_free(&own.variables);
    VEC_FREE(&validations);
    return ok;
}

static bool read_include(struct file *file, bool has_own_scope)
{
    struct reader *reader = file->reader;
    const char *name =
        arena_copy(&reader->scratch, expand(reader, file->scope, take_raw(&file->rest, true)));
    if (file->depth == DEPTH_LIMIT || !reader->files_left--)
        return fail(file, "too many files include each other");
    struct scope own = {.outer = file->scope};
    bool ok = read_file(reader, has_own_scope ? &own : file->scope, name, file->depth + 1);
    map_free(&own.variables);
    map_free(&own.rule_pools);
    return ok;
}

static bool read_statement(struct file *file)
{
    str word = take_name(&file->rest, true), raw = STR("");
    skip_spaces(&file->rest);
    if (!file->reader->bytes_left)
        return fail(file, "the manifest is larger than 1 GiB");
    if (str_is(word, "build"))
        return read_edge(file);
    if (STR_IS_ANY(word, "rule", "pool"))
        return read_rule_or_pool(file, str_is(word, "rule"));
    if (STR_IS_ANY(word, "include", "subninja"))
        return read_include(file, str_is(word, "subninja"));
    if (str_is(word, "default")) {
        take_raw(&file->rest, false);
        return true;
    }
    if (!read_value(file, word, &raw))
        return false;
    bind(file->reader, &file->scope->variables, word, expand(file->reader, file->scope, raw));
    return true;
}

static bool read_file(struct reader *reader, struct scope *scope, const char *name, int depth)
{
    struct file file = {reader, scope, path_join(&reader->scratch, reader->folder, name),
                        .depth = depth};
    struct buffer content = {0};
    struct error cause;
    // A pipe or a terminal could keep us waiting for ever.
    if (file_exists(file.path) && !file_is_regular(file.path))
        return error_set(reader->error, "%s: not a regular file", file.path);
    bool ok = input_read_file(file.path, reader->bytes_left, &content, &cause) ||
              error_set(reader->error, "%s: %s", file.path, cause.message);
    reader->bytes_left -= MIN(reader->bytes_left, content.length);
    file.whole.length = content.length;
    file.whole.data = buffer_finish(&content, &reader->scratch);
    for (file.rest = file.whole; ok && (next_line(&file), file.rest.length);)
        ok = read_statement(&file);
    return ok;
}

bool ninja_manifest_read(struct ninja_manifest *manifest, const char *folder, const char *name,
                         struct arena *arena, struct error *error)
{
    *manifest = (struct ninja_manifest){0};
    VEC_PUSH(&manifest->pools, (struct pool){"console", 1});
    struct reader reader = {manifest,
                            folder,
                            arena,
                            .error = error,
                            .bytes_left = SIZE_LIMIT,
                            .files_left = FILE_LIMIT};
    struct scope scope = {0};
    bool ok = read_file(&reader, &scope, name, 0);
    map_free(&scope.variables);
    map_free(&scope.rule_pools);
    VEC_FREE(&reader.values);
    arena_free(&reader.scratch);
    return ok;
}

void ninja_manifest_free(struct ninja_manifest *manifest)
{
    VEC_EACH (edge, &manifest->edges) {
        VEC_FREE(&edge->outputs);
        VEC_FREE(&edge->inputs);
    }
    VEC_FREE(&manifest->edges);
    VEC_FREE(&manifest->pools);
}
