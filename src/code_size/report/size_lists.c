// The sections that list families, their parameters, and kernels.
#include "code_size/report/size_sections.h"

enum {
    FULL_ROWS = 30,
    PAGE_ROWS = 5000,
    SCREEN_FAMILIES = 5,
    SCREEN_KERNELS = 10,
    SCREEN_VALUES = 8,
    FAMILIES_WITH_TABLES = 3,
    PAGE_FAMILIES_WITH_TABLES = 20,
    AXES_WIDTH = 40,
    TITLE_NAME_WIDTH = 60,
};

size_t size_rows(const struct size_report *report, size_t count, size_t on_screen)
{
    const size_t usual[] = {
        [SIZE_ONE_SCREEN] = on_screen, [SIZE_FULL] = FULL_ROWS, [SIZE_PAGE] = PAGE_ROWS};
    return report_shown(count, report_top(report->top, usual[report->length]));
}

static bool is_listed(const struct size_report *report, uint32_t kernel)
{
    struct inventory *inventory = report->inventory;
    return !report->filter || strstr(inventory_name(inventory, kernel), report->filter) ||
           strstr(inventory_text(inventory, inventory->kernels.items[kernel].symbol),
                  report->filter);
}

index_list size_listed_families(const struct size_report *report)
{
    struct inventory *inventory = report->inventory;
    index_list listed = {0};
    for (uint32_t i = 0; i < inventory->families.count; i++) {
        VEC_EACH (kernel, &inventory->families.items[i].kernels) {
            if (is_listed(report, *kernel)) {
                ARENA_PUSH(&inventory->arena, &listed, i);
                break;
            }
        }
    }
    return listed;
}

index_list size_listed_variants(const struct size_report *report)
{
    struct inventory *inventory = report->inventory;
    index_list listed = {0};
    for (uint32_t i = 0; i < inventory->variants.count; i++) {
        const struct size_variant *variant = &inventory->variants.items[i];
        bool has_machine_code = inventory->kernels.items[variant->kernel].sum.copies > 0;
        if ((variant->sum.copies || !has_machine_code) && is_listed(report, variant->kernel))
            ARENA_PUSH(&inventory->arena, &listed, i);
    }
    return listed;
}

// --- Families

// "#1 (4), #3 (2)": each parameter that varies, with its number of values.
static const char *describe_axes(const struct size_family *family, struct arena *arena)
{
    string_list axes = {0};
    size_t width = 0;
    VEC_EACH (parameter, &family->parameters) {
        if (!parameter->varies)
            continue;
        const char *axis =
            arena_printf(arena, "%s (%zu)", parameter->name, parameter->values.count);
        width += strlen(axis) + strlen(", ");
        if (axes.count && width > AXES_WIDTH) {
            ARENA_PUSH(arena, &axes, "…");
            break;
        }
        ARENA_PUSH(arena, &axes, axis);
    }
    return prose_join(arena, &axes, ", ");
}

static int compare_values(const void *a, const void *b)
{
    const struct size_value *left = a, *right = b;
    int order = COMPARE(right->sum.file_bytes, left->sum.file_bytes);
    return order ? order : strcmp(left->text, right->text);
}

// In their own order if all fit, and else the largest.
static void add_values(const struct size_report *report, const struct size_parameter *parameter,
                       struct table *table)
{
    size_t count = parameter->values.count, shown = size_rows(report, count, SCREEN_VALUES);
    struct size_value *values = ARENA_COPY(table->arena, parameter->values.items, count);
    if (shown < count)
        qsort(values, count, sizeof *values, compare_values);
    for (const struct size_value *value = values; value < values + shown; value++)
        TABLE_ROW(table, cell_text(parameter->name), cell_count(table, value->instances),
                  cell_count(table, value->unlaunched_instances),
                  cell_bytes(table, value->sum.file_bytes),
                  cell_share(table, value->sum.file_bytes, report->inventory->totals.file_bytes),
                  cell_bytes(table, value->sum.code_bytes), cell_code(value->text));
    if (shown < count)
        table_add_note(table, arena_printf(table->arena, "and %zu more", count - shown));
}

// False if no parameter varies.
static bool add_parameters(const struct size_report *report, const struct size_family *family,
                           struct document *document)
{
    struct arena *arena = &document->arena;
    if (!*describe_axes(family, arena))
        return false;
    const char *name = inventory_text(report->inventory, family->name);
    shorten_code(&name, 1, TITLE_NAME_WIDTH, arena);
    document_heading(document,
                     arena_printf(arena, "Parameters of %s", prose_code(arena, str_from(name))));
    struct column never = column_number("Never ran");
    never.hidden = !report->unlaunched;
    struct table *table =
        DOCUMENT_TABLE(document, column_text("Parameter"), column_number("Instances"), never,
                       column_main("In file"), column_optional(column_number("Share"), 2),
                       column_optional(column_number("Code"), 1), column_name("Value"));
    VEC_EACH (parameter, &family->parameters)
        if (parameter->varies)
            add_values(report, parameter, table);
    return true;
}

void size_section_families(const struct size_report *report, struct document *document)
{
    struct inventory *inventory = report->inventory;
    struct arena *arena = &document->arena;
    index_list listed = size_listed_families(report);
    if (!listed.count)
        return;
    size_t shown = size_rows(report, listed.count, SCREEN_FAMILIES);
    document_part(document, "Families");
    document_heading(document, report_heading(arena, "Kernel families", shown, listed.count));
    struct table *table =
        DOCUMENT_TABLE(document, column_number("In file"), column_number("Share"),
                       column_optional(column_number("Code"), 2), column_number("Instances"),
                       column_optional(column_number("Copies"), 1),
                       column_name("Family, and its parameters' values"));
    for (size_t i = 0; i < shown; i++) {
        struct size_family *family = &inventory->families.items[listed.items[i]];
        inventory_compare_family(inventory, family);
        TABLE_ROW(table, cell_bytes(table, family->sum.file_bytes),
                  cell_share(table, family->sum.file_bytes, inventory->totals.file_bytes),
                  cell_bytes(table, family->sum.code_bytes),
                  cell_count(table, (int64_t)family->kernels.count),
                  cell_count(table, family->sum.copies),
                  cell_code(inventory_text(inventory, family->name)));
        const char *axes = describe_axes(family, arena);
        if (*axes)
            table_add_note(table, axes);
    }
    if (report->length == SIZE_ONE_SCREEN && !report->filter)
        return;
    size_t tables = report->length == SIZE_PAGE ? PAGE_FAMILIES_WITH_TABLES : FAMILIES_WITH_TABLES;
    for (size_t i = 0; i < shown && tables; i++)
        if (add_parameters(report, &inventory->families.items[listed.items[i]], document))
            tables--;
}

// --- Kernels

struct cell size_occupancy_cell(const struct table *table, struct occupancy occupancy)
{
    if (!occupancy.max_warps)
        return cell_number("-", 0);
    double percent = 100.0 * occupancy.warps / occupancy.max_warps;
    return cell_number(arena_printf(table->arena, "%.0f%%", percent), percent);
}

// Only machine code has resources.
static struct cell resource_cell(const struct size_variant *variant, struct cell figure)
{
    return variant->sum.copies ? figure : cell_number("-", 0);
}

void size_section_kernels(const struct size_report *report, struct document *document)
{
    struct inventory *inventory = report->inventory;
    index_list listed = size_listed_variants(report);
    if (!listed.count)
        return;
    size_t shown = size_rows(report, listed.count, SCREEN_KERNELS);
    document_part(document, "Kernels");
    document_heading(document, report_heading(&document->arena, "Kernels, by architecture", shown,
                                              listed.count));
    struct table *table = DOCUMENT_TABLE(
        document, column_number("Code"), column_optional(column_number("Copies"), 1),
        column_text("Arch"), column_number("Regs"), column_optional(column_number("Shared"), 4),
        column_optional(column_number("Stack"), 3), column_optional(column_number("Spills"), 5),
        column_optional(column_number("Occupancy"), 2), column_name("Kernel"));
    for (size_t i = 0; i < shown; i++) {
        const struct size_variant *variant = &inventory->variants.items[listed.items[i]];
        const struct gpu_resources *resources = &variant->resources;
        const char *arch = inventory_text(inventory, inventory->archs.items[variant->arch].name);
        TABLE_ROW(table, cell_bytes(table, variant->sum.code_bytes),
                  cell_count(table, variant->sum.copies), cell_text(arch),
                  resource_cell(variant, cell_count(table, resources->registers)),
                  resource_cell(variant, cell_bytes(table, resources->shared_bytes)),
                  resource_cell(variant, cell_bytes(table, resources->stack_bytes)),
                  resource_cell(variant, cell_count(table, resources->spills)),
                  size_occupancy_cell(table, occupancy_of(str_from(arch), resources)),
                  cell_code(inventory_name(inventory, variant->kernel)));
    }
}

// --- Kernels that never ran

// "#1 = double, half; #3 = 256": the values of which no instance ran. Null if there are none.
static const char *describe_unused_values(const struct size_family *family, struct arena *arena)
{
    string_list parameters = {0};
    VEC_EACH (parameter, &family->parameters) {
        string_list values = {0};
        VEC_EACH (value, &parameter->values)
            if (value->unlaunched_instances == value->instances)
                ARENA_PUSH(arena, &values, value->text);
        if (values.count)
            ARENA_PUSH(
                arena, &parameters,
                arena_printf(arena, "%s = %s", parameter->name, prose_join(arena, &values, ", ")));
    }
    if (!parameters.count)
        return NULL;
    return arena_printf(arena, "never with %s", prose_join(arena, &parameters, "; "));
}

static void add_unlaunched_kernels(const struct size_report *report, struct document *document)
{
    const index_list *kernels = &report->unlaunched->kernels;
    size_t shown = size_rows(report, kernels->count, SCREEN_KERNELS);
    document_heading(document, report_heading(&document->arena, "Kernels that never ran", shown,
                                              kernels->count));
    struct table *table = DOCUMENT_TABLE(document, column_number("In file"), column_number("Code"),
                                         column_name("Kernel"));
    for (size_t i = 0; i < shown; i++) {
        const struct size_sum *sum = &report->inventory->kernels.items[kernels->items[i]].sum;
        TABLE_ROW(table, cell_bytes(table, sum->file_bytes), cell_bytes(table, sum->code_bytes),
                  cell_code(inventory_name(report->inventory, kernels->items[i])));
    }
}

void size_section_unlaunched(const struct size_report *report, struct document *document)
{
    struct inventory *inventory = report->inventory;
    const struct unlaunched *unlaunched = report->unlaunched;
    if (!unlaunched || !unlaunched->kernels.count)
        return;
    size_t count = unlaunched->families.count, shown = size_rows(report, count, SCREEN_FAMILIES);
    document_part(document, "Never ran");
    document_heading(
        document,
        report_heading(&document->arena, "Families with kernels that never ran", shown, count));
    document_remark(document, LAUNCHED_TRADE_OFF);
    struct table *table = DOCUMENT_TABLE(document, column_number("In file"), column_number("Share"),
                                         column_number("Never ran"), column_number("Instances"),
                                         column_name("Family"));
    for (size_t i = 0; i < shown; i++) {
        const struct unlaunched_family *row = &unlaunched->families.items[i];
        struct size_family *family = &inventory->families.items[row->family];
        TABLE_ROW(table, cell_bytes(table, row->sum.file_bytes),
                  cell_share(table, row->sum.file_bytes, inventory->totals.file_bytes),
                  cell_count(table, row->kernels),
                  cell_count(table, (int64_t)family->kernels.count),
                  cell_code(inventory_text(inventory, family->name)));
        if (row->kernels == (int64_t)family->kernels.count)
            continue;
        inventory_compare_family(inventory, family);
        const char *values = describe_unused_values(family, &document->arena);
        if (values)
            table_add_note(table, values);
    }
    if (report->length != SIZE_ONE_SCREEN)
        add_unlaunched_kernels(report, document);
}
