#include "preload/program.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/compiler/compiler_name.h"
#include "preload/settings.h"

static const char *const compiler_variables[] = {"CC",   "CXX",   "CUDACXX",     "HIPCXX",
                                                 "NVCC", "HIPCC", "PYTORCH_NVCC"};

static bool is_executable_in(const char *folder, size_t length, const char *file,
                             char path[PATH_MAX])
{
    size_t file_size = strlen(file) + 1;
    if (length + 1 + file_size > PATH_MAX)
        return false;
    memcpy(path, folder, length);
    if (length)
        path[length++] = '/';
    memcpy(path + length, file, file_size);
    if (access(path, X_OK) != 0)
        return false;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd < 0;
}

bool program_find(const char *file, bool searches_path, char path[PATH_MAX])
{
    if (strchr(file, '/'))
        return is_executable_in("", 0, file, path);
    const char *folders = searches_path ? getenv("PATH") : ".";
    if (!folders)
        folders = "/bin:/usr/bin";
    for (;;) {
        size_t length = strcspn(folders, ":");
        const char *folder = length ? folders : ".";
        if (is_executable_in(folder, MAX(length, 1), file, path))
            return true;
        if (!folders[length])
            return false;
        folders += length + 1;
    }
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// CC="python3 wrapper.py" does not make a compiler of Python.
static bool is_named_by_variable(const char *name, char *const envp[])
{
    for (size_t i = 0; i < COUNT_OF(compiler_variables); i++) {
        const char *value = settings_find(envp, compiler_variables[i]);
        if (value && strcmp(name_of(value), name) == 0)
            return !strchr(value, ' ') || access(value, X_OK) == 0;
    }
    return false;
}

bool program_is_compiler(const char *path, char *const argv[], char *const envp[])
{
    const char *name = name_of(path);
    // Under another name a compiler may behave differently, and the shim would not pass that on.
    if (!argv || !argv[0] || strcmp(name_of(argv[0]), name) != 0)
        return false;
    return compiler_name_is_known(name) || is_named_by_variable(name, envp);
}

// The class and the processor are at the same place in 32-bit and in 64-bit files.
static bool read_elf_header(const char *path, Elf32_Ehdr *header)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, header, sizeof *header);
    close(fd);
    return length == sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
}

bool program_can_load(const char *path, const char *library)
{
    Elf32_Ehdr ours, theirs;
    if (!read_elf_header(library, &ours))
        return false;
    if (!read_elf_header(path, &theirs))
        return true;
    return ours.e_ident[EI_CLASS] == theirs.e_ident[EI_CLASS] && ours.e_machine == theirs.e_machine;
}
