// Advice on #include lines that a project can drop, narrow or move. includes/plan.h finds them.
#include "build_time/advice/rules.h"
#include "build_time/includes/plan.h"
#include "build_time/includes/pytorch.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    MAX_SENTENCES = 8,
    MAX_PLACES = 12, // in one sentence
};

static void write_edits(const struct profile *profile, const struct advice *advice,
                        struct arena *arena, edit_list *edits);

static const struct advice_rule cut_header = {.name = "cut-header", .write_edits = write_edits};
static const struct advice_rule narrow_header = {.name = "narrow-header",
                                                 .write_edits = write_edits};

static const struct advice_rule split_binding = {.name = "split-binding"};

static const char split_change[] =
    "Move the code that handles tensors, and its includes, to one `.cpp` file. Give each device "
    "source a launch function that takes pointers, sizes and a stream.";

static const char *code(struct arena *arena, const char *text)
{
    return prose_code(arena, str_from(text));
}

// Whether something other than the standard library's headers takes the place of the costliest.
static bool is_narrowing(const struct include_plan *plan)
{
    const char *removed = plan->steps.items[0].removed;
    VEC_EACH (step, &plan->steps)
        VEC_EACH (added, &step->added)
            if (strcmp(*added, removed) != 0 && strchr(*added, '.') &&
                (!step->removed || strcmp(step->removed, removed) == 0))
                return true;
    return false;
}

static bool is_moving(const struct include_plan *plan)
{
    VEC_EACH (step, &plan->steps)
        VEC_EACH (added, &step->added)
            if (strcmp(*added, plan->steps.items[0].removed) == 0)
                return true;
    return false;
}

static const char *plan_title(const struct include_plan *plan, struct arena *arena)
{
    const struct include_step *first = plan->steps.items;
    const char *header = code(arena, first->removed);
    const char *place = prose_code(arena, path_name(str_from(first->path)));
    struct map files = {0}, headers = {0};
    VEC_EACH (step, &plan->steps) {
        if (!step->removed)
            continue;
        map_put(&files, hash_key(str_from(step->path)), 0);
        map_put(&headers, hash_key(str_from(step->header)), 0);
    }
    if (files.count > 1)
        place = quantity_of(arena, (int64_t)files.count, "file");
    if (headers.count > 1)
        header = arena_printf(arena, "%s and %zu more", header, headers.count - 1);
    map_free(&files);
    map_free(&headers);
    if (is_moving(plan))
        return arena_printf(arena, "Move %s out of %s", header, place);
    if (is_narrowing(plan))
        return arena_printf(arena, "Narrow %s in %s", header, place);
    return arena_printf(arena, "Drop %s from %s", header, place);
}

static const char *describe_action(const struct include_step *step, struct arena *arena)
{
    string_list names = {0};
    VEC_EACH (added, &step->added)
        ARENA_PUSH(arena, &names, code(arena, *added));
    const char *added = prose_list(arena, &names, " and ");
    if (!step->removed)
        return arena_printf(arena, "Include %s after", added);
    const char *removed = code(arena, arena_printf(arena, "#include %s", step->removed));
    if (!names.count)
        return arena_printf(arena, "Delete %s at", removed);
    return arena_printf(arena, "Replace %s with %s at", removed, added);
}

static void add_places(const struct advisor *advisor, const struct include_step *step,
                       string_list *places)
{
    struct arena *arena = advisor->arena;
    str path = profile_short_path(advisor->profile, str_from(step->path));
    for (size_t i = 0; i < MAX(step->lines.count, 1); i++) {
        uint32_t line = step->removed ? step->lines.items[i] : step->after_line;
        ARENA_PUSH(arena, places, code(arena, arena_printf(arena, "%.*s:%u", STR_ARG(path), line)));
    }
}

// One sentence for all steps that do the same.
static const char *describe_change(const struct advisor *advisor, const struct include_plan *plan)
{
    struct arena *arena = advisor->arena;
    string_list actions = {0}, sentences = {0};
    string_list *places = ARENA_ARRAY(arena, string_list, plan->steps.count);
    struct map by_action = {0};
    VEC_EACH (step, &plan->steps) {
        const char *action = describe_action(step, arena);
        uint32_t index = map_get_or_put(&by_action, hash_key(str_from(action)), actions.count);
        if (index == actions.count)
            ARENA_PUSH(arena, &actions, action);
        add_places(advisor, step, &places[index]);
    }
    map_free(&by_action);
    size_t left_out = 0;
    for (size_t i = 0; i < actions.count; i++) {
        size_t shown = i < MAX_SENTENCES ? MIN(places[i].count, MAX_PLACES) : 0;
        left_out += places[i].count - shown;
        places[i].count = shown;
        if (shown)
            ARENA_PUSH(arena, &sentences,
                       arena_printf(arena, "%s %s.", actions.items[i],
                                    prose_list(arena, &places[i], " and ")));
    }
    if (left_out)
        ARENA_PUSH(arena, &sentences,
                   arena_printf(arena, "`kernkit fix` writes these and %s like them.",
                                quantity_of(arena, (int64_t)left_out, "more change")));
    return prose_join(arena, &sentences, " ");
}

static const char *describe_evidence(const struct advisor *advisor, const struct include_plan *plan,
                                     const struct advice *advice)
{
    struct arena *arena = advisor->arena;
    struct buffer text = {0};
    buffer_printf(&text, "Headers that the code does not use take %s in %s.",
                  advisor_cost(advisor, advice->cpu_ns),
                  quantity_of(arena, (int64_t)advice->units.count, "unit"));
    string_list reasons = {0};
    VEC_EACH (reason, &plan->reasons)
        ARENA_PUSH(arena, &reasons, code(arena, *reason));
    if (reasons.count)
        buffer_printf(&text, " What stays is for %s.", prose_list(arena, &reasons, " and "));
    int64_t binding_ns = 0;
    VEC_EACH (index, &advice->units) {
        struct binding_cost cost = pytorch_binding_cost(
            advisor->profile, &advisor->profile->units.items[*index], &plan->change);
        binding_ns += cost.device_ns - cost.base_ns;
    }
    if (binding_ns > advice->cpu_ns / 4)
        buffer_printf(
            &text,
            " Moving the code that handles tensors to a `.cpp` file would save about %s more.",
            quantity_duration(arena, binding_ns));
    return buffer_finish(&text, arena);
}

// Returns the units that get faster.
static index_list advise_on_plans(struct advisor *advisor)
{
    const struct profile *profile = advisor->profile;
    struct include_plans *plans = ARENA_NEW(advisor->arena, struct include_plans);
    *plans = include_plans_find(profile, profile->times.total_ns / 100, advisor->arena);
    if (!plans->all.count)
        return (index_list){0};
    const struct include_plan *plan = &plans->all.items[plans->advised];
    struct scenario scenario = advisor_scenario(advisor);
    VEC_EACH (unit, &profile->units) {
        int64_t saved_ns = includes_saved_ns(profile, unit, &plan->change);
        if (saved_ns)
            scenario_reduce(&scenario, unit, saved_ns);
    }
    const struct include_step *first = plan->steps.items;
    struct advice advice = {
        .rule = is_narrowing(plan) && !is_moving(plan) ? &narrow_header : &cut_header,
        .subject = first->header,
        .file = first->path,
        .line = first->lines.items[0],
        .detail = plans,
    };
    if (!advisor_estimate(advisor, &scenario, &advice))
        return (index_list){0};
    advice.title = plan_title(plan, advisor->arena);
    advice.evidence = describe_evidence(advisor, plan, &advice);
    advice.change = describe_change(advisor, plan);
    VEC_PUSH(&advisor->found, advice);
    return advice.units;
}

// It takes more work than a change of includes, so it is only for units that have none to make.
static void advise_on_bindings(struct advisor *advisor, index_list narrowed)
{
    const struct profile *profile = advisor->profile;
    struct scenario scenario = advisor_scenario(advisor);
    const struct unit *costliest = NULL;
    struct binding_cost most = {0};
    int64_t device_ns = 0;
    for (uint32_t i = 0, next = 0; i < profile->units.count; i++) {
        const struct unit *unit = &profile->units.items[i];
        if (next < narrowed.count && narrowed.items[next] == i) {
            next++;
            continue;
        }
        struct binding_cost cost = pytorch_binding_cost(profile, unit, NULL);
        if (!cost.device_ns)
            continue;
        scenario_reduce(&scenario, unit, cost.device_ns + cost.host_ns);
        device_ns += cost.device_ns;
        if (cost.device_ns > most.device_ns) {
            costliest = unit;
            most = cost;
        }
    }
    scenario_add_compile(&scenario, most.host_ns + most.base_ns);
    struct advice advice = {.rule = &split_binding, .change = split_change};
    if (!advisor_estimate(advisor, &scenario, &advice) || !costliest)
        return;
    const char *place = advisor_label(advisor, unit_label(profile, costliest));
    if (advice.units.count > 1)
        place = arena_printf(advisor->arena, "%s and %zu more", place, advice.units.count - 1);
    advice.subject = advice.file = costliest->path;
    advice.title = arena_printf(advisor->arena, "Move the PyTorch binding out of %s", place);
    advice.evidence =
        arena_printf(advisor->arena, "The device compiler spends %s on PyTorch's headers.",
                     advisor_cost(advisor, device_ns));
    VEC_PUSH(&advisor->found, advice);
}

void advise_on_includes(struct advisor *advisor)
{
    index_list narrowed = advise_on_plans(advisor);
    VEC_EACH (header, &advisor->profile->headers) {
        if (pytorch_defines_tensor(profile_text(advisor->profile, header->name))) {
            advise_on_bindings(advisor, narrowed);
            return;
        }
    }
}

static str line_text(const struct edited_file *file, uint32_t line)
{
    size_t start = edited_file_line_offset(file, line);
    return str_drop(str_take(file->bytes, edited_file_line_offset(file, line + 1)), start);
}

// New lines are indented and spaced as the #include beside them is.
static bool write_step(const struct include_step *step, struct arena *arena, struct edit *edit)
{
    struct edited_file file;
    if (!edited_file_read(step->path, arena, &file))
        return false;
    str model = line_text(&file, step->removed ? step->lines.items[0] : step->after_line);
    size_t bracket = MIN(str_find(model, "<"), str_find(model, "\""));
    str opening = str_take(model, bracket);
    if (!str_starts(str_trim(opening), "#") || !str_ends(str_trim(opening), "include") ||
        (step->removed && !str_contains(model, step->removed)))
        return false;
    struct buffer text = {0};
    if (!step->removed && !str_ends(model, "\n"))
        buffer_putc(&text, '\n');
    VEC_EACH (added, &step->added)
        buffer_printf(&text, "%.*s%s\n", STR_ARG(opening), *added);
    const char *lines = buffer_finish(&text, arena);
    if (!step->removed)
        edit_replace_lines(edit, &file, step->after_line + 1, 0, lines, arena);
    for (size_t i = 0; i < step->lines.count; i++)
        edit_replace_lines(edit, &file, step->lines.items[i], 1, i ? "" : lines, arena);
    return true;
}

static void write_edits(const struct profile *profile, const struct advice *advice,
                        struct arena *arena, edit_list *edits)
{
    (void)profile;
    const struct include_plans *plans = advice->detail;
    VEC_EACH (plan, &plans->all) {
        struct edit edit = {.title = plan_title(plan, arena)};
        bool ok = true;
        VEC_EACH (step, &plan->steps)
            ok = ok && write_step(step, arena, &edit);
        if (ok)
            ARENA_PUSH(arena, edits, edit);
    }
}
