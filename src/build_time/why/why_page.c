// The explanations of a page: what `kernkit why` says of the names in its tables and flame graphs.
#include "build_time/why/why.h"
#include "common/base/hash.h"

// A name that several kinds share gets the first of them, as in why_find. Only the costliest of
// each kind are explained, so that the page stays small.
static const struct {
    enum topic_kind kind;
    size_t limit;
} explained_kinds[] = {
    {TOPIC_KERNEL_FAMILY, 200}, {TOPIC_FAMILY, 300}, {TOPIC_FUNCTION_FAMILY, 100},
    {TOPIC_HEADER, 300},        {TOPIC_UNIT, 100},   {TOPIC_FUNCTION, 100},
};

enum name_state {
    NAME_IN_PAGE,
    NAME_TAKEN, // by a kind, which may have left it unexplained
};

struct page_explainer {
    const struct profile *profile;
    struct why_index index;
    struct document *document;
    struct map states; // by the hash of a name
};

typedef VEC(struct why_topic) topic_list;

static void collect_names(struct page_explainer *explainer)
{
    VEC_EACH (block, &explainer->document->blocks) {
        for (size_t i = 0; i < block->flame.count; i++)
            map_put(&explainer->states, hash_key(str_from(block->flame.nodes[i].name)),
                    NAME_IN_PAGE);
        if (!block->table)
            continue;
        VEC_EACH (cell, &block->table->cells)
            if (cell_is_name(cell))
                map_put(&explainer->states, hash_key(str_from(cell->text)), NAME_IN_PAGE);
    }
}

static size_t count_topics(const struct profile *profile, enum topic_kind kind)
{
    if (kind == TOPIC_KERNEL_FAMILY)
        return profile_kernels(profile)->families.count;
    return kind == TOPIC_UNIT ? profile->units.count : profile->rows[kind].count;
}

// Tables rank by total or by self time, so both count.
static int compare_topics(const void *a, const void *b, void *names)
{
    const struct why_topic *first = a, *second = b;
    int order = COMPARE(second->total_ns + second->self_ns, first->total_ns + first->self_ns);
    return order ? order : names_compare(names, first->name, second->name);
}

static void explain(struct page_explainer *explainer, struct why_topic topic, const char *name)
{
    struct why why = {.profile = explainer->profile, .index = &explainer->index};
    VEC_PUSH(&why.candidates, topic);
    why_explain(&why);
    why_document(&why, REPORT_DEFAULT_TOP, document_explain(explainer->document, name));
    why_free(&why);
}

static void explain_kind(struct page_explainer *explainer, enum topic_kind kind, size_t limit)
{
    const struct profile *profile = explainer->profile;
    topic_list topics = {0};
    for (uint32_t i = 0; i < count_topics(profile, kind); i++)
        VEC_PUSH(&topics, why_topic_at(profile, kind, i));
    VEC_SORT_WITH(&topics, compare_topics, profile->names);
    // To name a function is to demangle it, which is slow.
    if (kind == TOPIC_FUNCTION)
        topics.count = MIN(topics.count, limit);
    size_t explained = 0;
    VEC_EACH (topic, &topics) {
        const char *name = why_topic_name(profile, topic, &explainer->document->arena);
        uint64_t key = hash_key(str_from(name));
        if (map_get(&explainer->states, key) != NAME_IN_PAGE)
            continue;
        map_put(&explainer->states, key, NAME_TAKEN);
        if (explained < limit)
            explain(explainer, *topic, name);
        explained++;
    }
    VEC_FREE(&topics);
}

void why_explain_page(const struct profile *profile, struct document *document)
{
    struct page_explainer explainer = {.profile = profile, .document = document};
    collect_names(&explainer);
    if (!explainer.states.count)
        return;
    explainer.index = why_index_begin(profile);
    for (size_t i = 0; i < COUNT_OF(explained_kinds); i++)
        explain_kind(&explainer, explained_kinds[i].kind, explained_kinds[i].limit);
    why_index_free(&explainer.index);
    map_free(&explainer.states);
}
