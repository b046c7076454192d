#include "graph_run/driver/elf_symbols.h"

#include <elf.h>

#include "common/base/hash.h"

static bool read_item(str table, size_t index, void *item, size_t size)
{
    if (index >= table.length / size)
        return false;
    memcpy(item, table.data + index * size, size);
    return true;
}

static str section_content(str content, const Elf64_Shdr *section)
{
    return str_take(str_drop(content, section->sh_offset), section->sh_size);
}

void elf_symbols(str content, bool defined, struct map *names)
{
    Elf64_Ehdr header;
    if (!str_starts(content, ELFMAG) || !read_item(content, 0, &header, sizeof header) ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    Elf64_Shdr section, strings;
    str sections = str_take(str_drop(content, header.e_shoff), header.e_shnum * sizeof section);
    for (size_t i = 0; read_item(sections, i, &section, sizeof section); i++) {
        if (section.sh_type != SHT_DYNSYM ||
            !read_item(sections, section.sh_link, &strings, sizeof strings))
            continue;
        Elf64_Sym symbol;
        for (size_t j = 0; read_item(section_content(content, &section), j, &symbol, sizeof symbol);
             j++) {
            str name = str_drop(section_content(content, &strings), symbol.st_name);
            if ((symbol.st_shndx != SHN_UNDEF) == defined)
                map_put(names, hash_key(str_next(&name, '\0')), 0);
        }
    }
}

bool elf_symbols_have(const struct map *names, str name)
{
    return map_get(names, hash_key(name)) != MAP_ABSENT;
}
