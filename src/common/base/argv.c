#include "common/base/argv.h"

#include "common/base/buffer.h"

// Moves one argument from `text` to `argument`, without its quotes and backslashes.
static void take_argument(str *text, struct buffer *argument)
{
    char quote = 0;
    for (; text->length && (quote || !char_is_space(text->data[0])); *text = str_drop(*text, 1)) {
        char c = text->data[0];
        if (c == '\\' && quote != '\'' && text->length > 1) {
            *text = str_drop(*text, 1);
            buffer_putc(argument, text->data[0]);
        } else if (quote && c == quote) {
            quote = 0;
        } else if (!quote && (c == '"' || c == '\'')) {
            quote = c;
        } else {
            buffer_putc(argument, c);
        }
    }
}

void argv_split(str text, struct arena *arena, string_list *argv)
{
    for (text = str_trim(text); text.length; text = str_trim(text)) {
        struct buffer argument = {0};
        take_argument(&text, &argument);
        VEC_PUSH(argv, buffer_finish(&argument, arena));
    }
}

void argv_split_file(str content, struct arena *arena, string_list *argv)
{
    str_cut_prefix(&content, "\xEF\xBB\xBF");
    argv_split(content, arena, argv);
}

static bool needs_quotes(const char *argument)
{
    for (const char *c = argument; *c; c++)
        if (!char_is_word(*c) && !strchr("-+=:,./@%", *c))
            return true;
    return !*argument;
}

static void append_quoted(struct buffer *line, const char *argument)
{
    if (!needs_quotes(argument)) {
        buffer_puts(line, argument);
        return;
    }
    buffer_putc(line, '\'');
    for (const char *c = argument; *c; c++) {
        if (*c == '\'')
            buffer_puts(line, "'\\''");
        else
            buffer_putc(line, *c);
    }
    buffer_putc(line, '\'');
}

const char *argv_join(const string_list *argv, struct arena *arena)
{
    struct buffer line = {0};
    VEC_EACH (argument, argv) {
        if (line.length)
            buffer_putc(&line, ' ');
        append_quoted(&line, *argument);
    }
    return buffer_finish(&line, arena);
}

void argv_add(string_list *argv, const char *const *more)
{
    for (; *more; more++)
        VEC_PUSH(argv, *more);
}

void argv_add_all(string_list *argv, const string_list *more)
{
    VEC_EACH (argument, more)
        VEC_PUSH(argv, *argument);
}

bool argv_contains(const string_list *argv, const char *argument)
{
    VEC_EACH (other, argv)
        if (strcmp(*other, argument) == 0)
            return true;
    return false;
}

const char *argv_after(const string_list *argv, const char *option)
{
    for (size_t i = argv->count; i-- > 1;)
        if (strcmp(argv->items[i - 1], option) == 0)
            return argv->items[i];
    return NULL;
}

const char *argv_suffix(const string_list *argv, const char *prefix)
{
    for (size_t i = argv->count; i-- > 0;)
        if (str_starts(str_from(argv->items[i]), prefix))
            return argv->items[i] + strlen(prefix);
    return NULL;
}
