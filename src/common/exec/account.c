#include "common/exec/account.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/exec/message.h"

#define HOME RELAY_FOLDER "/" RELAY_HOME

// It is read by hand, as a static program has no NSS.
bool account_is_listed(str table, unsigned id)
{
    int64_t found = -1;
    while (table.length) {
        str line = str_next(&table, '\n');
        str_next(&line, ':');
        str_next(&line, ':');
        if (str_to_count(str_next(&line, ':'), &found) && found == id)
            return true;
    }
    return false;
}

// The image's own user with that number may have a home that is not there, so ours goes first.
// An image that cannot be written to still runs commands.
static void add_entry(const char *path, unsigned id, bool overrides, const char *line,
                      struct arena *arena)
{
    str table;
    struct error ignored;
    file_read(path, arena, &table, &ignored);
    if (str_starts(table, line) || (account_is_listed(table, id) && !overrides) ||
        !folder_create("/etc", &ignored))
        return;
    // Renaming from the root fails if the file, or /etc, is mounted from the host.
    const char *temporary = "/.kernkit-table";
    if (!file_write(temporary, str_from(arena_printf(arena, "%s%.*s", line, STR_ARG(table))),
                    &ignored) ||
        chmod(temporary, 0644) != 0 || rename(temporary, path) != 0)
        unlink(temporary);
}

// Whoever owns the shared folder, as it looks from in here, is the user: root under a rootless
// engine. The groups that the engine added for the GPU are kept.
bool account_become(const char *name, struct error *error)
{
    struct stat folder;
    struct arena arena = {0};
    if (stat(RELAY_FOLDER, &folder) != 0)
        return error_system(error, "cannot find " RELAY_FOLDER);
    bool is_root = folder.st_uid == 0;
    if (is_root)
        name = "root";
    add_entry(
        "/etc/passwd", folder.st_uid, !is_root,
        arena_printf(&arena, "%s:x:%u:%u::" HOME ":/bin/sh\n", name, folder.st_uid, folder.st_gid),
        &arena);
    add_entry("/etc/group", folder.st_gid, false,
              arena_printf(&arena, "%s:x:%u:\n", name, folder.st_gid), &arena);
    arena_free(&arena);
    setenv("HOME", HOME, true);
    setenv("USER", name, true);
    setenv("LOGNAME", name, true);
    return account_take_ids(error);
}

bool account_take_ids(struct error *error)
{
    struct stat folder;
    if (stat(RELAY_FOLDER, &folder) != 0)
        return error_system(error, "cannot find " RELAY_FOLDER);
    if (setgid(folder.st_gid) != 0 || setuid(folder.st_uid) != 0)
        return error_system(error, "cannot become user %u", folder.st_uid);
    return true;
}
