// Out-of-memory handling for the libraries that allocate by themselves.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Makes a failed allocation in SQLite or C++ end the program, as ours do, so that it is never
// mistaken for a damaged file or an empty value. Call it before any use of SQLite.
void allocators_setup(void);

#ifdef __cplusplus
}
#endif
