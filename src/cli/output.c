#include "cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "common/startup/termination.h"

const struct command_option output_options[] = {
    {"format", 0, "FORMAT", .help = "text (the default), markdown, json or html", OPTION_PERSONAL,
     "text|markdown|json|html"},
    {"output", 'o', "FILE",
     .help = "write the report to FILE; .md, .json and .html pick the format",
     OPTION_PATH | OPTION_WRITES},
    {0},
};

const struct command_option json_options[] = {
    {"format", 0, "FORMAT", .help = "text (the default) or json", OPTION_PERSONAL, "text|json"},
    {0},
};

static const struct {
    const char *name, *extension;
} formats[] = {
    [FORMAT_TEXT] = {"text", ".txt"},
    [FORMAT_MARKDOWN] = {"markdown", ".md"},
    [FORMAT_JSON] = {"json", ".json"},
    [FORMAT_HTML] = {"html", ".html"},
};

// `word` is a format's name or, without the dot, its extension.
static bool find_format(str word, enum format *format, struct suggestion *suggestion)
{
    for (enum format i = 0; i < COUNT_OF(formats); i++) {
        suggestion_offer(suggestion, formats[i].name);
        if (str_is(word, formats[i].name) || str_is(word, formats[i].extension + 1)) {
            *format = i;
            return true;
        }
    }
    return false;
}

static bool choose_format(struct output *output, const char *name, struct error *error)
{
    str word = name ? str_from(name)
                    : str_drop(path_extension(str_from(output->path ? output->path : "")), 1);
    struct suggestion suggestion = {.typed = word};
    // A file of any other name gets text.
    if (find_format(str_is(word, "htm") ? STR("html") : word, &output->format, &suggestion) ||
        !name)
        return true;
    if (suggestion.best)
        return error_set(error, "unknown format '%.*s'; did you mean '%s'?", STR_ARG(word),
                         suggestion.best);
    return error_set(error, "unknown format '%.*s'; the formats are text, markdown, json and html",
                     STR_ARG(word));
}

bool output_choose(struct output *output, struct context *context,
                   const struct arguments *arguments, struct error *error)
{
    const char *path = arguments_value(arguments, "output");
    *output =
        (struct output){.context = context, .path = path && strcmp(path, "-") != 0 ? path : NULL};
    return choose_format(output, arguments_value(arguments, "format"), error);
}

bool output_choose_json(struct output *output, struct context *context,
                        const struct arguments *arguments, struct error *error)
{
    const char *name = arguments_value(arguments, "format");
    *output = (struct output){context,
                              name && strcmp(name, "json") == 0 ? FORMAT_JSON : FORMAT_TEXT, NULL};
    return !name || option_allows(json_options, str_from(name)) ||
           error_set(error, "the formats of `%s` are text and json, not '%s'",
                     arguments->command_name, name);
}

bool output_is_stream(const char *path)
{
    return file_exists(path) && !file_is_regular(path) && !file_is_folder(path);
}

bool output_try(const char *path, struct error *error)
{
    // Opening a pipe just to try it would end its reader.
    if (output_is_stream(path))
        return true;
    struct atomic_file trial;
    if (!atomic_file_open(&trial, path, error))
        return false;
    atomic_file_close(&trial, false, error);
    return true;
}

bool output_text(const struct output *output, struct buffer *content, struct error *error)
{
    terminal_clear_progress();
    bool is_result = output->format == FORMAT_JSON && content->length;
    bool ok = output->path ? file_write(output->path, buffer_str(content), error)
                           : file_write_fd(STDOUT_FILENO, buffer_str(content)) ||
                                 termination_saw_closed_pipe() ||
                                 error_system(error, "cannot write the report");
    if (ok && output->path)
        output_announce(output->context, output->path);
    output->context->has_printed |= !output->path && content->length;
    // Half a document on standard output must not be followed by another.
    output->context->has_json |= is_result && (ok || !output->path);
    if (output->context->has_json)
        memory_set_oom_message(NULL);
    buffer_free(content);
    return ok;
}

bool output_document(const struct output *output, struct document *document, struct error *error)
{
    struct buffer content = {0};
    struct text_style style = terminal_style(output->path ? -1 : STDOUT_FILENO);
    if (output->format == FORMAT_MARKDOWN)
        render_markdown(document, &content);
    else if (output->format == FORMAT_HTML)
        render_html(document, &content);
    else
        render_text(document, &style, &content);
    document_free(document);
    return output_text(output, &content, error);
}

bool output_json(const struct output *output, json_t *value, struct error *error)
{
    struct buffer content = {0};
    json_append(&content, value, JSON_INDENT(2));
    json_decref(value);
    buffer_putc(&content, '\n');
    return output_text(output, &content, error);
}

int output_divert(void)
{
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (saved >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return saved;
}

void output_restore(int saved)
{
    if (saved < 0)
        return;
    dup2(saved, STDOUT_FILENO);
    close(saved);
}

void output_record_file(struct context *context, const char *path)
{
    json_array_append_new(context->written_files, json_text_or_null(path));
}

void output_announce(struct context *context, const char *path)
{
    terminal_say("Wrote %s", path);
    output_record_file(context, path);
}

json_t *output_files_json(const struct context *context)
{
    return json_pack("{si sO}", "schema", 1, "written", context->written_files);
}
