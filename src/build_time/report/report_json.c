#include "build_time/advice/advice.h"
#include "build_time/model/ranking.h"
#include "build_time/model/rebuild.h"
#include "build_time/report/report.h"
#include "build_time/report/schedule_json.h"
#include "common/symbols/demangle.h"

// Lists of single templates and functions run to hundreds of megabytes; the others come whole.
enum {
    USUAL_LONG_LIST = 100
};

struct writer {
    const struct profile *profile;
    const struct report_options *options;
    struct arena arena;
    const struct include_chains *chains;
    struct rebuilds rebuilds;
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static void put_count(json_t *object, const char *key, int64_t count)
{
    put(object, key, json_integer(count));
}

static json_t *name_json(const struct profile *profile, name_id name)
{
    return json_text(profile_text(profile, name));
}

static json_t *with_wall_share(json_t *object, const struct profile *profile, int64_t share_ns)
{
    put(object, "wall_share_us", profile_schedule(profile) ? json_us(share_ns) : json_null());
    return object;
}

static json_t *phases_json(const struct times *times)
{
    json_t *array = json_array();
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        if (times->phase_ns[phase])
            json_array_append_new(array, json_pack("{ss so}", "name", phase_keys[phase], "total_us",
                                                   json_us(times->phase_ns[phase])));
    return array;
}

static void put_times(json_t *object, const char *total_key, const struct times *times)
{
    put(object, total_key, json_us(times->total_ns));
    put(object, "frontend_us", json_us(times->frontend_ns));
    put(object, "backend_us", json_us(times->backend_ns));
    put_count(object, "instantiations", times->instantiations);
    put(object, "instantiation_us", json_us(times->instantiation_ns));
    put_count(object, "events", times->events);
}

static json_t *archs_json(const struct profile *profile, const arch_list *archs)
{
    json_t *array = json_array();
    VEC_EACH (entry, archs) {
        json_t *object = json_pack("{so}", "name", name_json(profile, entry->arch));
        put_times(object, "total_us", &entry->times);
        put(object, "phases", phases_json(&entry->times));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *totals_json(const struct profile *profile)
{
    struct statistics statistics = profile_statistics(profile);
    json_t *object = json_object();
    put_count(object, "traces", (int64_t)profile->trace_count);
    put_count(object, "units", (int64_t)profile->units.count);
    put_count(object, "passes", statistics.passes);
    put_times(object, "compile_us", &profile->times);
    put(object, "link_us", json_us(statistics.link_ns));
    put_count(object, "templates", (int64_t)profile->templates.count);
    put_count(object, "families", (int64_t)profile->families.count);
    put_count(object, "headers", (int64_t)profile->headers.count);
    put_count(object, "functions", (int64_t)profile->functions.count);
    put(object, "mean_instantiation_us", json_us(statistics.mean_instantiation_ns));
    put(object, "median_family_count", json_real(statistics.median_family_count));
    put(object, "repeated_instantiation_us", json_us(statistics.repeated_ns));
    return object;
}

static json_t *build_json(const struct build *build)
{
    if (!build->known)
        return json_null();
    return json_pack("{so so sI sb so sI}", "command", json_text_or_null(build->command), "root",
                     json_text_or_null(build->root), "status", (json_int_t)build->status,
                     "interrupted", build->interrupted, "wall_us", json_us(build->wall_ns),
                     "granularity_us", (json_int_t)build->granularity_us);
}

static void put_usage(json_t *object, const struct compile_command *command)
{
    put(object, "wall_us", json_us(command->wall_ns));
    put(object, "cpu_us", json_us(command->cpu_ns));
    put_count(object, "peak_memory_bytes", command->peak_memory_bytes);
}

static json_t *unit_json(const struct profile *profile, const struct unit *unit)
{
    json_t *object = json_pack("{so}", "name", json_text_or_null(unit->name)),
           *files = json_array();
    put(object, "source", unit->source ? name_json(profile, unit->source) : json_null());
    put_times(object, "total_us", &unit->times);
    if (unit->command != NO_INDEX)
        put_usage(object, &profile->commands.items[unit->command]);
    put(object, "archs", archs_json(profile, &unit->archs));
    VEC_EACH (file, &unit->files)
        json_array_append_new(files, json_text_or_null(profile_path(profile, *file)));
    put(object, "traces", files);
    return with_wall_share(object, profile, unit->wall_share_ns);
}

static json_t *units_json(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct unit **units = rank_units(profile, &writer->arena);
    json_t *array = json_array();
    for (size_t i = 0; i < report_shown(profile->units.count, report_top(writer->options->top, 0));
         i++)
        json_array_append_new(array, unit_json(profile, units[i]));
    return array;
}

static json_t *row_json(json_t *name, const struct profile_row *row, bool has_total)
{
    json_t *object = json_pack("{so}", "name", name);
    put_count(object, "count", row->count);
    if (has_total)
        put(object, "total_us", json_us(row->total_ns));
    put(object, "self_us", json_us(row->self_ns));
    put(object, "device_us", json_us(row->device_ns));
    return object;
}

static json_t *tree_row_json(const struct writer *writer, const struct profile_row *row)
{
    json_t *object = row_json(name_json(writer->profile, row->name), row, true);
    put_count(object, "passes", row->passes);
    put(object, "mean_self_us", json_us(row->self_ns / row->count));
    return object;
}

static json_t *family_json(const struct writer *writer, const struct profile_row *row)
{
    json_t *object = tree_row_json(writer, row);
    put_count(object, "depth", row->depth);
    return with_wall_share(object, writer->profile, row->wall_share_ns);
}

static json_t *template_json(const struct writer *writer, const struct profile_row *row)
{
    const struct profile *profile = writer->profile;
    const struct compiler_pass *worst = profile_pass(profile, row->longest_pass);
    json_t *object = tree_row_json(writer, row);
    put(object, "place", row->location ? name_json(profile, row->location) : json_null());
    put(object, "kind", json_string(row->is_class ? "class" : "function"));
    put(object, "family", name_json(profile, profile->families.items[row->family].name));
    put(object, "longest",
        json_pack("{so so so}", "total_us", json_us(row->longest_ns), "unit",
                  json_text_or_null(profile->units.items[worst->unit].name), "arch",
                  name_json(profile, worst->arch)));
    return object;
}

static json_t *header_json(const struct writer *writer, const struct profile_row *row)
{
    const struct include_chains *chains = &writer->chains[row - writer->profile->headers.items];
    json_t *object = tree_row_json(writer, row), *array = json_array();
    string_list via = {0};
    for (size_t i = 0; i < CHAINS_KEPT && chains->best[i]; i++) {
        chain_headers(writer->profile, chains->best[i], &via);
        json_array_append_new(array, json_pack("{so sI so}", "via", json_texts(&via), "count",
                                               (json_int_t)chains->best[i]->count, "total_us",
                                               json_us(chains->best[i]->total_ns)));
    }
    VEC_FREE(&via);
    put(object, "chains", array);
    const struct rebuild *rebuild = rebuilds_get(&writer->rebuilds, row->name);
    put_count(object, "rebuild_compiles", rebuild ? rebuild->compiles : 0);
    put(object, "rebuild_us", json_us(rebuild ? rebuild->total_ns : 0));
    return with_wall_share(object, writer->profile, row->wall_share_ns);
}

static json_t *with_backend_times(json_t *object, const struct profile_row *row)
{
    put(object, "optimize_us", json_us(row->self_ns - row->codegen_ns));
    put(object, "codegen_us", json_us(row->codegen_ns));
    return object;
}

static json_t *function_json(const struct writer *writer, const struct profile_row *row)
{
    const struct profile *profile = writer->profile;
    str symbol = profile_text(profile, row->name);
    char *name = demangle(symbol.data, symbol.length, DEMANGLE_WHOLE);
    json_t *object =
        with_backend_times(row_json(json_text(name ? str_from(name) : symbol), row, true), row);
    free(name);
    put(object, "symbol", json_text(symbol));
    put(object, "family", name_json(profile, profile->function_families.items[row->family].name));
    return object;
}

static json_t *llvm_pass_json(const struct writer *writer, const struct profile_row *row)
{
    return row_json(name_json(writer->profile, row->name), row, false);
}

static json_t *function_family_json(const struct writer *writer, const struct profile_row *row)
{
    return with_wall_share(with_backend_times(llvm_pass_json(writer, row), row), writer->profile,
                           row->wall_share_ns);
}

static void put_rankings(struct writer *writer, json_t *report)
{
    const struct profile *profile = writer->profile;
    const struct {
        const char *key;
        const struct profile_rows *rows;
        enum measure measure;
        size_t usual_top;
        json_t *(*describe)(const struct writer *writer, const struct profile_row *row);
    } lists[] = {
        {"families", &profile->families, MEASURE_SELF, 0, family_json},
        {"templates", &profile->templates, MEASURE_TOTAL, USUAL_LONG_LIST, template_json},
        {"headers", &profile->headers, MEASURE_TOTAL, 0, header_json},
        {"function_families", &profile->function_families, MEASURE_SELF, 0, function_family_json},
        {"functions", &profile->functions, MEASURE_TOTAL, USUAL_LONG_LIST, function_json},
        {"llvm_passes", &profile->llvm_passes, MEASURE_SELF, 0, llvm_pass_json},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct ranking ranking =
            rank_rows(profile, lists[i].rows, lists[i].measure,
                      report_top(writer->options->top, lists[i].usual_top), &writer->arena);
        json_t *array = json_array();
        for (size_t j = 0; j < ranking.count; j++)
            json_array_append_new(array, lists[i].describe(writer, ranking.rows[j]));
        put(report, lists[i].key, array);
    }
}

static json_t *links_json(const struct profile *profile, size_t limit)
{
    json_t *array = json_array();
    for (size_t i = 0; i < report_shown(profile->links.count, limit); i++)
        json_array_append_new(
            array, json_pack("{so so}", "name", json_text_or_null(profile->links.items[i].name),
                             "total_us", json_us(profile->links.items[i].total_ns)));
    return array;
}

static json_t *rebuilds_json(const struct writer *writer)
{
    json_t *array = json_array();
    size_t replays = 0;
    for (size_t i = 0;
         i < report_shown(writer->rebuilds.count, report_top(writer->options->top, 0)); i++) {
        const struct rebuild *rebuild = &writer->rebuilds.items[i];
        bool is_own = !profile_is_system_path(writer->profile,
                                              profile_text(writer->profile, rebuild->header));
        json_array_append_new(
            array, rebuild_json(writer->profile, rebuild, is_own && replays++ < USUAL_LONG_LIST));
    }
    return array;
}

static json_t *commands_json(const struct profile *profile)
{
    json_t *array = json_array();
    VEC_EACH (command, &profile->commands) {
        json_t *object = json_pack(
            "{ss so so so sI sI}", "kind", command->is_link ? "link" : "compile", "compiler",
            json_text_or_null(command->compiler), "sources", json_texts(&command->sources),
            "output", json_text_or_null(command->output), "status", (json_int_t)command->status,
            "start_us", (json_int_t)command->start_us);
        put_usage(object, command);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *missing_json(const struct profile *profile)
{
    json_t *devices = json_array(), *stale = json_array();
    VEC_EACH (unit, &profile->units) {
        if (unit->lacks_device)
            json_array_append_new(devices,
                                  json_pack("{so so}", "unit", json_text_or_null(unit->name),
                                            "archs", json_texts(&unit->missing_archs)));
        if (unit->is_stale)
            json_array_append_new(stale, json_text_or_null(unit->name));
    }
    return json_pack("{so so so so so so}", "objects", json_texts(&profile->untraced_objects),
                     "device_passes", devices, "stale_units", stale, "granularity_us",
                     json_us(profile_granularity_ns(profile)), "instantiation_us",
                     json_us(profile->times.unseen_instantiation_ns), "header_us",
                     json_us(profile->times.unseen_header_ns));
}

static json_t *skipped_json(const struct profile *profile)
{
    json_t *array = json_array();
    VEC_EACH (skipped, &profile->skipped)
        json_array_append_new(array, json_pack("{so so}", "path", json_text_or_null(skipped->path),
                                               "reason", json_text_or_null(skipped->reason)));
    return array;
}

static json_t *advice_json(const struct profile *profile, size_t limit)
{
    struct arena arena = {0};
    struct advice_list list = advice_find(profile, &arena);
    json_t *array = json_array();
    for (const struct advice *advice = list.items;
         advice < list.items + report_shown(list.count, limit); advice++)
        json_array_append_new(
            array,
            json_pack("{ss so so so so so so so}", "rule", advice->rule, "subject",
                      json_text_or_null(advice->subject), "title", json_text_or_null(advice->title),
                      "evidence", json_text_or_null(advice->evidence), "change",
                      json_text_or_null(advice->change), "saving_us",
                      json_us(advice_saving_ns(&list, advice)), "saving_compile_us",
                      json_us(advice->cpu_ns), "saving_wall_us",
                      list.has_schedule ? json_us(advice->wall_ns) : json_null()));
    arena_free(&arena);
    return array;
}

json_t *report_json(const struct profile *profile, const struct report_options *options)
{
    struct writer writer = {
        .profile = profile, .options = options, .rebuilds = rebuilds_find(profile)};
    writer.chains = rank_chains(profile, &writer.arena);

    json_t *report = json_pack("{si}", "schema", 1);
    put(report, "totals", totals_json(profile));
    put(report, "build", build_json(&profile->build));
    put(report, "archs", archs_json(profile, &profile->archs));
    put(report, "phases", phases_json(&profile->times));
    put(report, "findings", findings_json(&profile->findings));
    put(report, "missing", missing_json(profile));
    put(report, "skipped", skipped_json(profile));
    put(report, "advice", advice_json(profile, report_top(options->top, 0)));
    put(report, "schedule", schedule_json(profile, report_top(options->top, 0)));
    put(report, "units", units_json(&writer));
    put(report, "links", links_json(profile, report_top(options->top, 0)));
    put_rankings(&writer, report);
    put(report, "rebuilds", rebuilds_json(&writer));
    put(report, "commands", commands_json(profile));
    rebuilds_free(&writer.rebuilds);
    arena_free(&writer.arena);
    return report;
}
