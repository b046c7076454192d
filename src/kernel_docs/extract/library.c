// Ops are registered in a block that names a library, `TORCH_LIBRARY(space, m) { m.def(...); }`, or
// in a function that is given one. Only calls on that name count, which leaves out pybind's.
#include "kernel_docs/extract/library.h"

#include "kernel_docs/extract/conditions.h"

struct block {
    struct reader *reader;
    registration_list *found;
    const char *namespace, *key, *helper;
    str variable;
    bool has_branched; // an `if` came, so no call is certain
};

struct opener {
    bool is_one, has_key;
};

static struct opener opener_of(str word)
{
    str_cut_prefix(&word, "STABLE_");
    str_cut_suffix(&word, "_EXPAND");
    bool has_key = str_is(word, "TORCH_LIBRARY_IMPL");
    return (struct opener){has_key || STR_IS_ANY(word, "TORCH_LIBRARY", "TORCH_LIBRARY_FRAGMENT"),
                           has_key};
}

static bool is_export(str word)
{
    return str_is(word, "TVM_FFI_DLL_EXPORT_TYPED_FUNC");
}

const char *const registration_hint_parts[] = {"TORCH_LIBRARY", "TVM_FFI_DLL_EXPORT", "Library",
                                               "RegisterOperators", NULL};

bool registration_is_hinted_by(str word)
{
    if (word.length < strlen("Library") || word.data[0] < 'L' || word.data[0] > 'T')
        return false;
    return opener_of(word).is_one || is_export(word) ||
           STR_IS_ANY(word, "Library", "StableLibrary", "RegisterOperators");
}

static struct registration registration_at(const struct block *block, enum registration_kind kind,
                                           const struct cxx_token *token)
{
    struct arena *arena = block->reader->arena;
    const char *condition = cxx_region_condition(token->region, arena);
    return (struct registration){.kind = kind,
                                 .place = {token->file->path, token->line},
                                 .source = (struct source *)token->file,
                                 .helper = block->helper,
                                 .namespace = block->namespace,
                                 .key = block->key,
                                 .condition =
                                     condition ? condition_simplify(condition, arena) : NULL,
                                 .is_certain = !token->region->doubt && !block->has_branched};
}

// The last word of a name that may be qualified, and how many tokens the whole name has.
static size_t name_length(struct cxx_span span, str *last)
{
    size_t length = cxx_span_has(span, 0, "::");
    *last = STR("");
    for (; length < span.count && span.items[length].kind == CXX_WORD; length += 2) {
        *last = span.items[length].text;
        if (!cxx_span_has(span, length + 1, "::"))
            return length + 1;
    }
    return 0;
}

// If the span is one call, gives the function's name and the arguments.
static bool is_call(struct cxx_span span, str *name, struct cxx_span *arguments)
{
    size_t length = name_length(span, name);
    if (!length || !cxx_span_has(span, length, "(") ||
        cxx_span_closer(span, length) != span.count - 1)
        return false;
    *arguments = (struct cxx_span){span.items + length + 1, span.count - length - 2};
    return true;
}

// Joins the literals, as far as they are certain where `call` is.
static void read_text(struct registration *registration, struct cxx_span span,
                      const struct cxx_token *call, struct arena *arena)
{
    str name;
    struct cxx_span arguments;
    while (is_call(span, &name, &arguments) &&
           STR_IS_ANY(name, "schema", "TORCH_SELECTIVE_SCHEMA", "TORCH_SELECTIVE_NAME"))
        span = cxx_span_next(&arguments);
    struct buffer text = {0};
    size_t i = 0;
    for (; i < span.count && span.items[i].kind == CXX_STRING &&
           span.items[i].region->doubt == call->region->doubt;
         i++)
        cxx_string_value(span.items[i].text, &text);
    registration->is_whole = i && i == span.count;
    registration->text = buffer_finish(&text, arena);
}

// "torch::kCUDA" and "c10::DispatchKey::CUDA" are both "CUDA".
static const char *key_of(struct cxx_span span, struct arena *arena)
{
    str key;
    if (name_length(span, &key) != span.count)
        return cxx_span_spell(span, arena);
    bool has_k = key.length > 1 && key.data[0] == 'k' && key.data[1] >= 'A' && key.data[1] <= 'Z';
    return arena_copy(arena, str_drop(key, has_k));
}

static void read_key(struct registration *registration, struct cxx_span span, struct arena *arena)
{
    registration->key = key_of(span, arena);
    registration->has_unknown_key = !backend_knows_key(str_from(registration->key));
}

static void read_function(struct registration *registration, struct cxx_span span,
                          struct arena *arena)
{
    str name;
    struct cxx_span arguments;
    while (is_call(span, &name, &arguments) &&
           STR_IS_ANY(name, "dispatch", "TORCH_FN", "TORCH_BOX", "make_pytorch_shim")) {
        if (str_is(name, "dispatch"))
            read_key(registration, cxx_span_next(&arguments), arena);
        span = arguments;
    }
    span = cxx_span_drop(span, cxx_span_has(span, 0, "&"));
    size_t length = name_length(span, &name);
    bool is_name =
        length && (length == span.count || (cxx_span_has(span, length, "<") &&
                                            str_ends(span.items[span.count - 1].text, ">")));
    registration->function = is_name ? cxx_span_spell(span, arena) : "";
}

static bool is_tags(struct cxx_span span)
{
    for (size_t i = 0; i < span.count && !cxx_span_has(span, 0, "&") && !cxx_span_has(span, 0, "[");
         i++) {
        str word = span.items[i].text;
        if (str_ends(word, "Tag") || str_ends(word, "Tags") || str_ends(word, "_tag") ||
            str_ends(word, "tags"))
            return !cxx_span_has(span, i - 2, "TORCH_FN");
    }
    return !span.count || cxx_span_has(span, 0, "{");
}

static void read_call(const struct block *block, const struct cxx_token *call,
                      struct cxx_span arguments)
{
    struct arena *arena = block->reader->arena;
    bool is_def = str_is(call->text, "def");
    struct registration registration =
        registration_at(block, is_def ? REGISTRATION_DEF : REGISTRATION_IMPL, call);
    read_text(&registration, cxx_span_next(&arguments), call, arena);
    struct cxx_span second = cxx_span_next(&arguments), third = cxx_span_next(&arguments);
    if (!is_def && third.count)
        read_key(&registration, second, arena);
    if (!is_def || !is_tags(second))
        read_function(&registration, !is_def && third.count ? third : second, arena);
    VEC_PUSH(block->found, registration);
}

// Reads ".def(...).impl(...)" from `index`, and returns where that ends.
static size_t read_chain(const struct block *block, struct cxx_span body, size_t index)
{
    while ((cxx_span_has(body, index, ".") || cxx_span_has(body, index, "->")) &&
           cxx_span_has(body, index + 2, "(") &&
           STR_IS_ANY(body.items[index + 1].text, "def", "impl", "set_python_module",
                      "impl_abstract_pystub")) {
        size_t end = cxx_span_closer(body, index + 2);
        if (STR_IS_ANY(body.items[index + 1].text, "def", "impl"))
            read_call(block, &body.items[index + 1],
                      (struct cxx_span){body.items + index + 3, end - index - 3});
        index = end + 1;
    }
    return index;
}

static void add_mark(const struct block *block, enum registration_kind kind,
                     const struct cxx_token *token, const char *text)
{
    struct registration mark = registration_at(block, kind, token);
    mark.text = text;
    VEC_PUSH(block->found, mark);
}

// The library is used with no call on it: it goes to a helper, or we lose sight of it.
static void read_handover(const struct block *block, struct cxx_span body, size_t index)
{
    struct arena *arena = block->reader->arena;
    size_t start = index;
    while (start && !STR_IS_ANY(body.items[start].text, "(", ";", "{", "}"))
        start--;
    const struct cxx_token *callee =
        start && cxx_span_has(body, start, "(") ? &body.items[start - 1] : NULL;
    if (callee && callee->kind == CXX_WORD && !cxx_looks_like_macro(callee->text))
        add_mark(block, REGISTRATION_CALL, callee, arena_copy(arena, callee->text));
    else if (!cxx_span_has(body, index - 2, "void") &&
             !(callee && cxx_looks_like_macro(callee->text)))
        add_mark(block, REGISTRATION_UNKNOWN, &body.items[index],
                 arena_printf(arena, "`%.*s` is used in a way that cannot be followed",
                              STR_ARG(block->variable)));
}

// A macro from a file that we do not have may register anything.
static void check_for_unknown_macro(const struct block *block, struct cxx_span body, size_t index)
{
    static const char *const harmless[] = {"TORCH_CHECK", "TORCH_WARN", "TORCH_INTERNAL_",
                                           "STD_TORCH_",  "C10_",       "AT_",
                                           "LOG",         "CHECK"};
    const struct cxx_token *token = &body.items[index];
    bool begins_statement = !index || STR_IS_ANY(token[-1].text, ";", "{", "}", ")");
    if (token->kind != CXX_WORD || !begins_statement || !cxx_looks_like_macro(token->text) ||
        !(cxx_span_has(body, index + 1, "(") || cxx_span_has(body, index + 1, ";") ||
          index + 1 == body.count))
        return;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (str_starts(token->text, harmless[i]))
            return;
    add_mark(block, REGISTRATION_UNKNOWN, token,
             arena_printf(block->reader->arena, "no listed file defines the macro `%.*s`",
                          STR_ARG(token->text)));
}

static void read_body(struct block block, struct cxx_span body)
{
    for (size_t i = 0; i < body.count; i++) {
        block.has_branched |= STR_IS_ANY(body.items[i].text, "if", "switch");
        if (!str_equal(body.items[i].text, block.variable) || cxx_span_has(body, i - 1, ".") ||
            cxx_span_has(body, i - 1, "::") || cxx_span_has(body, i + 1, "::"))
            check_for_unknown_macro(&block, body, i);
        else if (cxx_span_has(body, i + 1, ".") || cxx_span_has(body, i + 1, "->"))
            i = read_chain(&block, body, i + 1) - 1;
        else
            read_handover(&block, body, i);
    }
}

// Collects what lies between the bracket that was just read and its partner. Another block ends
// it early, and is returned: unknown conditions may choose between two openings of one body.
static struct cxx_token collect(struct cxx_preprocessor *preprocessor, char opening, char closing,
                                cxx_token_list *tokens)
{
    tokens->count = 0;
    for (long depth = 1;;) {
        struct cxx_token token = cxx_preprocessor_next(preprocessor);
        depth += cxx_is_mark(&token, opening) - cxx_is_mark(&token, closing);
        if (!depth || token.kind == CXX_END || opener_of(token.text).is_one)
            return token;
        VEC_PUSH(tokens, token);
    }
}

// `token` should be the body's brace. Returns the first token that is left over.
static struct cxx_token scan_body(const struct block *block, struct cxx_preprocessor *preprocessor,
                                  struct cxx_token token)
{
    cxx_token_list body = {0};
    if (cxx_is_mark(&token, '{')) {
        token = collect(preprocessor, '{', '}', &body);
        read_body(*block, cxx_span_of(&body));
    }
    VEC_FREE(&body);
    return token;
}

static void read_export(const struct block *block, const struct cxx_token *word,
                        struct cxx_span arguments)
{
    struct registration registration = registration_at(block, REGISTRATION_EXPORT, word);
    struct cxx_span name = cxx_span_next(&arguments);
    registration.text = cxx_span_spell(name, block->reader->arena);
    registration.is_whole = name.count == 1;
    read_function(&registration, arguments, block->reader->arena);
    VEC_PUSH(block->found, registration);
}

static struct cxx_token scan_macro(struct block block, struct cxx_preprocessor *preprocessor,
                                   struct cxx_token word)
{
    struct arena *arena = block.reader->arena;
    cxx_token_list tokens = {0};
    struct cxx_token token = cxx_preprocessor_next(preprocessor);
    if (!cxx_is_mark(&token, '('))
        return token;
    token = collect(preprocessor, '(', ')', &tokens);
    struct cxx_span arguments = cxx_span_of(&tokens);
    if (is_export(word.text)) {
        read_export(&block, &word, arguments);
    } else if (cxx_is_mark(&token, ')')) {
        const char *namespace = cxx_span_spell(cxx_span_next(&arguments), arena);
        block.namespace = strcmp(namespace, OWN_NAMESPACE) == 0 ? NULL : namespace;
        if (block.namespace && cxx_looks_like_macro(str_from(namespace)) && namespace[0] != '_' &&
            !strstr(namespace, OWN_NAMESPACE))
            add_mark(&block, REGISTRATION_UNKNOWN, &word,
                     arena_printf(arena, "no listed file defines the namespace `%s`", namespace));
        block.key = opener_of(word.text).has_key ? key_of(cxx_span_next(&arguments), arena) : "";
        block.variable = arguments.count ? arguments.items[0].text : STR("");
        token = scan_body(&block, preprocessor, cxx_preprocessor_next(preprocessor));
    }
    VEC_FREE(&tokens);
    return token;
}

// After "Library": "& m, ...) {".
static struct cxx_token scan_function(struct block block, struct cxx_preprocessor *preprocessor,
                                      struct cxx_token word)
{
    struct cxx_token token = cxx_preprocessor_next(preprocessor);
    if (token.kind == CXX_WORD)
        add_mark(&(struct block){.reader = block.reader, .found = block.found, .key = ""},
                 REGISTRATION_UNKNOWN, &word, "a library is made by hand");
    if (!cxx_is_mark(&token, '&') && !cxx_is_mark(&token, '*'))
        return token;
    token = cxx_preprocessor_next(preprocessor);
    block.variable = token.text;
    while (token.kind != CXX_END && !cxx_is_mark(&token, '{') && !cxx_is_mark(&token, ';'))
        token = cxx_preprocessor_next(preprocessor);
    if (cxx_is_mark(&token, '{'))
        add_mark(&block, REGISTRATION_HELPER, &word, "");
    return scan_body(&block, preprocessor, token);
}

void library_scan(struct reader *reader, struct cxx_preprocessor *preprocessor,
                  registration_list *found)
{
    struct block block = {.reader = reader, .found = found, .key = ""};
    str last = STR(""), qualifier = last, function = last;
    for (struct cxx_token token = cxx_preprocessor_next(preprocessor); token.kind != CXX_END;) {
        bool is_torchs = STR_IS_ANY(qualifier, "", "torch", "c10", "detail");
        preprocessor->expands_all = token.kind == CXX_WORD && is_torchs &&
                                    registration_is_hinted_by(token.text) &&
                                    !STR_IS_ANY(last, "class", "struct");
        qualifier = str_is(token.text, "::") ? last : STR("");
        function = cxx_is_mark(&token, '(') ? last : function;
        last = token.text;
        if (preprocessor->expands_all && str_ends(token.text, "Library")) {
            struct block helper = block;
            helper.helper = arena_copy(reader->arena, function);
            token = scan_function(helper, preprocessor, token);
        } else if (preprocessor->expands_all && !str_is(token.text, "RegisterOperators")) {
            token = scan_macro(block, preprocessor, token);
        } else {
            if (preprocessor->expands_all)
                add_mark(&block, REGISTRATION_UNKNOWN, &token,
                         "kernkit does not read `RegisterOperators`");
            token = cxx_preprocessor_next(preprocessor);
        }
    }
}
