#include "common/exec/request.h"

enum field {
    FIELD_WORD = 'w',
    FIELD_DIRECTORY = 'd',
    FIELD_VARIABLE = 'v',
    FIELD_UMASK = 'm',
    FIELD_TERMINAL = 't',
};

static void put_field(struct buffer *out, enum field field, const char *text)
{
    buffer_putc(out, (char)field);
    buffer_append(out, (str){text, strlen(text) + 1});
}

void request_write(const struct request *request, struct buffer *out)
{
    buffer_printf(out, "%c%u", FIELD_UMASK, request->mask);
    buffer_putc(out, '\0');
    put_field(out, FIELD_DIRECTORY, request->directory);
    VEC_EACH (variable, &request->variables)
        put_field(out, FIELD_VARIABLE, *variable);
    VEC_EACH (word, &request->words)
        put_field(out, FIELD_WORD, *word);
    if (request->wants_terminal)
        put_field(out, FIELD_TERMINAL, "");
}

struct request request_read(str fields)
{
    struct request request = {.directory = "/", .mask = 022};
    while (memchr(fields.data, '\0', fields.length)) {
        str field = str_next(&fields, '\0'), text = str_drop(field, 1);
        int64_t mask = 0;
        if (field.data[0] == FIELD_WORD)
            VEC_PUSH(&request.words, text.data);
        else if (field.data[0] == FIELD_VARIABLE)
            VEC_PUSH(&request.variables, text.data);
        else if (field.data[0] == FIELD_DIRECTORY)
            request.directory = text.data;
        else if (field.data[0] == FIELD_UMASK && str_to_count(text, &mask))
            request.mask = (unsigned)(mask & 0777);
        request.wants_terminal |= field.data[0] == FIELD_TERMINAL;
    }
    return request;
}

void request_free(struct request *request)
{
    VEC_FREE(&request->words);
    VEC_FREE(&request->variables);
}
