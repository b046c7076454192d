// Whatever a build folder holds, its figures add up, and its snapshot gives the same report.
// The input is a name for `why`, and then the files, each after a form feed and a line with its
// path. One whose path ends in .zst is packed as `kernkit profile` does it. "/@" in a file stands
// for the folder.
#include "build_time/import/analyze.h"
#include "build_time/record/pack.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "profile_checks.h"
#include "scratch_folder.h"

enum {
    MAX_FILES = 32
};

static void write_file(const char *folder, str content, struct arena *arena)
{
    struct error error;
    struct pack_sizes sizes;
    struct buffer text = {0};
    str name = str_next(&content, '\n');
    bool is_packed = str_cut_suffix(&name, ".zst");
    while (str_contains(content, "/@")) {
        size_t at = str_find(content, "/@");
        buffer_append(&text, str_take(content, at));
        buffer_puts(&text, folder);
        content = str_drop(content, at + strlen("/@"));
    }
    buffer_append(&text, content);
    const char *path = arena_copy(arena, name);
    bool is_inside = *path && *path != '/' && !str_contains(name, "..");
    if (is_inside) {
        bool is_written = file_write_below(folder, path, buffer_str(&text), &error);
        if (is_written && is_packed)
            pack_file(path_join(arena, folder, path), &sizes, &error);
    }
    buffer_free(&text);
}

static struct profile *analyze(const char **path, struct error *error)
{
    return analyze_paths(&(string_list){path, 1, 1},
                         &(struct analyze_options){.reading.threads = 1, .is_for_saving = true},
                         error);
}

static void check_snapshot(const struct profile *profile, const char *path)
{
    struct error error;
    CHECK(snapshot_save(profile, path, &error));
    struct profile *loaded = analyze(&path, &error);
    if (!loaded)
        fprintf(stderr, "%s\n", error.message);
    CHECK(loaded != NULL);
    const struct report_options options = {.top = 0};
    json_t *before = report_json(profile, &options);
    json_t *after = report_json(loaded, &options);
    CHECK(json_equal(before, after));
    json_decref(before);
    json_decref(after);
    profile_free(loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error;
    const char *top = scratch_folder(&arena);
    const char *folder = path_join(&arena, top, "build");
    str rest = {size ? (const char *)data : "", size};
    struct query query = query_parse(arena_copy(&arena, str_trim(str_next(&rest, '\f'))), &arena);
    CHECK(folder_create(folder, &error));
    for (size_t i = 0; rest.length && i < MAX_FILES; i++)
        write_file(folder, str_next(&rest, '\f'), &arena);

    struct profile *profile = analyze(&folder, &error);
    if (profile) {
        check_sums(profile);
        check_questions(profile, &query);
        check_snapshot(profile, path_join(&arena, top, "snapshot"));
    }
    profile_free(profile);
    CHECK(folder_remove(top, &error));
    arena_free(&arena);
    return 0;
}
