#include "compile/analyze.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/shim_protocol.h"
#include "compile/database.h"
#include "compile/gaps.h"
#include "compile/intake.h"
#include "compile/tally.h"
#include "compile/trace_name.h"
#include "compile/units.h"

enum {
    SKIPPED_FILES_NAMED = 5
};

static bool is_part_of_the_build(str folder)
{
    return !str_is(path_name(folder), ".git") && !str_ends(folder, SHIM_UNFINISHED_SUFFIX) &&
           !shim_is_cmake_probe(folder);
}

// A project that asks for traces itself leaves them in the build folder of `kernkit profile` too,
// where they would count twice. Only the objects matter there. And `gzip -k` leaves a second copy.
static void drop_second_copies(struct profile *profile)
{
    string_list builds = {0};
    struct map listed = {0};
    VEC_EACH (file, &profile->inputs.files) {
        str folder = str_from(file->path);
        map_put(&listed, hash_key(folder), 0);
        if (str_cut_suffix(&folder, PROFILE_FOLDER_MARKER))
            VEC_PUSH(&builds, arena_printf(&profile->arena, "%.*s" PROFILE_BUILD_FOLDER "/",
                                           STR_ARG(folder)));
    }
    size_t kept = 0;
    VEC_EACH (file, &profile->inputs.files) {
        str plain = trace_name_uncompressed(str_from(file->path));
        bool is_copy =
            !str_is(plain, file->path) && map_get(&listed, hash_key(plain)) != MAP_ABSENT;
        VEC_EACH (build, &builds)
            is_copy |= str_starts(str_from(file->path), *build);
        if (!is_copy || file->named || database_is_object(str_from(file->path)))
            profile->inputs.files.items[kept++] = *file;
    }
    profile->inputs.files.count = kept;
    VEC_FREE(&builds);
    map_free(&listed);
}

static void explain_no_trace(const struct profile *profile, const string_list *paths,
                             struct error *error)
{
    struct buffer text = {0};
    buffer_printf(&text, "no usable compile-time trace in %s%s", paths->items[0],
                  paths->count > 1 ? " or the other paths" : "");
    for (size_t i = 0; i < MIN(profile->skipped.count, SKIPPED_FILES_NAMED); i++)
        buffer_printf(&text, "\n  %s: %s", profile->skipped.items[i].path,
                      profile->skipped.items[i].reason);
    if (profile->skipped.count > SKIPPED_FILES_NAMED)
        buffer_printf(&text, "\n  and %zu more", profile->skipped.count - SKIPPED_FILES_NAMED);
    error_set(
        error,
        "%.*s\n"
        "`kernkit profile` builds a project and records every pass. To make traces yourself:\n"
        "  clang, host     -ftime-trace\n"
        "  clang, device   -Xarch_gfx90a -Wp,-ftime-trace=UNIT-gfx90a.json\n"
        "  nvcc            --fdevice-time-trace=- --time nvcc.csv\n"
        "  lld             -Wl,--time-trace",
        STR_ARG(str_take(buffer_str(&text), sizeof error->message * 3 / 4)));
    buffer_free(&text);
}

struct profile *analyze_paths(const string_list *paths, const struct trace_options *options,
                              struct error *error)
{
    struct profile *profile = profile_create();
    bool ok = walk_paths(&profile->inputs, paths, is_part_of_the_build, &profile->arena, error);
    if (ok) {
        drop_second_copies(profile);
        intake_files(profile, options);
        units_build(profile);
        ok = profile->units.count || profile->links.count;
        if (!ok)
            explain_no_trace(profile, paths, error);
    }
    if (!ok) {
        profile_free(profile);
        return NULL;
    }
    tally_function_families(profile, options->threads);
    gaps_find(profile);
    return profile;
}
