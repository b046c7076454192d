#include "build_time/snapshot/schema.h"

// clang-format off
#define FIELDS(...) .fields = (const struct snapshot_field[]){__VA_ARGS__, {0}}
// A column, and the member of `struct ROW` that it holds.
#define FIELD(column, kind, member, ...) \
    {.name = column, .type = FIELD_##kind, .offset = offsetof(struct ROW, member), __VA_ARGS__}
#define PLAIN(member, kind) FIELD(#member, kind, member, .is_optional = false)
#define NAMED(column, kind, member) FIELD(column, kind, member, .is_optional = false)
#define OPTIONAL(column, kind, member) FIELD(column, kind, member, .is_optional = true)
#define DERIVED(column, kind, member) FIELD(column, kind, member, .is_derived = true)
#define SINCE(format, member, kind) FIELD(#member, kind, member, .since = (format))
#define ENUM(column, member, list) FIELD(column, ENUM, member, .enum_names = (list))
#define REFERENCE(column, member, table) FIELD(column, INDEX, member, .target = TABLE_##table)
#define OPTIONAL_REFERENCE(column, member, table) \
    FIELD(column, INDEX, member, .target = TABLE_##table, .is_optional = true)
#define DERIVED_REFERENCE(column, member, table) \
    FIELD(column, INDEX, member, .target = TABLE_##table, .is_optional = true, .is_derived = true)

static const char *const tool_names[] = {"clang", "lld", "nvcc", "nvcc_table", "launcher", NULL};

#define PHASE(column, phase) NAMED(column "_ns", AMOUNT, times.phase_ns[PHASE_##phase])
#define CHARGE(member) FIELD("charged_" #member, AMOUNT, charges.member, .since = 2)
#define TIMES \
    NAMED("total_ns", AMOUNT, times.total_ns), NAMED("frontend_ns", AMOUNT, times.frontend_ns), \
    NAMED("backend_ns", AMOUNT, times.backend_ns), NAMED("events", AMOUNT, times.events), \
    NAMED("instantiations", AMOUNT, times.instantiations), \
    NAMED("instantiation_ns", AMOUNT, times.instantiation_ns)
#define ROW_TIMES(count_type) \
    NAMED("name", NAME, row.name), NAMED("count", count_type, row.count), \
    NAMED("self_ns", AMOUNT, row.self_ns), NAMED("device_ns", AMOUNT, row.device_ns)
#define TREE_ROW_TIMES \
    ROW_TIMES(COUNT), NAMED("total_ns", AMOUNT, row.total_ns), NAMED("passes", UINT32, row.passes)
#define WALL_SHARE DERIVED("wall_share_ns", AMOUNT, row.wall_share_ns)
#define COSTS(column, table) \
    REFERENCE("pass", pass, PASSES), REFERENCE(column, cost.row, table), \
    NAMED("count", UINT32, cost.count), NAMED("total_ns", AMOUNT, cost.total_ns), \
    NAMED("self_ns", AMOUNT, cost.self_ns)
#define BRANCHES(column, rows, parents) \
    FIELDS(REFERENCE(column, row, rows), OPTIONAL_REFERENCE("parent", parent, parents), \
           PLAIN(count, COUNT), PLAIN(total_ns, AMOUNT))

const struct snapshot_table snapshot_tables[TABLE_COUNT] = {
#define ROW stored_analysis
    [TABLE_ANALYSIS] = {"analysis", false, FIELDS(PLAIN(program, TEXT), PLAIN(traces, AMOUNT))},
#undef ROW
#define ROW input_file
    [TABLE_FILES] = {"files", true, FIELDS(
        PLAIN(path, TEXT), NAMED("absolute_path", TEXT, absolute), PLAIN(size, INTEGER),
        PLAIN(modified_ns, INTEGER), PLAIN(origin, UINT32), NAMED("is_stream", FLAG, stream),
        PLAIN(is_stale, FLAG), OPTIONAL("directory", TEXT, directory),
        OPTIONAL("source", TEXT, source), OPTIONAL("object", TEXT, object), PLAIN(archs, LIST),
        FIELD("left_out", TEXT, left_out, .is_optional = true, .since = 2),
        SINCE(2, digest, INTEGER))},
#undef ROW
#define ROW skipped
    [TABLE_SKIPPED] = {"skipped", false, FIELDS(PLAIN(path, TEXT), PLAIN(reason, TEXT))},
#undef ROW
#define ROW finding
    [TABLE_FINDINGS] = {"findings", false, FIELDS(
        ENUM("rule", rule, rule_names), ENUM("severity", severity, severity_names),
        PLAIN(message, TEXT))},
#undef ROW
#define ROW build
    [TABLE_BUILDS] = {"builds", false, FIELDS(
        REFERENCE("file", file, FILES), PLAIN(command, TEXT), PLAIN(root, TEXT),
        PLAIN(status, INTEGER),
        PLAIN(interrupted, FLAG), PLAIN(wall_ns, AMOUNT), PLAIN(granularity_us, AMOUNT),
        PLAIN(jobs, INTEGER), PLAIN(cores, INTEGER), SINCE(2, up_to_date, AMOUNT),
        SINCE(2, cpu_ns, AMOUNT), SINCE(2, unrecorded_cpu_ns, AMOUNT))},
#undef ROW
#define ROW compile_command
    [TABLE_COMMANDS] = {"commands", true, FIELDS(
        REFERENCE("file", file, FILES), PLAIN(is_link, FLAG), PLAIN(compiler, TEXT),
        PLAIN(directory, TEXT), PLAIN(output, TEXT), PLAIN(sources, LIST), PLAIN(status, INTEGER),
        PLAIN(start_us, INTEGER), PLAIN(wall_ns, AMOUNT), PLAIN(cpu_ns, AMOUNT),
        PLAIN(peak_memory_bytes, AMOUNT), PLAIN(has_threads, FLAG), PLAIN(splits_compile, FLAG),
        PLAIN(problem, TEXT), SINCE(2, stalled_ns, AMOUNT), SINCE(2, calibration_ns, AMOUNT),
        SINCE(2, compiler_version, TEXT), SINCE(2, flags, LIST),
        SINCE(2, calibration_id, AMOUNT), SINCE(2, input_digest, AMOUNT),
        SINCE(2, flags_digest, AMOUNT))},
#undef ROW
#define ROW stored_job
    [TABLE_COMMAND_JOBS] = {"command_jobs", false, FIELDS(
        REFERENCE("command", command, COMMANDS), NAMED("source", TEXT, job.source),
        NAMED("arch", TEXT, job.arch), NAMED("trace", TEXT, job.trace))},
#undef ROW
#define ROW stored_gcc_table
    [TABLE_GCC_TABLES] = {"gcc_tables", false, FIELDS(
        REFERENCE("command", command, COMMANDS), NAMED("total_ns", AMOUNT, table.total_ns),
        NAMED("parse_ns", AMOUNT, table.parse_ns), NAMED("template_ns", AMOUNT, table.template_ns),
        NAMED("backend_ns", AMOUNT, table.backend_ns))},
#undef ROW
#define ROW unit
    [TABLE_UNITS] = {"units", true, FIELDS(
        PLAIN(name, TEXT), OPTIONAL("source", NAME, source), OPTIONAL("object", TEXT, object),
        OPTIONAL_REFERENCE("command", command, COMMANDS), OPTIONAL_REFERENCE("step", step, STEPS),
        TIMES,
        PLAIN(wall_share_ns, AMOUNT))},
#undef ROW
#define ROW compiler_pass
    [TABLE_PASSES] = {"passes", true, FIELDS(
        DERIVED_REFERENCE("unit", unit, UNITS), NAMED("arch", NAME, arch),
        ENUM("tool", tool, tool_names),
        REFERENCE("file", file, FILES), PLAIN(ordinal, UINT32), OPTIONAL("source", NAME, source),
        TIMES,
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
        ENUM("nvcc_step", step, phase_keys), OPTIONAL("nvcc_invocation", NAME, invocation),
        OPTIONAL("nvcc_object", NAME, object), NAMED("nvcc_table_ns", AMOUNT, table_ns),
        SINCE(2, has_all_includes, FLAG), CHARGE(header_ns), CHARGE(template_ns),
        CHARGE(startup_ns), CHARGE(stub_ns), CHARGE(apportioned_ns),
        FIELD("fatbinary_ns", AMOUNT, times.phase_ns[PHASE_FATBINARY], .since = 2))},
#undef ROW
#define ROW stored_long_span
    [TABLE_LONG_SPANS] = {"landmarks", false, FIELDS(
        REFERENCE("pass", pass, PASSES), NAMED("name", NAME, long_span.name),
        NAMED("is_header", FLAG, long_span.is_header),
        NAMED("start_ns", AMOUNT, long_span.start_ns),
        NAMED("duration_ns", AMOUNT, long_span.duration_ns))},
#undef ROW
#define ROW stored_row
    [TABLE_FAMILIES] = {"families", true, FIELDS(
        TREE_ROW_TIMES, WALL_SHARE, NAMED("depth", UINT32, row.depth),
        NAMED("recursive_ns", AMOUNT, row.recursive_ns))},
    [TABLE_TEMPLATES] = {"templates", true, FIELDS(
        TREE_ROW_TIMES, REFERENCE("family", row.family, FAMILIES),
        NAMED("is_class", FLAG, row.is_class),
        OPTIONAL("place", NAME, row.location), NAMED("longest_ns", AMOUNT, row.longest_ns),
        REFERENCE("longest_pass", longest_pass, PASSES),
        OPTIONAL_REFERENCE("longest_parent", row.longest_parent, TEMPLATES))},
    [TABLE_HEADERS] = {"headers", true, FIELDS(
        TREE_ROW_TIMES, WALL_SHARE,
        FIELD("apportioned_ns", AMOUNT, row.apportioned_ns, .since = 2))},
    [TABLE_FUNCTION_FAMILIES] = {"function_families", true, FIELDS(
        NAMED("name", NAME, row.name), DERIVED("count", AMOUNT, row.count),
        DERIVED("self_ns", AMOUNT, row.self_ns), DERIVED("device_ns", AMOUNT, row.device_ns),
        DERIVED("codegen_ns", AMOUNT, row.codegen_ns), WALL_SHARE)},
    [TABLE_FUNCTIONS] = {"functions", true, FIELDS(
        ROW_TIMES(COUNT), NAMED("total_ns", AMOUNT, row.total_ns),
        NAMED("codegen_ns", AMOUNT, row.codegen_ns),
        REFERENCE("family", row.family, FUNCTION_FAMILIES))},
    [TABLE_LLVM_PASSES] = {"llvm_passes", true, FIELDS(ROW_TIMES(COUNT))},
#undef ROW
#define ROW stored_cost
    [TABLE_FAMILY_COSTS] = {"family_costs", false, FIELDS(COSTS("family", FAMILIES))},
    [TABLE_TEMPLATE_COSTS] = {"template_costs", false, FIELDS(
        DERIVED("is_major", FLAG, is_major), COSTS("template", TEMPLATES))},
    [TABLE_HEADER_COSTS] = {"header_costs", false, FIELDS(COSTS("header", HEADERS))},
    [TABLE_FUNCTION_FAMILY_COSTS] = {"function_family_costs", false, FIELDS(
        COSTS("family", FUNCTION_FAMILIES))},
    [TABLE_FUNCTION_COSTS] = {"function_costs", false, FIELDS(COSTS("function", FUNCTIONS))},
#undef ROW
#define ROW branch
    [TABLE_FAMILY_TREE] = {"family_tree", true, BRANCHES("family", FAMILIES, FAMILY_TREE)},
    [TABLE_INCLUDE_TREE] = {"include_tree", true, BRANCHES("header", HEADERS, INCLUDE_TREE)},
    [TABLE_TEMPLATE_PAIRS] = {"template_pairs", false, BRANCHES("template", TEMPLATES, TEMPLATES)},
#undef ROW
#define ROW include
    [TABLE_INCLUDES] = {"includes", true, FIELDS(
        OPTIONAL("includer", NAME, from), NAMED("header", NAME, to),
        OPTIONAL("spelling", NAME, spelling), PLAIN(line, UINT32), PLAIN(is_forced, FLAG),
        PLAIN(is_doubtful, FLAG)), .since = 2},
#undef ROW
#define ROW stored_includes
    [TABLE_PASS_INCLUDES] = {"pass_includes", false, FIELDS(
        REFERENCE("pass", pass, PASSES), PLAIN(first, UINT32), PLAIN(count, UINT32)),
        .since = 2},
#undef ROW
#define ROW kernel_note
    [TABLE_KERNEL_NOTES] = {"kernel_sources", false, FIELDS(
        PLAIN(family, NAME), OPTIONAL("position", TEXT, key), PLAIN(name, TEXT),
        OPTIONAL("place", TEXT, location)), .since = 2},
#undef ROW
#define ROW schedule
    [TABLE_SCHEDULES] = {"schedules", true, FIELDS(
        PLAIN(source, TEXT), PLAIN(directory, TEXT), PLAIN(origin, UINT32),
        ENUM("start_order", order, order_names), PLAIN(has_graph, FLAG),
        FIELD("damage", TEXT, damage, .is_optional = true, .since = 2), PLAIN(problem, TEXT),
        SINCE(2, unmade_outputs, LIST),
        PLAIN(runs, AMOUNT), PLAIN(jobs, INTEGER), PLAIN(cores, INTEGER), PLAIN(wall_ns, AMOUNT))},
#undef ROW
#define ROW stored_pool
    [TABLE_POOLS] = {"pools", true, FIELDS(
        REFERENCE("schedule", schedule, SCHEDULES), NAMED("name", TEXT, pool.name),
        NAMED("depth", INTEGER, pool.depth))},
#undef ROW
#define ROW stored_step
    [TABLE_STEPS] = {"steps", true, FIELDS(
        REFERENCE("schedule", schedule, SCHEDULES), NAMED("output", TEXT, step.output),
        ENUM("kind", step.kind, step_kind_names), NAMED("ran", FLAG, step.ran),
        NAMED("start_ns", AMOUNT, step.start_ns), NAMED("duration_ns", AMOUNT, step.duration_ns),
        NAMED("cpu_ns", AMOUNT, step.cpu_ns),
        NAMED("peak_memory_bytes", AMOUNT, step.peak_memory_bytes),
        FIELD("stalled_ns", AMOUNT, step.stalled_ns, .since = 2),
        FIELD("waits", FLAG, step.waits, .since = 2),
        OPTIONAL_REFERENCE("pool", step.pool, POOLS),
        DERIVED("wall_share_ns", AMOUNT, step.wall_share_ns),
        DERIVED("is_critical", FLAG, step.is_critical))},
#undef ROW
#define ROW stored_need
    [TABLE_STEP_NEEDS] = {"step_needs", false, FIELDS(
        REFERENCE("step", step, STEPS), REFERENCE("need", need, STEPS),
        PLAIN(is_order_only, FLAG))},
#undef ROW
#define ROW stored_step_header
    [TABLE_STEP_HEADERS] = {"step_headers", false, FIELDS(
        REFERENCE("step", step, STEPS), PLAIN(header, NAME))},
#undef ROW
};
// clang-format on
