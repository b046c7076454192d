// Lines become statements, and indentation becomes blocks and scopes. It finds the faults of
// structure, but does not check the grammar of expressions.
#include "kernel_docs/python/binding.h"

enum {
    DEEPEST = 100 // blocks, as in Python
};

struct block {
    int indent; // -1 until its first line
    struct py_scope *scope;
    struct py_definition *definition; // the innermost
    bool is_conditional, is_in_try, is_dormant;
};

struct parser {
    struct py_module *module;
    struct arena *arena;
    struct block blocks[DEEPEST + 2];
    size_t depth;
    VEC(struct py_statement *) decorators; // that wait for their definition
};

static bool fail(struct parser *parser, const char *cause, const struct py_token *token)
{
    parser->module->fault = (struct py_fault){cause, token->line};
    return false;
}

static struct py_binder add_statement(struct parser *parser, struct py_span span)
{
    struct block *block = &parser->blocks[parser->depth];
    struct py_statement *statement = ARENA_NEW(parser->arena, struct py_statement);
    *statement = (struct py_statement){
        span, block->scope, NULL, block->is_conditional, block->is_in_try, block->is_dormant};
    VEC_PUSH(&parser->module->statements, statement);
    if (block->definition)
        ARENA_PUSH(parser->arena, &block->definition->body, statement);
    if (py_starts(span, "@"))
        VEC_PUSH(&parser->decorators, statement);
    return (struct py_binder){parser->module, block->scope, statement, parser->arena};
}

// `rest` follows "def" or "class".
static bool read_definition(struct parser *parser, struct py_binder binder, struct py_span rest,
                            struct block *block)
{
    struct py_definition *definition = ARENA_NEW(parser->arena, struct py_definition);
    definition->is_class = py_is(rest.first - 1, "class");
    definition->head = binder.statement;
    definition->is_async = py_starts(binder.statement->span, "async");
    if (py_is_empty(rest) || rest.first->kind != PY_NAME)
        return fail(parser, "this definition has no name", rest.first);
    definition->line = rest.first->line;
    definition->name = py_text(rest.first++);
    definition->type_parameters.first = rest.first;
    py_take(&rest, "[");
    definition->type_parameters.end = rest.first;
    if (py_starts(rest, "("))
        definition->parameters = py_inside(rest.first);
    if (!py_take(&rest, "(") && !definition->is_class)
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
    py_bind(&binder, PY_BINDS_DEFINITION, definition->name)->definition = definition;

    binder.scope = &definition->scope;
    for (rest = definition->parameters; !py_is_empty(rest) && !definition->is_class;)
        py_bind(&binder, PY_BINDS_PARAMETER, py_next_parameter(&rest).name)->function = definition;
    *block = (struct block){-1,    &definition->scope, definition,
                            false, block->is_in_try,   block->is_dormant};
    return true;
}

static bool open_block(struct parser *parser, struct py_span head)
{
    if (parser->depth == DEEPEST)
        return fail(parser, "blocks nest more than 100 deep", head.first);
    struct py_binder binder = add_statement(parser, head);
    struct block block = parser->blocks[parser->depth];
    block.indent = -1;
    block.is_conditional = true;
    block.is_in_try |= py_starts(head, "try") ||
                       (py_starts(head, "with") && head.end - head.first > 3 &&
                        (py_is(head.first + 1, "suppress") || py_is(head.first + 3, "suppress")));
    block.is_dormant |= py_starts(head, "if") && !py_has(head, "not") &&
                        (py_is(head.end - 1, "TYPE_CHECKING") ||
                         (py_has(head, "==") && str_contains(py_text(head.end - 1), "__main__")));
    py_take(&head, "async");
    if (!py_take(&head, "def") && !py_take(&head, "class"))
        py_bind_statement(&binder);
    else if (!read_definition(parser, binder, head, &block))
        return false;
    parser->blocks[++parser->depth] = block;
    return true;
}

static bool is_compound(struct py_span line)
{
    str word = line.first->kind == PY_NAME ? py_text(line.first) : STR("");
    if (STR_IS_ANY(word, "match", "case"))
        return py_is(line.end - 1, ":") ||
               (str_is(word, "case") && py_has(line, ":") && !py_is(line.first + 1, ":"));
    return STR_IS_ANY(word, "if", "elif", "else", "for", "while", "try", "except", "finally",
                      "with", "def", "class", "async");
}

static bool read_line(struct parser *parser, struct py_span line)
{
    bool opens_block = is_compound(line);
    if (opens_block && !py_has(line, ":"))
        return fail(parser, "this line lacks its colon", line.first);
    if (opens_block && !open_block(parser, py_next(&line, ":")))
        return false;
    bool has_body_here = opens_block && !py_is_empty(line);
    while (!py_is_empty(line)) {
        struct py_span statement = py_next(&line, ";");
        if (py_is_empty(statement))
            continue;
        struct py_binder binder = add_statement(parser, statement);
        py_bind_statement(&binder);
    }
    parser->depth -= has_body_here;
    return true;
}

static bool follow_indent(struct parser *parser, const struct py_token *first)
{
    struct block *block = &parser->blocks[parser->depth];
    if (block->indent < 0) {
        block->indent = first->indent;
        return block->indent > block[-1].indent ||
               fail(parser, "an indented block should begin here", first);
    }
    while (first->indent < parser->blocks[parser->depth].indent)
        parser->depth--;
    return first->indent == parser->blocks[parser->depth].indent ||
           fail(parser, "this line's indentation matches no open block", first);
}

void py_module_parse(struct py_module *module, str text, struct arena *arena)
{
    struct parser parser = {.module = module, .arena = arena, .blocks[0].scope = &module->scope};
    py_token_list tokens = {0};
    VEC_RESERVE(&tokens, text.length / 4);
    module->scope.module = module;
    module->fault = py_tokenize(text, &tokens);
    module->tokens = tokens.items;
    const struct py_token *end = tokens.items + tokens.count;
    for (struct py_span line = {tokens.items, tokens.items}; line.first != end;
         line.first = ++line.end) {
        while (line.end->kind != PY_LINE_END)
            line.end += line.end->size;
        if (!follow_indent(&parser, line.first) || !read_line(&parser, line))
            break;
    }
    if (!module->fault.cause && parser.blocks[parser.depth].indent < 0)
        fail(&parser, "an indented block should follow this line", end - 1);
    VEC_FREE(&parser.decorators);
    module->uses_globals = str_contains(text, "globals()") || str_contains(text, "vars()") ||
                           str_contains(text, "modules[__name__]");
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
    if (definition)
        return definition->body.count ? py_literal(definition->body.items[0]->span, arena) : NULL;
    return scope->module->statements.count
               ? py_literal(scope->module->statements.items[0]->span, arena)
               : NULL;
}
