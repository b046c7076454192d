// The only C++ that toml++ needs: parsing, and conversion of the result to jansson values.
#include "common/formats/toml.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>
#include <string>
#include <string_view>

#include <toml++/toml.h>

namespace
{

// toml++ 3.3 limits the nesting of brackets, but has no limit or setting for dotted keys (a.b.c).
// It recurses once for each part, and overflows the stack on a key with tens of thousands. So the
// text is checked first, skipping strings and comments, whose dots do not count.
constexpr size_t max_key_parts = 16;

// The end of the string whose first quote is at `at`.
size_t skip_string(std::string_view text, size_t at)
{
    const char quote = text[at];
    const bool is_multiline = text.substr(at, 3) == std::string(3, quote);
    const std::string delimiter(is_multiline ? 3 : 1, quote);
    at += delimiter.size();
    while (at < text.size() && text.substr(at, delimiter.size()) != delimiter) {
        const bool is_escape = quote == '"' && text[at] == '\\';
        at += is_escape ? 2 : 1;
    }
    if (!is_multiline)
        return at + 1;
    // The content may end with quotes, just before the delimiter.
    return text.find_first_not_of(quote, at);
}

void check_key_depth(std::string_view text)
{
    size_t parts = 1;
    for (size_t at = 0; at < text.size();) {
        const char c = text[at];
        if (c == '=' || c == ',' || c == '\n')
            parts = 1;
        else if (c == '.')
            parts++;
        if (parts > max_key_parts) {
            const auto line = std::count(text.begin(), text.begin() + at, '\n') + 1;
            const size_t column = at - text.rfind('\n', at);
            throw toml::parse_error(
                "a key has more than 16 parts",
                toml::source_position{toml::source_index(line), toml::source_index(column)});
        }
        if (c == '#')
            at = text.find('\n', at);
        else if (c == '"' || c == '\'')
            at = skip_string(text, at);
        else
            at++;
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
    if (const auto *real = node.as_floating_point(); real && std::isfinite(real->get()))
        return json_real(real->get());
    // JSON has no dates, times, inf or nan.
    std::ostringstream spelling;
    node.visit([&](const auto &value) { spelling << value; });
    return json_string(spelling.str().c_str());
}

json_t *locate(const toml::node &node)
{
    json_t *children = nullptr;
    if (const auto *table = node.as_table()) {
        children = json_object();
        for (const auto &[key, value] : *table)
            json_object_setn_new(children, key.data(), key.length(), locate(value));
    } else if (const auto *items = node.as_array()) {
        children = json_array();
        for (const auto &item : *items)
            json_array_append_new(children, locate(item));
    }
    return json_pack("[Io*]", json_int_t(node.source().begin.line), children);
}

} // namespace

json_t *toml_parse(const char *text, size_t length, json_t **locations, char *message,
                   size_t message_size)
{
    try {
        check_key_depth(std::string_view(text, length));
        const toml::table document = toml::parse(std::string_view(text, length));
        if (locations)
            *locations = locate(document);
        return convert(document);
    } catch (const toml::parse_error &error) {
        std::snprintf(message, message_size, "%u:%u: %s", unsigned(error.source().begin.line),
                      unsigned(error.source().begin.column), error.what());
        return nullptr;
    }
}
