// The result of `kernkit whatif` as a document and as JSON.
#include <inttypes.h>

#include "build_time/whatif/whatif.h"
#include "common/base/argv.h"
#include "common/base/quantity.h"
#include "common/symbols/launched.h"

static bool has_waiting_step(const struct schedule *schedule)
{
    VEC_EACH (step, &schedule->steps)
        if (step->waits)
            return true;
    return false;
}

// What the model leaves out, as prose. The caller frees the list.
static string_list list_omissions(const struct whatif *whatif)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    string_list omissions = {0};
    ARGV_ADD(&omissions,
             "Each command takes as long as it did, unless it must share a core. In a real build, "
             "more jobs also compete for caches, memory bandwidth, hyperthreads and the disk.");
    if (!schedule->cores)
        ARGV_ADD(&omissions,
                 "The cores that ran the build are unknown, as for a log from another machine. "
                 "Each job is taken to have had one. If not, pass `--logged-cores N`.");
    if (has_waiting_step(schedule))
        ARGV_ADD(&omissions, "Steps that wait, as under distcc, need no core here. What they wait "
                             "for is taken to keep up with any number of jobs.");
    if (!schedule->has_graph)
        ARGV_ADD(&omissions,
                 "There is no build graph. Each link is assumed to depend on everything that ended "
                 "before it started, and other steps on nothing.");
    if (whatif->profile->commands.count)
        ARGV_ADD(&omissions, "The times and the memory include the overhead of tracing, which a "
                             "normal build does not have.");
    if (whatif->options->dropped_archs.count)
        ARGV_ADD(&omissions,
                 "Links take as long as before, and sources that exist only for a dropped "
                 "architecture keep their host pass.");
    if (whatif->options->launched.count)
        ARGV_ADD(&omissions, "The kernels that never ran are left out. " LAUNCHED_TRADE_OFF);
    if (whatif_drops_kernels(whatif->options))
        ARGV_ADD(&omissions,
                 "Links, and the host code that launches the dropped kernels, take as long as "
                 "before. Part of a kernel's cost is apportioned.");
    if (whatif->dropped_headers.count)
        ARGV_ADD(&omissions,
                 "The code is taken to compile without the dropped headers. What it "
                 "needs of them, or of the headers that only they include, is not saved.");
    if (whatif->lacks_hidden_includes)
        ARGV_ADD(&omissions, "The saving is an upper bound: a trace does not show what else would "
                             "include the same headers. `kernkit profile` records that.");
    return omissions;
}

static const char *describe_machine(struct arena *arena, const struct prediction *prediction)
{
    const char *jobs = quantity_of(arena, prediction->jobs, "job");
    if (!prediction->cores)
        return arena_printf(arena, "with %s and a core for each", jobs);
    return arena_printf(arena, "with %s on %s", jobs,
                        quantity_of(arena, prediction->cores, "core"));
}

static void add_memory(const struct whatif *whatif, struct table *facts)
{
    struct arena *arena = facts->arena;
    if (whatif->predicted.peak_memory_bytes)
        table_fact(facts, "Peak memory", "at most %s",
                   quantity_bytes(arena, whatif->predicted.peak_memory_bytes));
    if (!whatif->options->memory_bytes)
        return;
    const char *memory = quantity_bytes(arena, whatif->options->memory_bytes);
    if (whatif->safe_jobs == INT64_MAX)
        table_fact(facts, "Safe jobs", "any number fits in %s", memory);
    else
        table_fact(facts, "Safe jobs",
                   "%" PRId64 " in %s, even if the largest commands run together",
                   whatif->safe_jobs, memory);
}

static void add_facts(const struct whatif *whatif, struct document *document)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    const struct prediction *predicted = &whatif->predicted;
    struct arena *arena = &document->arena;
    struct table *facts = document_facts(document);
    bool was_partial = whatif->options->clean && schedule->earlier_count;
    // The measured build may have been incremental, or slowed by a busy machine.
    int64_t base_ns = whatif->unchanged.wall_ns;
    table_fact(facts, "Predicted", "%s (%s) %s", quantity_duration(arena, predicted->wall_ns),
               prose_change(arena, predicted->wall_ns - base_ns, base_ns),
               describe_machine(arena, predicted));
    table_fact(facts, "Unchanged", "%s when simulated with no changes",
               quantity_duration(arena, whatif->unchanged.wall_ns));
    table_fact(facts, "Measured", "%s with %s%s", quantity_duration(arena, schedule->wall_ns),
               quantity_of(arena, schedule->jobs, "job"),
               was_partial ? ", for an incremental build" : "");
    if (whatif->saved_ns)
        table_fact(facts, "Compile time", "%s saved, out of %s",
                   quantity_duration(arena, whatif->saved_ns),
                   quantity_duration(arena, whatif->profile->times.total_ns));
    if (whatif->dropped_instances)
        table_fact(facts, "Dropped", "%s",
                   quantity_of(arena, whatif->dropped_instances, "kernel instance"));
    VEC_EACH (path, &whatif->dropped_headers)
        table_fact(facts, "Dropped", "%s",
                   prose_code(arena, profile_short_path(whatif->profile, str_from(*path))));
    add_memory(whatif, facts);
    if (predicted->cores && predicted->jobs > predicted->cores && !whatif->options->cores)
        table_fact(facts, "Cores",
                   "as on the machine that ran the build; pass `--cores %" PRId64
                   "` for a larger one",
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
    struct table *table = DOCUMENT_TABLE(document, column_number("Jobs"), column_main("Wall time"),
                                         memory, column_optional(column_text(""), 1));
    VEC_EACH (prediction, &whatif->by_jobs)
        TABLE_ROW(table, cell_count(table, prediction->jobs),
                  cell_duration(table, prediction->wall_ns),
                  cell_bytes(table, prediction->peak_memory_bytes),
                  cell_bar(table, prediction->wall_ns, whatif->by_jobs.items[0].wall_ns));

    document_heading(document, "What the model leaves out");
    string_list omissions = list_omissions(whatif);
    VEC_EACH (omission, &omissions)
        document_item(document, "%s", *omission);
    VEC_FREE(&omissions);
}

static json_t *by_jobs_json(const struct whatif *whatif)
{
    json_t *array = json_array();
    VEC_EACH (prediction, &whatif->by_jobs) {
        json_t *object = json_object();
        json_object_set_new(object, "jobs", json_integer(prediction->jobs));
        json_object_set_new(object, "wall_us", json_us(prediction->wall_ns));
        json_object_set_new(object, "peak_memory_bytes",
                            json_count_or_null(prediction->peak_memory_bytes));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *whatif_json(const struct whatif *whatif)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    const struct prediction *predicted = &whatif->predicted;
    string_list omissions = list_omissions(whatif);
    json_t *safe_jobs =
        whatif->safe_jobs == INT64_MAX ? json_null() : json_integer(whatif->safe_jobs);
    json_t *object = json_pack("{si}", "schema", 1);
    json_object_set_new(object, "measured_wall_us", json_us(schedule->wall_ns));
    json_object_set_new(object, "predicted_wall_us", json_us(predicted->wall_ns));
    json_object_set_new(object, "unchanged_wall_us", json_us(whatif->unchanged.wall_ns));
    json_object_set_new(object, "measured_jobs", json_integer(schedule->jobs));
    json_object_set_new(object, "jobs", json_integer(predicted->jobs));
    json_object_set_new(object, "cores", json_count_or_null(predicted->cores));
    json_object_set_new(object, "memory_bytes", json_count_or_null(whatif->options->memory_bytes));
    json_object_set_new(object, "safe_jobs", safe_jobs);
    json_object_set_new(object, "peak_memory_bytes",
                        json_count_or_null(predicted->peak_memory_bytes));
    json_object_set_new(object, "dropped_archs", json_texts(&whatif->options->dropped_archs));
    json_object_set_new(object, "dropped_instances", json_integer(whatif->dropped_instances));
    json_object_set_new(object, "dropped_headers", json_texts(&whatif->dropped_headers));
    json_object_set_new(object, "saved_compile_us", json_us(whatif->saved_ns));
    json_object_set_new(object, "by_jobs", by_jobs_json(whatif));
    json_object_set_new(object, "omissions", json_texts(&omissions));
    json_object_set_new(object, "findings", findings_json(&whatif->findings));
    VEC_FREE(&omissions);
    return object;
}
