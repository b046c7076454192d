// The report on one set of binaries: its summary, where the bytes go, and the waste.
#include "code_size/report/size_sections.h"
#include "common/base/path.h"

enum {
    SCREEN_BINARIES = 3,
    // Smaller waste is left off the one screen, in thousandths of the files.
    SCREEN_WASTE_PER_MILLE = 5,
};

static const char *describe_inputs(const struct inventory *inventory, struct arena *arena)
{
    const char *name = prose_code(arena, path_name(str_from(inventory->paths.items[0])));
    if (inventory->totals.binaries <= 1 && inventory->paths.count == 1)
        return name;
    const char *count = quantity_of(arena, inventory->totals.binaries, "binary");
    if (inventory->paths.count > 1)
        return count;
    return arena_printf(arena, "%s, with %s", name, count);
}

static void add_launch_facts(const struct size_report *report, struct table *facts)
{
    struct arena *arena = facts->arena;
    const struct unlaunched *unlaunched = report->unlaunched;
    const struct unlaunched_cost *cost = &unlaunched->cost;
    int64_t bytes = unlaunched->sum.file_bytes;
    table_fact(facts, "Never ran", "%s, which take %s (%s)",
               quantity_of(arena, (int64_t)unlaunched->kernels.count, "kernel"),
               quantity_bytes(arena, bytes),
               quantity_share(arena, bytes, report->inventory->totals.file_bytes));
    if (cost->compile_ns)
        table_fact(facts, "To compile", "%s (%s of the build's compile time)",
                   quantity_duration(arena, cost->saved_ns),
                   quantity_share(arena, cost->saved_ns, cost->compile_ns));
}

static void add_summary(const struct size_report *report, struct document *document)
{
    const struct inventory *inventory = report->inventory;
    const struct size_totals *totals = &inventory->totals;
    struct arena *arena = &document->arena;
    struct table *facts = document_facts(document);
    table_fact(facts, "Size", "%s in %s", quantity_bytes(arena, totals->file_bytes),
               describe_inputs(inventory, arena));
    const char *unpacked = "";
    if (totals->unpacked_bytes > totals->device_bytes)
        unpacked =
            arena_printf(arena, ", or %s unpacked", quantity_bytes(arena, totals->unpacked_bytes));
    table_fact(facts, "Device code", "%s (%s)%s", quantity_bytes(arena, totals->device_bytes),
               quantity_share(arena, totals->device_bytes, totals->file_bytes), unpacked);
    table_fact(facts, "Kernels", "%s in %s; %s, with %s of machine code",
               quantity_count(arena, (int64_t)inventory->kernels.count),
               quantity_of(arena, (int64_t)inventory->families.count, "family"),
               quantity_of(arena, totals->kernels.copies, "copy"),
               quantity_bytes(arena, totals->kernels.code_bytes));
    if (report->unlaunched)
        add_launch_facts(report, facts);
    VEC_EACH (finding, &inventory->findings)
        document_finding(document, finding);
}

// --- Where the bytes go

static void add_part(struct table *table, const struct inventory *inventory, const char *name,
                     int64_t file_bytes, const struct size_arch *arch)
{
    static const struct size_arch none = {0};
    if (!file_bytes && !arch)
        return;
    if (!arch)
        arch = &none;
    TABLE_ROW(table, cell_text(name), cell_bytes(table, file_bytes),
              cell_share(table, file_bytes, inventory->totals.file_bytes),
              cell_bytes(table, arch->unpacked_bytes));
    for (enum gpu_part part = 0; part < GPU_PART_COUNT; part++)
        table_add_cell(table, cell_bytes(table, arch->part_bytes[part]));
}

static struct column part_column(const struct inventory *inventory, enum gpu_part part,
                                 const char *title, int keep_rank)
{
    struct column column = column_optional(column_number(title), keep_rank);
    column.hidden = true;
    VEC_EACH (arch, &inventory->archs)
        column.hidden &= !arch->part_bytes[part];
    return column;
}

static void add_parts(const struct inventory *inventory, struct document *document)
{
    const struct size_totals *totals = &inventory->totals;
    document_heading(document, "Where the bytes go");
    struct table *table = DOCUMENT_TABLE(document, column_text("Part"), column_number("In file"),
                                         column_number("Share"), column_number("Unpacked"),
                                         part_column(inventory, GPU_PART_CODE, "Code", 5),
                                         part_column(inventory, GPU_PART_PTX, "PTX", 4),
                                         part_column(inventory, GPU_PART_DEBUG, "Debug", 3),
                                         part_column(inventory, GPU_PART_DATA, "Data", 1),
                                         part_column(inventory, GPU_PART_METADATA, "Metadata", 2));
    VEC_EACH (arch, &inventory->archs)
        add_part(table, inventory, inventory_text(inventory, arch->name), arch->file_bytes, arch);
    add_part(table, inventory, "Containers", totals->container_bytes, NULL);
    add_part(table, inventory, "Host", totals->host_bytes - totals->host_debug_bytes, NULL);
    add_part(table, inventory, "Host debug", totals->host_debug_bytes, NULL);
    add_part(table, inventory, "Other files", totals->other_bytes, NULL);
}

static int compare_binaries(const void *a, const void *b)
{
    const struct size_binary *left = a, *right = b;
    int order = COMPARE(right->file_bytes, left->file_bytes);
    return order ? order : strcmp(left->path, right->path);
}

static void add_binaries(const struct size_report *report, struct document *document)
{
    const struct inventory *inventory = report->inventory;
    VEC(struct size_binary) binaries = {0};
    VEC_EACH (binary, &inventory->binaries)
        if (!binary->is_left_out && binary->kind != GPU_FILE_UNKNOWN)
            ARENA_PUSH(&document->arena, &binaries, *binary);
    if (binaries.count < 2)
        return;
    VEC_SORT(&binaries, compare_binaries);
    size_t shown = size_rows(report, binaries.count, SCREEN_BINARIES);
    document_heading(document, report_heading(&document->arena, "Binaries", shown, binaries.count));
    struct table *table = DOCUMENT_TABLE(document, column_number("In file"), column_number("Share"),
                                         column_number("Device"), column_name("Binary"));
    for (const struct size_binary *binary = binaries.items; binary < binaries.items + shown;
         binary++)
        TABLE_ROW(table, cell_bytes(table, binary->file_bytes),
                  cell_share(table, binary->file_bytes, inventory->totals.file_bytes),
                  cell_bytes(table, binary->device_bytes), cell_path(binary->path));
}

// --- Waste

static void add_waste(const struct size_report *report, struct document *document)
{
    struct inventory *inventory = report->inventory;
    struct arena *arena = &document->arena;
    int64_t whole = inventory->totals.file_bytes;
    waste_list list = waste_find(inventory);
    if (report->length == SIZE_ONE_SCREEN)
        while (list.count && VEC_LAST(&list)->file_bytes < whole / 1000 * SCREEN_WASTE_PER_MILLE)
            list.count--;
    if (!list.count)
        return;
    document_heading(document,
                     list.count > 1 ? "Waste (each saving is for that cure alone)" : "Waste");
    for (size_t i = 0; i < list.count; i++) {
        const struct waste *waste = &list.items[i];
        struct waste_text text = size_waste_text(inventory, waste);
        struct table *card = document_gain_card(
            document, arena_printf(arena, "%zu. %s", i + 1, text.title),
            arena_printf(arena, "about %s (%s)", quantity_bytes(arena, waste->file_bytes),
                         quantity_share(arena, waste->file_bytes, whole)));
        table_fact(card, "Found", "%s", text.evidence);
        table_fact(card, "Cure", "%s", text.cure);
    }
}

void size_document(const struct size_report *report, struct document *document)
{
    bool is_short = report->length == SIZE_ONE_SCREEN;
    document->title = "Binary size";
    document_part(document, "Overview");
    add_summary(report, document);
    // The one screen answers only the question that was asked.
    if (!is_short || (!report->filter && !report->unlaunched)) {
        add_parts(report->inventory, document);
        add_binaries(report, document);
        add_waste(report, document);
    }
    if (report->length == SIZE_PAGE)
        size_section_maps(report, document);
    if (!is_short || !report->filter)
        size_section_unlaunched(report, document);
    if (!is_short || report->filter || !report->unlaunched)
        size_section_families(report, document);
    if (!is_short || report->filter)
        size_section_kernels(report, document);
    else if (report->inventory->kernels.count)
        document_remark(document, "More: `--kernel TEXT` for parameters, registers and spills; "
                                  "`--full`; `-o size.html` for a map.");
}

const char *size_gates_failure(const struct size_gates *gates, const struct inventory *before,
                               const struct inventory *after, struct arena *arena)
{
    int64_t bytes = after->totals.file_bytes;
    if (gates->max_bytes >= 0 && bytes > gates->max_bytes)
        return arena_printf(arena, "the size is %s bytes, which is over the limit of %s",
                            quantity_count(arena, bytes), quantity_count(arena, gates->max_bytes));
    if (!before || gates->max_growth < 0)
        return NULL;
    int64_t growth = bytes - before->totals.file_bytes;
    double share = (double)growth / (double)before->totals.file_bytes;
    if (share <= gates->max_growth)
        return NULL;
    return arena_printf(arena, "the size grew by %s, or %.2f%%, which is over the limit of %g%%",
                        quantity_bytes(arena, growth), 100 * share, 100 * gates->max_growth);
}
