// The dynamic symbols of a 64-bit ELF file.
#pragma once

#include "common/base/map.h"
#include "common/base/str.h"

// Adds those that it defines, or those that it needs, by hash_key of their names. Anything that is
// not such a file has none.
void elf_symbols(str content, bool defined, struct map *names);

bool elf_symbols_have(const struct map *names, str name);
