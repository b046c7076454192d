#include "build_time/report/kernel_family.h"

enum {
    MAX_AXES_NAMED = 5
};

static const struct {
    const char *key, *title;
} stage_names[STAGE_COUNT] = {
    [STAGE_FRONT_END] = {"frontend", "front end"},
    [STAGE_OPTIMIZER] = {"optimizer", "optimiser and code generator"},
    [STAGE_PTXAS] = {"ptxas", "ptxas"},
    [STAGE_FATBINARY] = {"fatbinary", "fatbinary"},
    [STAGE_HOST_STUB] = {"host_stub", "host stubs"},
};

const char *kernel_cost_describe(const struct kernel_cost *cost, struct arena *arena)
{
    string_list parts = {0};
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        if (cost->stage_ns[stage])
            ARENA_PUSH(arena, &parts,
                       arena_printf(arena, "%s %s", stage_names[stage].title,
                                    quantity_duration(arena, cost->stage_ns[stage])));
    return prose_join(arena, &parts, ", ");
}

// Whether every instance gives both the same value, as with the two sides of a square tile.
static bool are_twins(const struct kernel_family *family, const struct family_parameter *first,
                      const struct family_parameter *second)
{
    const string_list *values = &first->found.values;
    if (values->count != second->found.values.count ||
        memcmp(first->found.value_of, second->found.value_of,
               family->instances.count * sizeof(uint32_t)) != 0)
        return false;
    for (size_t i = 0; i < values->count; i++)
        if (strcmp(values->items[i], second->found.values.items[i]) != 0)
            return false;
    return true;
}

const char *kernel_family_axis_name(const struct kernel_family *family,
                                    const struct family_parameter *parameter, struct arena *arena)
{
    if (!parameter->varies)
        return NULL;
    const char *name = parameter->name;
    VEC_EACH (other, &family->parameters) {
        if (other == parameter || !are_twins(family, parameter, other))
            continue;
        if (other < parameter)
            return NULL;
        if (name == parameter->name)
            name = arena_printf(arena, "%s = %s", name, other->name);
        else if (!str_ends(str_from(name), "…"))
            name = arena_printf(arena, "%s = …", name);
    }
    return name;
}

const char *kernel_family_describe_axes(const struct kernel_family *family, struct arena *arena)
{
    string_list axes = {0};
    VEC_EACH (parameter, &family->parameters) {
        const char *name = kernel_family_axis_name(family, parameter, arena);
        if (!name)
            continue;
        if (axes.count == MAX_AXES_NAMED) {
            ARENA_PUSH(arena, &axes, "…");
            break;
        }
        ARENA_PUSH(arena, &axes,
                   arena_printf(arena, "%s (%zu)", name, parameter->found.values.count));
    }
    return prose_join(arena, &axes, ", ");
}

static int compare_values(const void *a, const void *b, void *context)
{
    const struct parameter_value *values = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    if (values[first].total_ns != values[second].total_ns)
        return COMPARE(values[second].total_ns, values[first].total_ns);
    return COMPARE(first, second);
}

static void add_axis(const struct profile *profile, const struct family_parameter *parameter,
                     const char *name, size_t limit, struct table *table)
{
    struct arena *arena = table->arena;
    size_t count = parameter->found.values.count, shown = report_shown(count, limit);
    index_list order = {0};
    for (uint32_t i = 0; i < count; i++)
        ARENA_PUSH(arena, &order, i);
    if (shown < count)
        VEC_SORT_WITH(&order, compare_values, parameter->values);
    for (size_t i = 0; i < shown; i++) {
        const struct parameter_value *value = &parameter->values[order.items[i]];
        TABLE_ROW(table, cell_text(name), cell_count(table, value->instances),
                  cell_duration(table, value->total_ns),
                  cell_share(table, value->total_ns, profile->times.total_ns),
                  cell_duration(table, value->saving_ns), cell_code(value->text));
    }
    if (shown < count)
        table_add_note(table, arena_printf(arena, "and %zu more", count - shown));
}

void kernel_family_add_axes(const struct profile *profile, const struct kernel_family *family,
                            const char *title, size_t limit, struct document *document)
{
    struct table *table = NULL;
    VEC_EACH (parameter, &family->parameters) {
        const char *name = kernel_family_axis_name(family, parameter, &document->arena);
        if (!name)
            continue;
        if (!table) {
            document_heading(document, title);
            table = DOCUMENT_TABLE(
                document, column_text("Parameter"), column_optional(column_number("Instances"), 2),
                column_main("Time"), column_optional(column_number("Share"), 1),
                column_optional(column_number("Saved without"), 3), column_name("Value"));
        }
        add_axis(profile, parameter, name, limit, table);
    }
    VEC_EACH (parameter, &family->parameters) {
        struct arena *arena = &document->arena;
        const char *name = kernel_family_axis_name(family, parameter, arena);
        if (name && parameter->fans_out)
            document_item(
                document, "%s fans out at %s", prose_code(arena, str_from(name)),
                prose_code(arena, profile_short_path(profile, str_from(parameter->fans_out))));
    }
}

static json_t *parameter_json(const struct family_parameter *parameter)
{
    json_t *values = json_array();
    for (size_t i = 0; i < parameter->found.values.count; i++) {
        const struct parameter_value *value = &parameter->values[i];
        json_array_append_new(
            values, json_pack("{so sI so so}", "value", json_text_or_null(value->text), "instances",
                              (json_int_t)value->instances, "total_us", json_us(value->total_ns),
                              "saving_us", json_us(value->saving_ns)));
    }
    return json_pack("{so so so so}", "name", json_text_or_null(parameter->name), "position",
                     json_text_or_null(parameter->found.name), "fans_out",
                     json_text_or_null(parameter->fans_out), "values", values);
}

json_t *kernel_family_json(struct kernels *kernels, struct kernel_family *family)
{
    kernel_family_locate(kernels, family);
    json_t *stages = json_array();
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        if (family->cost.stage_ns[stage])
            json_array_append_new(stages,
                                  json_pack("{ss so}", "name", stage_names[stage].key, "total_us",
                                            json_us(family->cost.stage_ns[stage])));
    json_t *parameters = json_array();
    VEC_EACH (parameter, &family->parameters)
        json_array_append_new(parameters, parameter_json(parameter));

    json_t *object = json_object();
    json_object_set_new(object, "name", json_text(profile_text(kernels->profile, family->name)));
    json_object_set_new(object, "instances", json_integer((json_int_t)family->instances.count));
    json_object_set_new(object, "units", json_integer((json_int_t)family->batches.count));
    json_object_set_new(object, "total_us", json_us(family->cost.total_ns));
    json_object_set_new(object, "apportioned_us", json_us(family->cost.apportioned_ns));
    json_object_set_new(object, "stages", stages);
    json_object_set_new(object, "place", json_text_or_null(family->location));
    json_object_set_new(object, "fans_out", json_text_or_null(family->fans_out));
    json_object_set_new(object, "parameters", parameters);
    return object;
}
