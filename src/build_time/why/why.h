// `kernkit why`: finds one family, template, header, kernel, unit or step by name, and explains
// its time.
#pragma once

#include "build_time/model/kernels.h"
#include "build_time/model/query.h"
#include "build_time/model/rebuild.h"
#include "build_time/why/why_header.h"
#include "common/base/error.h"
#include "common/report/document.h"

// The first five have the values of enum row_kind.
enum topic_kind {
    TOPIC_FAMILY,
    TOPIC_TEMPLATE,
    TOPIC_HEADER,
    TOPIC_FUNCTION_FAMILY,
    TOPIC_FUNCTION,
    TOPIC_UNIT,
    TOPIC_STEP, // of the first schedule, if it compiles no unit
    TOPIC_KERNEL_FAMILY,
    TOPIC_ANY,
};

// By enum topic_kind, as JSON and `--kind` spell them. Ends with null.
extern const char *const topic_keys[];

// Something that the query matches.
struct why_topic {
    enum topic_kind kind;
    uint32_t
        index; // of its row, unit, step or family. NO_INDEX for a header that only ninja knows.
    name_id name;
    int64_t count, total_ns, self_ns;
};

// A row of a list. A name of NAME_NONE stands for the source file itself.
struct why_entry {
    name_id name, location;
    int64_t count, total_ns, self_ns;
    const struct unit *unit; // in LIST_UNITS
};

enum list_id {
    LIST_KERNELS,
    LIST_MEMBERS,
    LIST_CALLERS,
    LIST_CALLEES,
    LIST_INCLUDERS,
    LIST_INCLUDES,
    LIST_LINES,
    LIST_FAMILIES,
    LIST_TEMPLATES,
    LIST_HEADERS,
    LIST_FUNCTION_FAMILIES,
    LIST_FUNCTIONS,
    LIST_UNITS,
    LIST_ARCHS,
    LIST_COUNT,
};

struct why_list {
    struct why_entry *items; // costliest first
    size_t count, capacity;
    struct map by_name;
};

// What all topics of a build share. Each member is made when it is first needed.
struct why_index {
    struct arena arena;
    struct rebuilds rebuilds;
    struct header_cost *header_costs;
    name_id *family_locations;
    index_list *family_members;   // rows of templates, by the row of their family
    VEC(index_list) file_members; // the same, by the file that defines them
    struct map file_by_hash;
};

struct why {
    const struct profile *profile;
    const struct query *query; // null for a topic that was not searched for
    struct why_index *index;
    VEC(struct why_topic)
    candidates;           // costliest first. If there is just one, the rest is about it.
    size_t other_matches; // that lost to a better match

    struct why_list lists[LIST_COUNT];
    name_id location; // "file:line" of the definition, or NAME_NONE
    int64_t wall_share_ns;
    const struct profile_row *code; // the function family of the same name as a family, or null
    struct kernel_family *kernel_family; // the topic, or the family of which it is one
    const struct rebuild *rebuild;       // of a header
    struct header_cost header;           // all 0 for any other topic
};

struct why_index why_index_begin(const struct profile *profile);
void why_index_free(struct why_index *index);

// `why` must have a profile, an index and a query. Fails if nothing matches. Call why_free in any
// case.
bool why_find(struct why *why, enum topic_kind kind, struct error *error);

// The topic of a row, a unit or a kernel family.
struct why_topic why_topic_at(const struct profile *profile, enum topic_kind kind, uint32_t index);

// Its name, as reports show it.
const char *why_topic_name(const struct profile *profile, const struct why_topic *topic,
                           struct arena *arena);

// Fills in the rest, if there is one candidate.
void why_explain(struct why *why);

void why_free(struct why *why);

// `top` is the rows in each list: REPORT_DEFAULT_TOP, or 0 for all.
void why_document(const struct why *why, size_t top, struct document *document);

// Gives the costliest headers, families, kernels and units that a page names an explanation each.
void why_explain_page(const struct profile *profile, struct document *document);

// docs/schemas/why.json describes the result, which the caller owns.
json_t *why_json(const struct why *why, size_t top);
