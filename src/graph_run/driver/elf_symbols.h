// The dynamic symbols of an ELF file, as a set of names.
#pragma once

#include "common/base/error.h"
#include "common/base/map.h"
#include "common/base/str.h"

enum elf_symbol_filter {
    ELF_SYMBOLS_DEFINED,
    ELF_SYMBOLS_UNDEFINED,
};

// Adds them to `names`, by hash_key. A file that is not ELF has none.
bool elf_symbols_read(const char *path, enum elf_symbol_filter filter, struct map *names,
                      struct error *error);

bool elf_symbols_have(const struct map *names, str name);
