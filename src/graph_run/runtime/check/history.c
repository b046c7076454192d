#include "graph_run/runtime/check/history.h"

#include <inttypes.h>
#include <pthread.h>

#include "common/base/utf8.h"
#include "graph_run/runtime/core/journal.h"

// Thresholds of the rule `reinstantiated`.
enum {
    MIN_REPLACED = 5, // instantiations of one graph, each destroyed before the next
    MAX_KEPT = 100,   // instantiations that a program may want at once, such as one per batch size
    ENOUGH_LAUNCHES = 50, // per instantiation, to repay its cost
};

struct graph_history {
    site_id site;
    uint64_t instantiations, launches, updates;
    uint64_t launched_instantiations;
    uint64_t destroyed; // instantiations that were launched and then destroyed
    uint64_t replaced;  // the value of `destroyed` at the latest instantiation
    bool is_kept;       // an older one was launched after a newer one was made, so all are in use
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(struct graph_history) histories;
static struct map history_ids;

static uint64_t key_of(const struct graph_topology *topology, struct work *const *works,
                       site_id site)
{
    uint64_t key = key_mix(site, (uint64_t)caller.device);
    for (size_t i = 0; i < topology->steps.count; i++) {
        key = key_mix(key, topology->steps.items[i].successor_count);
        if (works[i] && works[i]->kind == HIPRT_KERNEL)
            key = key_mix(key, (uintptr_t)works[i]->kernel.code);
        else if (works[i])
            key = key_mix(key, works[i]->kind);
    }
    VEC_EACH (successor, &topology->successors)
        key = key_mix(key, *successor);
    return key;
}

static void put_step(const struct graph_topology *topology, uint32_t step, const struct work *work,
                     struct buffer *out)
{
    // A step without work is the end of a child graph.
    const char *type = "child-graph-end";
    site_id site = NO_SITE;
    struct buffer details = {0};
    if (work) {
        type = work_kind_name(work->kind);
        site = work->site;
        work_put_details(work, &details);
    }
    buffer_printf(out, "{\"type\":\"%s\",\"site\":%u,\"details\":", type, site);
    utf8_append_json(out, buffer_str(&details));
    buffer_free(&details);
    if (work && work->kind == HIPRT_KERNEL) {
        buffer_puts(out, ",\"kernel\":");
        utf8_append_json(out, str_from(work->kernel.code->name));
    }
    buffer_puts(out, ",\"next\":[");
    for (uint32_t i = 0; i < topology->steps.items[step].successor_count; i++)
        buffer_printf(out, "%s%u", i ? "," : "", topology_successors(topology, step)[i]);
    buffer_puts(out, "]}");
}

static void write_graph(uint32_t number, site_id site, const struct graph_topology *topology,
                        struct work *const *works)
{
    struct buffer out = {0};
    site_put_record(site, &out);
    for (size_t i = 0; i < topology->steps.count; i++)
        if (works[i])
            site_put_record(works[i]->site, &out);
    buffer_printf(&out, "{\"record\":\"graph\",\"id\":%u,\"site\":%u,\"steps\":[", number, site);
    for (uint32_t step = 1; step + 1 < topology->steps.count; step++) {
        if (step > 1)
            buffer_putc(&out, ',');
        put_step(topology, step, works[step], &out);
    }
    buffer_puts(&out, "]}\n");
    journal_write(&out);
}

struct graph_instance history_add(const struct graph_topology *topology, struct work *const *works)
{
    if (!settings.journal_folder)
        return (struct graph_instance){0};
    site_id site = site_of_call(true);
    pthread_mutex_lock(&lock);
    uint32_t index = map_get_or_put(&history_ids, key_of(topology, works, site), histories.count);
    if (index == histories.count) {
        VEC_PUSH(&histories, (struct graph_history){.site = site});
        write_graph(index + 1, site, topology, works);
    }
    struct graph_history *history = &histories.items[index];
    history->replaced = history->destroyed;
    history->instantiations++;
    struct graph_instance instance = {.graph = index + 1, .ordinal = history->instantiations};
    pthread_mutex_unlock(&lock);
    return instance;
}

void history_count_launch(struct graph_instance *instance)
{
    if (!instance->graph)
        return;
    pthread_mutex_lock(&lock);
    struct graph_history *history = &histories.items[instance->graph - 1];
    history->launches++;
    if (!instance->was_launched)
        history->launched_instantiations++;
    if (instance->ordinal < history->instantiations)
        history->is_kept = true;
    instance->was_launched = true;
    pthread_mutex_unlock(&lock);
}

void history_count_update(const struct graph_instance *instance)
{
    pthread_mutex_lock(&lock);
    if (instance->graph)
        histories.items[instance->graph - 1].updates++;
    pthread_mutex_unlock(&lock);
}

void history_count_destroy(const struct graph_instance *instance)
{
    pthread_mutex_lock(&lock);
    if (instance->graph && instance->was_launched)
        histories.items[instance->graph - 1].destroyed++;
    pthread_mutex_unlock(&lock);
}

// A run may end before it reuses the graphs that it keeps, so those count only past MAX_KEPT.
static bool is_reinstantiated(const struct graph_history *history)
{
    if (history->is_kept || history->launches >= history->instantiations * ENOUGH_LAUNCHES)
        return false;
    return history->replaced + 1 >= MIN_REPLACED || history->launched_instantiations > MAX_KEPT;
}

static void report_if_reinstantiated(uint32_t number, const struct graph_history *history)
{
    if (!is_reinstantiated(history) || !journal_should_report(RULE_REINSTANTIATED, number))
        return;
    struct journal_finding finding = {
        .rule = RULE_REINSTANTIATED, .is_warning = true, .site = history->site, .graph = number};
    buffer_printf(&finding.text,
                  "The same graph was instantiated %" PRIu64 " times at " SITE ", for %" PRIu64
                  " launches. That costs more than a graph saves. Instantiate it once, and give it "
                  "new parameters with `%sGraphExecUpdate`.",
                  history->instantiations, history->site, history->launches, api_prefix());
    journal_write_finding(&finding);
}

__attribute__((destructor)) static void write_counts(void)
{
    struct buffer out = {0};
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < histories.count; i++) {
        const struct graph_history *history = &histories.items[i];
        buffer_printf(&out,
                      "{\"record\":\"counts\",\"id\":%u,\"instantiations\":%" PRIu64
                      ",\"launches\":%" PRIu64 ",\"updates\":%" PRIu64 "}\n",
                      i + 1, history->instantiations, history->launches, history->updates);
        report_if_reinstantiated(i + 1, history);
    }
    pthread_mutex_unlock(&lock);
    journal_write(&out);
}

__attribute__((constructor)) static void register_final_records(void)
{
    journal_before_stop(write_counts);
}
