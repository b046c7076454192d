// Each schedule is a process, and each of its jobs a thread. A step holds its passes, and a pass
// its longest headers and templates and its back end. Viewers want a span before those inside it,
// and none to stick out of another, so each is cut to fit.
#include "build_time/report/perfetto.h"

#include "common/base/file.h"
#include "common/base/heap.h"
#include "common/base/quantity.h"

struct exporter {
    const struct profile *profile;
    struct buffer text;
    json_int_t pid, tid;
};

struct interval {
    int64_t start_us, end_us;
};

// Takes the event over.
static void put_event(struct exporter *exporter, json_t *event)
{
    json_object_update_new(event, json_pack("{sI sI}", "pid", exporter->pid, "tid", exporter->tid));
    buffer_puts(&exporter->text,
                exporter->text.length ? ",\n" : "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    json_append(&exporter->text, event, JSON_COMPACT);
    json_decref(event);
}

static void put_name(struct exporter *exporter, const char *what, const char *name)
{
    put_event(exporter, json_pack("{ss ss s{so}}", "ph", "M", "name", what, "args", "name",
                                  json_text_or_null(name)));
}

// `arguments` may be null.
static struct interval put_span(struct exporter *exporter, const char *category, str name,
                                struct interval outer, int64_t offset_ns, int64_t duration_ns,
                                json_t *arguments)
{
    struct interval span = {
        MIN(outer.start_us + quantity_us(offset_ns), outer.end_us),
        MIN(outer.start_us + quantity_us(offset_ns + duration_ns), outer.end_us)};
    put_event(exporter, json_pack("{ss ss so sI sI so*}", "ph", "X", "cat", category, "name",
                                  json_text(name), "ts", (json_int_t)span.start_us, "dur",
                                  (json_int_t)(span.end_us - span.start_us), "args", arguments));
    return span;
}

static int compare_landmarks(const void *a, const void *b)
{
    const struct long_span *first = a, *second = b;
    int order = COMPARE(first->start_ns, second->start_ns);
    order = order ? order : COMPARE(second->duration_ns, first->duration_ns);
    return order ? order : COMPARE(second->is_header, first->is_header);
}

static void put_landmarks(struct exporter *exporter, const struct compiler_pass *pass,
                          struct interval frontend)
{
    const struct profile *profile = exporter->profile;
    struct arena arena = {0};
    __typeof__(pass->long_spans) long_spans = {
        ARENA_COPY(&arena, pass->long_spans.items, pass->long_spans.count), pass->long_spans.count};
    VEC(int64_t) ends_us = {0};
    VEC_SORT(&long_spans, compare_landmarks);
    VEC_EACH (long_span, &long_spans) {
        while (ends_us.count &&
               *VEC_LAST(&ends_us) <= frontend.start_us + quantity_us(long_span->start_ns))
            ends_us.count--;
        struct interval outer = {frontend.start_us,
                                 ends_us.count ? *VEC_LAST(&ends_us) : frontend.end_us};
        str name = profile_text(profile, long_span->name);
        struct interval span =
            put_span(exporter, long_span->is_header ? "header" : "template",
                     long_span->is_header ? profile_short_path(profile, name) : name, outer,
                     long_span->start_ns, long_span->duration_ns, NULL);
        VEC_PUSH(&ends_us, span.end_us);
    }
    VEC_FREE(&ends_us);
    arena_free(&arena);
}

static void put_pass(struct exporter *exporter, const struct compiler_pass *pass,
                     struct interval span)
{
    int64_t backend_ns = MIN(pass->times.backend_ns, pass->times.total_ns),
            frontend_ns = pass->times.total_ns - backend_ns;
    if (pass->tool != TOOL_CLANG && pass->tool != TOOL_LAUNCHER)
        put_span(exporter, "phase",
                 str_from(pass->tool == TOOL_LLD ? "Device link" : phase_title(pass->step)), span,
                 0, pass->times.total_ns, NULL);
    if (pass->tool == TOOL_NVCC_CSV || !pass->times.frontend_ns || !backend_ns)
        return;
    put_landmarks(exporter, pass,
                  put_span(exporter, "phase", STR("Front end"), span, 0, frontend_ns, NULL));
    put_span(exporter, "phase", STR("Back end"), span, frontend_ns, backend_ns, NULL);
}

// The traces do not say when a pass began, so they are laid end to end. Returns where they end.
static int64_t put_unit(struct exporter *exporter, const struct unit *unit, struct interval step,
                        int64_t offset_ns)
{
    const struct profile *profile = exporter->profile;
    for (size_t i = 0; i < unit->archs.count; i++) {
        const struct arch_times *entry = unit_arch_in_order(profile, unit, i);
        struct interval arch = put_span(exporter, "pass", profile_text(profile, entry->arch), step,
                                        offset_ns, entry->times.total_ns,
                                        json_pack("{so}", "unit", json_text_or_null(unit->name)));
        VEC_EACH (index, &unit->passes) {
            const struct compiler_pass *pass = &profile->passes.items[*index];
            if (pass->arch != entry->arch || !pass->times.total_ns)
                continue;
            int64_t end_us = MIN(arch.start_us + quantity_us(pass->times.total_ns), arch.end_us);
            put_pass(exporter, pass, (struct interval){arch.start_us, end_us});
            arch.start_us = end_us;
        }
        offset_ns += entry->times.total_ns;
    }
    return offset_ns;
}

static void put_step(struct exporter *exporter, const struct step *step, const index_list *units)
{
    const struct profile *profile = exporter->profile;
    const char *name =
        units->count == 1 ? profile->units.items[units->items[0]].name : step->output;
    json_t *arguments = json_pack("{so sb so}", "output", json_text_or_null(step->output),
                                  "critical", step->is_critical, "peak_memory_bytes",
                                  json_count_or_null(step->peak_memory_bytes));
    exporter->tid = step->lane + 1;
    struct interval span =
        put_span(exporter, step_kind_names[step->kind], profile_short_path(profile, str_from(name)),
                 (struct interval){0, INT64_MAX}, step->start_ns, step->duration_ns, arguments);
    int64_t offset_ns = 0;
    VEC_EACH (unit, units)
        offset_ns = put_unit(exporter, &profile->units.items[*unit], span, offset_ns);
}

static void put_counter(struct exporter *exporter, const char *name, int64_t time_ns, int64_t value)
{
    put_event(exporter, json_pack("{ss ss so s{sI}}", "ph", "C", "name", name, "ts",
                                  json_us(time_ns), "args", "value", (json_int_t)value));
}

static void put_schedule(struct exporter *exporter, uint32_t index)
{
    const struct schedule *schedule = &exporter->profile->schedules.items[index];
    index_list *units = profile_units_by_step(exporter->profile, index);
    struct arena arena = {0};
    exporter->pid++;
    exporter->tid = 0;
    put_name(exporter, "process_name", schedule->source);
    VEC_EACH (stretch, &schedule->stretches) {
        put_counter(exporter, "Jobs running", stretch->start_ns, stretch->running);
        if (schedule->peak_memory_bytes)
            put_counter(exporter, "Memory, at most (bytes)", stretch->start_ns,
                        stretch->memory_bytes);
    }
    heap starts = {0};
    for (uint32_t i = 0; i < schedule->steps.count; i++)
        if (schedule->steps.items[i].ran)
            heap_push(&starts, schedule->steps.items[i].start_ns, i);
    for (uint32_t lanes = 0; starts.count;) {
        uint32_t step = heap_pop(&starts).value;
        put_step(exporter, &schedule->steps.items[step], &units[step]);
        if (schedule->steps.items[step].lane == lanes)
            put_name(exporter, "thread_name", arena_printf(&arena, "job %u", ++lanes));
    }
    VEC_FREE(&starts);
    profile_free_units_by_step(exporter->profile, index, units);
    arena_free(&arena);
}

static void put_loose_units(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    exporter->pid++;
    exporter->tid = 0;
    VEC_EACH (unit, &profile->units) {
        if (unit->step != NO_INDEX &&
            profile->schedules.items[unit->schedule].steps.items[unit->step].ran)
            continue;
        if (!exporter->tid++)
            put_name(exporter, "process_name", "Units with no known start");
        str name = profile_short_path(profile, str_from(unit->name));
        put_name(exporter, "thread_name", name.data);
        put_unit(exporter, unit,
                 put_span(exporter, "compile", name, (struct interval){0, INT64_MAX}, 0,
                          unit->times.total_ns, NULL),
                 0);
    }
}

bool perfetto_save(const struct profile *profile, const char *path, struct error *error)
{
    struct exporter exporter = {.profile = profile};
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        put_schedule(&exporter, i);
    put_loose_units(&exporter);
    buffer_puts(&exporter.text, exporter.text.length ? "\n]}\n" : "{\"traceEvents\":[]}\n");
    bool ok = file_write(path, buffer_str(&exporter.text), error);
    buffer_free(&exporter.text);
    return ok;
}
