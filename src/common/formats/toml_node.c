// Walks a TOML document and its tree of locations together.
#include "common/formats/toml_node.h"

#include "common/base/memory.h"

struct toml_node toml_member(struct toml_node table, const char *key)
{
    return (struct toml_node){json_object_get(table.value, key),
                              json_object_get(json_array_get(table.place, 1), key)};
}

struct toml_node toml_item(struct toml_node array, size_t index)
{
    return (struct toml_node){json_array_get(array.value, index),
                              json_array_get(json_array_get(array.place, 1), index)};
}

uint32_t toml_line(struct toml_node node)
{
    return (uint32_t)MAX(json_integer_value(json_array_get(node.place, 0)), 1);
}
