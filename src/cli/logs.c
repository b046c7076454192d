#include "cli/terminal.h"
#include "cli/workspace.h"
#include "common/base/file.h"
#include "common/base/utf8.h"
#include "workspace/cmake/builder.h"

static const struct command_option options[] = {
    {"tail", 'n', "N", .help = "only the last N lines", OPTION_NUMBER},
    {0},
};

static str last_lines(str text, int64_t count)
{
    size_t start = text.length - str_ends(text, "\n");
    for (; start && (text.data[start - 1] != '\n' || --count); start--)
        continue;
    return str_drop(text, start);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct arena *arena = context->arena;
    struct output output;
    int64_t count = INT64_MAX;
    const char *path = builder_log_path(project_find_root(".", arena), arena);
    str log;
    if (!arguments_expect_none(arguments, error) ||
        !output_choose(&output, context, arguments, error) ||
        !setting_number((struct setting){arguments_value(arguments, "tail"), "--tail"}, 1,
                        INT32_MAX, &count, error) ||
        !(file_exists(path) ||
          error_set(error, "there is no log yet: `configure`, `build` and `test` write one")) ||
        !file_read(path, arena, &log, error))
        return EXIT_USAGE;
    struct buffer text = {0};
    for (str rest = last_lines(log, count); rest.length;) {
        buffer_append(&text, utf8_plain_line(str_next(&rest, '\n'), arena));
        buffer_putc(&text, '\n');
    }
    bool ok =
        output.format == FORMAT_JSON
            ? output_json(&output,
                          json_pack("{si so so}", "schema", 1, "path", json_text_or_null(path),
                                    "text", json_text(buffer_str(&text))),
                          error)
            : output_text(&output, &text, error);
    buffer_free(&text);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_logs = {
    .name = "logs",
    .summary = "Show the output of the last configure, build or test",
    .usage = "[OPTIONS]",
    .description = "A build that had nothing to do does not replace it.",
    .examples = (const struct example[]){{"kernkit logs --tail 50", "its end"}, {0}},
    .options = (const struct command_option *const[]){options, output_options, NULL},
    .schema = "workspace#logs",
    .effect = EFFECT_READS,
    .run = run,
};
