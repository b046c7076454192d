// Parses lines into statements and indentation into blocks and scopes, and records the names that
// each statement binds. It reports errors of structure, but does not check the grammar of
// expressions.
#include "kernel_docs/python/module.h"

#include "common/base/hash.h"

enum {
    MAX_DEPTH = 100 // blocks, as in Python
};

struct py_block {
    int indent; // -1 until its first line
    struct py_scope *scope;
    struct py_definition *definition; // the innermost
    bool is_conditional, is_in_try, is_skipped_on_import;
};

struct py_parser {
    struct py_module *module;
    struct arena *arena;
    struct py_block blocks[MAX_DEPTH + 2];
    size_t depth;
    VEC(struct py_statement *) decorators; // read since the last definition
};

// The statement whose names are being bound, and the scope that gets them.
struct py_binder {
    struct py_module *module;
    struct py_scope *scope;
    const struct py_statement *statement;
    struct arena *arena;
};

static uint64_t binding_key(const struct py_scope *scope, str name)
{
    return hash_key(name) ^ (uintptr_t)scope;
}

struct py_binding *py_last_binding(const struct py_scope *scope, str name)
{
    uint32_t id = map_get(&scope->module->binding_ids, binding_key(scope, name));
    if (id == MAP_ABSENT)
        return NULL;
    return scope->module->bindings.items[id];
}

static struct py_binding *bind_name(const struct py_binder *binder, enum py_binding_kind kind,
                                    str name)
{
    struct py_module *module = binder->module;
    struct py_binding *binding = ARENA_NEW(binder->arena, struct py_binding);
    uint64_t key = binding_key(binder->scope, name);
    uint32_t previous = map_get_or_put(&module->binding_ids, key, module->bindings.count);
    *binding = (struct py_binding){.kind = kind,
                                   .name = name,
                                   .statement = binder->statement,
                                   .member = STR(""),
                                   .is_conditional = binder->statement->is_conditional &&
                                                     kind != PY_BINDS_PARAMETER};
    if (previous < module->bindings.count) {
        binding->previous = module->bindings.items[previous];
        map_put(&module->binding_ids, key, module->bindings.count);
    }
    VEC_PUSH(&module->bindings, binding);
    ARENA_PUSH(binder->arena, &binder->scope->bindings, binding);
    return binding;
}

static bool is_name(struct py_span span)
{
    return span.end - span.first == 1 && span.first->kind == PY_NAME;
}

// The names in "a, (b, *c), d.e" are a, b and c.
static void bind_targets(const struct py_binder *binder, enum py_binding_kind kind,
                         struct py_span targets)
{
    while (!py_is_empty(targets)) {
        struct py_span target = py_next(&targets, ",");
        py_take(&target, "*");
        if (is_name(target))
            bind_name(binder, kind, py_text(target.first));
        else if (py_is_only(target, "(") || py_is_only(target, "["))
            bind_targets(binder, kind, py_inside(target.first));
    }
}

// "import a.b, c as d".
static void bind_import(const struct py_binder *binder, struct py_span rest)
{
    while (!py_is_empty(rest)) {
        struct py_span alias = py_next(&rest, ",");
        struct py_span name = py_next(&alias, "as");
        if (py_is_empty(name))
            continue;
        // "import a.b" binds a.
        if (!is_name(alias)) {
            name.end = name.first + 1;
            alias = name;
        }
        struct py_binding *binding = bind_name(binder, PY_BINDS_IMPORT, py_text(alias.first));
        binding->from = py_span_text(name, binder->arena);
    }
}

static const char *absolute_module_name(const struct py_module *module, struct py_span name,
                                        struct arena *arena)
{
    size_t level = 0;
    for (; py_starts(name, ".") || py_starts(name, "..."); name.first++)
        level += name.first->length;
    const char *rest = py_span_text(name, arena);
    if (!level)
        return rest;
    str package = str_from(module->name);
    // In an __init__.py, one dot is the module itself.
    if (module->is_package)
        level--;
    for (; level; level--) {
        size_t dot = str_find_last(package, ".");
        package = str_take(package, dot == STR_NOT_FOUND ? 0 : dot);
    }
    if (!*rest)
        return arena_copy(arena, package);
    return arena_printf(arena, "%.*s.%s", STR_ARG(package), rest);
}

// "from module import a, b as c".
static void bind_from(const struct py_binder *binder, struct py_span rest)
{
    struct py_span module = py_next(&rest, "import");
    const char *from = absolute_module_name(binder->module, module, binder->arena);
    for (rest = py_items(rest); !py_is_empty(rest);) {
        struct py_span alias = py_next(&rest, ",");
        struct py_span name = py_next(&alias, "as");
        if (py_is_empty(name))
            continue;
        if (!is_name(alias))
            alias = name;
        struct py_binding *binding = bind_name(binder, PY_BINDS_IMPORT, py_text(alias.first));
        binding->from = from;
        binding->member = py_text(name.first);
    }
}

// "with a as b, c as d" and "except E as e".
static void bind_aliases(const struct py_binder *binder, struct py_span rest)
{
    for (rest = py_items(rest); !py_is_empty(rest);) {
        struct py_span alias = py_next(&rest, ",");
        py_next(&alias, "as");
        bind_targets(binder, PY_BINDS_OTHER, alias);
    }
}

static void bind_globals(const struct py_binder *binder, struct py_span names)
{
    struct py_binder global = *binder;
    global.scope = &binder->module->scope;
    PY_EACH (token, names)
        if (token->kind == PY_NAME)
            bind_name(&global, PY_BINDS_OTHER, py_text(token))->is_conditional = true;
}

static void bind_assignment(const struct py_binder *binder, struct py_span statement)
{
    struct py_span value = statement;
    for (struct py_span rest = statement; py_next(&rest, "=").end != statement.end;)
        value = rest;
    bool has_value = value.first != statement.first;
    // In a class, an annotation alone declares a field.
    bool is_field = binder->scope->definition && binder->scope->definition->is_class;
    struct py_span targets = statement;
    if (has_value)
        targets.end = value.first;
    else if (!is_field)
        return;
    while (!py_is_empty(targets)) {
        struct py_span annotation = py_next(&targets, "=");
        struct py_span target = py_next(&annotation, ":");
        if (is_name(target) && (has_value || !py_is_empty(annotation))) {
            struct py_binding *binding = bind_name(binder, PY_BINDS_VALUE, py_text(target.first));
            if (has_value)
                binding->value = value;
            binding->annotation = annotation;
        } else if (has_value) {
            bind_targets(binder, PY_BINDS_OTHER, target);
        }
    }
}

// "globals()", "vars()" or "modules[__name__]".
static bool gives_globals(const struct py_token *name)
{
    if (name[1].size == 2)
        return py_is(name, "globals") || py_is(name, "vars");
    return name[1].size == 3 && py_is(name, "modules") && py_is(name + 2, "__name__");
}

// Binds the names in "(name := value)", and those that the pattern of a "case" captures.
static void bind_captures(const struct py_binder *binder, struct py_span span)
{
    bool in_pattern = py_starts(span, "case") && py_is(span.end, ":");
    if (in_pattern)
        span.first++;
    for (const struct py_token *token = span.first; token != span.end; token++) {
        if (py_is(token, "if"))
            in_pattern = false;
        if (token->kind != PY_NAME)
            continue;
        binder->module->uses_globals |= gives_globals(token);
        bool is_capture =
            in_pattern && !py_is(token - 1, ".") && !STR_IS_ANY(py_text(token + 1), "(", ".", "=");
        if (is_capture || py_is(token + 1, ":="))
            bind_name(binder, PY_BINDS_OTHER, py_text(token))->is_conditional = true;
    }
}

// For any statement except a definition.
static void bind_statement(const struct py_binder *binder)
{
    struct py_span rest = binder->statement->span;
    bind_captures(binder, rest);
    py_take(&rest, "async");
    if (py_take(&rest, "import"))
        bind_import(binder, rest);
    else if (py_take(&rest, "from"))
        bind_from(binder, rest);
    else if (py_take(&rest, "for"))
        bind_targets(binder, PY_BINDS_OTHER, py_next(&rest, "in"));
    else if (py_take(&rest, "with") || py_take(&rest, "except"))
        bind_aliases(binder, rest);
    else if (py_take(&rest, "del"))
        bind_targets(binder, PY_UNBINDS, rest);
    else if (py_take(&rest, "global"))
        bind_globals(binder, rest);
    else if (rest.end - rest.first > 2 && py_is(rest.first, "type") &&
             rest.first[1].kind == PY_NAME)
        bind_name(binder, PY_BINDS_OTHER, py_text(rest.first + 1));
    else if (rest.end - rest.first > 2 && rest.first[1].length > 1 && rest.first->kind == PY_NAME &&
             STR_IS_ANY(py_text(rest.first + 1), "+=", "-=", "*=", "|="))
        bind_name(binder, PY_BINDS_OTHER, py_text(rest.first));
    else
        bind_assignment(binder, rest);
}

static bool fail(struct py_parser *parser, const char *message, const struct py_token *token)
{
    parser->module->error = (struct py_syntax_error){message, token->line};
    return false;
}

static struct py_binder add_statement(struct py_parser *parser, struct py_span span)
{
    struct py_block *block = &parser->blocks[parser->depth];
    struct py_statement *statement = ARENA_NEW(parser->arena, struct py_statement);
    *statement = (struct py_statement){.span = span,
                                       .scope = block->scope,
                                       .is_conditional = block->is_conditional,
                                       .is_in_try = block->is_in_try,
                                       .is_skipped_on_import = block->is_skipped_on_import};
    VEC_PUSH(&parser->module->statements, statement);
    if (block->definition)
        ARENA_PUSH(parser->arena, &block->definition->body, statement);
    if (py_starts(span, "@"))
        VEC_PUSH(&parser->decorators, statement);
    return (struct py_binder){parser->module, block->scope, statement, parser->arena};
}

// `rest` follows "def" or "class".
static bool read_definition(struct py_parser *parser, struct py_binder binder, struct py_span rest,
                            struct py_block *block)
{
    struct py_definition *definition = ARENA_NEW(parser->arena, struct py_definition);
    definition->is_class = py_is(rest.first - 1, "class");
    definition->head = binder.statement;
    definition->is_async = py_starts(binder.statement->span, "async");
    if (py_is_empty(rest) || rest.first->kind != PY_NAME)
        return fail(parser, "this definition has no name", rest.first);
    definition->line = rest.first->line;
    definition->name = py_text(rest.first);
    rest.first++;
    definition->type_parameters.first = rest.first;
    py_take(&rest, "[");
    definition->type_parameters.end = rest.first;
    if (py_starts(rest, "("))
        definition->parameters = py_inside(rest.first);
    bool has_parameters = py_take(&rest, "(");
    if (!has_parameters && !definition->is_class)
        return fail(parser, "this function has no parameter list", rest.first);
    if (py_take(&rest, "->"))
        definition->returns = rest;
    definition->scope = (struct py_scope){
        .module = parser->module, .outer = binder.scope, .definition = definition};
    VEC_EACH (decorator, &parser->decorators) {
        (*decorator)->decorated = definition;
        ARENA_PUSH(parser->arena, &definition->decorators,
                   (struct py_span){(*decorator)->span.first + 1, (*decorator)->span.end});
    }
    parser->decorators.count = 0;
    ARENA_PUSH(parser->arena, &parser->module->definitions, definition);
    bind_name(&binder, PY_BINDS_DEFINITION, definition->name)->definition = definition;

    binder.scope = &definition->scope;
    for (rest = definition->parameters; !py_is_empty(rest) && !definition->is_class;) {
        struct py_parameter parameter = py_next_parameter(&rest);
        bind_name(&binder, PY_BINDS_PARAMETER, parameter.name)->function = definition;
    }
    block->scope = &definition->scope;
    block->definition = definition;
    block->is_conditional = false;
    return true;
}

// "try", "with suppress(...)" or "with contextlib.suppress(...)".
static bool catches_exceptions(struct py_span head)
{
    if (py_starts(head, "try"))
        return true;
    return py_starts(head, "with") && head.end - head.first > 3 &&
           (py_is(head.first + 1, "suppress") || py_is(head.first + 3, "suppress"));
}

static bool is_false_on_import(struct py_span head)
{
    if (!py_starts(head, "if") || py_has(head, "not"))
        return false;
    const struct py_token *last = head.end - 1;
    return py_is(last, "TYPE_CHECKING") ||
           (py_has(head, "==") && str_contains(py_text(last), "__main__"));
}

static bool open_block(struct py_parser *parser, struct py_span head)
{
    if (parser->depth == MAX_DEPTH)
        return fail(parser, "blocks nest more than 100 deep", head.first);
    struct py_binder binder = add_statement(parser, head);
    struct py_block block = parser->blocks[parser->depth];
    block.indent = -1;
    block.is_conditional = true;
    block.is_in_try |= catches_exceptions(head);
    block.is_skipped_on_import |= is_false_on_import(head);
    py_take(&head, "async");
    if (!py_take(&head, "def") && !py_take(&head, "class"))
        bind_statement(&binder);
    else if (!read_definition(parser, binder, head, &block))
        return false;
    parser->depth++;
    parser->blocks[parser->depth] = block;
    return true;
}

static bool is_compound(struct py_span line)
{
    if (line.first->kind != PY_NAME)
        return false;
    str keyword = py_text(line.first);
    // These two are also valid names of variables.
    if (STR_IS_ANY(keyword, "match", "case"))
        return py_is(line.end - 1, ":") ||
               (str_is(keyword, "case") && py_has(line, ":") && !py_is(line.first + 1, ":"));
    return STR_IS_ANY(keyword, "if", "elif", "else", "for", "while", "try", "except", "finally",
                      "with", "def", "class", "async");
}

static bool read_line(struct py_parser *parser, struct py_span line)
{
    bool opens_block = is_compound(line);
    if (opens_block) {
        if (!py_has(line, ":"))
            return fail(parser, "this line lacks its colon", line.first);
        struct py_span head = py_next(&line, ":");
        if (!open_block(parser, head))
            return false;
    }
    bool has_inline_body = opens_block && !py_is_empty(line);
    while (!py_is_empty(line)) {
        struct py_span statement = py_next(&line, ";");
        if (py_is_empty(statement))
            continue;
        struct py_binder binder = add_statement(parser, statement);
        bind_statement(&binder);
    }
    if (has_inline_body)
        parser->depth--;
    return true;
}

static bool follow_indent(struct py_parser *parser, const struct py_token *first)
{
    struct py_block *block = &parser->blocks[parser->depth];
    if (block->indent < 0) {
        block->indent = first->indent;
        if (block->indent <= block[-1].indent)
            return fail(parser, "an indented block should begin here", first);
        return true;
    }
    while (first->indent < parser->blocks[parser->depth].indent)
        parser->depth--;
    if (first->indent != parser->blocks[parser->depth].indent)
        return fail(parser, "this line's indentation matches no open block", first);
    return true;
}

void py_module_parse(struct py_module *module, str text, struct arena *arena)
{
    struct py_parser parser = {.module = module, .arena = arena, .blocks[0].scope = &module->scope};
    py_token_list tokens = {0};
    VEC_RESERVE(&tokens, text.length / 4);
    module->scope.module = module;
    module->error = py_tokenize(text, &tokens);
    module->tokens = tokens.items;
    const struct py_token *end = tokens.items + tokens.count;
    for (const struct py_token *next = tokens.items; next != end;) {
        struct py_span line = {next, next};
        while (line.end->kind != PY_LINE_END)
            line.end += line.end->size;
        if (!follow_indent(&parser, line.first) || !read_line(&parser, line))
            break;
        next = line.end + 1;
    }
    if (!module->error.message && parser.blocks[parser.depth].indent < 0)
        fail(&parser, "an indented block should follow this line", end - 1);
    VEC_FREE(&parser.decorators);
}

void py_module_free(struct py_module *module)
{
    free(module->tokens);
    VEC_FREE(&module->statements);
    VEC_FREE(&module->bindings);
    map_free(&module->binding_ids);
    map_free(&module->exports.name_ids);
}

const char *py_docstring(const struct py_scope *scope, struct arena *arena)
{
    const struct py_definition *definition = scope->definition;
    if (definition && definition->body.count)
        return py_literal(definition->body.items[0]->span, arena);
    if (!definition && scope->module->statements.count)
        return py_literal(scope->module->statements.items[0]->span, arena);
    return NULL;
}
