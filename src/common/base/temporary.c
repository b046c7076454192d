// A signal handler, on any thread, walks the list. So the list and the files on it change only
// under a lock that is held with signals blocked and without allocating.
#include "common/base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/base/file.h"

#define FILE_PREFIX ".kernkit-"
#define FILE_SUFFIX ".tmp"

struct entry {
    struct entry *next;
    pid_t owner; // a forked child inherits the list
    char path[];
};

static struct entry *entries;
static atomic_flag is_locked = ATOMIC_FLAG_INIT;

static void lock(sigset_t *usual)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, usual);
    while (atomic_flag_test_and_set(&is_locked))
        sched_yield();
}

static void unlock(const sigset_t *usual)
{
    atomic_flag_clear(&is_locked);
    pthread_sigmask(SIG_SETMASK, usual, NULL);
}

// Makes a file if there is `fd`, and else a folder, filling in the end of its name.
static bool create(char *path, int *fd)
{
    size_t size = strlen(path) + 1;
    struct entry *entry = memory_alloc(sizeof *entry + size);
    sigset_t usual;
    lock(&usual);
    if (fd)
        *fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_made = fd ? *fd >= 0 : mkdtemp(path) != NULL;
    int cause = errno;
    if (is_made) {
        *entry = (struct entry){entries, getpid()};
        memcpy(entry->path, path, size);
        entries = entry;
    }
    unlock(&usual);
    if (!is_made)
        free(entry);
    errno = cause;
    return is_made;
}

const char *temporary_file(str folder, int *fd, struct arena *arena)
{
    static atomic_uint count;
    for (;;) {
        char *path = arena_printf(arena, "%.*s/" FILE_PREFIX "%d-%u" FILE_SUFFIX, STR_ARG(folder),
                                  (int)getpid(), count++);
        if (create(path, fd))
            return path;
        if (errno != EEXIST)
            return NULL;
    }
}

bool temporary_is_file_name(str name)
{
    return str_starts(name, FILE_PREFIX) && str_ends(name, FILE_SUFFIX);
}

const char *temporary_folder(const char *parent, const char *stem, struct arena *arena,
                             struct error *error)
{
    const char *usual = getenv("TMPDIR");
    const char *place = parent ? parent : usual && usual[0] == '/' ? usual : "/tmp";
    char *path = arena_printf(arena, "%s/%s-XXXXXX", place, stem);
    if (create(path, NULL))
        return path;
    error_system(error, "cannot create a temporary folder in %s%s", place,
                 parent ? "" : " (TMPDIR names another place)");
    return NULL;
}

void temporary_remove(const char *path)
{
    folder_remove(path, NULL);
    temporary_forget(path);
}

void temporary_forget(const char *path)
{
    sigset_t usual;
    lock(&usual);
    struct entry **link = &entries;
    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    struct entry *found = *link;
    if (found)
        *link = found->next;
    unlock(&usual);
    free(found);
}

void temporary_remove_all(void)
{
    lock(NULL);
    for (const struct entry *entry = entries; entry; entry = entry->next)
        if (entry->owner == getpid())
            folder_remove(entry->path, NULL);
}
