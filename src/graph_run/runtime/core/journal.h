// The journal, through which the runtime reports to kernkit. It is a file of JSON lines, each
// written immediately so that a crash loses nothing. docs/dev/graph-internals.md lists the records.
// Thread-safe.
#pragma once

#include "common/base/rule.h"
#include "graph_run/runtime/core/site.h"

enum {
    EXIT_REFUSED = 2
};

// printf conversions for a finding's text. They take a site_id or a mangled name.
#define SITE HIPRT_SITE_MARK "%u" HIPRT_SITE_MARK
#define SITE_AND_CALLER HIPRT_SITE_MARK "%u" HIPRT_CALLER_MARK HIPRT_SITE_MARK
#define NAME HIPRT_NAME_MARK "%s" HIPRT_NAME_MARK

struct journal_finding {
    enum rule rule;
    bool is_warning;
    site_id site;
    uint32_t graph; // the graph's number, or 0
    uint32_t steps[2];
    size_t step_count;
    struct buffer text; // journal_write_finding frees it
};

// Combines two values into a hash that is valid as a map key.
static inline uint64_t key_mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    return (key ^ key >> 29) >> 1;
}

void journal_begin(void);

// Whether to write a finding: the checks are on, `key` is new for the rule, and the rule has not
// reached its limit.
bool journal_should_report(enum rule rule, uint64_t key);
void journal_write_finding(struct journal_finding *finding);

// Writes whole records, and frees the buffer.
void journal_write(struct buffer *records);

// Registers a function for journal_refuse and journal_abort to call, since they skip destructors.
void journal_before_stop(void (*write_records)(void));

// Each reports the reason and ends the program: with status 2, or with SIGABRT as a GPU's abort
// does. The message must start with a lowercase letter.
PRINTF_LIKE(2, 3) _Noreturn void journal_refuse(site_id site, const char *format, ...);
PRINTF_LIKE(2, 3) _Noreturn void journal_abort(site_id site, const char *format, ...);

// What a call that the runtime lacks does instead.
EXPORT void hiprt_refuse_call(const char *name, void *return_address);

// Appends the name, demangled if the program has loaded the C++ runtime.
void journal_put_readable_name(str name, struct buffer *out);
