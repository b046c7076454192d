#include "workspace/container/consent.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "workspace/container/stored.h"

enum {
    MAX_LIST_LENGTH = 2000
};

static const char *stored_form(const struct permission *permission, struct arena *arena)
{
    switch (permission->kind) {
    case PERMISSION_MOUNT:
        return arena_printf(arena, STORED_CONSENT_MOUNT, permission->subject);
    case PERMISSION_READ_ONLY_MOUNT:
        return arena_printf(arena, STORED_CONSENT_READ_ONLY_MOUNT, permission->subject);
    case PERMISSION_CAPABILITY:
        return arena_printf(arena, STORED_CONSENT_CAPABILITY, permission->subject);
    case PERMISSION_DEVICE:
        return arena_printf(arena, STORED_CONSENT_DEVICE, permission->subject);
    case PERMISSION_NETWORK:
        return arena_printf(arena, STORED_CONSENT_NETWORK, permission->subject);
    case PERMISSION_PRIVILEGED:
        break;
    }
    return STORED_CONSENT_PRIVILEGED;
}

static const char *const permission_titles[] = {
    [PERMISSION_MOUNT] = "a writable mount of ",
    [PERMISSION_READ_ONLY_MOUNT] = "a read-only mount of ",
    [PERMISSION_PRIVILEGED] = "privileged mode",
    [PERMISSION_CAPABILITY] = "the capability ",
    [PERMISSION_DEVICE] = "the device ",
    [PERMISSION_NETWORK] = "the network ",
};

static bool file_has(const char *path, const char *expected, struct arena *arena)
{
    str content;
    struct error ignored;
    return file_read(path, arena, &content, &ignored) && str_is(content, expected);
}

bool consent_check(const struct workspace *workspace, struct error *error)
{
    const struct settings *settings = &workspace->settings;
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    if (!settings->permissions.count)
        return true;
    const char *state = settings_state_folder(arena, error);
    if (!state)
        return false;
    const char *folder = path_join(arena, state, STORED_CONSENT_FOLDER);
    const char *missing = "";
    VEC_EACH (permission, &settings->permissions) {
        const char *content = stored_consent(root, stored_form(permission, arena), arena);
        const char *name = stored_consent_name(content, arena);
        if (file_has(path_join(arena, folder, name), content, arena))
            continue;
        missing = arena_printf(arena, "%s\n  - %s%s", missing, permission_titles[permission->kind],
                               permission->subject);
        if (strlen(missing) > MAX_LIST_LENGTH)
            return error_set(error,
                             "%s/" PROJECT_SETTINGS_FILE
                             " asks for too many mounts and privileges to list for your consent",
                             root);
        if (workspace->grants_consent &&
            !workspace->runner->write_file(folder, name, str_from(content), error))
            return false;
    }
    if (workspace->grants_consent || !*missing)
        return true;
    return error_set(error,
                     "%s/" PROJECT_SETTINGS_FILE " asks to give its container:%s\n"
                     "If you trust this project, run `kernkit start --allow` once.",
                     root, missing);
}

bool consent_check_slurm(const struct workspace *workspace, const char *command,
                         struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *root = workspace->project.root;
    if (strlen(command) > MAX_LIST_LENGTH)
        return error_set(error,
                         "%s/" PROJECT_SETTINGS_FILE
                         " has too many options in [slurm] to list for your consent",
                         root);
    const char *state = settings_state_folder(arena, error);
    if (!state)
        return false;
    const char *folder = path_join(arena, state, STORED_CONSENT_FOLDER);
    const char *content =
        stored_consent(root, arena_printf(arena, STORED_CONSENT_SLURM, command), arena);
    const char *name = stored_consent_name(content, arena);
    if (file_has(path_join(arena, folder, name), content, arena))
        return true;
    if (workspace->grants_consent)
        return workspace->runner->write_file(folder, name, str_from(content), error);
    return error_set(error,
                     "%s/" PROJECT_SETTINGS_FILE
                     " asks to submit jobs as you, with `%s`. If you trust this project, pass "
                     "--allow once; that also allows any mounts and privileges in the file.",
                     root, command);
}
