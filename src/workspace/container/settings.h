// A workspace's settings, resolved from flags and variables, kernkit.toml and devcontainer.json, in
// that order of precedence.
#pragma once

#include "common/base/error.h"
#include "common/project/project.h"

enum engine_kind {
    ENGINE_NATIVE,
    ENGINE_DOCKER,
    ENGINE_PODMAN,
    ENGINE_APPTAINER,
};

extern const char *const engine_names[]; // ends with null

#define DOCKER_SCHEME "docker://"

// The defaults that go with a program name such as ck-docker. kernkit's own are all zero.
struct workspace_defaults {
    const char *image;              // takes precedence over devcontainer.json
    bool pulls_image;               // if it is missing
    const char *branch_name_prefix; // names the container PREFIX_USER_BRANCH_ID
    const char *project_alias;      // a second mount point for the project
    bool execs_at_root;             // `exec` starts at the project root, not in the current folder
    const char *tests_target;       // what `test` builds, if the project has that target

    // For a first configuration with no preset
    const char *build_type;
    const char *compiler;             // used if it is installed
    const char *compiler_prefix_path; // CMAKE_PREFIX_PATH, with that compiler
};

// What the user set by flag or by variable. Strings that were not set are null.
struct overrides {
    const char *engine, *image, *network, *shm, *launcher, *gpu, *name;
    string_list mounts, environment;
    bool has_engine_flag; // so an engine with no image is an error, and not native
    bool ignores_mounts;  // for `stop`, which must work when a mount's source is gone
    struct workspace_defaults defaults;
};

struct mount {
    const char *source, *target; // absolute; links in the source are resolved
    bool is_read_only;
};

typedef VEC(struct mount) mount_list;

// Access beyond the project that kernkit.toml asks for, and that the user must allow.
struct permission {
    enum permission_kind {
        PERMISSION_MOUNT,
        PERMISSION_READ_ONLY_MOUNT,
        PERMISSION_PRIVILEGED,
        PERMISSION_CAPABILITY,
        PERMISSION_DEVICE,
        PERMISSION_NETWORK,
    } kind;
    const char *subject; // the path, capability, device or network; "" if there is none
};

struct settings {
    enum engine_kind engine;
    const char *image; // a name, a URI, or the absolute path of a .sif or a sandbox; may be null
    const char *network, *launcher, *gpu, *name; // may be null
    int64_t shm_bytes;
    mount_list mounts;
    string_list environment;       // NAME=VALUE
    string_list given_environment; // the part of it that is from -e
    string_list passed_names;      // from -e NAME
    string_list secrets;           // those of them that are masked in text, as NAME=VALUE
    string_list capabilities, devices;
    bool is_privileged;
    struct workspace_defaults defaults;
    VEC(struct permission) permissions;
};

// Strings live in the arena. Call settings_free whether or not it succeeds.
bool settings_resolve(struct settings *settings, const struct project *project,
                      const struct overrides *overrides, struct arena *arena, struct error *error);
void settings_free(struct settings *settings);

// The user's folder for container state and consents, or null with the cause in `error`.
const char *settings_state_folder(struct arena *arena, struct error *error);
