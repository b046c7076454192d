// A library that mishaps.py preloads into kernkit, so that a mishap comes at an exact
// moment. MISHAP is one of:
//
//     signal N        when a finished file is about to get its name, once
//     removal NAME    SIGKILL, once a file of that name has been removed
//     rewrite PATH    before each read of that file; also `shrink` and `grow`
//     threads         cannot be created
//     allocation N    fails; with 0 none does, and their number is printed at the end
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static const char *mishap = "", *argument = "";
static long number;
static atomic_long allocations;
static atomic_flag has_happened = ATOMIC_FLAG_INIT;

static bool is(const char *kind)
{
    return strncmp(mishap, kind, strlen(kind)) == 0;
}

__attribute__((constructor)) static void begin(void)
{
    const char *setting = getenv("MISHAP");
    mishap = setting ? setting : "";
    argument = mishap + strcspn(mishap, " ");
    argument += strspn(argument, " ");
    number = strtol(argument, NULL, 10);
    // The programs that kernkit runs are spared.
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void)
{
    if (is("allocation") && !number)
        fprintf(stderr, "allocations: %ld\n", (long)allocations);
}

int rename(const char *from, const char *to)
{
    if (is("signal") && !atomic_flag_test_and_set(&has_happened))
        raise((int)number);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlinkat(int folder, const char *name, int flags)
{
    int result = (int)syscall(SYS_unlinkat, folder, name, flags);
    if (is("removal") && strcmp(name, argument) == 0)
        raise(SIGKILL);
    return result;
}

static void change_file(int fd)
{
    struct stat wanted, actual;
    if (!(is("rewrite") || is("shrink") || is("grow")) || stat(argument, &wanted) != 0 ||
        fstat(fd, &actual) != 0 || actual.st_ino != wanted.st_ino)
        return;
    off_t size = wanted.st_size + (is("grow") ? 1 : is("shrink") ? -wanted.st_size / 8 : 0);
    if (truncate(argument, size) != 0)
        abort();
    wanted.st_mtim.tv_sec++;
    utimensat(AT_FDCWD, argument, (struct timespec[]){wanted.st_atim, wanted.st_mtim}, 0);
}

ssize_t read(int fd, void *bytes, size_t size)
{
    change_file(fd);
    return syscall(SYS_read, fd, bytes, size);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    change_file(fd);
    return syscall(SYS_pread64, fd, bytes, size, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *context)
{
    __typeof__(&pthread_create) real = (__typeof__(real))dlsym(RTLD_NEXT, "pthread_create");
    return is("threads") ? EAGAIN : real(thread, attributes, start, context);
}

static bool allocation_fails(void)
{
    if (!is("allocation") || ++allocations != number)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return allocation_fails() ? NULL : __libc_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
