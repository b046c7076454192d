#include "cli/reporting.h"

#include "build_time/snapshot/snapshot.h"
#include "common/base/file.h"

const struct command_option reading_options[] = {
    {"threads", 0, "N", .help = "read traces on N threads (default: one per core)",
     OPTION_NUMBER | OPTION_NOT_IN_MCP},
    {0},
};

const struct command_option list_options[] = {
    {"top", 0, "N", .help = "show N rows in each list; 0 shows all", OPTION_NUMBER},
    {0},
};

bool reporting_check_not_input(const char *path, const struct arguments *arguments,
                               struct error *error)
{
    VEC_EACH (operand, &arguments->operands)
        if (file_is_same(*operand, path))
            return error_set(error, "%s is an input, and writing to it would lose it", path);
    return true;
}

bool reporting_check_path(const char *path, const struct arguments *arguments, struct error *error)
{
    if (output_is_stream(path))
        return true;
    if (!reporting_check_not_input(path, arguments, error))
        return false;
    if (snapshot_recognizes(path) || str_ends(str_from(path), ".db"))
        return error_set(error,
                         "cannot write a report to %s, which is the name of a snapshot; use "
                         "`--save FILE` to write a snapshot",
                         path);
    return output_check_writable(path, error);
}

bool reporting_choose(struct reporting *reporting, struct context *context,
                      const struct arguments *arguments, struct error *error)
{
    *reporting = (struct reporting){.trace_options.progress = context->progress};
    int64_t top = -1;
    struct setting top_setting = {arguments_value(arguments, "top"), "--top"};
    if (!setting_number(top_setting, 0, INT32_MAX, &top, error) ||
        !arguments_threads(arguments, &reporting->trace_options.threads, context->arena, error) ||
        !output_choose(&reporting->output, context, arguments, error))
        return false;
    reporting->top = top < 0 ? REPORT_DEFAULT_TOP : (size_t)top;
    if (!reporting->output.path)
        return true;
    return reporting_check_path(reporting->output.path, arguments, error);
}
