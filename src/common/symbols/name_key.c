// The spellings that this evens out:
//
//   GNU                      LLVM                     NVIDIA
//   f<4u, true, (E)1>        f<4u, true, (E)1>        f<(unsigned int)4, (bool)1, (E)1>
//   (anonymous namespace)    (anonymous namespace)    <unnamed>
//   {lambda(int)#2}          'lambda0'(int)           [lambda(int) (instance 2)]
//   (float const*)           (float const*)           (const T1 *)
//
// So all that is in parentheses goes, and a lambda becomes its number.
#include "common/symbols/name_key.h"

#include <inttypes.h>

#include "common/base/buffer.h"

struct key_writer {
    str rest;
    struct buffer key;
    size_t depth;         // of template arguments
    size_t family_length; // 0 until the first of those
    bool is_cut, has_parameters;
};

static bool is_word_character(char c)
{
    return char_is_word(c) || c == '$' || (unsigned char)c >= 0x80;
}

static str take_word(str *rest)
{
    return str_take_while(rest, is_word_character);
}

// Takes the group that `rest` starts with. If that is never closed, the name is cut there.
static str take_group(struct key_writer *writer, char open, char close)
{
    size_t depth = 0;
    for (size_t at = 0; at < writer->rest.length; at++) {
        depth += writer->rest.data[at] == open;
        depth -= writer->rest.data[at] == close;
        if (depth == 0) {
            str group = str_take(writer->rest, at + 1);
            writer->rest = str_drop(writer->rest, at + 1);
            return group;
        }
    }
    writer->is_cut = true;
    return STR("");
}

// The number that follows the last `marker`, or `absent`.
static int64_t number_after(str group, const char *marker, int64_t absent)
{
    size_t at = str_find_last(group, marker);
    if (at == STR_NOT_FOUND)
        return absent;
    str rest = str_drop(group, at + strlen(marker));
    int64_t number;
    return str_to_count(take_word(&rest), &number) && number < INT32_MAX ? number : absent;
}

// A lambda, an unnamed type, an ABI tag, an array's size or a character.
static void add_bracketed(struct key_writer *writer)
{
    char open = writer->rest.data[0];
    int64_t number;
    str group;
    if (open == '{') {
        group = take_group(writer, '{', '}');
        number = number_after(group, "#", 1);
    } else if (open == '[') {
        group = take_group(writer, '[', ']');
        number = number_after(group, "(instance ", 1);
    } else {
        writer->rest = str_drop(writer->rest, 1);
        writer->is_cut = !str_contains(writer->rest, "'");
        group = str_next(&writer->rest, '\'');
        number = number_after(group, "lambda", -1) + 2;
    }
    if (!writer->is_cut &&
        (str_starts(group, "lambda") || str_starts(str_drop(group, 1), "lambda")))
        buffer_printf(&writer->key, "#%" PRId64 " ", number);
}

// CUB and Thrust put the architectures of the build into a namespace's name.
static bool is_noise(str word)
{
    return STR_IS_ANY(word, "void", "const", "volatile", "std", "decltype", "nullptr_t",
                      "nullptr") ||
           str_starts(word, "_INTERNAL_") || str_starts(word, "_GLOBAL__N") ||
           ((str_starts(word, "_V_") || str_starts(word, "CUB_") || str_starts(word, "THRUST_")) &&
            (str_contains(word, "_SM_") || str_ends(word, "_NS")));
}

static void add_word(struct key_writer *writer)
{
    str word = take_word(&writer->rest);
    // Part of a word could be part of one that is spelled otherwise in the key.
    if (writer->depth && (!writer->rest.length || str_starts(writer->rest, "..."))) {
        writer->is_cut = true;
        return;
    }
    if (is_noise(word))
        return;
    if (STR_IS_ANY(word, "true", "false"))
        word = str_is(word, "true") ? STR("1") : STR("0");
    while (char_is_digit(word.data[0]) && strchr("uUlL", word.data[word.length - 1]))
        word.length--;
    buffer_append(&writer->key, word);
    buffer_putc(&writer->key, ' ');
}

static bool could_start(str rest, const char *text)
{
    str_cut_suffix(&rest, "...");
    return str_equal(rest, str_take(str_from(text), rest.length));
}

static void add_next(struct key_writer *writer)
{
    static const char *const anonymous[] = {"(anonymous namespace)", "<unnamed>"};
    for (size_t i = 0; i < COUNT_OF(anonymous); i++) {
        if (str_cut_prefix(&writer->rest, anonymous[i]))
            return;
        writer->is_cut = could_start(writer->rest, anonymous[i]);
        if (writer->is_cut)
            return;
    }
    char c = writer->rest.data[0];
    if (is_word_character(c)) {
        add_word(writer);
    } else if (str_starts(writer->rest, "...")) {
        writer->is_cut = true;
    } else if (c == '(' && !writer->depth) {
        writer->has_parameters = true;
    } else if (c == '(') {
        take_group(writer, '(', ')');
    } else if (c == '{' || c == '[' || c == '\'') {
        add_bracketed(writer);
    } else {
        if (c == '<' && !writer->family_length)
            writer->family_length = writer->key.length;
        writer->depth += c == '<';
        writer->depth -= c == '>' && writer->depth;
        if (c == '<' || c == '>' || c == '*' || c == '-')
            buffer_printf(&writer->key, "%c ", c);
        writer->rest = str_drop(writer->rest, 1);
    }
}

static str last_word(str words)
{
    size_t space = str_find_last(str_take(words, words.length - 1), " ");
    return space == STR_NOT_FOUND ? words : str_drop(words, space + 1);
}

struct name_key name_key_of(str name, struct arena *arena)
{
    struct key_writer writer = {.rest = name};
    while (writer.rest.length && !writer.is_cut && !writer.has_parameters)
        add_next(&writer);
    struct name_key key = {
        .text = str_from(buffer_finish(&writer.key, arena)),
        .is_cut = writer.is_cut || writer.depth,
        .is_bare = !writer.family_length && !writer.has_parameters,
    };
    key.family = writer.family_length ? str_take(key.text, writer.family_length) : key.text;
    key.base = last_word(key.family);
    return key;
}
