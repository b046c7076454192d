#include "kernel_docs/extract/files.h"

#include <dirent.h>
#include <errno.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/formats/source_text.h"

enum {
    MAX_FILE_SIZE = 64 << 20,
    MAX_PATH_LENGTH = 4096,
};

struct project_files project_files_open(const char *root, struct arena *arena)
{
    return (struct project_files){
        .root = root, .real_root = path_resolve(arena, path_absolute(arena, root)), .arena = arena};
}

void project_files_close(struct project_files *files)
{
    map_free(&files->kinds);
    map_free(&files->folder_ids);
    map_free(&files->linked_folders);
}

static enum file_kind kind_on_disk(struct project_files *files, const char *path)
{
    const char *full_path = path_join(files->arena, files->real_root, path);
    if (!file_exists(full_path))
        return FILE_ABSENT;
    const char *real = path_resolve(files->arena, full_path);
    if (!path_is_within(real, files->real_root))
        return FILE_OUTSIDE;
    if (file_is_regular(real))
        return FILE_REGULAR;
    if (!file_is_folder(real))
        return FILE_SPECIAL;
    // Links can form a loop or an exponentially large tree, so each is followed through only one
    // path.
    const char *folder =
        path_resolve(files->arena, arena_copy(files->arena, path_folder(str_from(full_path))));
    uint64_t link =
        hash_key(str_from(path_join(files->arena, folder, path_name(str_from(path)).data)));
    if (map_get(&files->linked_folders, link) != MAP_ABSENT)
        return FILE_SPECIAL;
    map_put(&files->linked_folders, link, 0);
    if (path_is_within(folder, real))
        return FILE_SPECIAL;
    return FILE_FOLDER;
}

static string_list list_folder(struct project_files *files, const char *path)
{
    string_list paths = {0};
    const char *full_path = path_join(files->arena, files->root, path);
    DIR *folder = opendir(full_path);
    if (!folder) {
        if (errno == ENOMEM)
            memory_exhausted();
        files->read_error =
            arena_printf(files->arena, "cannot list %s: %s", full_path, strerror(errno));
        return paths;
    }
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (STR_IS_ANY(str_from(entry->d_name), ".", ".."))
            continue;
        const char *entry_path = path_join(files->arena, path, entry->d_name);
        ARENA_PUSH(files->arena, &paths, entry_path);
        if (entry->d_type == DT_REG)
            map_put(&files->kinds, hash_key(str_from(entry_path)), FILE_REGULAR);
        else if (entry->d_type == DT_DIR)
            map_put(&files->kinds, hash_key(str_from(entry_path)), FILE_FOLDER);
    }
    closedir(folder);
    VEC_SORT(&paths, string_pointer_compare);
    VEC_EACH (entry, &paths)
        if (map_get(&files->kinds, hash_key(str_from(*entry))) == MAP_ABSENT)
            map_put(&files->kinds, hash_key(str_from(*entry)), kind_on_disk(files, *entry));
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
    if (kind != MAP_ABSENT)
        return kind;
    if (path.length > MAX_PATH_LENGTH)
        return FILE_ABSENT;
    enum file_kind parent = project_file_kind(files, path_folder(path));
    if (parent == FILE_OUTSIDE)
        return FILE_OUTSIDE;
    if (parent != FILE_FOLDER)
        return FILE_ABSENT;
    // Listing the folder records the kinds of its entries.
    project_folder(files, path_folder(path));
    kind = map_get(&files->kinds, hash_key(path));
    return kind == MAP_ABSENT ? FILE_ABSENT : kind;
}

bool project_file_read(const struct project_files *files, const char *path, struct arena *arena,
                       str *text, struct error *error)
{
    return source_text_read_regular(path_join(arena, files->root, path), MAX_FILE_SIZE, arena, text,
                                    error);
}
