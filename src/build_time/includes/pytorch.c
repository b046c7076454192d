#include "build_time/includes/pytorch.h"

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/cxx/lexer.h"

static const struct {
    const char *header;
    enum tensor_use use;
} servers[] = {
    {"/ATen/TensorOperators.h", TENSOR_ARITHMETIC},
    {"/ATen/core/Formatting.h", TENSOR_PRINTING},
    {"/ATen/TensorIndexing.h", TENSOR_INDEXING},
    {"/ATen/ATen.h", TENSOR_ANYTHING},
};

bool pytorch_has(str path)
{
    return str_contains(path, "/ATen/") || str_contains(path, "/c10/") ||
           str_contains(path, "/include/torch/");
}

bool pytorch_defines_tensor(str path)
{
    return str_ends(path, "/ATen/core/TensorBody.h");
}

bool pytorch_serves(str path, unsigned uses)
{
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        if ((uses & servers[i].use) && str_ends(path, servers[i].header))
            return true;
    return false;
}

// Kernels go on using c10's types and streams.
static bool is_for_binding(str path)
{
    return str_contains(path, "/pybind11/") || (pytorch_has(path) && !str_contains(path, "/c10/") &&
                                                !str_contains(path, "/headeronly/"));
}

static bool is_for_kernels(str path)
{
    return str_contains(path, "/ATen/") && str_ends(path, ".cuh") &&
           (str_contains(path, "/native/") || str_contains(path, "ApplyUtils"));
}

static void add_binding_cost(const struct profile *profile, const struct compiler_pass *pass,
                             const struct include_graph *graph, const bool *is_reached,
                             struct binding_cost *sum)
{
    bool is_host_compile = pass->arch == profile->host &&
                           (pass->tool == TOOL_CLANG || pass->step == PHASE_HOST_COMPILER);
    VEC_EACH (cost, &pass->costs[ROW_HEADER]) {
        name_id header = profile->headers.items[cost->row].name;
        str path = profile_text(profile, header);
        if (!is_reached[include_graph_find(graph, header)])
            continue;
        if (is_for_binding(path) && is_host_compile)
            sum->host_ns += cost->self_ns;
        else if (is_for_binding(path))
            sum->device_ns += cost->self_ns;
        else if (is_host_compile && (pytorch_has(path) || str_contains(path, "/c++/")))
            sum->base_ns += cost->self_ns;
    }
}

struct binding_cost pytorch_binding_cost(const struct profile *profile, const struct unit *unit,
                                         const struct include_change *change)
{
    struct binding_cost cost = {0};
    if (!profile_device_ns(profile, &unit->archs))
        return cost;
    include_graphs graphs = unit_include_graphs(profile, unit);
    bool is_separable = true;
    VEC_EACH (graph, &graphs) {
        bool *is_reached = include_graph_reached(graph, change);
        for (size_t i = 0; i < graph->nodes.count; i++)
            if (is_reached[i] && is_for_kernels(profile_text(profile, graph->nodes.items[i].file)))
                is_separable = false;
        VEC_EACH (index, &unit->passes)
            if (profile->passes.items[*index].arch == graph->arch)
                add_binding_cost(profile, &profile->passes.items[*index], graph, is_reached, &cost);
        free(is_reached);
    }
    include_graphs_free(&graphs);
    return is_separable ? cost : (struct binding_cost){0};
}

// Those of the JIT and the C++ front end serve only their own code, but for pybind11's converters.
bool pytorch_never_applies(str path, str name)
{
    return pytorch_serves(path, ~0U) ||
           (str_contains(path, "/torch/csrc/") && !str_is(name, "type_caster"));
}

static bool returns_no_tensor(str method)
{
    return str_starts(method, "is_") || str_starts(method, "sym_") ||
           str_ends(method, "data_ptr") || str_contains(method, "accessor") ||
           STR_IS_ANY(method, "size", "sizes", "stride", "strides", "numel", "dim", "ndimension",
                      "data", "item", "dtype", "scalar_type", "type", "options", "device",
                      "get_device", "element_size", "itemsize", "nbytes", "defined", "has_value",
                      "storage", "storage_offset", "layout", "requires_grad", "equal", "allclose");
}

// If an expression that may be a tensor starts at `index`, the index after it. Otherwise 0.
static size_t skip_tensor(struct cxx_span tokens, size_t index, const struct map *tensors)
{
    if (!cxx_span_has_name(tokens, index))
        return 0;
    if (STR_IS_ANY(tokens.items[index].text, "at", "torch") &&
        cxx_span_has(tokens, index + 1, "::")) {
        str function = cxx_span_at(tokens, index + 2);
        if (!cxx_span_has(tokens, index + 3, "(") || function.data[0] < 'a' ||
            STR_IS_ANY(function, "ceil_div", "round_up", "elementSize", "get_num_threads"))
            return 0;
        index += 2;
    } else if (map_get(tensors, hash_key(tokens.items[index].text)) == MAP_ABSENT) {
        return 0;
    }
    for (index++;;) {
        str next = cxx_span_at(tokens, index);
        if (STR_IS_ANY(next, "(", "["))
            index = cxx_closing_bracket(tokens, index) + 1;
        else if (!STR_IS_ANY(next, ".", "->"))
            return index;
        else if (returns_no_tensor(cxx_span_at(tokens, index + 1)))
            return 0;
        else
            index += 2;
    }
}

// The name that a declaration at `index` gives to a tensor, or to a container of them; or 0.
static size_t declared_tensor(struct cxx_span tokens, size_t index, const struct map *tensors)
{
    str type = tokens.items[index].text;
    if (!STR_IS_ANY(type, "Tensor", "TensorList", "auto"))
        return 0;
    size_t name = index + 1;
    while (STR_IS_ANY(cxx_span_at(tokens, name), "const", "&", "&&", ">", ">>"))
        name++;
    if (!cxx_span_has_name(tokens, name))
        return 0;
    if (str_is(type, "auto") && !skip_tensor(tokens, name + 2, tensors))
        return 0;
    return name;
}

static uint8_t use_of_operator(str text)
{
    if (str_is(text, "<<"))
        return TENSOR_PRINTING;
    if (STR_IS_ANY(text, "+", "-", "*", "/", "%", "&", "|", "^", "<", ">", "<=", ">=", "==", "!="))
        return TENSOR_ARITHMETIC;
    return 0;
}

// A name stops being a tensor's where a declaration gives it another type, as a kernel's do.
static bool is_other_declaration(struct cxx_span tokens, size_t index)
{
    size_t type = index - 1;
    if (cxx_span_has(tokens, type, "*"))
        return STR_IS_ANY(cxx_span_at(tokens, type - 1), "float", "double", "int", "void", "const",
                          "scalar_t", "T", "half", "int64_t", "int32_t", "uint8_t", "char");
    return cxx_span_has_name(tokens, type) &&
           !STR_IS_ANY(tokens.items[type].text, "return", "else", "case", "throw");
}

uint8_t pytorch_tensor_uses(str text)
{
    struct arena arena = {0};
    cxx_token_list list = cxx_tokens_of(text, &arena);
    struct cxx_span tokens = cxx_span_of(&list);
    struct map tensors = {0};
    uint8_t uses = TENSOR_SEEN;
    for (size_t i = 0; i < tokens.count; i++) {
        str word = tokens.items[i].text, before = cxx_span_at(tokens, i - 1);
        if (!cxx_span_has_name(tokens, i))
            continue;
        size_t name = declared_tensor(tokens, i, &tensors);
        if (name) {
            map_put(&tensors, hash_key(tokens.items[name].text), 0);
            i = name;
        } else if (STR_IS_ANY(before, ".", "->") && STR_IS_ANY(word, "index", "index_put_")) {
            if (cxx_span_has(tokens, i + 1, "(") && !cxx_span_has(tokens, i + 2, ")"))
                uses |= TENSOR_INDEXING;
        } else if (!STR_IS_ANY(word, "at", "torch") && is_other_declaration(tokens, i)) {
            map_put(&tensors, hash_key(word), MAP_ABSENT);
        } else {
            size_t end = skip_tensor(tokens, i, &tensors);
            if (end)
                uses |= use_of_operator(before) | use_of_operator(cxx_span_at(tokens, end));
        }
    }
    map_free(&tensors);
    arena_free(&arena);
    return uses;
}
