#include <inttypes.h>

#include "build_time/whatif/whatif.h"
#include "common/base/argv.h"
#include "common/base/quantity.h"

// What the model leaves out, as prose. The caller frees the list.
static string_list list_omissions(const struct whatif *whatif)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    string_list omissions = {0};
    ARGV_ADD(
        &omissions,
        "A command takes as long as it did, unless it must share a core. Caches, memory bandwidth, "
        "two threads on one core, the disk and swapping make real builds with more jobs slower.");
    if (!schedule->cores)
        ARGV_ADD(&omissions,
                 "The log does not say how many cores there were. If the build had more jobs than "
                 "cores, as it does by ninja's default, its times are too long: give "
                 "`--logged-cores N`.");
    if (!schedule->has_graph)
        ARGV_ADD(&omissions,
                 "There is no build graph. A link is taken to wait for all that ended before it "
                 "began, and nothing else to wait at all.");
    if (whatif->profile->commands.count)
        ARGV_ADD(
            &omissions,
            "The times and the memory include tracing, which a build without it does not pay for.");
    if (whatif->options->dropped_archs.count)
        ARGV_ADD(&omissions,
                 "Links take as long as before, and sources that exist only for a dropped "
                 "architecture keep their host pass.");
    return omissions;
}

static const char *describe_machine(struct arena *arena, const struct outcome *outcome)
{
    return arena_printf(arena, "with %s%s%s", quantity_of(arena, outcome->jobs, "job"),
                        outcome->cores ? " on " : " and a core for each",
                        outcome->cores ? quantity_of(arena, outcome->cores, "core") : "");
}

static void add_memory(const struct whatif *whatif, struct table *facts)
{
    struct arena *arena = facts->arena;
    if (whatif->predicted.peak_memory_bytes)
        table_fact(facts, "Peak memory", "%s, at most",
                   quantity_bytes(arena, whatif->predicted.peak_memory_bytes));
    if (!whatif->options->memory_bytes)
        return;
    const char *memory = quantity_bytes(arena, whatif->options->memory_bytes);
    if (whatif->safe_jobs == INT64_MAX)
        table_fact(facts, "Safe jobs", "any number fits in %s", memory);
    else
        table_fact(facts, "Safe jobs", "%" PRId64 " in %s, whichever commands meet",
                   whatif->safe_jobs, memory);
}

static void add_facts(const struct whatif *whatif, struct document *document)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    const struct outcome *predicted = &whatif->predicted;
    struct arena *arena = &document->arena;
    struct table *facts = document_facts(document);
    bool is_larger = whatif->options->clean && schedule->earlier_count;
    int64_t base_ns = is_larger ? whatif->unchanged.wall_ns : schedule->wall_ns;
    table_fact(facts, "Predicted", "%s (%s) %s", quantity_duration(arena, predicted->wall_ns),
               prose_change(arena, predicted->wall_ns - base_ns, base_ns),
               describe_machine(arena, predicted));
    table_fact(facts, "Measured", "%s with %s%s", quantity_duration(arena, schedule->wall_ns),
               quantity_of(arena, schedule->jobs, "job"),
               is_larger ? ", for a part of the build" : "");
    table_fact(facts, "Unchanged", "%s in the same simulation",
               quantity_duration(arena, whatif->unchanged.wall_ns));
    if (whatif->saved_ns)
        table_fact(facts, "Compile time", "%s less, of %s",
                   quantity_duration(arena, whatif->saved_ns),
                   quantity_duration(arena, whatif->profile->times.total_ns));
    add_memory(whatif, facts);
    if (predicted->cores && predicted->jobs > predicted->cores && !whatif->options->cores)
        table_fact(facts, "Cores",
                   "are those of the machine that ran the build; `--cores %" PRId64
                   "` tries a larger one",
                   predicted->jobs);
}

void whatif_document(const struct whatif *whatif, struct document *document)
{
    document->title = "What if";
    document_heading(document, "Wall time");
    add_facts(whatif, document);
    VEC_EACH (finding, &whatif->findings)
        document_finding(document, finding);

    document_heading(document, "With a core for each job");
    struct column memory = column_number("Peak memory");
    memory.hidden = !whatif->predicted.peak_memory_bytes;
    struct table *table =
        DOCUMENT_TABLE(document, column_number("Jobs"), column_number("Wall time"), memory,
                       column_optional(column_text(""), 1));
    VEC_EACH (outcome, &whatif->by_jobs)
        TABLE_ROW(table, cell_count(table, outcome->jobs), cell_duration(table, outcome->wall_ns),
                  cell_bytes(table, outcome->peak_memory_bytes),
                  cell_bar(table, outcome->wall_ns, whatif->by_jobs.items[0].wall_ns));

    document_heading(document, "What the model leaves out");
    string_list omissions = list_omissions(whatif);
    VEC_EACH (omission, &omissions)
        document_item(document, "%s", *omission);
    VEC_FREE(&omissions);
}

json_t *whatif_json(const struct whatif *whatif)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    const struct outcome *predicted = &whatif->predicted;
    json_t *by_jobs = json_array();
    VEC_EACH (outcome, &whatif->by_jobs)
        json_array_append_new(by_jobs,
                              json_pack("{sI so so}", "jobs", (json_int_t)outcome->jobs, "wall_us",
                                        json_us(outcome->wall_ns), "peak_memory_bytes",
                                        json_count_or_null(outcome->peak_memory_bytes)));
    string_list omissions = list_omissions(whatif);
    bool is_limited = whatif->safe_jobs != INT64_MAX;
    json_t *result =
        json_pack("{si so so so sI sI so so so so so so so so so}", "schema", 1, "measured_wall_us",
                  json_us(schedule->wall_ns), "predicted_wall_us", json_us(predicted->wall_ns),
                  "unchanged_wall_us", json_us(whatif->unchanged.wall_ns), "measured_jobs",
                  (json_int_t)schedule->jobs, "jobs", (json_int_t)predicted->jobs, "cores",
                  json_count_or_null(predicted->cores), "memory_bytes",
                  json_count_or_null(whatif->options->memory_bytes), "safe_jobs",
                  is_limited ? json_integer(whatif->safe_jobs) : json_null(), "peak_memory_bytes",
                  json_count_or_null(predicted->peak_memory_bytes), "dropped_archs",
                  json_texts(&whatif->options->dropped_archs), "saved_compile_us",
                  json_us(whatif->saved_ns), "by_jobs", by_jobs, "omissions",
                  json_texts(&omissions), "findings", findings_json(&whatif->findings));
    VEC_FREE(&omissions);
    return result;
}
