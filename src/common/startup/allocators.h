#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Makes the allocations of SQLite and C++ as infallible as ours, so that a lack of memory is never
// taken for a damaged file or an empty value. Call it before any use of SQLite.
void allocators_setup(void);

#ifdef __cplusplus
}
#endif
