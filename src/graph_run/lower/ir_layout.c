// Sizes of types. They are the same on the GPU and here, since clang spells out any padding that
// natural alignment does not explain.
#include "common/base/hash.h"
#include "graph_run/lower/ir_module.h"

enum {
    MAX_TYPE_DEPTH = 4096 // a structure counts twice, and clang lets templates nest 1,024 deep
};

static struct ir_layout layout_at(const struct ir_module *module, str type, int depth);

static struct ir_layout natural(uint64_t bits, uint64_t widest_alignment)
{
    uint64_t size = 1;
    while (size < (bits + 7) / 8)
        size *= 2;
    return (struct ir_layout){size, MIN(size, widest_alignment)};
}

static uint64_t scalar_bits(str type)
{
    int64_t bits = 0;
    if (str_cut_prefix(&type, "i") && str_to_count(type, &bits))
        return (uint64_t)bits;
    return STR_IS_ANY(type, "half", "bfloat") ? 16
           : str_is(type, "float")            ? 32
           : str_is(type, "fp128")            ? 128
                                              : 64;
}

static str unwrap(str group)
{
    return str_trim(str_drop(str_take(group, group.length - 1), 1));
}

static struct ir_layout of_fields(const struct ir_module *module, str fields, bool is_packed,
                                  int depth)
{
    struct ir_layout whole = {0, 1};
    while (fields.length) {
        struct ir_layout field = layout_at(module, ir_take_operand(&fields), depth + 1);
        uint64_t alignment = is_packed ? 1 : field.alignment;
        whole.size = ir_align(whole.size, alignment) + field.size;
        whole.alignment = MAX(whole.alignment, alignment);
    }
    whole.size = ir_align(whole.size, whole.alignment);
    return whole;
}

// "[N x TYPE]" or "<N x TYPE>".
static struct ir_layout of_sequence(const struct ir_module *module, str type, int depth)
{
    str rest = unwrap(type);
    int64_t count = 0;
    str_to_count(ir_take_word(&rest), &count);
    ir_take_word(&rest);
    if (str_starts(type, "<"))
        return natural((uint64_t)count * scalar_bits(rest), UINT64_MAX);
    struct ir_layout element = layout_at(module, rest, depth + 1);
    return (struct ir_layout){element.size * (uint64_t)count, element.alignment};
}

// Each is worked out once: a type of pairs of pairs would otherwise take exponential time.
static struct ir_layout of_named(const struct ir_module *module, str name, int depth)
{
    uint32_t id = map_get(&module->type_ids, hash_key(name));
    if (id == MAP_ABSENT)
        return (struct ir_layout){0, 1};
    struct ir_layout *layout = &module->layouts->of_types[id];
    if (!layout->alignment) {
        str definition = module->types.items[id];
        ir_take_name(&definition);
        layout->alignment = 1; // in case it holds itself
        *layout = layout_at(module, ir_take_type(&definition), depth + 1);
    }
    return *layout;
}

static struct ir_layout layout_at(const struct ir_module *module, str type, int depth)
{
    module->layouts->is_too_deep |= depth > MAX_TYPE_DEPTH;
    if (!type.length || depth > MAX_TYPE_DEPTH)
        return (struct ir_layout){0, 1};
    if (str_starts(type, "%"))
        return of_named(module, type, depth);
    if (str_starts(type, "<{"))
        return of_fields(module, unwrap(unwrap(type)), true, depth);
    if (str_starts(type, "{"))
        return of_fields(module, unwrap(type), false, depth);
    if (str_starts(type, "[") || str_starts(type, "<"))
        return of_sequence(module, type, depth);
    return natural(scalar_bits(type), 8);
}

struct ir_layout ir_layout_of(const struct ir_module *module, str type)
{
    return layout_at(module, type, 0);
}

uint64_t ir_alignment(str text, uint64_t otherwise)
{
    str rest = str_drop(text, ir_find(text, "align "));
    ir_take_word(&rest);
    int64_t alignment = 0;
    return str_to_count(ir_take_name(&rest), &alignment) && alignment ? (uint64_t)alignment
                                                                      : otherwise;
}
