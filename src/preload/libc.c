#include "preload/libc.h"

#include <dlfcn.h>

#define LIBC_NAME(name) #name,
static const char *const names[] = {LIBC_FUNCTIONS(LIBC_NAME)};

static void *functions[LIBC_COUNT];

// Another library's constructor may need one before ours has run.
void *libc_find(enum libc_function function)
{
    if (!functions[function])
        functions[function] = dlsym(RTLD_NEXT, names[function]);
    return functions[function];
}

// dlsym is not safe after vfork or in a signal handler, so it is called now.
__attribute__((constructor)) static void find_all(void)
{
    for (enum libc_function function = 0; function < LIBC_COUNT; function++)
        libc_find(function);
    // The program must not find the error of a function that is absent.
    dlerror();
}
