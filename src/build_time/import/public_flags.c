// A flag's value is kept only where it is known to be harmless: that of a few options, a small
// number, or more options to pass on.
#include "build_time/import/public_flags.h"

#include "build_time/model/profile.h"
#include "common/base/argv.h"
#include "common/base/path.h"

enum {
    MAX_DIGITS = 3
};

static bool names_a_file(const struct flag *flag)
{
    return flag->kind == FLAG_OPERAND || flag->kind == FLAG_OUTPUT ||
           flag->kind == FLAG_DEPENDENCY_FILE || flag->kind == FLAG_INCLUDE_FOLDER ||
           flag->kind == FLAG_HIP_LOCATION || str_is(flag->name, "-L");
}

static bool has_public_value(const struct flag *flag)
{
    if (strchr(flag->value, '/'))
        return false;
    return flag->kind == FLAG_STANDARD || flag->kind == FLAG_LANGUAGE || flag->kind == FLAG_LTO ||
           flag->kind == FLAG_GPU_ARCH ||
           STR_IS_ANY(flag->name, "-fsanitize", "-march", "-mcpu", "-mtune", "-fuse-ld", "-stdlib",
                      "-arch", "-code", "-gencode", "--generate-code", "--gpu-architecture",
                      "--gpu-code", "-compress-mode", "--compress-mode") ||
           STR_IS_ANY(str_from(flag->value), "-compress-mode=size", "--compress-mode=size");
}

// The length of the option or small number that `text` starts with, or 0.
static size_t public_word_length(const char *text)
{
    size_t length = 0;
    if (text[0] == '-') {
        while (char_is_word(text[length]) || text[length] == '-' || text[length] == '+')
            length++;
        return length;
    }
    length = strspn(text, "0123456789");
    bool ends = !text[length] || text[length] == ',';
    return ends && length <= MAX_DIGITS ? length : 0;
}

// "-Wp,-DA=1,-DB=x" keeps "-Wp,-DA=1,-DB=".
static size_t public_length(const char *text)
{
    size_t length = public_word_length(text);
    // nvcc's -Xptxas=-v passes an option on. Anywhere else, "=" starts a value.
    bool forwards = str_starts(str_from(text), "-X");
    while (text[length] && strchr(", =", text[length])) {
        bool is_value = text[length] == '=' && !forwards;
        length++;
        size_t word = public_word_length(text + length);
        if (!word || (is_value && text[length] == '-'))
            break;
        length += word;
        forwards = false;
    }
    return length;
}

const char *public_flag(const struct flag *flag, const string_list *args, struct arena *arena)
{
    if (names_a_file(flag))
        return NULL;
    if (STR_IS_ANY(flag->name, "-ccbin", "--compiler-bindir"))
        return arena_printf(arena, "-ccbin=%.*s", STR_ARG(path_name(str_from(flag->value))));
    const char *text = args->items[flag->index];
    if (flag->count == 2)
        text =
            arena_printf(arena, "%s%s%s", text, flag->kind == FLAG_MACRO ? "" : " ", flag->value);
    size_t length = has_public_value(flag) ? strlen(text) : public_length(text);
    return arena_printf(arena, "%.*s%s", (int)length, text, text[length] ? HIDDEN_VALUE : "");
}

// The length of the argument up to a secret's value, or all of it.
static size_t length_before_secret(const char *arg)
{
    static const char *const names[] = {"token", "secret", "passw", "credential", "_key", "apikey"};
    size_t length = strlen(arg);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = strcasestr(arg, names[i]);
        const char *equals = name ? strchr(name, '=') : NULL;
        if (equals)
            length = MIN(length, (size_t)(equals + 1 - arg));
    }
    return length;
}

const char *public_command(const char *command, struct arena *arena)
{
    if (!command[length_before_secret(command)])
        return command;
    string_list args = {0};
    argv_split(str_from(command), arena, &args);
    VEC_EACH (arg, &args) {
        size_t length = length_before_secret(*arg);
        if ((*arg)[length])
            *arg = arena_printf(arena, "%.*s" HIDDEN_VALUE, (int)length, *arg);
    }
    const char *joined = argv_join(&args, arena);
    VEC_FREE(&args);
    return joined;
}
