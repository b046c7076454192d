#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "common/base/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition)                                                                           \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

// A file with this content, until the next call.
struct walk_file memory_file(str content);
