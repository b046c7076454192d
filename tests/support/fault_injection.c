// A library that fault_injection.py preloads into kernkit, to cause a fault at an exact moment.
// INJECTED_FAULT is one of:
//
//     signal N        once, just before a finished file is renamed into place
//     removal NAME    SIGKILL, once a file of that name has been removed
//     rewrite PATH    before each read of that file; also `shrink` and `grow`
//     threads         cannot be created
//     allocation N    fails; with 0, none fails and their count is printed at exit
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

static const char *fault = "", *argument = "";
static long number;
static atomic_long allocations;
static atomic_flag was_raised = ATOMIC_FLAG_INIT;

static bool is_fault(const char *kind)
{
    return strncmp(fault, kind, strlen(kind)) == 0;
}

__attribute__((constructor)) static void read_fault(void)
{
    const char *setting = getenv("INJECTED_FAULT");
    if (setting)
        fault = setting;
    argument = fault + strcspn(fault, " ");
    argument += strspn(argument, " ");
    number = strtol(argument, NULL, 10);
    // Child processes get no faults.
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void print_allocation_count(void)
{
    if (is_fault("allocation") && !number)
        fprintf(stderr, "allocations: %ld\n", (long)allocations);
}

int rename(const char *from, const char *to)
{
    if (is_fault("signal") && !atomic_flag_test_and_set(&was_raised))
        raise((int)number);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlinkat(int folder, const char *name, int flags)
{
    int result = (int)syscall(SYS_unlinkat, folder, name, flags);
    if (is_fault("removal") && strcmp(name, argument) == 0)
        raise(SIGKILL);
    return result;
}

static void change_file(int fd)
{
    struct stat wanted, actual;
    if (!(is_fault("rewrite") || is_fault("shrink") || is_fault("grow")) ||
        stat(argument, &wanted) != 0 || fstat(fd, &actual) != 0 || actual.st_ino != wanted.st_ino)
        return;
    off_t size = wanted.st_size;
    if (is_fault("grow"))
        size++;
    else if (is_fault("shrink"))
        size -= size / 8;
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
    if (is_fault("threads"))
        return EAGAIN;
    return real(thread, attributes, start, context);
}

static bool allocation_fails(void)
{
    if (!is_fault("allocation"))
        return false;
    long count = ++allocations;
    if (count != number)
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
