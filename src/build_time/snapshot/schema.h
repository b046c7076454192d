// The tables of a snapshot, as the fields of the structs that their rows are made from.
// docs/snapshots.md describes them. A change that an older kernkit cannot read needs a new
// SNAPSHOT_VERSION, and every older version must stay readable.
#pragma once

#include "build_time/model/profile.h"

enum {
    SNAPSHOT_APPLICATION = 0x4B4B4954, // "KKIT"
    SNAPSHOT_VERSION = 1,
};

// The tables of rows, and of their costs, are in the order of enum row_kind.
enum sheet_id {
    SHEET_ANALYSIS,
    SHEET_FILES,
    SHEET_SKIPPED,
    SHEET_FINDINGS,
    SHEET_BUILDS,
    SHEET_COMMANDS,
    SHEET_COMMAND_JOBS,
    SHEET_GCC_TABLES,
    SHEET_UNITS,
    SHEET_PASSES,
    SHEET_LANDMARKS,
    SHEET_FAMILIES,
    SHEET_TEMPLATES,
    SHEET_HEADERS,
    SHEET_FUNCTION_FAMILIES,
    SHEET_FUNCTIONS,
    SHEET_LLVM_PASSES,
    SHEET_FAMILY_COSTS,
    SHEET_TEMPLATE_COSTS,
    SHEET_HEADER_COSTS,
    SHEET_FUNCTION_FAMILY_COSTS,
    SHEET_FUNCTION_COSTS,
    SHEET_FAMILY_TREE,
    SHEET_INCLUDE_TREE,
    SHEET_TEMPLATE_PAIRS,
    SHEET_SCHEDULES,
    SHEET_POOLS,
    SHEET_STEPS,
    SHEET_STEP_NEEDS,
    SHEET_STEP_HEADERS,
    SHEET_COUNT,
};

static inline enum sheet_id sheet_of_rows(enum row_kind kind)
{
    return (enum sheet_id)(SHEET_FAMILIES + (int)kind);
}

static inline enum sheet_id sheet_of_costs(enum row_kind kind)
{
    return (enum sheet_id)(SHEET_FAMILY_COSTS + (int)kind);
}

enum field_type {
    FIELD_END,
    FIELD_AMOUNT, // an int64_t that may be added to many others
    FIELD_COUNT,  // the same, and at least 1
    FIELD_MOMENT, // any int64_t that is not negative
    FIELD_SMALL,  // uint32_t
    FIELD_FLAG,   // bool
    FIELD_WORD,   // an enum, stored as one of `words`
    FIELD_TEXT,   // const char *
    FIELD_NAME,   // name_id
    FIELD_LIST,   // string_list, stored as a JSON array
    FIELD_INDEX,  // uint32_t, stored as the id of a row of `target`
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    bool is_optional; // null, NAME_NONE and NO_INDEX are stored as NULL
    bool is_derived;  // it is there for users' queries, and is not read back
    enum sheet_id target;
    const char *const *words;
};

struct sheet {
    const char *name;
    bool has_id; // its rows are numbered from 0
    const struct field *fields;
};

extern const struct sheet sheets[SHEET_COUNT];

// Rows that are more than a struct of the profile
struct stored_analysis {
    const char *program;
    int64_t traces;
};

struct stored_job {
    uint32_t command;
    struct command_job job;
};

struct stored_gcc_table {
    uint32_t command;
    struct gcc_table table;
};

struct stored_long_span {
    uint32_t pass;
    struct long_span long_span;
};

struct stored_row {
    struct profile_row row;
    uint32_t longest_pass;
};

struct stored_cost {
    uint32_t pass;
    struct cost cost;
    bool is_major;
};

// Steps and pools are numbered through all schedules.
struct stored_pool {
    uint32_t schedule;
    struct pool pool;
};

struct stored_step {
    uint32_t schedule;
    struct step step;
};

struct stored_need {
    uint32_t step, need;
    bool is_order_only;
};

struct stored_step_header {
    uint32_t step;
    name_id header;
};

// Room for any row.
union stored {
    struct stored_analysis analysis;
    struct input_file input;
    struct skipped skipped;
    struct build build;
    struct compile_command command;
    struct stored_job job;
    struct stored_gcc_table gcc_table;
    struct compiler_pass pass;
    struct stored_long_span long_span;
    struct stored_row row;
    struct stored_cost cost;
    struct branch branch;
    struct schedule schedule;
    struct stored_pool pool;
    struct stored_step step;
    struct stored_need need;
    struct stored_step_header step_header;
};
