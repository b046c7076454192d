#include "workspace/cmake/passed.h"

#include <inttypes.h>

#include "common/base/argv.h"
#include "common/base/hash.h"
#include "common/base/secret.h"
#include "common/cmake/cache.h"
#include "workspace/container/stored.h"

// CMake drops the spaces around flags.
const char *passed_fingerprint(const char *name, const char *value, struct arena *arena)
{
    str trimmed = str_trim(str_from(value));
    return arena_printf(arena, "%s %zu %" PRIu64, name, trimmed.length, hash_key(trimmed));
}

static const char *name_of(str fingerprint, struct arena *arena)
{
    return arena_copy(arena, str_next(&fingerprint, ' '));
}

// The part of `text` that has the fingerprint, or null.
static const char *find_value(str fingerprint, str text, struct arena *arena)
{
    int64_t length = 0;
    str_next(&fingerprint, ' ');
    if (!str_to_count(str_next(&fingerprint, ' '), &length))
        return NULL;
    if (!length)
        return "";
    uint64_t digest = strtoull(arena_copy(arena, fingerprint), NULL, 10);
    for (; text.length >= (size_t)length; text = str_drop(text, 1))
        if (hash_key(str_take(text, (size_t)length)) == digest)
            return arena_copy(arena, str_take(text, (size_t)length));
    return NULL;
}

// A short value could be guessed from its digest, so one that is not in the cache gets only its
// name.
bool passed_record(const struct builder *builder, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    struct arena *arena = workspace->arena;
    if (!workspace->settings.passed_names.count)
        return true;
    str cache = builder_read_file(builder, CMAKE_CACHE_FILE);
    struct buffer text = {0};
    buffer_append(&text, builder_read_file(builder, STORED_PASSED_FILE));
    VEC_EACH (name, &workspace->settings.passed_names) {
        const char *value =
            argv_suffix(&workspace->settings.environment, arena_printf(arena, "%s=", *name));
        const char *fingerprint = passed_fingerprint(*name, value, arena);
        bool is_cached = find_value(str_from(fingerprint), cache, arena);
        const char *line = arena_printf(arena, "\n%s\n", is_cached ? fingerprint : *name);
        if (!str_contains(buffer_str(&text), line))
            buffer_puts(&text, line);
    }
    bool ok = workspace->runner->write_file(builder->folder, STORED_PASSED_FILE, buffer_str(&text),
                                            error);
    buffer_free(&text);
    return ok;
}

void passed_mask_earlier(const struct builder *builder)
{
    struct arena *arena = builder->workspace->arena;
    string_list *secrets = &builder->workspace->settings.secrets;
    str lines = builder_read_file(builder, STORED_PASSED_FILE);
    if (!lines.length)
        return;
    str cache = builder_read_file(builder, CMAKE_CACHE_FILE);
    while (lines.length) {
        str line = str_next(&lines, '\n');
        const char *name = name_of(line, arena);
        secrets_add(secrets, name, getenv(name), arena);
        secrets_add(secrets, name, find_value(line, cache, arena), arena);
    }
}

static void pass(struct workspace *workspace, const char *name, const char *value)
{
    struct settings *settings = &workspace->settings;
    VEC_PUSH(&settings->environment, arena_printf(workspace->arena, "%s=%s", name, value));
    VEC_PUSH(&settings->passed_names, name);
    secrets_add(&settings->secrets, name, value, workspace->arena);
}

void passed_restore_cached(const struct builder *builder)
{
    struct workspace *workspace = builder->workspace;
    str cache = builder_read_file(builder, CMAKE_CACHE_FILE);
    for (str lines = builder_read_file(builder, STORED_PASSED_FILE); lines.length;) {
        str line = str_next(&lines, '\n');
        const char *name = name_of(line, workspace->arena);
        const char *value = find_value(line, cache, workspace->arena);
        const char *prefix = arena_printf(workspace->arena, "%s=", name);
        if (value && !argv_suffix(&workspace->settings.environment, prefix))
            pass(workspace, name, value);
    }
}

void passed_restore(struct builder *builder, const char **fingerprint)
{
    struct arena *arena = builder->workspace->arena;
    const char *name = name_of(str_from(*fingerprint), arena);
    str cache = builder_read_file(builder, CMAKE_CACHE_FILE);
    const char *value = text_or(find_value(str_from(*fingerprint), cache, arena), getenv(name));
    if (!value) {
        builder->missing_variable = name;
        return;
    }
    *fingerprint = passed_fingerprint(name, value, arena);
    pass(builder->workspace, name, value);
}
