// Sizes and alignments of IR types. They are the same on the GPU and the CPU, since clang makes
// explicit any padding that natural alignment does not explain.
#include "common/base/hash.h"
#include "graph_run/lower/ir_module.h"

enum {
    MAX_TYPE_DEPTH = 4096 // a structure counts twice, and clang lets templates nest 1,024 deep
};

static struct ir_layout layout_at(const struct ir_module *module, str type, int depth);

static struct ir_layout natural_layout(uint64_t bits, uint64_t max_alignment)
{
    uint64_t size = 1;
    while (size < (bits + 7) / 8)
        size *= 2;
    return (struct ir_layout){size, MIN(size, max_alignment)};
}

static uint64_t scalar_bits(str type)
{
    int64_t bits = 0;
    if (str_cut_prefix(&type, "i") && str_to_count(type, &bits))
        return (uint64_t)bits;
    if (STR_IS_ANY(type, "half", "bfloat"))
        return 16;
    if (str_is(type, "float"))
        return 32;
    if (str_is(type, "fp128"))
        return 128;
    return 64;
}

static str strip_brackets(str group)
{
    return str_trim(str_drop(str_take(group, group.length - 1), 1));
}

static struct ir_layout struct_layout(const struct ir_module *module, str fields, bool is_packed,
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
static struct ir_layout sequence_layout(const struct ir_module *module, str type, int depth)
{
    str rest = strip_brackets(type);
    int64_t count = 0;
    str_to_count(ir_take_word(&rest), &count);
    ir_take_word(&rest);
    if (str_starts(type, "<"))
        return natural_layout((uint64_t)count * scalar_bits(rest), UINT64_MAX);
    struct ir_layout element = layout_at(module, rest, depth + 1);
    return (struct ir_layout){element.size * (uint64_t)count, element.alignment};
}

// The result is memoised: a type of pairs of pairs would otherwise take exponential time.
static struct ir_layout named_layout(const struct ir_module *module, str name, int depth)
{
    uint32_t id = map_get(&module->type_ids, hash_key(name));
    if (id == MAP_ABSENT)
        return (struct ir_layout){0, 1};
    struct ir_layout *layout = &module->layouts->of_types[id];
    if (!layout->alignment) {
        str definition = module->types.items[id];
        ir_take_name(&definition);
        layout->alignment = 1; // stops the recursion if the type contains itself
        *layout = layout_at(module, ir_take_type(&definition), depth + 1);
    }
    return *layout;
}

static struct ir_layout layout_at(const struct ir_module *module, str type, int depth)
{
    if (depth > MAX_TYPE_DEPTH)
        module->layouts->is_too_deep = true;
    if (!type.length || depth > MAX_TYPE_DEPTH)
        return (struct ir_layout){0, 1};
    if (str_starts(type, "%"))
        return named_layout(module, type, depth);
    if (str_starts(type, "<{"))
        return struct_layout(module, strip_brackets(strip_brackets(type)), true, depth);
    if (str_starts(type, "{"))
        return struct_layout(module, strip_brackets(type), false, depth);
    if (str_starts(type, "[") || str_starts(type, "<"))
        return sequence_layout(module, type, depth);
    return natural_layout(scalar_bits(type), 8);
}

struct ir_layout ir_layout_of(const struct ir_module *module, str type)
{
    return layout_at(module, type, 0);
}

uint64_t ir_alignment(str text, uint64_t fallback)
{
    str rest = str_drop(text, ir_find(text, "align "));
    ir_take_word(&rest);
    int64_t alignment = 0;
    if (!str_to_count(ir_take_name(&rest), &alignment) || !alignment)
        return fallback;
    return (uint64_t)alignment;
}
