#include "base/toml.h"

#include <cstdio>
#include <sstream>
#include <string_view>

#include <toml++/toml.h>

namespace
{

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
