#include "build_time/model/system_headers.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"

// A header with one of these in its path is installed, even if that is inside the project.
static const char *const package_folders[] = {
    "/site-packages/", "/dist-packages/",       "/.pixi/",
    "/.conda/",        "/miniconda3/",          "/anaconda3/",
    "/miniforge3/",    "/mambaforge/",          "/micromamba/",
    "/SDKs/",          "/Windows Kits/",        "/VC/Tools/MSVC/",
    ":/Program Files", "/sysroot/usr/include/",
};

static const char *const system_roots[] = {
    "/usr/",        "/lib/",    "/opt/rocm",      "/opt/cuda",   "/opt/conda/",
    "/opt/nvidia/", "/opt/rh/", "/opt/homebrew/", "/nix/store/",
};

// What comes before one of these is the prefix of a compiler, of CUDA, of ROCm or of Python.
static const char *const landmarks[] = {
    "/lib/clang/",
    "/lib/gcc/",
    "/include/c++/",
    "/include/python3",
    "/include/crt/host_config.h",
    "/include/cuda_runtime_api.h",
    "/include/hip/hip_version.h",
    "/include/hip/hip_runtime_api.h",
    "/targets/x86_64-linux/include/",
    "/targets/sbsa-linux/include/",
};

static void add_prefix(struct profile *profile, str prefix)
{
    map_put(&profile->system_prefixes, hash_key(prefix), 0);
}

// `tried` has the prefixes that were looked for on the disk.
static void find_conda_prefix(struct profile *profile, str path, struct map *tried)
{
    size_t end = str_find(path, "/include/");
    str prefix = str_take(path, end);
    if (end == STR_NOT_FOUND || map_get(tried, hash_key(prefix)) != MAP_ABSENT)
        return;
    map_put(tried, hash_key(prefix), 0);
    struct arena arena = {0};
    if (file_is_folder(arena_printf(&arena, "%.*s/conda-meta", STR_ARG(prefix))))
        add_prefix(profile, prefix);
    arena_free(&arena);
}

struct prefix_search {
    struct profile *profile;
    struct map headers, prefixes; // that have been examined
};

static void examine_header(struct prefix_search *search, name_id header)
{
    if (map_get(&search->headers, header) != MAP_ABSENT)
        return;
    map_put(&search->headers, header, 0);
    str path = profile_text(search->profile, header);
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        size_t end = str_find(path, landmarks[i]);
        if (end != STR_NOT_FOUND)
            add_prefix(search->profile, str_take(path, end));
    }
    find_conda_prefix(search->profile, path, &search->prefixes);
}

void system_headers_find_prefixes(struct profile *profile)
{
    struct prefix_search search = {.profile = profile};
    VEC_EACH (header, &profile->headers)
        examine_header(&search, header->name);
    VEC_EACH (schedule, &profile->schedules)
        VEC_EACH (step, &schedule->steps)
            VEC_EACH (header, &step->headers)
                examine_header(&search, *header);
    map_free(&search.headers);
    map_free(&search.prefixes);
}

// A prefix may be the home folder, with the project in it, so only its usual folders count.
static bool is_below_prefix(const struct profile *profile, str path)
{
    str rest = path;
    while (rest.length) {
        str prefix = str_take(path, MAX(path.length - rest.length, 1) - 1);
        str folder = str_next(&rest, '/');
        if (STR_IS_ANY(folder, "include", "lib", "lib64", "targets") &&
            map_get(&profile->system_prefixes, hash_key(prefix)) != MAP_ABSENT &&
            !str_is(prefix, text_or(profile->build.root, "")))
            return true;
    }
    return false;
}

bool is_system_header(const struct profile *profile, str path)
{
    size_t root_length = path.length - profile_short_path(profile, path).length;
    str below_root = str_drop(path, MAX(root_length, 1) - 1); // with its slash
    for (size_t i = 0; i < COUNT_OF(package_folders); i++)
        if (str_contains(below_root, package_folders[i]))
            return true;
    if (is_below_prefix(profile, path))
        return true;
    // Containers often have the project in /usr/src.
    if (root_length || str_starts(path, "/usr/src/") || str_starts(path, "/usr/local/src/"))
        return false;
    for (size_t i = 0; i < COUNT_OF(system_roots); i++)
        if (str_starts(path, system_roots[i]))
            return true;
    return false;
}
