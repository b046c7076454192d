#include "kernel_docs/extract/manifest_keys.h"

#include "common/base/suggest.h"
#include "common/report/prose.h"

enum type {
    TEXT,
    TEXTS,
    NUMBER,
    SWITCH,
    TABLE,
    TABLES,
    TEXT_OR_TABLE,
};

static const char *const type_names[] = {
    [TEXT] = "a string",
    [TEXTS] = "a list of strings",
    [NUMBER] = "a whole number",
    [SWITCH] = "true or false",
    [TABLE] = "a table",
    [TABLES] = "a list of tables",
    [TEXT_OR_TABLE] = "a string, or a table of strings by backend",
};

struct key {
    const char *table, *name;
    enum type type;
    int first_edition, last_edition;
    int required_from;    // an edition, or 0
    backend_set backends; // of the kernels that may have it, from edition 2 on; none for all
};

// clang-format off
static const struct key keys[] = {
    {"", "general", TABLE, 1, 5, 0, 0},
    {"", "kernel", TABLE, 1, 5, 0, 0},
    {"", "torch", TABLE, 1, 5, 0, 0},
    {"", "torch-noarch", TABLE, 4, 5, 0, 0},
    {"", "tvm-ffi", TABLE, 3, 5, 0, 0},
    {"general", "name", TEXT, 1, 5, 0, 0},
    {"general", "edition", NUMBER, 5, 5, 0, 0},
    {"general", "version", NUMBER, 3, 5, 5, 0},
    {"general", "license", TEXT, 3, 5, 5, 0},
    {"general", "backends", TEXTS, 3, 5, 3, 0},
    {"general", "upstream", TEXT, 3, 5, 0, 0},
    {"general", "source", TEXT, 4, 5, 0, 0},
    {"general", "universal", SWITCH, 2, 2, 0, 0},
    {"general", "cuda-minver", TEXT, 2, 2, 0, 0},
    {"general", "cuda-maxver", TEXT, 2, 2, 0, 0},
    {"general", "python-depends", TEXTS, 2, 5, 0, 0},
    {"general", "kernel-depends", TABLES, 5, 5, 0, 0},
    {"general", "hub", TABLE, 2, 5, 0, 0},
    {"general", "cuda", TABLE, 3, 5, 0, 0},
    {"general", "neuron", TABLE, 3, 5, 0, 0},
    {"general", "xpu", TABLE, 3, 5, 0, 0},
    {"general", "tpu", TABLE, 5, 5, 0, 0},
    {"general.hub", "repo-id", TEXT, 2, 5, 0, 0},
    {"general.hub", "branch", TEXT, 2, 5, 0, 0},
    {"general.cuda", "minver", TEXT, 3, 5, 0, 0},
    {"general.cuda", "maxver", TEXT, 3, 5, 0, 0},
    {"general.cuda", "python-depends", TEXTS, 3, 5, 0, 0},
    {"general.cuda", "kernel-depends", TABLES, 5, 5, 0, 0},
    {"general.neuron", "python-depends", TEXTS, 3, 5, 0, 0},
    {"general.neuron", "kernel-depends", TABLES, 5, 5, 0, 0},
    {"general.xpu", "python-depends", TEXTS, 3, 5, 0, 0},
    {"general.xpu", "kernel-depends", TABLES, 5, 5, 0, 0},
    {"general.tpu", "python-depends", TEXTS, 5, 5, 0, 0},
    {"kernel-depends", "repo-id", TEXT, 5, 5, 5, 0},
    {"kernel-depends", "version", NUMBER, 5, 5, 0, 0},
    {"kernel-depends", "revision", TEXT, 5, 5, 0, 0},
    {"torch", "src", TEXTS, 1, 5, 0, 0},
    {"torch", "include", TEXTS, 1, 5, 0, 0},
    {"torch", "pyext", TEXTS, 1, 5, 0, 0},
    {"torch", "universal", SWITCH, 1, 1, 0, 0},
    {"torch", "minver", TEXT, 2, 5, 0, 0},
    {"torch", "maxver", TEXT, 2, 5, 0, 0},
    {"torch", "stable-abi", TEXT_OR_TABLE, 4, 5, 0, 0},
    {"torch", "cxx-flags", TEXTS, 4, 5, 0, 0},
    {"torch-noarch", "pyext", TEXTS, 4, 5, 0, 0},
    {"torch-noarch", "cuda_capabilities", TEXTS, 4, 5, 0, 0},
    {"torch-noarch", "rocm_archs", TEXTS, 4, 5, 0, 0},
    {"tvm-ffi", "src", TEXTS, 3, 5, 3, 0},
    {"tvm-ffi", "include", TEXTS, 3, 5, 0, 0},
    {"tvm-ffi", "pyext", TEXTS, 3, 5, 0, 0},
    {"tvm-ffi", "cxx-flags", TEXTS, 4, 5, 0, 0},
    {"kernel", "language", TEXT, 1, 1, 0, 0},
    {"kernel", "backend", TEXT, 2, 5, 2, 0},
    {"kernel", "src", TEXTS, 1, 5, 1, 0},
    {"kernel", "depends", TEXTS, 1, 5, 0, 0},
    {"kernel", "include", TEXTS, 1, 5, 0, 0},
    {"kernel", "cxx-flags", TEXTS, 2, 5, 0, 0},
    {"kernel", "cuda-capabilities", TEXTS, 1, 5, 0, BACKEND(CUDA)},
    {"kernel", "cuda-flags", TEXTS, 2, 5, 0, BACKEND(CUDA)},
    {"kernel", "cuda-minver", TEXT, 2, 5, 0, BACKEND(CUDA)},
    {"kernel", "rocm-archs", TEXTS, 1, 5, 0, BACKEND(ROCM)},
    {"kernel", "hip-flags", TEXTS, 2, 5, 0, BACKEND(ROCM)},
    {"kernel", "sycl-flags", TEXTS, 2, 5, 0, BACKEND(XPU)},
};
// clang-format on

struct table_to_check {
    struct toml_node node;
    const char *kind, *title; // "kernel", "[kernel.relu]"
    backend_set backend;
};

// As the builder tells them, except that one mistyped key does not make all the others wrong.
int manifest_edition(struct toml_node root)
{
    json_t *general = json_object_get(root.value, "general"), *kernel = NULL;
    bool has_version = json_object_get(general, "version"),
         has_license = json_object_get(general, "license");
    bool has_framework =
        json_object_get(root.value, "torch") || json_object_get(root.value, "tvm-ffi");
    if (json_object_get(general, "edition"))
        return NEWEST_EDITION;
    if (json_object_get(root.value, "torch-noarch") ||
        (has_version && has_license && has_framework))
        return 4;
    if (json_object_get(general, "backends") || has_version || has_license)
        return 3;
    const char *name = NULL;
    json_object_foreach (json_object_get(root.value, "kernel"), name, kernel)
        if (json_object_get(kernel, "backend"))
            return 2;
    return json_object_get(general, "universal") || json_object_get(general, "hub") ? 2 : 1;
}

#define REPORT(check, rule, severity, node, ...)                                                   \
    finding_add((check)->findings, (check)->arena,                                                 \
                (struct finding){rule, severity, NULL, MANIFEST_NAME, toml_line(node)},            \
                __VA_ARGS__)

static backend_set find_backend(const char *name, backend_set allowed,
                                struct suggestion *suggestion)
{
    static const struct {
        const char *other_name;
        enum backend backend;
    } aliases[] = {{"hip", BACKEND_ROCM},
                   {"amd", BACKEND_ROCM},
                   {"mps", BACKEND_METAL},
                   {"sycl", BACKEND_XPU}};
    *suggestion = (struct suggestion){.typed = str_from(name)};
    for (; allowed; allowed &= allowed - 1) {
        enum backend backend = (enum backend)__builtin_ctz(allowed);
        if (strcmp(name, backend_name(backend)) == 0)
            return 1U << backend;
        suggestion_offer(suggestion, backend_name(backend));
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(name, aliases[i].other_name) == 0)
            suggestion->best = backend_name(aliases[i].backend);
    return 0;
}

backend_set manifest_backend(const struct key_check *check, struct toml_node name,
                             backend_set allowed)
{
    struct suggestion suggestion;
    const char *text = json_string_value(name.value);
    backend_set backend = text ? find_backend(text, allowed, &suggestion) : 0;
    if (backend || !text)
        return backend;
    string_list names = {0};
    for (backend_set left = allowed; left; left &= left - 1)
        ARENA_PUSH(check->arena, &names, backend_name((enum backend)__builtin_ctz(left)));
    REPORT(check, RULE_UNKNOWN_BACKEND, SEVERITY_ERROR, name, "unknown backend `%s`%s", text,
           suggestion.best ? suggestion_hint(&suggestion, check->arena)
                           : arena_printf(check->arena, "; it may be %s",
                                          prose_list(check->arena, &names, " or ")));
    return 0;
}

static bool has_type(const json_t *value, enum type type)
{
    if (type == TEXTS || type == TABLES) {
        for (size_t i = 0; i < json_array_size(value); i++)
            if (!has_type(json_array_get(value, i), type == TEXTS ? TEXT : TABLE))
                return false;
        return json_is_array(value);
    }
    return json_is_string(value)    ? type == TEXT || type == TEXT_OR_TABLE
           : json_is_object(value)  ? type == TABLE || type == TEXT_OR_TABLE
           : json_is_integer(value) ? type == NUMBER
                                    : json_is_boolean(value) && type == SWITCH;
}

static bool is_in_edition(const struct key *key, int edition)
{
    return key->first_edition <= edition && edition <= key->last_edition;
}

static void report_unknown(const struct key_check *check, const struct table_to_check *table,
                           const char *name)
{
    struct toml_node node = toml_member(table->node, name);
    struct suggestion suggestion = {.typed = str_from(name)};
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (strcmp(key->table, table->kind) == 0 && is_in_edition(key, check->edition))
            suggestion_offer(&suggestion, key->name);
    if (strcmp(table->kind, "torch-noarch") == 0 &&
        STR_IS_ANY(str_from(name), "cuda-capabilities", "rocm-archs"))
        REPORT(check, RULE_UNKNOWN_KEY, SEVERITY_WARNING, node,
               "the builder's manual has `%s` in [torch-noarch], but its parser takes only `%s`",
               name, suggestion.best);
    else
        REPORT(check, RULE_UNKNOWN_KEY, SEVERITY_ERROR, node, "unknown key `%s` in %s%s", name,
               table->title, suggestion_hint(&suggestion, check->arena));
}

static void check_table(const struct key_check *check, const struct table_to_check *table);

static void check_kernels(const struct key_check *check, struct toml_node kernels)
{
    const char *name = NULL;
    json_t *value = NULL;
    struct suggestion unused;
    json_object_foreach (kernels.value, name, value) {
        const char *backend = json_string_value(json_object_get(value, "backend"));
        struct table_to_check kernel = {
            toml_member(kernels, name), "kernel", arena_printf(check->arena, "[kernel.%s]", name),
            backend ? find_backend(backend, NATIVE_BACKENDS, &unused) : 0};
        if (json_is_object(value))
            check_table(check, &kernel);
        else
            REPORT(check, RULE_BAD_VALUE, SEVERITY_ERROR, kernel.node,
                   "`kernel.%s` must be a table", name);
    }
}

static void check_member(const struct key_check *check, const struct table_to_check *table,
                         const struct key *key)
{
    struct toml_node node = toml_member(table->node, key->name);
    const char *path =
        *table->kind ? arena_printf(check->arena, "%s.%s", table->kind, key->name) : key->name;
    if (!is_in_edition(key, check->edition))
        REPORT(check, RULE_UNKNOWN_KEY, SEVERITY_ERROR, node,
               "`%s` in %s %s edition %d, and this file is of edition %d", key->name, table->title,
               check->edition < key->first_edition ? "begins with" : "ends with",
               check->edition < key->first_edition ? key->first_edition : key->last_edition,
               check->edition);
    else if (key->backends && table->backend && key->backends != table->backend)
        REPORT(check, RULE_UNKNOWN_KEY, SEVERITY_ERROR, node,
               "`%s` is for %s kernels, and %s is for %s", key->name,
               backend_titles(key->backends, check->arena), table->title,
               backend_titles(table->backend, check->arena));
    else if (!has_type(node.value, key->type))
        REPORT(check, RULE_BAD_VALUE, SEVERITY_ERROR, node, "`%s` in %s must be %s", key->name,
               table->title, type_names[key->type]);
    else if (strcmp(path, "kernel") == 0)
        check_kernels(check, node);
    else if (key->type == TABLE)
        check_table(check, &(struct table_to_check){node, path,
                                                    arena_printf(check->arena, "[%s]", path), 0});
    else
        for (size_t i = 0; key->type == TABLES && i < json_array_size(node.value); i++)
            check_table(check,
                        &(struct table_to_check){toml_item(node, i), key->name, key->name, 0});
}

static void check_table(const struct key_check *check, const struct table_to_check *table)
{
    const char *name = NULL;
    json_t *value = NULL;
    bool has_unknown = false;
    json_object_foreach (table->node.value, name, value) {
        const struct key *key = keys, *end = keys + COUNT_OF(keys);
        while (key < end && (strcmp(key->table, table->kind) != 0 || strcmp(key->name, name) != 0))
            key++;
        has_unknown |= key == end;
        if (key == end)
            report_unknown(check, table, name);
        else
            check_member(check, table, key);
    }
    // An unknown key may well be the missing one.
    for (const struct key *key = keys; !has_unknown && key < keys + COUNT_OF(keys); key++)
        if (strcmp(key->table, table->kind) == 0 && key->required_from &&
            key->required_from <= check->edition && !json_object_get(table->node.value, key->name))
            REPORT(check, RULE_MISSING_KEY, SEVERITY_ERROR, table->node, "%s needs `%s`",
                   table->title, key->name);
}

void manifest_check_keys(const struct key_check *check, struct toml_node root)
{
    struct toml_node edition = toml_member(toml_member(root, "general"), "edition");
    if (json_is_integer(edition.value) && json_integer_value(edition.value) != NEWEST_EDITION)
        REPORT(check, RULE_BAD_VALUE, SEVERITY_ERROR, edition,
               "kernkit knows `edition = 5`, and earlier files have no such key; this one is read "
               "as edition 5");
    check_table(check, &(struct table_to_check){root, "", "the top level", 0});
}
