#include "workspace/container/consent.h"

#include <inttypes.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"

enum {
    MAX_LIST_LENGTH = 2000
};

// Each consent is a file that says what it is for, so that deleting it takes that back.
bool consent_check(const struct settings *settings, const char *root, bool allows, bool remembers,
                   struct arena *arena, struct error *error)
{
    const char *state = settings->risks.count ? settings_state_folder(arena, error) : "";
    if (!state)
        return false;
    const char *folder = path_join(arena, state, "allowed"), *unknown = "";
    VEC_EACH (risk, &settings->risks) {
        str text = str_from(arena_printf(arena, "%s\nmay %s\n", root, *risk)), kept;
        const char *path = arena_printf(arena, "%s/%016" PRIx64, folder, hash_key(text));
        if (file_read(path, arena, &kept, error) && str_equal(kept, text))
            continue;
        unknown = arena_printf(arena, "%s\n  - %s", unknown, *risk);
        if (strlen(unknown) > MAX_LIST_LENGTH)
            return error_set(error,
                             "%s/" PROJECT_SETTINGS_FILE
                             " asks for more mounts and privileges than can be shown",
                             root);
        if (allows && remembers && !(folder_create(folder, error) && file_write(path, text, error)))
            return false;
    }
    *error->message = '\0';
    return allows || !*unknown ||
           error_set(error,
                     "%s/" PROJECT_SETTINGS_FILE " asks that its container may:%s\n"
                     "If you trust this project, run `kernkit start --allow` once.",
                     root, unknown);
}
