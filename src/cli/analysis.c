#include "cli/analysis.h"

#include "base/cpu.h"
#include "cli/terminal.h"

enum {
    MOST_THREADS = 1024
};

const struct option analysis_options[] = {
    {"top", 0, "N", "rows in each list; 0 for all"},
    {"summary", 0, NULL, "only the summary, and what is missing"},
    {"threads", 0, "N", "threads that read the traces (default: one for each core)"},
    {0},
};

bool analysis_choose(struct analysis *analysis, const struct arguments *arguments,
                     struct arena *arena, struct error *error)
{
    int64_t top = -1, threads = cpu_count();
    struct setting top_setting = {arguments_value(arguments, "top"), "--top"};
    if (!setting_number(top_setting, 0, INT32_MAX, &top, error) ||
        !setting_number(arguments_setting(arguments, "threads", arena), 1, MOST_THREADS, &threads,
                        error) ||
        !output_choose(&analysis->output, arguments, error))
        return false;
    analysis->report = (struct report_options){
        .top = top < 0 ? REPORT_USUAL_TOP : (size_t)top,
        .summary_only = arguments_value(arguments, "summary"),
        .is_long = analysis->output.format == FORMAT_MARKDOWN,
    };
    analysis->reading =
        (struct trace_options){.threads = (int)threads, .progress = terminal_progress()};
    return true;
}

bool analysis_write(const struct analysis *analysis, const struct profile *profile,
                    struct error *error)
{
    if (analysis->output.format == FORMAT_JSON) {
        json_t *report = report_json(profile, &analysis->report);
        bool ok = output_json(&analysis->output, report, error);
        json_decref(report);
        return ok;
    }
    struct document document = {0};
    report_document(profile, &analysis->report, &document);
    bool ok = output_document(&analysis->output, &document, error);
    document_free(&document);
    return ok;
}
