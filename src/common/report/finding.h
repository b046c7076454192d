// A diagnostic about the input: an error, a warning or a note. Any command may report them.
#pragma once

#include "common/base/rule.h"
#include "common/formats/json.h"

enum severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_NOTE,
};

struct finding {
    enum rule rule;
    enum severity severity;
    const char *message; // prose, as prose.h defines it
    const char *file;    // null if unknown
    int64_t line;
};

typedef VEC(struct finding) finding_list;

extern const char *const severity_names[]; // ends with null

// Sets the message of `finding`, and appends it to a list that lives in `arena`.
PRINTF_LIKE(4, 5)
void finding_add(finding_list *findings, struct arena *arena, struct finding finding,
                 const char *format, ...);

const char *severity_name(enum severity severity);
json_t *findings_json(const finding_list *findings);

// "FILE:LINE: MESSAGE", or just the message.
const char *finding_with_location(const struct finding *finding, struct arena *arena);
