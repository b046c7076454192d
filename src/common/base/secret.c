#include "common/base/secret.h"

#include <stdlib.h>

#include "common/base/file.h"

enum {
    MIN_SECRET_LENGTH = 6
};

void secrets_add(string_list *secrets, const char *name, struct arena *arena)
{
    const char *value = getenv(name);
    if (!value || strlen(value) < MIN_SECRET_LENGTH || str_starts(str_from(value), "gfx"))
        return;
    if (value[0] != '/' || !file_exists(value))
        VEC_PUSH(secrets, arena_printf(arena, "%s=%s", name, value));
}

struct secret_match {
    str name, value; // the value is empty if there is no match
};

// The longest secret that `text` starts with or, unless `is_final`, is the start of.
static struct secret_match find_match(const string_list *secrets, str text, bool is_final)
{
    struct secret_match best = {STR(""), STR("")};
    VEC_EACH (secret, secrets) {
        const char *equals = strchr(*secret, '=');
        if (equals[1] != text.data[0])
            continue;
        str value = str_from(equals + 1);
        str wanted = is_final ? value : str_take(value, text.length);
        if (value.length > best.value.length && str_equal(str_take(text, wanted.length), wanted))
            best = (struct secret_match){{*secret, (size_t)(equals - *secret)}, value};
    }
    return best;
}

size_t secrets_mask_part(const string_list *secrets, str text, bool is_final, struct buffer *out)
{
    str rest = text;
    while (rest.length) {
        struct secret_match match = find_match(secrets, rest, is_final);
        if (match.value.length > rest.length)
            break;
        if (match.value.length)
            buffer_printf(out, "${%.*s}", STR_ARG(match.name));
        else
            buffer_putc(out, rest.data[0]);
        rest = str_drop(rest, MAX(match.value.length, (size_t)1));
    }
    return text.length - rest.length;
}

const char *secrets_mask(const string_list *secrets, const char *text, struct arena *arena)
{
    if (!secrets->count)
        return text;
    struct buffer masked = {0};
    secrets_mask_part(secrets, str_from(text), true, &masked);
    return buffer_finish(&masked, arena);
}

void secrets_mask_inherited(const string_list *arguments, string_list *masked, struct arena *arena)
{
    string_list secrets = {0};
    for (str names = str_from(text_or(getenv(SECRET_NAMES_VARIABLE), "")); names.length;)
        secrets_add(&secrets, arena_copy(arena, str_next(&names, ',')), arena);
    VEC_EACH (argument, arguments)
        VEC_PUSH(masked, secrets_mask(&secrets, *argument, arena));
    VEC_FREE(&secrets);
}
