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

struct temporary {
    struct temporary *next;
    pid_t owner; // a forked child inherits the list
    char path[];
};

static struct temporary *entries;
static atomic_flag is_locked = ATOMIC_FLAG_INIT;

static void lock(sigset_t *saved_mask)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved_mask);
    while (atomic_flag_test_and_set(&is_locked))
        sched_yield();
}

static void unlock(const sigset_t *saved_mask)
{
    atomic_flag_clear(&is_locked);
    pthread_sigmask(SIG_SETMASK, saved_mask, NULL);
}

// Makes a file if there is `fd`, and else a folder, filling in the end of its name.
static bool create(char *path, int *fd)
{
    size_t size = strlen(path) + 1;
    struct temporary *entry = memory_alloc(sizeof *entry + size);
    sigset_t saved_mask;
    lock(&saved_mask);
    bool is_made = false;
    if (fd) {
        *fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        is_made = *fd >= 0;
    } else {
        is_made = mkdtemp(path) != NULL;
    }
    int cause = errno;
    if (is_made) {
        *entry = (struct temporary){entries, getpid()};
        memcpy(entry->path, path, size);
        entries = entry;
    }
    unlock(&saved_mask);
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
    const char *tmpdir = getenv("TMPDIR");
    if (!tmpdir || tmpdir[0] != '/')
        tmpdir = "/tmp";
    const char *folder = text_or(parent, tmpdir);
    char *path = arena_printf(arena, "%s/%s-XXXXXX", folder, stem);
    if (create(path, NULL))
        return path;
    error_system(error, "cannot create a temporary folder in %s%s", folder,
                 parent ? "" : " (set TMPDIR to use another folder)");
    return NULL;
}

void temporary_remove(const char *path)
{
    folder_remove(path, NULL);
    temporary_forget(path);
}

void temporary_forget(const char *path)
{
    sigset_t saved_mask;
    lock(&saved_mask);
    struct temporary **link = &entries;
    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    struct temporary *found = *link;
    if (found)
        *link = found->next;
    unlock(&saved_mask);
    free(found);
}

void temporary_remove_all(void)
{
    lock(NULL);
    for (const struct temporary *entry = entries; entry; entry = entry->next)
        if (entry->owner == getpid())
            folder_remove(entry->path, NULL);
}
