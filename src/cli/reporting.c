#include "cli/reporting.h"

const struct command_option reading_options[] = {
    {"threads", 0, "N", .help = "read traces on N threads (default: one per core)",
     OPTION_NUMBER | OPTION_NOT_IN_MCP},
    {0},
};

const struct command_option list_options[] = {
    {"top", 0, "N", .help = "show N rows in each list; 0 shows all", OPTION_NUMBER},
    {0},
};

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
    return true;
}
