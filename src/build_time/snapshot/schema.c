#include "build_time/snapshot/schema.h"

// clang-format off
#define FIELDS(...) (const struct field[]){__VA_ARGS__, {0}}
// A column, and the member of `struct ROW` that it holds.
#define FIELD(column, kind, member, ...) \
    {.name = column, .type = FIELD_##kind, .offset = offsetof(struct ROW, member), __VA_ARGS__}
#define PLAIN(member, kind) FIELD(#member, kind, member, .is_optional = false)
#define NAMED(column, kind, member) FIELD(column, kind, member, .is_optional = false)
#define OPTIONAL(column, kind, member) FIELD(column, kind, member, .is_optional = true)
#define DERIVED(column, kind, member) FIELD(column, kind, member, .is_derived = true)
#define WORD(column, member, list) FIELD(column, WORD, member, .words = (list))
#define REFERS(column, member, sheet) FIELD(column, INDEX, member, .target = SHEET_##sheet)
#define MAY_REFER(column, member, sheet) \
    FIELD(column, INDEX, member, .target = SHEET_##sheet, .is_optional = true)
#define NOTES(column, member, sheet) \
    FIELD(column, INDEX, member, .target = SHEET_##sheet, .is_optional = true, .is_derived = true)

static const char *const tool_names[] = {"clang", "lld", "nvcc", "nvcc_table", "launcher", NULL};

#define PHASE(column, phase) NAMED(column "_ns", AMOUNT, times.phase_ns[PHASE_##phase])
#define TIMES \
    NAMED("total_ns", AMOUNT, times.total_ns), NAMED("frontend_ns", AMOUNT, times.frontend_ns), \
    NAMED("backend_ns", AMOUNT, times.backend_ns), NAMED("events", AMOUNT, times.events), \
    NAMED("instantiations", AMOUNT, times.instantiations), \
    NAMED("instantiation_ns", AMOUNT, times.instantiation_ns)
#define ROW_TIMES(count_type) \
    NAMED("name", NAME, row.name), NAMED("count", count_type, row.count), \
    NAMED("self_ns", AMOUNT, row.self_ns), NAMED("device_ns", AMOUNT, row.device_ns)
#define TREE_ROW_TIMES \
    ROW_TIMES(COUNT), NAMED("total_ns", AMOUNT, row.total_ns), NAMED("passes", SMALL, row.passes)
#define WALL_SHARE DERIVED("wall_share_ns", AMOUNT, row.wall_share_ns)
#define COSTS(column, sheet) \
    REFERS("pass", pass, PASSES), REFERS(column, cost.row, sheet), NAMED("count", SMALL, cost.count), \
    NAMED("total_ns", AMOUNT, cost.total_ns), NAMED("self_ns", AMOUNT, cost.self_ns)
#define BRANCHES(column, rows, parents) \
    FIELDS(REFERS(column, row, rows), MAY_REFER("parent", parent, parents), \
           PLAIN(count, COUNT), PLAIN(total_ns, AMOUNT))

const struct sheet sheets[SHEET_COUNT] = {
#define ROW stored_analysis
    [SHEET_ANALYSIS] = {"analysis", false, FIELDS(PLAIN(program, TEXT), PLAIN(traces, AMOUNT))},
#undef ROW
#define ROW input_file
    [SHEET_FILES] = {"files", true, FIELDS(
        PLAIN(path, TEXT), NAMED("absolute_path", TEXT, absolute), PLAIN(size, MOMENT),
        PLAIN(modified_ns, MOMENT), PLAIN(origin, SMALL), NAMED("is_stream", FLAG, stream),
        PLAIN(is_stale, FLAG), OPTIONAL("directory", TEXT, directory),
        OPTIONAL("source", TEXT, source), OPTIONAL("object", TEXT, object), PLAIN(archs, LIST))},
#undef ROW
#define ROW skipped
    [SHEET_SKIPPED] = {"skipped", false, FIELDS(PLAIN(path, TEXT), PLAIN(reason, TEXT))},
#undef ROW
#define ROW finding
    [SHEET_FINDINGS] = {"findings", false, FIELDS(
        WORD("rule", rule, rule_names), WORD("severity", severity, severity_names), PLAIN(message, TEXT))},
#undef ROW
#define ROW build
    [SHEET_BUILDS] = {"builds", false, FIELDS(
        REFERS("file", file, FILES), PLAIN(command, TEXT), PLAIN(root, TEXT), PLAIN(status, MOMENT),
        PLAIN(interrupted, FLAG), PLAIN(wall_ns, AMOUNT), PLAIN(granularity_us, AMOUNT),
        PLAIN(jobs, MOMENT), PLAIN(cores, MOMENT))},
#undef ROW
#define ROW compile_command
    [SHEET_COMMANDS] = {"commands", true, FIELDS(
        REFERS("file", file, FILES), PLAIN(is_link, FLAG), PLAIN(compiler, TEXT),
        PLAIN(directory, TEXT), PLAIN(output, TEXT), PLAIN(sources, LIST), PLAIN(status, MOMENT),
        PLAIN(start_us, MOMENT), PLAIN(wall_ns, AMOUNT), PLAIN(cpu_ns, AMOUNT),
        PLAIN(peak_memory_bytes, AMOUNT), PLAIN(has_threads, FLAG), PLAIN(splits_compile, FLAG),
        PLAIN(problem, TEXT))},
#undef ROW
#define ROW stored_job
    [SHEET_COMMAND_JOBS] = {"command_jobs", false, FIELDS(
        REFERS("command", command, COMMANDS), NAMED("source", TEXT, job.source),
        NAMED("arch", TEXT, job.arch), NAMED("trace", TEXT, job.trace))},
#undef ROW
#define ROW stored_gcc_table
    [SHEET_GCC_TABLES] = {"gcc_tables", false, FIELDS(
        REFERS("command", command, COMMANDS), NAMED("total_ns", AMOUNT, table.total_ns),
        NAMED("parse_ns", AMOUNT, table.parse_ns), NAMED("template_ns", AMOUNT, table.template_ns),
        NAMED("backend_ns", AMOUNT, table.backend_ns))},
#undef ROW
#define ROW unit
    [SHEET_UNITS] = {"units", true, FIELDS(
        PLAIN(name, TEXT), OPTIONAL("source", NAME, source), OPTIONAL("object", TEXT, object),
        MAY_REFER("command", command, COMMANDS), MAY_REFER("step", step, STEPS), TIMES,
        PLAIN(wall_share_ns, AMOUNT))},
#undef ROW
#define ROW compiler_pass
    [SHEET_PASSES] = {"passes", true, FIELDS(
        NOTES("unit", unit, UNITS), NAMED("arch", NAME, arch), WORD("tool", tool, tool_names),
        REFERS("file", file, FILES), PLAIN(ordinal, SMALL), OPTIONAL("source", NAME, source), TIMES,
        PHASE("preprocess", PREPROCESS), PHASE("headers", HEADERS), PHASE("parse", PARSE),
        PHASE("templates", TEMPLATES), PHASE("ir", IR), PHASE("optimize", OPTIMIZE),
        PHASE("codegen", CODEGEN), PHASE("gcc_parse", GCC_PARSE),
        PHASE("gcc_templates", GCC_TEMPLATES), PHASE("gcc_backend", GCC_BACKEND),
        PHASE("cudafe", CUDAFE), PHASE("cicc", CICC), PHASE("ptxas", PTXAS),
        PHASE("host_compiler", HOST_COMPILER), PHASE("other", OTHER),
        NAMED("unseen_instantiation_ns", AMOUNT, times.unseen_instantiation_ns),
        NAMED("unseen_header_ns", AMOUNT, times.unseen_header_ns),
        PLAIN(shortest_span_ns, AMOUNT),
        PLAIN(template_work, AMOUNT), PLAIN(other_work, AMOUNT), PLAIN(offloads, FLAG),
        WORD("nvcc_step", step, phase_keys), OPTIONAL("nvcc_invocation", NAME, invocation),
        OPTIONAL("nvcc_object", NAME, object), NAMED("nvcc_table_ns", AMOUNT, table_ns))},
#undef ROW
#define ROW stored_long_span
    [SHEET_LANDMARKS] = {"landmarks", false, FIELDS(
        REFERS("pass", pass, PASSES), NAMED("name", NAME, long_span.name),
        NAMED("is_header", FLAG, long_span.is_header), NAMED("start_ns", AMOUNT, long_span.start_ns),
        NAMED("duration_ns", AMOUNT, long_span.duration_ns))},
#undef ROW
#define ROW stored_row
    [SHEET_FAMILIES] = {"families", true, FIELDS(
        TREE_ROW_TIMES, WALL_SHARE, NAMED("depth", SMALL, row.depth),
        NAMED("recursive_ns", AMOUNT, row.recursive_ns))},
    [SHEET_TEMPLATES] = {"templates", true, FIELDS(
        TREE_ROW_TIMES, REFERS("family", row.family, FAMILIES), NAMED("is_class", FLAG, row.is_class),
        OPTIONAL("place", NAME, row.location), NAMED("longest_ns", AMOUNT, row.longest_ns),
        REFERS("longest_pass", longest_pass, PASSES),
        MAY_REFER("longest_parent", row.longest_parent, TEMPLATES))},
    [SHEET_HEADERS] = {"headers", true, FIELDS(TREE_ROW_TIMES, WALL_SHARE)},
    [SHEET_FUNCTION_FAMILIES] = {"function_families", true, FIELDS(
        NAMED("name", NAME, row.name), DERIVED("count", AMOUNT, row.count),
        DERIVED("self_ns", AMOUNT, row.self_ns), DERIVED("device_ns", AMOUNT, row.device_ns),
        DERIVED("codegen_ns", AMOUNT, row.codegen_ns), WALL_SHARE)},
    [SHEET_FUNCTIONS] = {"functions", true, FIELDS(
        ROW_TIMES(COUNT), NAMED("total_ns", AMOUNT, row.total_ns),
        NAMED("codegen_ns", AMOUNT, row.codegen_ns), REFERS("family", row.family, FUNCTION_FAMILIES))},
    [SHEET_LLVM_PASSES] = {"llvm_passes", true, FIELDS(ROW_TIMES(COUNT))},
#undef ROW
#define ROW stored_cost
    [SHEET_FAMILY_COSTS] = {"family_costs", false, FIELDS(COSTS("family", FAMILIES))},
    [SHEET_TEMPLATE_COSTS] = {"template_costs", false, FIELDS(
        DERIVED("is_major", FLAG, is_major), COSTS("template", TEMPLATES))},
    [SHEET_HEADER_COSTS] = {"header_costs", false, FIELDS(COSTS("header", HEADERS))},
    [SHEET_FUNCTION_FAMILY_COSTS] = {"function_family_costs", false, FIELDS(
        COSTS("family", FUNCTION_FAMILIES))},
    [SHEET_FUNCTION_COSTS] = {"function_costs", false, FIELDS(COSTS("function", FUNCTIONS))},
#undef ROW
#define ROW branch
    [SHEET_FAMILY_TREE] = {"family_tree", true, BRANCHES("family", FAMILIES, FAMILY_TREE)},
    [SHEET_INCLUDE_TREE] = {"include_tree", true, BRANCHES("header", HEADERS, INCLUDE_TREE)},
    [SHEET_TEMPLATE_PAIRS] = {"template_pairs", false, BRANCHES("template", TEMPLATES, TEMPLATES)},
#undef ROW
#define ROW schedule
    [SHEET_SCHEDULES] = {"schedules", true, FIELDS(
        PLAIN(source, TEXT), PLAIN(directory, TEXT), PLAIN(origin, SMALL),
        WORD("start_order", order, order_names), PLAIN(has_graph, FLAG), PLAIN(problem, TEXT),
        PLAIN(runs, AMOUNT), PLAIN(jobs, MOMENT), PLAIN(cores, MOMENT), PLAIN(wall_ns, AMOUNT))},
#undef ROW
#define ROW stored_pool
    [SHEET_POOLS] = {"pools", true, FIELDS(
        REFERS("schedule", schedule, SCHEDULES), NAMED("name", TEXT, pool.name),
        NAMED("depth", MOMENT, pool.depth))},
#undef ROW
#define ROW stored_step
    [SHEET_STEPS] = {"steps", true, FIELDS(
        REFERS("schedule", schedule, SCHEDULES), NAMED("output", TEXT, step.output),
        WORD("kind", step.kind, step_kind_names), NAMED("ran", FLAG, step.ran),
        NAMED("start_ns", AMOUNT, step.start_ns), NAMED("duration_ns", AMOUNT, step.duration_ns),
        NAMED("cpu_ns", AMOUNT, step.cpu_ns),
        NAMED("peak_memory_bytes", AMOUNT, step.peak_memory_bytes),
        MAY_REFER("pool", step.pool, POOLS), DERIVED("wall_share_ns", AMOUNT, step.wall_share_ns),
        DERIVED("is_critical", FLAG, step.is_critical))},
#undef ROW
#define ROW stored_need
    [SHEET_STEP_NEEDS] = {"step_needs", false, FIELDS(
        REFERS("step", step, STEPS), REFERS("need", need, STEPS), PLAIN(is_order_only, FLAG))},
#undef ROW
#define ROW stored_step_header
    [SHEET_STEP_HEADERS] = {"step_headers", false, FIELDS(
        REFERS("step", step, STEPS), PLAIN(header, NAME))},
#undef ROW
};
// clang-format on
