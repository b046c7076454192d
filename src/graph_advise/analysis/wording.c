#include "graph_advise/analysis/wording.h"

#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/report/prose.h"
#include "common/report/shorten.h"
#include "common/symbols/symbol.h"

enum {
    NAME_WIDTH = 64
};

const char *wording_plain(const char *prose, struct arena *arena)
{
    struct buffer text = {0};
    for (str rest = str_from(prose), piece; rest.length; buffer_append(&text, piece))
        prose_next(&rest, &piece);
    return buffer_finish(&text, arena);
}

const char *wording_whole_op(const struct assessment *device, name_id name, struct arena *arena)
{
    str whole = names_text(device->names, name);
    str_cut_suffix(&whole, ".kd");
    str text = str_from(symbol_readable(str_from(arena_copy(arena, whole)), arena));
    str_cut_prefix(&text, "void ");
    return text.data;
}

const char *wording_op(const struct assessment *device, name_id name, struct arena *arena)
{
    const char *shown = wording_whole_op(device, name, arena);
    shorten_code(&shown, 1, NAME_WIDTH, arena);
    return prose_code(arena, str_from(shown));
}

bool wording_split_frame(str frame, str *file, int64_t *line, str *function)
{
    size_t end = str_find(frame, "): "), bracket = str_find_last(str_take(frame, end), "(");
    if (end == STR_NOT_FOUND || bracket == STR_NOT_FOUND)
        return false;
    *file = str_take(frame, bracket);
    *function = str_drop(frame, end + strlen("): "));
    return str_to_count(str_drop(str_take(frame, end), bracket + 1), line);
}

static const char *short_code(str text, struct arena *arena)
{
    const char *shown = arena_copy(arena, text);
    shorten_paths(&shown, 1, NAME_WIDTH, arena);
    return prose_code(arena, str_from(shown));
}

const char *wording_name(const struct assessment *device, name_id name, struct arena *arena)
{
    str text = names_text(device->names, name), file, function;
    int64_t line = 0;
    if (!wording_split_frame(text, &file, &line, &function))
        return short_code(text, arena);
    const char *place = arena_printf(arena, "%.*s:%lld", STR_ARG(file), (long long)line);
    return arena_printf(arena, "%s at %s", short_code(function, arena),
                        short_code(str_from(place), arena));
}

const char *wording_site(const struct assessment *device, const struct site *site,
                         struct arena *arena)
{
    static const enum range_kind order[] = {RANGE_OPERATOR, RANGE_FRAME, RANGE_ANNOTATION};
    const char *text = NULL;
    for (size_t i = 0, shown = 0; i < COUNT_OF(order) && shown < 2; i++) {
        if (!site->ranges[order[i]])
            continue;
        const char *name = wording_name(device, site->ranges[order[i]], arena);
        text = shown++ ? arena_printf(arena, "%s%s%s", text, i == 1 ? " in " : ", under ", name)
                       : name;
    }
    return text;
}

const char *wording_pause(const struct assessment *device, const struct pause *pause,
                          struct arena *arena)
{
    const char *site = wording_site(device, &pause->site, arena);
    if (!pause->call)
        return site;
    const char *call = wording_name(device, pause->call, arena);
    return pause->is_overhead ? arena_printf(arena, "the profiler's own %s", call)
           : site             ? arena_printf(arena, "%s, from %s", call, site)
                              : call;
}

const char *wording_device(const struct assessment *device, struct arena *arena)
{
    const struct gpu_process *process = device->process;
    struct buffer text = {0};
    buffer_append(&text, path_name(str_from(process->path)));
    if (process->rank >= 0)
        buffer_printf(&text, ", rank %lld", (long long)process->rank);
    else if (process->pid >= 0 && process->profiler != PROFILER_PYTORCH)
        buffer_printf(&text, ", process %lld", (long long)process->pid);
    if (device->device >= 0)
        buffer_printf(&text, ", GPU %d", device->device);
    if (*device->model)
        buffer_printf(&text, " (%s)", device->model);
    return buffer_finish(&text, arena);
}

const char *wording_estimate(struct estimate estimate, struct arena *arena)
{
    const char *low = quantity_fine_duration(arena, estimate.low_ns),
               *high = quantity_fine_duration(arena, estimate.high_ns);
    return strcmp(low, high) == 0 ? low : arena_printf(arena, "%s to %s", low, high);
}

static const struct blocker_wording kinds[] = {
    [BLOCKER_SYNCHRONIZATION] =
        {.rule = RULE_SYNCHRONIZATION,
         .title = "Synchronisation",
         .fix = "Order the work with events between streams, or wait only after the replay."},
    [BLOCKER_BLOCKING_COPY] =
        {.rule = RULE_BLOCKING_COPY,
         .title = "Blocking copy",
         .fix = "Copy asynchronously through pinned memory, or outside the capture. Keep the "
                "values that steer the step on the GPU: in PyTorch, `.item()` waits, and so does "
                "branching on a tensor."},
    [BLOCKER_PAGEABLE_COPY] =
        {.rule = RULE_PAGEABLE_COPY,
         .title = "Copy from pageable memory",
         .fix = "Put the data on the GPU once, or copy from a pinned buffer that stays at one "
                "address."},
    [BLOCKER_ALLOCATION] =
        {.rule = RULE_ALLOCATION,
         .title = "Allocation",
         .fix = "Allocate before the capture and reuse the buffer, or allocate in stream order "
                "(`cudaMallocAsync`, `hipMallocAsync`). In PyTorch, warm up first and do not call "
                "`empty_cache`."},
    [BLOCKER_SHAPES] = {.rule = RULE_CHANGING_SHAPES,
                        .title = "Changing shapes",
                        .fix = "Pad to a few fixed sizes and capture a graph for each, or leave "
                               "these operations eager."},
    [BLOCKER_SEQUENCE] = {.rule = RULE_CHANGING_SEQUENCE,
                          .title = "Changing sequence",
                          .fix = "Move the occasional work out of the captured part, or capture a "
                                 "graph for each variant."},
};

static const char *which_steps(const struct assessment *device, const struct blocker *blocker,
                               struct arena *arena)
{
    return arena_printf(arena, "%s of %s", quantity_count(arena, blocker->steps),
                        quantity_of(arena, (int64_t)device->steps.count, "measured step"));
}

static void word_change(const struct assessment *device, const struct blocker *blocker,
                        struct arena *arena, struct blocker_wording *wording)
{
    bool is_shapes = blocker->kind == BLOCKER_SHAPES;
    const char *name = wording_op(device, blocker->name, arena);
    wording->subject = blocker->count > 1 ? arena_printf(arena, "%s and others", name) : name;
    wording->count =
        arena_printf(arena, "%s %s, in %s", quantity_of(arena, blocker->count, "operation"),
                     is_shapes ? "with another grid or size" : "added or missing",
                     which_steps(device, blocker, arena));
    wording->cost = arena_printf(
        arena, "%s of GPU time in each such step",
        quantity_fine_duration(arena, blocker->gpu_ns / (is_shapes ? 1 : blocker->steps)));
}

struct blocker_wording wording_blocker(const struct assessment *device,
                                       const struct blocker *blocker, struct arena *arena)
{
    struct blocker_wording wording = kinds[blocker->kind];
    if (blocker->kind >= BLOCKER_SHAPES) {
        word_change(device, blocker, arena, &wording);
        return wording;
    }
    bool is_always = blocker->steps == (int64_t)device->steps.count;
    const char *calls =
        quantity_of(arena, (blocker->count + blocker->steps / 2) / blocker->steps, "call");
    const char *place = !blocker->is_inside ? ", between steps" : "";
    wording.subject = wording_name(device, blocker->name, arena);
    wording.count = !device->is_repeating ? calls
                    : is_always           ? arena_printf(arena, "%s a step%s", calls, place)
                                          : arena_printf(arena, "%s in %s%s%s", calls,
                                               blocker->steps > 1 ? "each of " : "",
                                                         which_steps(device, blocker, arena), place);
    wording.cost = arena_printf(
        arena, "%s of the host's time and %s%s",
        quantity_fine_duration(arena, blocker->host_ns / blocker->steps),
        blocker->idle_ns / blocker->steps
            ? arena_printf(arena, "%s of idle GPU",
                           quantity_fine_duration(arena, blocker->idle_ns / blocker->steps))
            : "no idle GPU",
        !device->is_repeating ? ""
        : is_always           ? " a step"
                              : " in each such step");
    return wording;
}
