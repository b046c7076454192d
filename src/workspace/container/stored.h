// The bytes that kernkit stores in container labels, state folders, consent files and build
// folders, and compares later.
//
// They are identifiers, even where they read as English. Changing one replaces users' containers,
// revokes their consent or disowns their build folders, so nothing here may be edited, only added
// to. For the same reason nothing here is used as a message, and nothing here calls the functions
// that format text for display.
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"

// A container's labels.
#define STORED_LABEL_ROOT "kernkit.root"
#define STORED_LABEL_CHECKOUT "kernkit.checkout"
#define STORED_LABEL_KEY "kernkit.key"
#define STORED_LABEL_SETUP "kernkit.setup"

// The keys of the setup label, which is a sequence of "KEY=VALUE|".
#define STORED_KEY_IMAGE "the image"
#define STORED_KEY_NETWORK "the network"
#define STORED_KEY_SHM_ROUNDED "the shared memory"
#define STORED_KEY_MOUNTS "the mounts"
#define STORED_KEY_DEVICES "the devices"
#define STORED_KEY_PRIVILEGES "the privileges"
#define STORED_KEY_PROJECT_FOLDER "the project's folder"
#define STORED_KEY_SHARED_FOLDER "kernkit's folder"
#define STORED_KEY_ALIAS "the second path"
#define STORED_KEY_PROTOCOL "the relay's version"
#define STORED_KEY_SHM_BYTES "shm-bytes" // absent from the labels of version 0.1.0

// Its fixed values.
#define STORED_NONE "none"
#define STORED_DEFAULT_NETWORK "the engine's own"
#define STORED_NVIDIA_DEVICES "NVIDIA"
#define STORED_ALL_PRIVILEGES "all"

// Its computed values.
const char *stored_image(const char *name, const char *id, struct arena *arena);
const char *stored_rounded_size(int64_t bytes, struct arena *arena);
const char *stored_mount(const char *source, const char *target, bool is_read_only,
                         struct arena *arena);
const char *stored_list(const string_list *items, struct arena *arena);
// Differs for a folder that was deleted and created again at the same path.
const char *stored_folder_id(const char *path, struct arena *arena);

// The value of the checkout label: 16 hex digits for this user and project root.
const char *stored_checkout_id(const char *root, struct arena *arena);

// The value of the key label. `name` is the container name that the user gave, or null.
const char *stored_container_key(const char *root, const char *name, struct arena *arena);

enum stored_engine {
    STORED_ENGINE_DOCKER = 1,
    STORED_ENGINE_PODMAN = 2,
    STORED_ENGINE_APPTAINER = 3,
};

// A container's state folder, relative to kernkit's own, and the part of it that is mounted.
const char *stored_state_folder(const char *key, enum stored_engine engine, struct arena *arena);
#define STORED_SHARED_FOLDER "shared"
// The docker context that uses a state folder, and the folder for any other context.
#define STORED_CONTEXT_FILE "context"
const char *stored_context_folder(const char *folder, const char *context, struct arena *arena);

// For a daemon on another machine: its name, and then its GPUs, as gpu.h describes.
#define STORED_SURVEY_FILE "survey"
// The ID of a container whose socket cannot be reached from here.
#define STORED_REMOTE_ID_FILE "remote-container"
// If this exists, the shared folder is in a folder with the state folder's name in the project's.
#define STORED_IN_PROJECT_FILE "in-project"
#define STORED_PROJECT_STATE_FOLDER ".kernkit/containers"

// The .sif of a registry's image, relative to kernkit's cache.
const char *stored_pulled_image(const char *uri, struct arena *arena);
// The ID of a .sif or a sandbox. It is the same on each machine that shares the file.
const char *stored_image_file_id(const char *path, struct arena *arena);

// What is added to the name of a container that is kept, stopped. "%.8s" is its ID.
#define STORED_KEPT_SUFFIX "-kept-%.8s"

// Each consent is a file in this folder, which is in kernkit's state folder.
#define STORED_CONSENT_FOLDER "allowed"

// What a consent is for. "%s" is the path, capability, device or network.
#define STORED_CONSENT_MOUNT "mount %s"
#define STORED_CONSENT_READ_ONLY_MOUNT "mount %s, read-only"
#define STORED_CONSENT_PRIVILEGED "run privileged"
#define STORED_CONSENT_CAPABILITY "have the capability %s"
#define STORED_CONSENT_DEVICE "use the device %s"
#define STORED_CONSENT_NETWORK "join the network %s"
#define STORED_CONSENT_SLURM "submit jobs as %s" // srun and the options of [slurm]

// The content of the consent file for one of those, and that file's name.
const char *stored_consent(const char *root, const char *permission, struct arena *arena);
const char *stored_consent_name(const char *content, struct arena *arena);

// A build folder is kernkit's to remove only if this file has this text. "%s" is the project root.
#define STORED_OWNER_FILE ".kernkit-build"
#define STORED_OWNER_TEXT "kernkit made this folder for %s, and `kernkit clean` removes it.\n"

// What a build folder was last configured with, one item to a line: the toolchain (an image's name,
// or STORED_NATIVE_TOOLCHAIN), STORED_CONFIGURE_FAILED if it failed, each NAME=VALUE, and the
// preset if there was one, and a digest of the preset files, toolchain files and variables if there
// were any.
#define STORED_SETTINGS_FILE ".kernkit-settings"
#define STORED_NATIVE_TOOLCHAIN "this machine"
#define STORED_CONFIGURE_FAILED "failed"
#define STORED_PRESET "preset %s"
#define STORED_INPUTS "inputs %s"
// Last, a digest of each variable that the preset files read and that was set.
#define STORED_VARIABLE "variable %s "
const char *stored_inputs_digest(const char *text, struct arena *arena);

// The ID of the image that the folder's objects are from, or STORED_NATIVE_TOOLCHAIN.
#define STORED_IMAGE_FILE ".kernkit-image"
// The definitions for the GPUs that were detected, if the folder was configured in a Slurm job.
#define STORED_ARCHS_FILE ".kernkit-archs"
// What the last `kernkit configure` was given, as JSON.
#define STORED_CHOICES_FILE ".kernkit-choices"
// The variables that were passed to CMake with -e NAME, as workspace/cmake/passed.h describes.
#define STORED_PASSED_FILE ".kernkit-passed"
// NAME=DIGEST for the entries of CMake's cache that kernkit caused, and the user's that they
// replaced.
#define STORED_CACHE_DIGESTS_FILE ".kernkit-cache-digests"
#define STORED_USER_CACHE_FILE ".kernkit-user-cache"
