#include "graph_run/runtime/check/history.h"

#include <inttypes.h>
#include <pthread.h>

#include "common/base/utf8.h"
#include "graph_run/runtime/core/journal.h"

enum {
    OFTEN = 5,      // instantiations of one graph
    MAX_KEPT = 100, // that a program may mean to have at once, such as one for each batch size
    ENOUGH_LAUNCHES = 50, // of each instantiation, to pay for it
};

struct record {
    site_id site;
    uint64_t instantiations, launches, updates;
    uint64_t launched_instantiations;
    uint64_t ended,
        replaced; // those destroyed after a launch: so far, and before the last was made
    bool is_kept; // an older one was launched after a newer was made, so they are all wanted
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(struct record) records;
static struct map record_ids;

static uint64_t key_of(const struct shape *shape, struct work *const *works, site_id site)
{
    uint64_t key = key_mix(site, (uint64_t)caller.device);
    for (size_t i = 0; i < shape->steps.count; i++) {
        key = key_mix(key, shape->steps.items[i].successor_count);
        if (works[i])
            key = key_mix(key, works[i]->kind == HIPRT_KERNEL ? (uintptr_t)works[i]->kernel.code
                                                              : works[i]->kind);
    }
    VEC_EACH (successor, &shape->successors)
        key = key_mix(key, *successor);
    return key;
}

static void put_step(const struct shape *shape, uint32_t step, const struct work *work,
                     struct buffer *out)
{
    struct buffer details = {0};
    if (work)
        work_put_details(work, &details);
    buffer_printf(out, "{\"type\":\"%s\",\"site\":%u,\"details\":",
                  work ? work_kind_name(work->kind) : "child-graph-end",
                  work ? work->site : NO_SITE);
    utf8_append_json(out, buffer_str(&details));
    buffer_free(&details);
    if (work && work->kind == HIPRT_KERNEL) {
        buffer_puts(out, ",\"kernel\":");
        utf8_append_json(out, str_from(work->kernel.code->name));
    }
    buffer_puts(out, ",\"next\":[");
    for (uint32_t i = 0; i < shape->steps.items[step].successor_count; i++)
        buffer_printf(out, "%s%u", i ? "," : "", shape_successors(shape, step)[i]);
    buffer_puts(out, "]}");
}

static void write_graph(uint32_t number, site_id site, const struct shape *shape,
                        struct work *const *works)
{
    struct buffer out = {0};
    site_put_record(site, &out);
    for (size_t i = 0; i < shape->steps.count; i++)
        site_put_record(works[i] ? works[i]->site : NO_SITE, &out);
    buffer_printf(&out, "{\"record\":\"graph\",\"id\":%u,\"site\":%u,\"steps\":[", number, site);
    for (uint32_t step = 1; step + 1 < shape->steps.count; step++) {
        buffer_puts(&out, step > 1 ? "," : "");
        put_step(shape, step, works[step], &out);
    }
    buffer_puts(&out, "]}\n");
    journal_write(&out);
}

struct instance history_add(const struct shape *shape, struct work *const *works)
{
    if (!settings.journal_folder)
        return (struct instance){0};
    site_id site = site_of_call(true);
    pthread_mutex_lock(&lock);
    uint32_t place = map_get_or_put(&record_ids, key_of(shape, works, site), records.count);
    if (place == records.count) {
        VEC_PUSH(&records, (struct record){.site = site});
        write_graph(place + 1, site, shape, works);
    }
    records.items[place].replaced = records.items[place].ended;
    struct instance instance = {.graph = place + 1,
                                .ordinal = ++records.items[place].instantiations};
    pthread_mutex_unlock(&lock);
    return instance;
}

void history_count_launch(struct instance *instance)
{
    if (!instance->graph)
        return;
    pthread_mutex_lock(&lock);
    struct record *record = &records.items[instance->graph - 1];
    record->launches++;
    record->launched_instantiations += !instance->was_launched;
    record->is_kept |= instance->ordinal < record->instantiations;
    instance->was_launched = true;
    pthread_mutex_unlock(&lock);
}

void history_count_update(const struct instance *instance)
{
    pthread_mutex_lock(&lock);
    if (instance->graph)
        records.items[instance->graph - 1].updates++;
    pthread_mutex_unlock(&lock);
}

void history_count_end(const struct instance *instance)
{
    pthread_mutex_lock(&lock);
    if (instance->graph)
        records.items[instance->graph - 1].ended += instance->was_launched;
    pthread_mutex_unlock(&lock);
}

// A run may end before it comes back to the graphs that it keeps, so those prove nothing.
static bool is_repeated(const struct record *record)
{
    return !record->is_kept && record->launches < record->instantiations * ENOUGH_LAUNCHES &&
           (record->replaced + 1 >= OFTEN || record->launched_instantiations > MAX_KEPT);
}

static void report_if_repeated(uint32_t number, const struct record *record)
{
    if (!is_repeated(record) || !journal_wants(RULE_REINSTANTIATED, number))
        return;
    struct entry entry = {RULE_REINSTANTIATED, true, record->site, .graph = number};
    buffer_printf(&entry.text,
                  "The same graph was instantiated %" PRIu64 " times at " SITE ", for %" PRIu64
                  " launches. That costs more than a graph saves. Instantiate it once, and give it "
                  "new parameters with `hipGraphExecUpdate`.",
                  record->instantiations, record->site, record->launches);
    journal_write_finding(&entry);
}

__attribute__((destructor)) static void write_counts(void)
{
    struct buffer out = {0};
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < records.count; i++) {
        const struct record *record = &records.items[i];
        buffer_printf(&out,
                      "{\"record\":\"counts\",\"id\":%u,\"instantiations\":%" PRIu64
                      ",\"launches\":%" PRIu64 ",\"updates\":%" PRIu64 "}\n",
                      i + 1, record->instantiations, record->launches, record->updates);
        report_if_repeated(i + 1, record);
    }
    pthread_mutex_unlock(&lock);
    journal_write(&out);
}

__attribute__((constructor)) static void load(void)
{
    journal_before_stop(write_counts);
}
