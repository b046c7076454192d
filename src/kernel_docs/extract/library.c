// Ops are registered in a block that names a library, `TORCH_LIBRARY(space, m) { m.def(...); }`, or
// in a helper function that takes one. Only calls on that variable count. A pybind11 module has
// the same shape, but kernel-builder cannot load one, so it counts only in an extension.
#include "kernel_docs/extract/library.h"

#include "kernel_docs/extract/conditions.h"
#include "kernel_docs/extract/library_arguments.h"

enum {
    MAX_SUBMODULES = 100
};

enum library_block_kind {
    NOT_A_BLOCK,
    LIBRARY_BLOCK, // TORCH_LIBRARY(space, m)
    IMPL_BLOCK,    // TORCH_LIBRARY_IMPL(space, key, m)
    MODULE_BLOCK,  // PYBIND11_MODULE(name, m), or nanobind's NB_MODULE
};

static enum library_block_kind block_kind_of(str macro)
{
    if (STR_IS_ANY(macro, "PYBIND11_MODULE", "NB_MODULE"))
        return MODULE_BLOCK;
    str_cut_prefix(&macro, "STABLE_");
    str_cut_suffix(&macro, "_EXPAND");
    if (str_is(macro, "TORCH_LIBRARY_IMPL"))
        return IMPL_BLOCK;
    if (STR_IS_ANY(macro, "TORCH_LIBRARY", "TORCH_LIBRARY_FRAGMENT"))
        return LIBRARY_BLOCK;
    return NOT_A_BLOCK;
}

static bool is_export(str name)
{
    return str_is(name, "TVM_FFI_DLL_EXPORT_TYPED_FUNC");
}

// Each part costs a search of every file. "Library" and "module" are in the parameter of a helper.
const char *const *registration_keyword_parts(const struct manifest *manifest)
{
    static const char *const parts[] = {
        "PYBIND11_MODULE", "NB_MODULE", "::module",          "TVM_FFI_DLL_EXPORT",
        "TORCH_LIBRARY",   "Library",   "RegisterOperators", NULL};
    enum {
        FIRST_OF_BUILDER = 3 // it has no pybind11 modules
    };
    return manifest->is_extension ? parts : parts + FIRST_OF_BUILDER;
}

static bool is_module_type(str name)
{
    return str_is(name, "module") || str_is(name, "module_");
}

bool registration_is_keyword(str name)
{
    // A quick rejection, because this runs for every token.
    if (name.length < strlen("Library") || name.data[0] < 'L' || name.data[0] > 'T')
        return is_module_type(name);
    return block_kind_of(name) != NOT_A_BLOCK || is_export(name) ||
           STR_IS_ANY(name, "Library", "StableLibrary", "RegisterOperators");
}

struct registration library_registration(const struct library_block *block,
                                         enum registration_kind kind, const struct cxx_token *token)
{
    struct arena *arena = block->reader->arena;
    const char *condition = cxx_region_condition(token->region, arena);
    if (condition)
        condition = condition_simplify(condition, arena);
    return (struct registration){.kind = kind,
                                 .location = {token->file->path, token->line},
                                 .source = (struct native_source *)token->file,
                                 .helper = block->helper,
                                 .namespace = block->namespace,
                                 .key = block->key,
                                 .is_in_module = block->is_module,
                                 .is_in_fragment = block->is_fragment,
                                 .condition = condition,
                                 .is_certain = !token->region->unknown && !block->has_branched};
}

// `m.def("name", function, "docstring", py::arg("x") = 1)`
static void read_binding(const struct library_block *block, const struct cxx_token *call,
                         struct cxx_span arguments)
{
    struct arena *arena = block->reader->arena;
    struct registration binding = library_registration(block, REGISTRATION_BINDING, call);
    argument_read_text(&binding, cxx_span_next(&arguments), call, arena);
    argument_read_function(&binding, cxx_span_next(&arguments), arena);
    argument_read_extras(&binding, arguments, call, arena);
    VEC_PUSH(block->found, binding);
}

static void read_call(const struct library_block *block, const struct cxx_token *call,
                      struct cxx_span arguments)
{
    struct arena *arena = block->reader->arena;
    bool is_def = str_is(call->text, "def");
    struct registration registration =
        library_registration(block, is_def ? REGISTRATION_DEF : REGISTRATION_IMPL, call);
    argument_read_text(&registration, cxx_span_next(&arguments), call, arena);
    struct cxx_span second = cxx_span_next(&arguments);
    struct cxx_span third = cxx_span_next(&arguments);
    if (!is_def && third.count) {
        argument_read_key(&registration, second, arena);
        argument_read_function(&registration, third, arena);
    } else if (!is_def || !argument_is_tags(second)) {
        argument_read_function(&registration, second, arena);
    }
    VEC_PUSH(block->found, registration);
}

// Reads ".def(...).impl(...)" from `index`, and returns where that ends.
static size_t read_chain(const struct library_block *block, struct cxx_span body, size_t index)
{
    while ((cxx_span_has(body, index, ".") || cxx_span_has(body, index, "->")) &&
           cxx_span_has(body, index + 2, "(") &&
           STR_IS_ANY(body.items[index + 1].text, "def", "impl", "set_python_module",
                      "impl_abstract_pystub")) {
        size_t end = cxx_closing_bracket(body, index + 2);
        struct cxx_span arguments = {body.items + index + 3, end - index - 3};
        if (block->is_module)
            read_binding(block, &body.items[index + 1], arguments);
        else if (STR_IS_ANY(body.items[index + 1].text, "def", "impl"))
            read_call(block, &body.items[index + 1], arguments);
        index = end + 1;
    }
    return index;
}

static void add_marker(const struct library_block *block, enum registration_kind kind,
                       const struct cxx_token *token, const char *text)
{
    struct registration marker = library_registration(block, kind, token);
    marker.text = text;
    VEC_PUSH(block->found, marker);
}

// Handles a use of the library that is not a method call. It is either an argument to a helper or
// something that cannot be analyzed.
static void read_other_use(const struct library_block *block, struct cxx_span body, size_t index)
{
    struct arena *arena = block->reader->arena;
    size_t start = index;
    while (start && !STR_IS_ANY(body.items[start].text, "(", ";", "{", "}"))
        start--;
    const struct cxx_token *callee = NULL;
    if (start && cxx_span_has(body, start, "("))
        callee = &body.items[start - 1];
    // Classes, enums and exceptions are bound with the module as their first argument.
    if (block->is_module && (cxx_span_has(body, index + 1, ",") && index + 2 < body.count &&
                             body.items[index + 2].kind == CXX_STRING)) {
        if (cxx_span_has(body, index - 1, "("))
            bound_class_read(block, body, index - 1);
        return;
    }
    if (callee && callee->kind == CXX_IDENTIFIER && !cxx_looks_like_macro(callee->text))
        add_marker(block, REGISTRATION_CALL, callee, arena_copy(arena, callee->text));
    else if (!cxx_span_has(body, index - 2, "void") &&
             !(callee && cxx_looks_like_macro(callee->text)))
        add_marker(block, REGISTRATION_UNKNOWN, &body.items[index],
                   arena_printf(arena, "`%.*s` is used in a way that cannot be followed",
                                STR_ARG(block->variable)));
}

// A statement that is an undefined macro may register anything.
static void check_for_unknown_macro(const struct library_block *block, struct cxx_span body,
                                    size_t index)
{
    static const char *const harmless[] = {"TORCH_CHECK", "TORCH_WARN", "TORCH_INTERNAL_",
                                           "STD_TORCH_",  "C10_",       "AT_",
                                           "LOG",         "CHECK"};
    const struct cxx_token *token = &body.items[index];
    bool begins_statement = !index || STR_IS_ANY(token[-1].text, ";", "{", "}", ")");
    if (token->kind != CXX_IDENTIFIER || !begins_statement || !cxx_looks_like_macro(token->text) ||
        !(cxx_span_has(body, index + 1, "(") || cxx_span_has(body, index + 1, ";") ||
          index + 1 == body.count))
        return;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (str_starts(token->text, harmless[i]))
            return;
    add_marker(block, REGISTRATION_UNKNOWN, token,
               arena_printf(block->reader->arena, "no listed file defines the macro `%.*s`",
                            STR_ARG(token->text)));
}

static void read_body(struct library_block block, struct cxx_span body, int *submodules);

// `sub = m.def_submodule("name")`, where `index` is at the `m`.
static void read_submodule(struct library_block block, struct cxx_span body, size_t index,
                           int *submodules)
{
    struct arena *arena = block.reader->arena;
    (*submodules)++;
    if (!cxx_span_has(body, index - 1, "=") || !cxx_span_has_name(body, index - 2) ||
        index + 4 >= body.count || body.items[index + 4].kind != CXX_STRING ||
        *submodules > MAX_SUBMODULES) {
        add_marker(&block, REGISTRATION_UNKNOWN, &body.items[index],
                   "this submodule cannot be followed");
        return;
    }
    struct buffer name = {0};
    buffer_printf(&name, "%s.", text_or(block.namespace, OWN_NAMESPACE));
    cxx_string_value(body.items[index + 4].text, &name);
    block.namespace = buffer_finish(&name, arena);
    block.variable = body.items[index - 2].text;
    read_body(block, cxx_span_drop(body, index + 1), submodules);
}

static void read_body(struct library_block block, struct cxx_span body, int *submodules)
{
    for (size_t i = 0; i < body.count; i++) {
        block.has_branched |= STR_IS_ANY(body.items[i].text, "if", "switch");
        if (!str_equal(body.items[i].text, block.variable) || cxx_span_has(body, i - 1, ".") ||
            cxx_span_has(body, i - 1, "::") || cxx_span_has(body, i + 1, "::"))
            check_for_unknown_macro(&block, body, i);
        else if (block.is_module && cxx_span_has(body, i + 2, "def_submodule"))
            read_submodule(block, body, i, submodules);
        else if (cxx_span_has(body, i + 1, ".") || cxx_span_has(body, i + 1, "->"))
            i = read_chain(&block, body, i + 1) - 1;
        else
            read_other_use(&block, body, i);
    }
}

// Collects the tokens up to the closing bracket, and returns the token that ended them. The start
// of another block also ends them, because the branches of an #if may each open the same body.
static struct cxx_token collect(struct cxx_preprocessor *preprocessor, char opening, char closing,
                                cxx_token_list *tokens)
{
    tokens->count = 0;
    for (long depth = 1;;) {
        struct cxx_token token = cxx_preprocessor_next(preprocessor);
        if (cxx_is_punct(&token, opening))
            depth++;
        else if (cxx_is_punct(&token, closing))
            depth--;
        if (!depth || token.kind == CXX_END || block_kind_of(token.text) != NOT_A_BLOCK)
            return token;
        VEC_PUSH(tokens, token);
    }
}

// `token` should be the body's brace. Returns the first token that is left over.
static struct cxx_token scan_body(const struct library_block *block,
                                  struct cxx_preprocessor *preprocessor, struct cxx_token token)
{
    cxx_token_list body = {0};
    if (cxx_is_punct(&token, '{')) {
        token = collect(preprocessor, '{', '}', &body);
        int submodules = 0;
        read_body(*block, cxx_span_of(&body), &submodules);
    }
    VEC_FREE(&body);
    return token;
}

static void read_export(const struct library_block *block, const struct cxx_token *macro,
                        struct cxx_span arguments)
{
    struct registration registration = library_registration(block, REGISTRATION_EXPORT, macro);
    struct cxx_span name = cxx_span_next(&arguments);
    registration.text = cxx_span_text(name, block->reader->arena);
    registration.is_complete = name.count == 1;
    argument_read_function(&registration, arguments, block->reader->arena);
    VEC_PUSH(block->found, registration);
}

static struct cxx_token scan_macro(struct library_block block,
                                   struct cxx_preprocessor *preprocessor, struct cxx_token name)
{
    struct arena *arena = block.reader->arena;
    cxx_token_list tokens = {0};
    struct cxx_token token = cxx_preprocessor_next(preprocessor);
    if (!cxx_is_punct(&token, '('))
        return token;
    token = collect(preprocessor, '(', ')', &tokens);
    struct cxx_span arguments = cxx_span_of(&tokens);
    if (is_export(name.text)) {
        read_export(&block, &name, arguments);
    } else if (cxx_is_punct(&token, ')')) {
        const char *namespace = cxx_span_text(cxx_span_next(&arguments), arena);
        if (strcmp(namespace, OWN_NAMESPACE) != 0)
            block.namespace = namespace;
        if (block.namespace && cxx_looks_like_macro(str_from(namespace)) && namespace[0] != '_' &&
            !strstr(namespace, OWN_NAMESPACE))
            add_marker(&block, REGISTRATION_UNKNOWN, &name,
                       arena_printf(arena, "no listed file defines the namespace `%s`", namespace));
        block.is_fragment = str_contains(name.text, "_FRAGMENT");
        block.is_module = block_kind_of(name.text) == MODULE_BLOCK;
        if (block_kind_of(name.text) == IMPL_BLOCK)
            block.key = argument_key(cxx_span_next(&arguments), arena);
        block.variable = cxx_span_at(arguments, 0);
        token = scan_body(&block, preprocessor, cxx_preprocessor_next(preprocessor));
    }
    VEC_FREE(&tokens);
    return token;
}

// Reads a helper function from after the "Library" in its parameters: "& m, ...) { ... }".
static struct cxx_token scan_helper(struct library_block block,
                                    struct cxx_preprocessor *preprocessor, struct cxx_token name)
{
    struct cxx_token token = cxx_preprocessor_next(preprocessor);
    if (token.kind == CXX_IDENTIFIER && !block.is_module)
        add_marker(&(struct library_block){.reader = block.reader, .found = block.found, .key = ""},
                   REGISTRATION_UNKNOWN, &name, "a library is made by hand");
    // A module may be passed by value.
    if (cxx_is_punct(&token, '&') || cxx_is_punct(&token, '*'))
        token = cxx_preprocessor_next(preprocessor);
    else if (!block.is_module || token.kind != CXX_IDENTIFIER)
        return token;
    block.variable = token.text;
    while (token.kind != CXX_END && !cxx_is_punct(&token, '{') && !cxx_is_punct(&token, ';'))
        token = cxx_preprocessor_next(preprocessor);
    if (cxx_is_punct(&token, '{'))
        add_marker(&block, REGISTRATION_HELPER, &name, "");
    return scan_body(&block, preprocessor, token);
}

static bool starts_registration_at(const struct project_reader *reader, str name, str qualifier)
{
    if (!registration_is_keyword(name))
        return false;
    if (is_module_type(name))
        return reader->manifest->is_extension &&
               STR_IS_ANY(qualifier, "py", "pybind11", "nb", "nanobind");
    if (block_kind_of(name) == MODULE_BLOCK)
        return reader->manifest->is_extension;
    return STR_IS_ANY(qualifier, "", "torch", "c10", "detail");
}

void library_scan(struct project_reader *reader, struct cxx_preprocessor *preprocessor,
                  registration_list *found)
{
    const struct library_block block = {.reader = reader, .found = found, .key = ""};
    str last = STR("");
    str qualifier = STR(""); // the namespace before the current token
    str function = STR("");  // the name before the last "("
    for (struct cxx_token token = cxx_preprocessor_next(preprocessor); token.kind != CXX_END;) {
        bool starts_registration = token.kind == CXX_IDENTIFIER &&
                                   starts_registration_at(reader, token.text, qualifier) &&
                                   !STR_IS_ANY(last, "class", "struct");
        preprocessor->expands_all = starts_registration;
        qualifier = STR("");
        if (str_is(token.text, "::"))
            qualifier = last;
        if (cxx_is_punct(&token, '('))
            function = last;
        last = token.text;

        if (!starts_registration) {
            token = cxx_preprocessor_next(preprocessor);
        } else if (str_ends(token.text, "Library") || is_module_type(token.text)) {
            struct library_block helper = block;
            helper.is_module = is_module_type(token.text);
            helper.helper = arena_copy(reader->arena, function);
            token = scan_helper(helper, preprocessor, token);
        } else if (str_is(token.text, "RegisterOperators")) {
            add_marker(&block, REGISTRATION_UNKNOWN, &token,
                       "kernkit does not read `RegisterOperators`");
            token = cxx_preprocessor_next(preprocessor);
        } else {
            token = scan_macro(block, preprocessor, token);
        }
    }
}
