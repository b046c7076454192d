#include "common/startup/allocators.h"

#include <new>

#include <sqlite3.h>

// base/memory.h is C only.
extern "C" [[noreturn]] void memory_exhausted(void);

namespace
{

sqlite3_mem_methods usual;

void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

} // namespace

void allocators_setup(void)
{
    if (usual.xMalloc)
        return;
    std::set_new_handler(memory_exhausted);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual);
    sqlite3_mem_methods infallible = usual;
    infallible.xMalloc = [](int size) { return checked(usual.xMalloc(size)); };
    infallible.xRealloc = [](void *block, int size) {
        return checked(usual.xRealloc(block, size));
    };
    sqlite3_config(SQLITE_CONFIG_MALLOC, &infallible);
}
