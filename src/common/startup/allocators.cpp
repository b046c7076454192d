#include "common/startup/allocators.h"

#include <new>

#include <sqlite3.h>

// base/memory.h is C only.
extern "C" [[noreturn]] void memory_exhausted(void);

namespace
{

sqlite3_mem_methods default_methods;

void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

} // namespace

void allocators_setup(void)
{
    if (default_methods.xMalloc)
        return;
    std::set_new_handler(memory_exhausted);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &default_methods);
    sqlite3_mem_methods checked_methods = default_methods;
    checked_methods.xMalloc = [](int size) { return checked(default_methods.xMalloc(size)); };
    checked_methods.xRealloc = [](void *block, int size) {
        return checked(default_methods.xRealloc(block, size));
    };
    sqlite3_config(SQLITE_CONFIG_MALLOC, &checked_methods);
}
