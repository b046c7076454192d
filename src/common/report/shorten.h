// Fits the names of one column into a width, so that different names stay distinguishable.
// Each function replaces the texts that are too wide with ones that live in the arena. Where the
// difference itself cannot be shown, a short tag such as "#3fa2" is appended instead.
#pragma once

#include "common/base/arena.h"

// A path as a report shows it. A source that is compiled more than once has a variant, such as its
// CMake target, and reads "a/b.cpp [variant]".
struct path_label {
    const char *text; // the whole label, which starts with `path`
    const char *path;
    const char *variant; // null if there is none
};

static inline struct path_label path_label_plain(const char *path)
{
    return (struct path_label){path, path, NULL};
}

// C++ names lose inline namespaces, and if necessary template arguments, starting with those that
// they have in common.
void shorten_code(const char **names, size_t count, size_t width, struct arena *arena);

// Paths lose folders, starting from the root.
void shorten_paths(const char **paths, size_t count, size_t width, struct arena *arena);

// As shorten_paths, but a path and its variant share the width. Replaces `text` and `path`.
void shorten_labels(struct path_label *labels, size_t count, size_t width, struct arena *arena);

// Any text loses its middle, in whole words if it has enough of them.
const char *shorten_middle(str text, size_t width, struct arena *arena);
