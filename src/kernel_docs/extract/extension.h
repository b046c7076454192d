// Describes an extension, which is a project with no build.toml, by a manifest made from its files.
#pragma once

#include "kernel_docs/extract/manifest.h"

#define EXTENSION_DATABASE_NAME "compile_commands.json"

// Lists the native and Python files, and picks the package. It runs git. The sources come from the
// compilation database if there is one.
bool extension_read(struct manifest *manifest, struct project_files *files,
                    struct read_options options, struct error *error);

// The backends that can compile a native file, going by its extension.
backend_set extension_backends_of(str path);

bool extension_is_third_party(str folder_name);

// Adds the units of the compilation database, if there is one, and sets `database`.
bool extension_read_database(struct manifest *manifest, struct project_files *files,
                             struct error *error);

// Sets the name, version, licence and build scripts from the files that package the Python code in
// `folder`.
void extension_read_metadata(struct manifest *manifest, struct project_files *files, str folder);
