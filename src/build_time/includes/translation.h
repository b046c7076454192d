// One architecture of one unit, as the preprocessor walks it, with some #include lines changed.
#pragma once

#include "build_time/includes/lookup.h"
#include "build_time/model/include_graph.h"

// An #include of the project that may go. Files are positions in the symbol index.
struct include_cut {
    uint32_t file, header;
    const struct include_line *line; // the first, if the file repeats it
    bool is_active;
};

struct include_addition {
    uint32_t file, header;
    uint32_t cut;  // what provided it so far
    uint32_t line; // it goes after this one, or with 0 in place of the cut
    const char *spelling;
    str reason; // a name that it provides, or ""
    uint32_t order;
};

// When the preprocessor enters and leaves each node, and passes each edge. NO_INDEX for never.
struct walk_times {
    uint32_t *entered, *left, *passed;
    uint32_t *ready; // when it reaches the code that follows the first includes
};

struct translation {
    const struct unit *unit;
    struct include_graph graph;
    int64_t total_ns;  // its share of the unit's time
    uint32_t *files;   // for each node
    uint32_t *nodes;   // for each file, or NO_INDEX
    uint32_t *cuts;    // for each edge, or NO_INDEX
    index_list *edges; // for each node, those from it
    index_list *includers;
    uint32_t *sizes;          // for each node, how many it reaches; 0 until asked for
    uint32_t *public_headers; // for each node, the one to include for it; likewise
    struct walk_times before;
    bool *is_needed, *is_paid; // for each node; the second follows doubtful edges too
};

// What is known of the files that some units include, and the change that is being tried.
struct include_study {
    struct symbol_index index;
    struct arena arena;
    VEC(struct translation) translations;
    VEC(struct include_cut) cuts;
    VEC(struct include_addition) additions;
    struct map unstudied;                    // the names of files that other units include too
    bool may_edit_headers;                   // all units that could include one are known
    bool is_bold;                            // it goes below PyTorch's ATen/ATen.h
    need_list **file_needs, **prerequisites; // caches, by file and by symbol
    uint8_t *tensor_uses;                    // a cache, by file
};

// Reads a unit's files. If it may not change, or its includes are not all known, they stay as they
// are.
void study_add_unit(struct include_study *study, const struct unit *unit, bool may_change);
// After the last unit.
void study_prepare(struct include_study *study);
void study_free(struct include_study *study);

static inline const struct indexed_file *translation_file(const struct include_study *study,
                                                          const struct translation *translation,
                                                          uint32_t node)
{
    return &study->index.files.items[translation->files[node]];
}

bool translation_is_cut(const struct include_study *study, const struct translation *translation,
                        uint32_t edge);

enum {
    FOLLOW_CUT = 1,
    FOLLOW_DOUBTFUL = 2,
    FOLLOW_ADDED = 4,
};

// Marks what `node` reaches without passing a marked node, and returns the time of that.
int64_t translation_mark(const struct include_study *study, const struct translation *translation,
                         uint32_t node, unsigned follow, bool *marks);

// The time of what `node` reaches beyond `marks`, which may be null.
int64_t translation_extra_ns(const struct include_study *study,
                             const struct translation *translation, uint32_t node,
                             const bool *marks);

bool translation_reaches(const struct include_study *study, const struct translation *translation,
                         uint32_t from, uint32_t to, unsigned follow);

// How many files a node reaches as the sources stand.
uint32_t translation_size(const struct include_study *study, const struct translation *translation,
                          uint32_t node);

// With the active cuts and the additions. The caller frees the result.
struct walk_times translation_walk(const struct include_study *study,
                                   const struct translation *translation);
void walk_times_free(struct walk_times *times);

// Whether an #include of `name` could find the file at `path`.
bool include_may_find(str name, str path);

// The path of a file of the unit's graph. A relative name is relative to where it was compiled.
str unit_file_path(const struct profile *profile, const struct unit *unit, name_id file,
                   struct arena *arena);
// The same as a name, which is one for all spellings of the file.
name_id unit_file_name(const struct profile *profile, const struct unit *unit, name_id file);
