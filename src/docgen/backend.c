#include "docgen/backend.h"

#include <strings.h>

#include "report/prose.h"

static const struct {
    const char *name, *title, *dispatch_key, *macros[2];
} backends[] = {
    [BACKEND_CANN] = {"cann", "CANN", "PrivateUse1", {0}},
    [BACKEND_CPU] = {"cpu", "CPU", "CPU", {"CPU_KERNEL"}},
    [BACKEND_CUDA] = {"cuda", "CUDA", "CUDA", {"CUDA_KERNEL", "USE_CUDA"}},
    [BACKEND_METAL] = {"metal", "Metal", "MPS", {"METAL_KERNEL"}},
    [BACKEND_NEURON] = {"neuron", "Neuron", "PrivateUse1", {0}},
    [BACKEND_ROCM] = {"rocm", "ROCm", "CUDA", {"ROCM_KERNEL", "USE_ROCM"}},
    [BACKEND_TPU] = {"tpu", "TPU", "PrivateUse1", {0}},
    [BACKEND_XPU] = {"xpu", "XPU", "XPU", {"XPU_KERNEL"}},
};

const char *backend_name(enum backend backend)
{
    return backends[backend].name;
}

const char *backend_titles(backend_set set, struct arena *arena)
{
    string_list titles = {0};
    for (; set; set &= set - 1)
        ARENA_PUSH(arena, &titles, backends[__builtin_ctz(set)].title);
    return prose_list(arena, &titles, " and ");
}

json_t *backend_json(backend_set set)
{
    json_t *names = json_array();
    for (; set; set &= set - 1)
        json_array_append_new(names, json_string(backends[__builtin_ctz(set)].name));
    return names;
}

struct cxx_value backend_defines(int backend, str macro)
{
    for (int i = 0; i < BACKEND_COUNT; i++)
        for (size_t j = 0; j < COUNT_OF(backends[i].macros); j++)
            if (backends[i].macros[j] && str_is(macro, backends[i].macros[j]))
                return (struct cxx_value){true, i == backend};
    return (struct cxx_value){0};
}

backend_set backend_of_key(str key)
{
    str first = str_next(&key, ',');
    backend_set set = key.length ? backend_of_key(str_trim(key)) : 0;
    key = first;
    if (!key.length || str_starts(key, "Composite") ||
        STR_IS_ANY(key, "CatchAll", "BackendSelect", "default"))
        return ALL_BACKENDS;
    (void)(str_cut_prefix(&key, "Quantized") || str_cut_prefix(&key, "SparseCsr") ||
           str_cut_prefix(&key, "Sparse") || str_cut_prefix(&key, "NestedTensor"));
    set |= str_is(key, "HIP") ? BACKEND(ROCM) : 0;
    for (int i = 0; i < BACKEND_COUNT; i++)
        if (strlen(backends[i].dispatch_key) == key.length &&
            strncasecmp(backends[i].dispatch_key, key.data, key.length) == 0)
            set |= 1U << i;
    return set;
}

static struct cxx_value ask_backend(void *backend, str name, bool asks_if_defined)
{
    (void)asks_if_defined;
    return backend_defines(*(int *)backend, name);
}

// The backends for which a condition may hold, and surely does.
static struct cxx_chance chance_of(struct cxx_span condition)
{
    struct cxx_chance all = {0};
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        struct cxx_chance one = cxx_chance_of(
            cxx_evaluate(condition, (struct cxx_oracle){ask_backend, &backend}), 1U << backend);
        all.possible |= one.possible;
        all.certain |= one.certain;
    }
    return all;
}

const char *backend_simplify(const char *condition, struct arena *arena)
{
    cxx_token_list tokens = cxx_tokens_of(str_from(condition), arena);
    struct cxx_span rest = cxx_span_of(&tokens);
    string_list kept = {0};
    while (rest.count) {
        struct cxx_span term = {rest.items, 0};
        while (term.count < rest.count && !cxx_span_has(rest, term.count, "&&")) {
            if (STR_IS_ANY(rest.items[term.count].text, "||", "?"))
                return condition;
            term.count = 1 + (cxx_span_has(rest, term.count, "(")
                                  ? MIN(cxx_span_closer(rest, term.count), rest.count - 1)
                                  : term.count);
        }
        rest = cxx_span_drop(rest, term.count + 1);
        if (chance_of(rest).possible & ~chance_of(term).certain || !rest.count)
            ARENA_PUSH(arena, &kept, cxx_span_spell(term, arena));
    }
    const char *text = prose_join(arena, &kept, " && ");
    cxx_token_list left = cxx_tokens_of(str_from(text), arena);
    bool has_brackets = text[0] == '(' && cxx_span_closer(cxx_span_of(&left), 0) == left.count - 1;
    return has_brackets ? arena_copy(arena, (str){text + 1, strlen(text) - 2}) : text;
}
