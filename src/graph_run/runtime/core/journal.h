// What the runtime tells kernkit: a file of JSON lines, each written at once, so that a crash loses
// nothing. docs/graph-internals.md has the records. Safe across threads.
#pragma once

#include "common/base/rule.h"
#include "graph_run/runtime/core/site.h"

enum {
    EXIT_REFUSED = 2
};

// For the formats of texts. They take a site_id and a mangled name.
#define SITE HIPRT_SITE_MARK "%u" HIPRT_SITE_MARK
#define SITE_AND_CALLER HIPRT_SITE_MARK "%u" HIPRT_CALLER_MARK HIPRT_SITE_MARK
#define NAME HIPRT_NAME_MARK "%s" HIPRT_NAME_MARK

struct entry {
    enum rule rule;
    bool is_warning;
    site_id site;
    uint32_t graph; // its number, or 0
    uint32_t steps[2];
    size_t step_count;
    struct buffer text; // freed when the entry is written
};

static inline uint64_t key_mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    return (key ^ key >> 29) >> 1;
}

void journal_begin(void);

// Whether to write a finding: the checks are on, its key is new, and its rule has not had too many.
bool journal_wants(enum rule rule, uint64_t key);
void journal_write_finding(struct entry *entry);

// Writes whole records, and frees the buffer.
void journal_write(struct buffer *records);

// The two that follow skip the destructors, and call this instead.
void journal_before_stop(void (*write_records)(void));

// Each says why and ends the program: with status 2, or as a GPU's abort does.
PRINTF_LIKE(2, 3) _Noreturn void journal_refuse(site_id site, const char *format, ...);
PRINTF_LIKE(2, 3) _Noreturn void journal_abort(site_id site, const char *format, ...);

// Demangled, if the program has C++'s library.
void journal_put_readable_name(str name, struct buffer *out);
