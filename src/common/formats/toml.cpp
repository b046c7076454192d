#include "common/formats/toml.h"

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <string_view>

#include <toml++/toml.h>

namespace
{

// toml++ limits the nesting of brackets, but not that of a.b.c, and recurses through both.
constexpr size_t most_key_parts = 16;

// The end of the string whose first quote is at `at`.
size_t skip_string(std::string_view text, size_t at)
{
    const char quote = text[at];
    const std::string_view triple = quote == '"' ? R"(""")" : "'''";
    const std::string_view mark = triple.substr(0, text.substr(at, 3) == triple ? 3 : 1);
    for (at += mark.size(); at < text.size() && text.substr(at, mark.size()) != mark; at++)
        at += quote == '"' && text[at] == '\\';
    // A long string may end with quotes of its own.
    return mark.size() == 1 ? at + 1 : text.find_first_not_of(quote, at);
}

void check_keys(std::string_view text)
{
    size_t parts = 1;
    for (size_t at = 0; at < text.size();) {
        const char c = text[at];
        parts = c == '=' || c == ',' || c == '\n' ? 1 : parts + (c == '.');
        if (parts > most_key_parts) {
            const auto line = std::count(text.begin(), text.begin() + at, '\n') + 1;
            const size_t column = at - text.rfind('\n', at);
            throw toml::parse_error(
                "a key has more than 16 parts",
                toml::source_position{toml::source_index(line), toml::source_index(column)});
        }
        at = c == '#'                ? text.find('\n', at)
             : c == '"' || c == '\'' ? skip_string(text, at)
                                     : at + 1;
    }
}

json_t *convert(const toml::node &node)
{
    if (const auto *table = node.as_table()) {
        json_t *object = json_object();
        for (const auto &[key, value] : *table)
            json_object_setn_new(object, key.data(), key.length(), convert(value));
        return object;
    }
    if (const auto *items = node.as_array()) {
        json_t *array = json_array();
        for (const auto &item : *items)
            json_array_append_new(array, convert(item));
        return array;
    }
    if (const auto *text = node.as_string())
        return json_stringn(text->get().data(), text->get().size());
    if (const auto *integer = node.as_integer())
        return json_integer(integer->get());
    if (const auto *flag = node.as_boolean())
        return json_boolean(flag->get());
    if (json_t *real = node.is_floating_point() ? json_real(node.value_or(0.0)) : nullptr)
        return real;
    std::ostringstream spelling;
    node.visit([&](const auto &value) { spelling << value; });
    return json_string(spelling.str().c_str());
}

json_t *place(const toml::node &node)
{
    json_t *inside = nullptr;
    if (const auto *table = node.as_table()) {
        inside = json_object();
        for (const auto &[key, value] : *table)
            json_object_setn_new(inside, key.data(), key.length(), place(value));
    } else if (const auto *items = node.as_array()) {
        inside = json_array();
        for (const auto &item : *items)
            json_array_append_new(inside, place(item));
    }
    return json_pack("[Io*]", json_int_t(node.source().begin.line), inside);
}

} // namespace

json_t *toml_parse(const char *text, size_t length, json_t **places, char *fault, size_t fault_size)
{
    try {
        check_keys(std::string_view(text, length));
        const toml::table document = toml::parse(std::string_view(text, length));
        if (places)
            *places = place(document);
        return convert(document);
    } catch (const toml::parse_error &error) {
        std::snprintf(fault, fault_size, "%u:%u: %s", unsigned(error.source().begin.line),
                      unsigned(error.source().begin.column), error.what());
        return nullptr;
    }
}
