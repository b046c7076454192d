#include "common/compiler/response_file.h"

#include <sys/stat.h>

#include "common/base/argv.h"
#include "common/base/file.h"

// The last two are totals for one command, since its files may include each other.
enum {
    MAX_DEPTH = 16,
    MAX_FILES = 2000,
    MAX_MIB = 64,
};

struct expansion {
    enum response_file_use use;
    struct arena *arena;
    string_list *expanded;
    int depth, files;
    size_t bytes;
    bool failed;
    struct error *error;
};

static void expand_args(struct expansion *expansion, const string_list *args);

static bool read_within_limits(const struct expansion *expansion, const char *path, str *content,
                               struct error *error)
{
    if (expansion->depth == MAX_DEPTH)
        return error_set(error, "%s: response files are nested more than %d deep", path, MAX_DEPTH);
    if (expansion->files == MAX_FILES)
        return error_set(error, "%s: the command has more than %d response files", path, MAX_FILES);
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(error, "cannot read %s", path);
    if (expansion->use == RESPONSE_FILE_PEEK && !S_ISREG(status.st_mode))
        return error_set(error, "%s is not a regular file", path);
    if (expansion->bytes + (size_t)status.st_size > (size_t)MAX_MIB << 20)
        return error_set(error, "%s: the command's response files exceed %d MiB", path, MAX_MIB);
    return file_read(path, expansion->arena, content, error);
}

static bool expand_file(struct expansion *expansion, const char *path)
{
    str content = STR("");
    struct error error;
    if (!read_within_limits(expansion, path, &content, &error)) {
        if (!expansion->failed)
            *expansion->error = error;
        expansion->failed = true;
        return false;
    }
    string_list args = {0};
    argv_split_file(content, expansion->arena, &args);
    expansion->files++;
    expansion->bytes += content.length;
    expansion->depth++;
    expand_args(expansion, &args);
    expansion->depth--;
    VEC_FREE(&args);
    return true;
}

static void expand_options_files(struct expansion *expansion, str paths)
{
    while (paths.length) {
        const char *path = arena_copy(expansion->arena, str_next(&paths, ','));
        if (!expand_file(expansion, path))
            ARGV_ADD(expansion->expanded, "--options-file", path);
    }
}

static void expand_args(struct expansion *expansion, const string_list *args)
{
    for (size_t i = 0; i < args->count; i++) {
        const char *arg = args->items[i];
        str value = str_from(arg);
        str name = str_next(&value, '=');
        bool is_options_file = STR_IS_ANY(name, "--options-file", "-optf");
        if (is_options_file && value.length) {
            expand_options_files(expansion, value);
        } else if (is_options_file && i + 1 < args->count) {
            i++;
            expand_options_files(expansion, str_from(args->items[i]));
        } else if (arg[0] != '@' || !expand_file(expansion, arg + 1)) {
            VEC_PUSH(expansion->expanded, arg);
        }
    }
}

bool response_file_expand(const string_list *args, enum response_file_use use, struct arena *arena,
                          string_list *expanded, struct error *error)
{
    struct expansion expansion = {.use = use, .arena = arena, .expanded = expanded, .error = error};
    expand_args(&expansion, args);
    return !expansion.failed;
}
