// Puts a page into its file without losing anything that people wrote.
//
// A page lies between two markers, so that text may be added around it, and a file that has them
// gets only that part replaced. JSON cannot have them, and names its generator instead.
#pragma once

#include "common/base/error.h"
#include "common/report/article.h"

#define PUBLISH_GENERATOR "kernkit docs"

// A whole file, and the stretch of it from one marker through the other.
struct edition {
    str file, part; // the part is empty for JSON
};

// Its texts live in the article's arena.
struct edition publish_wrap(struct article *article, const char *title);

enum publish_mode {
    PUBLISH_CHECK, // write nothing
    PUBLISH_WRITE,
    PUBLISH_FORCE, // even over a file that is not ours
};

enum publish_result {
    PUBLISH_FAILED,
    PUBLISH_CURRENT,
    PUBLISH_WRITTEN,
    PUBLISH_STALE, // or absent; only for PUBLISH_CHECK, with the reason in the error
};

// `path` must stay within `fence`, unless that is null. `stale_line` gets the first that differs.
enum publish_result publish(const char *path, const char *fence, struct edition edition,
                            enum publish_mode mode, uint32_t *stale_line, struct error *error);
