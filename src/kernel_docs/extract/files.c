#include "kernel_docs/extract/files.h"

#include <dirent.h>
#include <errno.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/formats/source_text.h"

enum {
    SIZE_LIMIT = 64 << 20,
    MAX_PATH_LENGTH = 4096,
};

struct project_files project_files_open(const char *root, struct arena *arena)
{
    return (struct project_files){
        .root = root, .real_root = path_resolve(arena, root), .arena = arena};
}

void project_files_close(struct project_files *files)
{
    map_free(&files->kinds);
    map_free(&files->folder_ids);
    map_free(&files->linked_folders);
}

static enum file_kind examine(struct project_files *files, const char *path)
{
    const char *whole = path_join(files->arena, files->real_root, path);
    if (!file_exists(whole))
        return FILE_ABSENT;
    const char *real = path_resolve(files->arena, whole);
    if (!path_is_within(real, files->real_root))
        return FILE_OUTSIDE;
    if (!file_is_folder(real))
        return file_is_regular(real) ? FILE_REGULAR : FILE_SPECIAL;
    // Links could make a loop, or a tree of any size, so each is followed by one way only.
    const char *folder =
        path_resolve(files->arena, arena_copy(files->arena, path_folder(str_from(whole))));
    uint64_t link =
        hash_key(str_from(path_join(files->arena, folder, path_name(str_from(path)).data)));
    size_t count = files->linked_folders.count;
    return map_get_or_put(&files->linked_folders, link, count) == count &&
                   !path_is_within(folder, real)
               ? FILE_FOLDER
               : FILE_SPECIAL;
}

static string_list list_folder(struct project_files *files, const char *path)
{
    string_list paths = {0};
    const char *whole = path_join(files->arena, files->root, path);
    DIR *folder = opendir(whole);
    if (!folder && errno == ENOMEM)
        memory_exhausted();
    if (!folder)
        files->trouble =
            arena_printf(files->arena, "%s cannot be listed: %s", whole, strerror(errno));
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (STR_IS_ANY(str_from(entry->d_name), ".", ".."))
            continue;
        ARENA_PUSH(files->arena, &paths, path_join(files->arena, path, entry->d_name));
        if (entry->d_type == DT_REG || entry->d_type == DT_DIR)
            map_put(&files->kinds, hash_key(str_from(*VEC_LAST(&paths))),
                    entry->d_type == DT_REG ? FILE_REGULAR : FILE_FOLDER);
    }
    if (folder)
        closedir(folder);
    VEC_SORT(&paths, string_pointer_compare);
    VEC_EACH (entry, &paths)
        if (map_get(&files->kinds, hash_key(str_from(*entry))) == MAP_ABSENT)
            map_put(&files->kinds, hash_key(str_from(*entry)), examine(files, *entry));
    return paths;
}

string_list project_folder(struct project_files *files, str path)
{
    uint32_t id = map_get(&files->folder_ids, hash_key(path));
    if (id != MAP_ABSENT)
        return files->folders.items[id];
    if (project_file_kind(files, path) != FILE_FOLDER)
        return (string_list){0};
    string_list paths = list_folder(files, arena_copy(files->arena, path));
    map_put(&files->folder_ids, hash_key(path), files->folders.count);
    ARENA_PUSH(files->arena, &files->folders, paths);
    return paths;
}

enum file_kind project_file_kind(struct project_files *files, str path)
{
    if (str_is(path, "."))
        return FILE_FOLDER;
    if (str_starts(path, "/") || str_starts(path, "../") || str_is(path, ".."))
        return FILE_OUTSIDE;
    uint32_t kind = map_get(&files->kinds, hash_key(path));
    if (kind != MAP_ABSENT || path.length > MAX_PATH_LENGTH)
        return kind == MAP_ABSENT ? FILE_ABSENT : kind;
    enum file_kind above = project_file_kind(files, path_folder(path));
    if (above != FILE_FOLDER)
        return above == FILE_OUTSIDE ? FILE_OUTSIDE : FILE_ABSENT;
    project_folder(files, path_folder(path));
    kind = map_get(&files->kinds, hash_key(path));
    return kind == MAP_ABSENT ? FILE_ABSENT : kind;
}

bool project_file_read(const struct project_files *files, const char *path, struct arena *arena,
                       str *text, struct error *error)
{
    return source_text_read(path_join(arena, files->root, path), SIZE_LIMIT, arena, text, error);
}
