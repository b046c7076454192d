#include "common/base/argv.h"

#include "common/base/buffer.h"

static void take_word(str *text, struct buffer *word)
{
    char quote = 0;
    for (; text->length && (quote || !char_is_space(text->data[0])); *text = str_drop(*text, 1)) {
        char c = text->data[0];
        if (c == '\\' && quote != '\'' && text->length > 1) {
            *text = str_drop(*text, 1);
            buffer_putc(word, text->data[0]);
        } else if (quote ? c == quote : c == '"' || c == '\'') {
            quote = (char)(quote ? 0 : c);
        } else {
            buffer_putc(word, c);
        }
    }
}

void argv_split(str text, struct arena *arena, string_list *words)
{
    for (text = str_trim(text); text.length; text = str_trim(text)) {
        struct buffer word = {0};
        take_word(&text, &word);
        VEC_PUSH(words, buffer_finish(&word, arena));
    }
}

void argv_split_file(str content, struct arena *arena, string_list *words)
{
    str_cut_prefix(&content, "\xEF\xBB\xBF");
    argv_split(content, arena, words);
}

static void append_quoted(struct buffer *line, const char *word)
{
    bool plain = *word;
    for (const char *c = word; *c; c++)
        plain = plain && (char_is_word(*c) || strchr("-+=:,./@%", *c));
    buffer_puts(line, plain ? "" : "'");
    for (const char *c = word; *c; c++)
        buffer_append(line, *c == '\'' ? STR("'\\''") : (str){c, 1});
    buffer_puts(line, plain ? "" : "'");
}

const char *argv_join(const string_list *words, struct arena *arena)
{
    struct buffer line = {0};
    VEC_EACH (word, words) {
        buffer_puts(&line, line.length ? " " : "");
        append_quoted(&line, *word);
    }
    return buffer_finish(&line, arena);
}

void argv_add(string_list *words, const char *const *more)
{
    for (; *more; more++)
        VEC_PUSH(words, *more);
}

void argv_add_all(string_list *words, const string_list *more)
{
    VEC_EACH (word, more)
        VEC_PUSH(words, *word);
}

bool argv_contains(const string_list *words, const char *word)
{
    VEC_EACH (other, words)
        if (strcmp(*other, word) == 0)
            return true;
    return false;
}

const char *argv_after(const string_list *words, const char *option)
{
    for (size_t i = words->count; i-- > 1;)
        if (strcmp(words->items[i - 1], option) == 0)
            return words->items[i];
    return NULL;
}

const char *argv_suffix(const string_list *words, const char *prefix)
{
    for (size_t i = words->count; i-- > 0;)
        if (str_starts(str_from(words->items[i]), prefix))
            return words->items[i] + strlen(prefix);
    return NULL;
}
