// Walks an extension's tree, less what git ignores, other people's code, tests and examples.
#include "kernel_docs/extract/extension.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "kernel_docs/extract/git.h"

enum {
    MAX_ENTRIES = 200 * 1000,
    MAX_DEPTH = 100,
};

struct top_package {
    const char *name, *folder;
    size_t file_count;
};

struct tree_walk {
    struct manifest *manifest;
    struct project_files *files;
    struct map ignored;
    size_t entry_count;
    string_list native, loose_python; // the second are in no package
    VEC(struct top_package) packages;
};

backend_set extension_backends_of(str path)
{
    str extension = path_extension(path);
    if (str_is(extension, ".cu"))
        return BACKEND(CUDA) | BACKEND(ROCM);
    if (str_is(extension, ".hip"))
        return BACKEND(ROCM);
    if (STR_IS_ANY(extension, ".mm", ".metal"))
        return BACKEND(METAL);
    if (str_is(extension, ".sycl"))
        return BACKEND(XPU);
    return NATIVE_BACKENDS;
}

bool extension_is_third_party(str folder_name)
{
    return STR_IS_ANY(folder_name, "third_party", "third-party", "thirdparty", "3rdparty",
                      "3rd_party", "external", "extern", "vendor", "deps", "_deps", ".deps",
                      "node_modules", "site-packages");
}

static bool has_entry(const struct tree_walk *walk, const char *folder, const char *name)
{
    return project_file_kind(walk->files, str_from(path_join(walk->files->arena, folder, name))) !=
           FILE_ABSENT;
}

static bool is_skipped(const struct tree_walk *walk, const char *folder, bool is_in_package)
{
    str name = path_name(str_from(folder));
    if (extension_is_third_party(name) || STR_IS_ANY(name, "test", "tests", "__pycache__"))
        return true;
    if (!is_in_package && STR_IS_ANY(name, "build", "dist", "bench", "benchmark", "benchmarks",
                                     "examples", "tutorials", "docs"))
        return true;
    // A link, a submodule, a virtual environment or a build folder.
    return !file_is_direct(walk->files->root, folder) || has_entry(walk, folder, ".git") ||
           has_entry(walk, folder, "pyvenv.cfg") || has_entry(walk, folder, "CMakeCache.txt");
}

static void add_file(struct tree_walk *walk, const char *path, const char *package)
{
    struct arena *arena = walk->files->arena;
    str name = path_name(str_from(path));
    str extension = path_extension(name);
    str stem = path_stem(name);
    if (source_path_is_unit(name) ||
        STR_IS_ANY(extension, ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp")) {
        if (file_is_direct(walk->files->root, path))
            ARENA_PUSH(arena, &walk->native, path);
    } else if (!STR_IS_ANY(extension, ".py", ".pyi") || str_contains(stem, ".")) {
        return;
    } else if (package) {
        const char *module = package;
        if (!str_is(stem, "__init__"))
            module = arena_printf(arena, "%s.%.*s", package, STR_ARG(stem));
        ARENA_PUSH(arena, &walk->manifest->python_files, (struct python_file){path, module});
    } else if (!STR_IS_ANY(stem, "setup", "conftest") && !str_starts(stem, "test_")) {
        ARENA_PUSH(arena, &walk->loose_python, path);
    }
}

// `outer` is the dotted name of the package that holds `folder`, or null.
static void add_folder(struct tree_walk *walk, const char *folder, const char *outer, int depth)
{
    struct arena *arena = walk->files->arena;
    const char *name = path_name(str_from(depth ? folder : walk->files->real_root)).data;
    const char *package = NULL;
    if (outer)
        package = arena_printf(arena, "%s.%s", outer, name);
    else if (has_entry(walk, folder, "__init__.py") && !strpbrk(name, ".-"))
        package = name;
    size_t files_before = walk->manifest->python_files.count;
    string_list paths = project_folder(walk->files, str_from(folder));
    walk->entry_count += paths.count;
    VEC_EACH (path, &paths) {
        if (walk->entry_count > MAX_ENTRIES || str_starts(path_name(str_from(*path)), ".") ||
            map_get(&walk->ignored, hash_key(str_from(*path))) != MAP_ABSENT)
            continue;
        enum file_kind kind = project_file_kind(walk->files, str_from(*path));
        if (kind == FILE_REGULAR)
            add_file(walk, *path, package);
        else if (kind == FILE_FOLDER && depth < MAX_DEPTH && !is_skipped(walk, *path, package))
            add_folder(walk, *path, package, depth + 1);
    }
    if (package && !outer)
        ARENA_PUSH(arena, &walk->packages,
                   (struct top_package){package, folder,
                                        walk->manifest->python_files.count - files_before});
}

// Outside a repository nothing is ignored.
static bool read_ignored(struct tree_walk *walk, struct error *error)
{
    str output;
    if (!git_run(walk->files->root,
                 GIT_ARGUMENTS("ls-files", "-z", "--others", "--ignored", "--exclude-standard",
                               "--directory"),
                 NULL, walk->files->arena, &output, error))
        return git_excuse(error);
    while (output.length) {
        str path = str_next(&output, '\0');
        str_cut_suffix(&path, "/");
        map_put(&walk->ignored, hash_key(path), 0);
    }
    return true;
}

// A kernel for each set of backends. With a database, the tree gives only the headers.
static void add_native_files(const struct tree_walk *walk)
{
    struct manifest *manifest = walk->manifest;
    struct arena *arena = walk->files->arena;
    struct map ids = {0};
    VEC_EACH (path, &walk->native) {
        if (manifest->database && source_path_is_unit(str_from(*path)))
            continue;
        backend_set backends = extension_backends_of(str_from(*path));
        uint32_t id = map_get_or_put(&ids, backends, manifest->kernels.count);
        if (id == manifest->kernels.count)
            ARENA_PUSH(arena, &manifest->kernels, (struct kernel){.backend = backends});
        ARENA_PUSH(arena, &manifest->kernels.items[id].sources,
                   (struct listed_file){*path, 1, false});
    }
    map_free(&ids);
}

static void mark_generated_units(const struct tree_walk *walk)
{
    struct map in_tree = {0};
    VEC_EACH (path, &walk->native)
        map_put(&in_tree, hash_key(str_from(*path)), 0);
    VEC_EACH (kernel, &walk->manifest->kernels)
        VEC_EACH (source, &kernel->sources)
            source->is_generated =
                map_get(&in_tree, hash_key(str_from(source->path))) == MAP_ABSENT;
    map_free(&in_tree);
}

static bool is_named_after(const char *package, const char *project)
{
    for (; *package && project && *project; package++, project++)
        if ((*package | ' ') != (*project | ' ') && !(*package == '_' && *project == '-'))
            return false;
    return project && !*package && !*project;
}

// "NAME", or a pattern such as "NAME*" or "NAME.*".
static bool has_quoted_name(str text, const char *name)
{
    for (str rest = text; rest.length; rest = str_drop(rest, 1)) {
        str after = str_drop(rest, 1);
        if (strchr("\"'", rest.data[0]) && str_cut_prefix(&after, name) && after.length &&
            strchr("\"'*.", after.data[0]))
            return true;
    }
    return false;
}

// Whether a package is installed beside the main one, judging by the build scripts' `packages`.
static bool is_sibling(const struct tree_walk *walk, const struct top_package *package,
                       const struct top_package *main)
{
    str name = str_from(package->name), scripts = walk->manifest->build_scripts;
    if (package == main || str_starts(name, "_") ||
        !str_equal(path_folder(str_from(package->folder)), path_folder(str_from(main->folder))) ||
        STR_IS_ANY(name, "tools", "scripts", "ci", "build_tools", "build_utils"))
        return false;
    str list = str_drop(scripts, str_find(scripts, "packages"));
    list = str_take(list, MIN(str_find(list, ")"), str_find(list, "\n\n")));
    bool names_package = has_quoted_name(list, package->name);
    if (str_contains(list, "exclude") && !str_contains(list, "include"))
        return !names_package;
    return names_package || !has_quoted_name(list, main->name);
}

// `wanted` if it is there; the package that has the project's name; or else the largest.
static const struct top_package *find_main_package(const struct tree_walk *walk, const char *wanted)
{
    const struct top_package *named = NULL, *largest = NULL;
    VEC_EACH (package, &walk->packages) {
        if (wanted && strcmp(package->name, wanted) == 0)
            return package;
        if (!named && is_named_after(package->name, walk->manifest->name))
            named = package;
        if (!largest || package->file_count > largest->file_count)
            largest = package;
    }
    return named ? named : largest;
}

// With no package, each file is a module.
static void choose_package(const struct tree_walk *walk, const char *wanted)
{
    struct manifest *manifest = walk->manifest;
    struct arena *arena = walk->files->arena;
    extension_read_metadata(manifest, walk->files, STR("."));
    const struct top_package *chosen = find_main_package(walk, wanted);
    if (chosen) {
        manifest->package = chosen->name;
        for (str folder = path_folder(str_from(chosen->folder));
             !manifest->name && !str_is(folder, "."); folder = path_folder(folder))
            extension_read_metadata(manifest, walk->files, folder);
        VEC_EACH (package, &walk->packages)
            if (is_sibling(walk, package, chosen))
                ARENA_PUSH(arena, &manifest->other_packages, package->name);
        return;
    }
    manifest->package = "";
    VEC_EACH (path, &walk->loose_python) {
        const char *module = arena_copy(arena, path_stem(path_name(str_from(*path))));
        ARENA_PUSH(arena, &manifest->python_files, (struct python_file){*path, module});
        if (is_named_after(module, manifest->name))
            manifest->package = module;
    }
}

// The name becomes that of a file.
static void choose_name(struct manifest *manifest, const struct project_files *files)
{
    if (!manifest->name && *manifest->package)
        manifest->name = manifest->package;
    if (!manifest->name || !*manifest->name)
        manifest->name = path_name(str_from(files->real_root)).data;
    char *name = arena_copy(files->arena, str_from(manifest->name));
    for (char *c = name; *c; c++)
        if (!char_is_word(*c) && (c == name || !strchr(".-", *c)))
            *c = '_';
    manifest->name = name;
}

bool extension_read(struct manifest *manifest, struct project_files *files,
                    struct read_options options, struct error *error)
{
    *manifest = (struct manifest){
        .is_extension = true, .build_scripts = STR(""), .backends = NATIVE_BACKENDS};
    struct tree_walk walk = {.manifest = manifest, .files = files};
    bool ok = read_ignored(&walk, error);
    if (ok)
        add_folder(&walk, ".", NULL, 0);
    map_free(&walk.ignored);
    if (!ok)
        return false;
    if (walk.entry_count > MAX_ENTRIES)
        return error_set(error, "%s has more than 200,000 files; pass the folder of one project",
                         files->real_root);
    if (!options.is_for_diff && !extension_read_database(manifest, files, error))
        return false;
    mark_generated_units(&walk);
    add_native_files(&walk);
    choose_package(&walk, options.package);
    choose_name(manifest, files);
    return true;
}
