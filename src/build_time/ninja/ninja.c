#include "build_time/ninja/ninja.h"

#include "build_time/ninja/ninja_deps.h"
#include "build_time/ninja/ninja_log.h"
#include "build_time/ninja/ninja_manifest.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/heap.h"
#include "common/base/path.h"
#include "common/formats/input.h"

enum {
    SIZE_LIMIT = 1 << 30
};

struct reading {
    struct schedule *schedule;
    struct arena *arena;
    struct ninja_log log;
    struct ninja_manifest manifest;
    struct map by_output; // into the steps
};

static uint64_t key_of(const char *output)
{
    return hash_key(str_from(output));
}

static enum step_kind kind_of_edge(const struct edge *edge)
{
    enum step_kind kind = step_kind_of(str_from(edge->outputs.items[0]));
    for (size_t i = 0; kind == STEP_OTHER && i < edge->explicit_inputs; i++)
        if (STR_IS_ANY(path_extension(str_from(edge->inputs.items[i])), ".o", ".obj"))
            kind = STEP_LINK;
    return kind;
}

// An edge is phony until the log shows that it has run.
static void add_edges(struct reading *reading)
{
    struct schedule *schedule = reading->schedule;
    VEC_EACH (edge, &reading->manifest.edges) {
        VEC_EACH (output, &edge->outputs)
            map_get_or_put(&reading->by_output, key_of(*output), schedule->steps.count);
        VEC_PUSH(&schedule->steps, (struct step){.output = edge->outputs.items[0],
                                                 .kind = STEP_PHONY,
                                                 .pool = edge->pool});
    }
    for (size_t i = 0; i < reading->manifest.edges.count; i++) {
        const struct edge *edge = &reading->manifest.edges.items[i];
        for (size_t input = 0; input < edge->inputs.count; input++) {
            uint32_t need = map_get(&reading->by_output, key_of(edge->inputs.items[input]));
            if (need != NO_INDEX)
                VEC_PUSH(&schedule->steps.items[i].needs, need);
            if (need != NO_INDEX && input < edge->real_inputs)
                VEC_PUSH(&schedule->steps.items[i].triggers, need);
        }
    }
    VEC_EACH (pool, &reading->manifest.pools)
        VEC_PUSH(&schedule->pools, *pool);
}

static int compare_latest_first(const void *a, const void *b)
{
    const struct log_entry *first = a, *second = b;
    int order = COMPARE(second->run, first->run);
    order = order ? order : COMPARE(first->start_ns, second->start_ns);
    order = order ? order : COMPARE(second->end_ns, first->end_ns);
    return order ? order : strcmp(first->output, second->output);
}

// An output that the manifest no longer has is of no interest, unless the last run made it.
static void add_entry(struct reading *reading, const struct log_entry *entry, struct map *commands)
{
    struct schedule *schedule = reading->schedule;
    bool ran = entry->run == reading->log.runs - 1;
    uint32_t index = map_get(&reading->by_output, key_of(entry->output));
    if (index == NO_INDEX && (ran || !schedule->has_graph)) {
        enum step_kind kind = step_kind_of(str_from(entry->output));
        // Two objects are two commands, whatever a log made up for a trial says.
        uint64_t command = kind == STEP_COMPILE ? key_of(entry->output) : entry->command;
        index = map_get_or_put(commands, command, schedule->steps.count);
        map_put(&reading->by_output, key_of(entry->output), index);
        if (index == schedule->steps.count)
            VEC_PUSH(&schedule->steps,
                     (struct step){.output = entry->output, .kind = STEP_PHONY, .pool = NO_INDEX});
    }
    if (index == NO_INDEX || schedule->steps.items[index].kind != STEP_PHONY)
        return;
    struct step *step = &schedule->steps.items[index];
    step->kind = index < reading->manifest.edges.count
                     ? kind_of_edge(&reading->manifest.edges.items[index])
                     : step_kind_of(str_from(entry->output));
    step->ran = ran;
    step->start_ns = ran ? entry->start_ns - reading->log.entries.items[0].start_ns : 0;
    step->duration_ns = entry->end_ns - entry->start_ns;
}

static void add_entries(struct reading *reading)
{
    struct map commands = {0};
    VEC_SORT(&reading->log.entries, compare_latest_first);
    VEC_EACH (entry, &reading->log.entries)
        add_entry(reading, entry, &commands);
    map_free(&commands);
}

// Most edges of a large project play no part in a build of a few targets.
static void drop_unused_edges(struct schedule *schedule)
{
    uint32_t *places = memory_zeroed(schedule->steps.count, sizeof *places), kept = 0;
    index_list reached = {0};
    for (uint32_t i = 0; i < schedule->steps.count; i++) {
        places[i] = schedule->steps.items[i].kind != STEP_PHONY;
        if (places[i])
            VEC_PUSH(&reached, i);
    }
    for (size_t i = 0; i < reached.count; i++)
        VEC_EACH (need, &schedule->steps.items[reached.items[i]].needs)
            if (!places[*need]++)
                VEC_PUSH(&reached, *need);
    for (uint32_t i = 0; i < schedule->steps.count; i++) {
        if (places[i]) {
            places[i] = kept;
            schedule->steps.items[kept++] = schedule->steps.items[i];
        } else {
            VEC_FREE(&schedule->steps.items[i].needs);
            VEC_FREE(&schedule->steps.items[i].triggers);
            VEC_FREE(&schedule->steps.items[i].headers);
        }
    }
    schedule->steps.count = kept;
    VEC_EACH (step, &schedule->steps) {
        VEC_EACH (need, &step->needs)
            *need = places[*need];
        VEC_EACH (trigger, &step->triggers)
            *trigger = places[*trigger];
    }
    VEC_FREE(&reached);
    free(places);
}

// In a build that has objects, a file with no extension is a program.
static void guess_graph(struct schedule *schedule)
{
    bool has_objects = false;
    VEC_EACH (step, &schedule->steps)
        has_objects |= step->kind == STEP_COMPILE;
    VEC_EACH (step, &schedule->steps)
        if (has_objects && !path_extension(str_from(step->output)).length)
            step->kind = STEP_LINK;
    schedule->order = ORDER_OBSERVED;
    schedule_guess_needs(schedule);
}

// The last run may have had no work for most of its jobs.
static int64_t most_jobs_of_any_run(const struct reading *reading)
{
    heap ends = {0};
    struct map counted = {0};
    size_t most = 0;
    VEC_EACH (entry, &reading->log.entries) {
        uint32_t step = map_get(&reading->by_output, key_of(entry->output));
        uint64_t key = step == NO_INDEX ? entry->command : map_pair((uint32_t)entry->run, step);
        bool is_new_run = entry != reading->log.entries.items && entry[-1].run != entry->run;
        while (ends.count && (is_new_run || ends.items[0].key <= entry->start_ns))
            heap_pop(&ends);
        if (entry->end_ns > entry->start_ns && map_get(&counted, key) == MAP_ABSENT)
            heap_push(&ends, entry->end_ns, 0);
        map_put(&counted, key, 0);
        most = MAX(most, ends.count);
    }
    VEC_FREE(&ends);
    map_free(&counted);
    return (int64_t)most;
}

// Whether the manifest has most of what the last run made.
static bool covers_last_run(const struct reading *reading)
{
    struct map outputs = {0};
    int64_t balance = 0;
    VEC_EACH (edge, &reading->manifest.edges)
        VEC_EACH (output, &edge->outputs)
            map_put(&outputs, key_of(*output), 0);
    VEC_EACH (entry, &reading->log.entries)
        if (entry->run == reading->log.runs - 1)
            balance += map_get(&outputs, key_of(entry->output)) == MAP_ABSENT ? -1 : 1;
    map_free(&outputs);
    return balance > 0;
}

static bool try_manifest(struct reading *reading, const char *folder, const char *name,
                         struct error *error)
{
    bool ok =
        ninja_manifest_read(&reading->manifest, folder, name, reading->arena, error) &&
        (covers_last_run(reading) || error_set(error, "%s does not have the log's outputs", name));
    if (!ok)
        ninja_manifest_free(&reading->manifest);
    return ok;
}

// CMake writes one manifest for each configuration, and `ninja -f` takes any.
static void read_manifest(struct reading *reading, const char *folder)
{
    struct schedule *schedule = reading->schedule;
    struct error error = {0}, ignored;
    string_list names = {0};
    if (file_is_regular(path_join(reading->arena, folder, "build.ninja")))
        schedule->has_graph = try_manifest(reading, folder, "build.ninja", &error);
    if (!schedule->has_graph)
        folder_list(folder, reading->arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (!schedule->has_graph && str_ends(str_from(*name), ".ninja") &&
            strcmp(*name, "build.ninja") != 0 &&
            file_is_regular(path_join(reading->arena, folder, *name)))
            schedule->has_graph = try_manifest(reading, folder, *name, &ignored);
    if (schedule->has_graph)
        add_edges(reading);
    else
        schedule->problem = arena_copy(reading->arena, str_from(error.message));
    VEC_FREE(&names);
}

static void read_beside_log(struct reading *reading, const char *log_path, struct names *names)
{
    struct schedule *schedule = reading->schedule;
    const char *folder = arena_copy(reading->arena, path_folder(str_from(log_path)));
    schedule->directory = path_absolute(reading->arena, folder);
    schedule->runs = reading->log.runs;
    schedule->order = reading->log.last_run_is_old ? ORDER_LISTED : ORDER_DEEPEST;
    read_manifest(reading, folder);
    add_entries(reading);
    schedule->jobs = most_jobs_of_any_run(reading);

    struct buffer content = {0};
    struct error ignored;
    const char *deps_path = path_join(reading->arena, folder, ".ninja_deps");
    if (file_is_regular(deps_path) && input_read_file(deps_path, SIZE_LIMIT, &content, &ignored))
        ninja_deps_read(buffer_str(&content), schedule, &reading->by_output, names);
    buffer_free(&content);
    (schedule->has_graph ? drop_unused_edges : guess_graph)(schedule);
}

bool ninja_read(struct schedule *schedule, const char *log_path, struct names *names,
                struct arena *arena, struct error *error)
{
    *schedule = (struct schedule){.source = log_path, .problem = ""};
    struct reading reading = {.schedule = schedule, .arena = arena};
    struct buffer content = {0};
    bool ok = input_read_file(log_path, SIZE_LIMIT, &content, error) &&
              ninja_log_parse(&reading.log, buffer_str(&content), arena, error);
    buffer_free(&content);
    if (ok && reading.log.entries.count)
        read_beside_log(&reading, log_path, names);
    VEC_FREE(&reading.log.entries);
    ninja_manifest_free(&reading.manifest);
    map_free(&reading.by_output);
    return ok;
}
