// Writes the build in Chrome's trace event format. Each schedule is a process, and each of its jobs
// a thread. A step contains its passes, and a pass its longest headers and templates and its back
// end. Viewers need a span to come before the spans inside it and to contain them fully, so each is
// clipped to its parent.
#include "build_time/report/perfetto.h"

#include "build_time/model/pass_layout.h"
#include "common/base/file.h"
#include "common/base/quantity.h"

enum {
    PARALLEL_PASS_TID_STRIDE = 100000
};

struct perfetto_writer {
    const struct profile *profile;
    struct buffer text;
    json_int_t pid, tid;
};

struct trace_range {
    int64_t start_us, end_us;
};

// Takes ownership of the event.
static void put_event(struct perfetto_writer *writer, json_t *event)
{
    json_object_update_new(event, json_pack("{sI sI}", "pid", writer->pid, "tid", writer->tid));
    if (writer->text.length)
        buffer_puts(&writer->text, ",\n");
    else
        buffer_puts(&writer->text, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    json_append(&writer->text, event, JSON_COMPACT);
    json_decref(event);
}

static void put_name(struct perfetto_writer *writer, const char *what, const char *name)
{
    put_event(writer, json_pack("{ss ss s{so}}", "ph", "M", "name", what, "args", "name",
                                json_text_or_null(name)));
}

static void put_parallel_track_name(struct perfetto_writer *writer, json_int_t job,
                                    uint32_t pass_job)
{
    struct arena arena = {0};
    put_name(writer, "thread_name",
             arena_printf(&arena, "job %lld, pass %u", (long long)job, pass_job + 1));
    arena_free(&arena);
}

// Writes a span that starts `offset_ns` into `outer`, and returns it as clipped. Takes ownership of
// `arguments`, which may be null.
static struct trace_range put_span(struct perfetto_writer *writer, const char *category, str name,
                                   struct trace_range outer, int64_t offset_ns, int64_t duration_ns,
                                   json_t *arguments)
{
    struct trace_range span = {
        MIN(outer.start_us + quantity_us(offset_ns), outer.end_us),
        MIN(outer.start_us + quantity_us(offset_ns + duration_ns), outer.end_us)};
    put_event(writer, json_pack("{ss ss so sI sI so*}", "ph", "X", "cat", category, "name",
                                json_text(name), "ts", (json_int_t)span.start_us, "dur",
                                (json_int_t)(span.end_us - span.start_us), "args", arguments));
    return span;
}

static int compare_long_spans(const void *a, const void *b)
{
    const struct long_span *first = a, *second = b;
    if (first->start_ns != second->start_ns)
        return COMPARE(first->start_ns, second->start_ns);
    if (first->duration_ns != second->duration_ns)
        return COMPARE(second->duration_ns, first->duration_ns);
    return COMPARE(second->is_header, first->is_header);
}

static void put_long_spans(struct perfetto_writer *writer, const struct compiler_pass *pass,
                           struct trace_range frontend)
{
    const struct profile *profile = writer->profile;
    struct arena arena = {0};
    __typeof__(pass->long_spans) long_spans = {
        ARENA_COPY(&arena, pass->long_spans.items, pass->long_spans.count), pass->long_spans.count};
    VEC(int64_t) ends_us = {0}; // of the spans that are open
    VEC_SORT(&long_spans, compare_long_spans);
    VEC_EACH (long_span, &long_spans) {
        while (ends_us.count &&
               *VEC_LAST(&ends_us) <= frontend.start_us + quantity_us(long_span->start_ns))
            ends_us.count--;
        struct trace_range outer = frontend;
        if (ends_us.count)
            outer.end_us = *VEC_LAST(&ends_us);
        const char *category = "template";
        str name = profile_text(profile, long_span->name);
        if (long_span->is_header) {
            category = "header";
            name = profile_short_path(profile, name);
        }
        struct trace_range span = put_span(writer, category, name, outer, long_span->start_ns,
                                           long_span->duration_ns, NULL);
        VEC_PUSH(&ends_us, span.end_us);
    }
    VEC_FREE(&ends_us);
    arena_free(&arena);
}

static void put_pass(struct perfetto_writer *writer, const struct compiler_pass *pass,
                     struct trace_range span)
{
    int64_t total_ns = pass->times.total_ns;
    if (pass->tool == TOOL_LLD)
        put_span(writer, "phase", STR("Device link"), span, 0, total_ns, NULL);
    else if (pass->tool == TOOL_NVCC || pass->tool == TOOL_NVCC_CSV)
        put_span(writer, "phase", str_from(phase_title(pass->step)), span, 0, total_ns, NULL);

    int64_t backend_ns = MIN(pass->times.backend_ns, total_ns);
    if (pass->tool == TOOL_NVCC_CSV || !pass->times.frontend_ns || !backend_ns)
        return;
    int64_t frontend_ns = total_ns - backend_ns;
    struct trace_range frontend =
        put_span(writer, "phase", STR("Front end"), span, 0, frontend_ns, NULL);
    put_long_spans(writer, pass, frontend);
    put_span(writer, "phase", STR("Back end"), span, frontend_ns, backend_ns, NULL);
}

// The traces do not say when a pass began, so pass_layout.h does. Passes that ran beside the first
// job's get tracks of their own. Returns where they end.
static int64_t put_unit(struct perfetto_writer *writer, const struct unit *unit,
                        struct trace_range step, int64_t offset_ns)
{
    const struct profile *profile = writer->profile;
    struct pass_slot *slots = memory_zeroed(unit->archs.count, sizeof *slots);
    int64_t length_ns =
        pass_layout_run(profile, unit, pass_layout_find(profile, unit), NULL, slots);
    json_int_t step_tid = writer->tid;
    for (size_t i = 0; i < unit->archs.count; i++) {
        const struct arch_times *entry = unit_arch_in_order(profile, unit, i);
        writer->tid = step_tid + (json_int_t)slots[i].job * PARALLEL_PASS_TID_STRIDE;
        if (slots[i].job)
            put_parallel_track_name(writer, step_tid, slots[i].job);
        struct trace_range arch = put_span(
            writer, "pass", profile_text(profile, entry->arch), step, offset_ns + slots[i].start_ns,
            entry->times.total_ns, json_pack("{so}", "unit", json_text_or_null(unit->name)));
        VEC_EACH (index, &unit->passes) {
            const struct compiler_pass *pass = &profile->passes.items[*index];
            if (pass->arch != entry->arch || !pass->times.total_ns)
                continue;
            int64_t end_us = MIN(arch.start_us + quantity_us(pass->times.total_ns), arch.end_us);
            put_pass(writer, pass, (struct trace_range){arch.start_us, end_us});
            arch.start_us = end_us;
        }
    }
    writer->tid = step_tid;
    free(slots);
    return offset_ns + length_ns;
}

static void put_step(struct perfetto_writer *writer, const struct step *step,
                     const index_list *units)
{
    const struct profile *profile = writer->profile;
    const char *name = step->output;
    if (units->count == 1)
        name = profile->units.items[units->items[0]].name;
    json_t *arguments = json_pack("{so sb so}", "output", json_text_or_null(step->output),
                                  "critical", step->is_critical, "peak_memory_bytes",
                                  json_count_or_null(step->peak_memory_bytes));
    writer->tid = step->lane + 1;
    struct trace_range span =
        put_span(writer, step_kind_names[step->kind], profile_short_path(profile, str_from(name)),
                 (struct trace_range){0, INT64_MAX}, step->start_ns, step->duration_ns, arguments);
    int64_t offset_ns = 0;
    VEC_EACH (unit, units)
        offset_ns = put_unit(writer, &profile->units.items[*unit], span, offset_ns);
}

static void put_counter(struct perfetto_writer *writer, const char *name, int64_t time_ns,
                        int64_t value)
{
    put_event(writer, json_pack("{ss ss so s{sI}}", "ph", "C", "name", name, "ts", json_us(time_ns),
                                "args", "value", (json_int_t)value));
}

static void put_schedule(struct perfetto_writer *writer, uint32_t index)
{
    const struct schedule *schedule = &writer->profile->schedules.items[index];
    index_list *units = profile_units_by_step(writer->profile, index);
    struct arena arena = {0};
    writer->pid++;
    writer->tid = 0;
    put_name(writer, "process_name", schedule->source);
    VEC_EACH (interval, &schedule->intervals) {
        put_counter(writer, "Jobs running", interval->start_ns, interval->running);
        if (schedule->peak_memory_bytes)
            put_counter(writer, "Memory, at most (bytes)", interval->start_ns,
                        interval->memory_bytes);
    }
    index_list steps = schedule_steps_by_start(schedule);
    uint32_t named_lanes = 0;
    VEC_EACH (step, &steps) {
        put_step(writer, &schedule->steps.items[*step], &units[*step]);
        if (schedule->steps.items[*step].lane == named_lanes) {
            named_lanes++;
            put_name(writer, "thread_name", arena_printf(&arena, "job %u", named_lanes));
        }
    }
    VEC_FREE(&steps);
    profile_free_units_by_step(writer->profile, index, units);
    arena_free(&arena);
}

static void put_unscheduled_units(struct perfetto_writer *writer)
{
    const struct profile *profile = writer->profile;
    writer->pid++;
    writer->tid = 0;
    VEC_EACH (unit, &profile->units) {
        if (unit->step != NO_INDEX &&
            profile->schedules.items[unit->schedule].steps.items[unit->step].ran)
            continue;
        writer->tid++;
        if (writer->tid == 1)
            put_name(writer, "process_name", "Units with no known start");
        str name = profile_short_path(profile, str_from(unit->name));
        put_name(writer, "thread_name", name.data);
        struct trace_range span =
            put_span(writer, "compile", name, (struct trace_range){0, INT64_MAX}, 0,
                     unit->times.total_ns, NULL);
        put_unit(writer, unit, span, 0);
    }
}

bool perfetto_save(const struct profile *profile, const char *path, struct error *error)
{
    struct perfetto_writer writer = {.profile = profile};
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        put_schedule(&writer, i);
    put_unscheduled_units(&writer);
    buffer_puts(&writer.text, writer.text.length ? "\n]}\n" : "{\"traceEvents\":[]}\n");
    bool ok = file_write(path, buffer_str(&writer.text), error);
    buffer_free(&writer.text);
    return ok;
}
