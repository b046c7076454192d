#include "graph_run/driver/elf_symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "common/base/hash.h"

static void add_section(Elf *elf, Elf_Scn *section, enum elf_symbol_filter filter,
                        struct map *names)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        bool is_defined = symbol.st_shndx != SHN_UNDEF;
        if (name && is_defined == (filter == ELF_SYMBOLS_DEFINED))
            map_put(names, hash_key(str_from(name)), 0);
    }
}

bool elf_symbols_read(const char *path, enum elf_symbol_filter filter, struct map *names,
                      struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, "cannot read %s", path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        add_section(elf, section, filter, names);
    elf_end(elf);
    close(fd);
    return true;
}

bool elf_symbols_have(const struct map *names, str name)
{
    return map_get(names, hash_key(name)) != MAP_ABSENT;
}
