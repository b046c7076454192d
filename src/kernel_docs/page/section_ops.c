// The ops: one heading for each name, and under it each schema that the name has.
#include "common/base/hash.h"
#include "kernel_docs/page/sections.h"

enum {
    LINE_WIDTH = 100
};

// Definitions of one name or, within that, of one schema.
typedef VEC(const struct op *) op_group;
typedef VEC(op_group) op_groups;

static const char *full_name(const struct op *op, struct arena *arena)
{
    return op->namespace ? arena_printf(arena, "%s::%s", op->namespace, op->name) : op->name;
}

static const char *schema_of(const struct op *op, struct arena *arena)
{
    if (op->schema)
        return schema_spell(op->name, op->schema, LINE_WIDTH, arena);
    return op->schema_text ? op->schema_text
                           : arena_printf(arena, "%s:%u", op->place.file, op->place.line);
}

static op_groups group_by(const op_group *ops,
                          const char *(*key_of)(const struct op *, struct arena *),
                          struct arena *arena)
{
    op_groups groups = {0};
    struct map ids = {0};
    VEC_EACH (op, ops) {
        uint32_t id = map_get_or_put(&ids, hash_key(str_from(key_of(*op, arena))), groups.count);
        if (id >= groups.count)
            ARENA_PUSH(arena, &groups, (op_group){0});
        ARENA_PUSH(arena, &groups.items[id], *op);
    }
    map_free(&ids);
    return groups;
}

static op_groups by_name(const struct reference *reference, struct arena *arena)
{
    op_group all = {0};
    VEC_EACH (op, &reference->ops)
        ARENA_PUSH(arena, &all, op);
    VEC_EACH (op, &reference->python_ops)
        ARENA_PUSH(arena, &all, op);
    return group_by(&all, full_name, arena);
}

size_t page_op_name_count(const struct reference *reference)
{
    struct arena arena = {0};
    size_t count = by_name(reference, &arena).count;
    arena_free(&arena);
    return count;
}

// A column that would be empty is left out.
static void write_arguments(const struct page *page, const schema_argument_list *arguments)
{
    enum {
        COLUMNS = 5
    };
    struct row {
        const char *cells[COLUMNS];
    };
    struct article *article = page->article;
    VEC(struct row) rows = {0};
    bool is_used[COLUMNS] = {true};
    ARENA_PUSH(page->arena, &rows,
               (struct row){{"Argument", "Type", "Default", "Optional", "Mutated"}});
    VEC_EACH (argument, arguments) {
        const char *name = arena_printf(page->arena, "%s%s", article_code(article, argument->name),
                                        argument->is_keyword_only ? " (by name only)" : "");
        struct row row = {{name, article_code(article, argument->type),
                           argument->value ? article_code(article, argument->value) : "",
                           argument->is_optional ? "yes" : "", argument->is_mutated ? "yes" : ""}};
        for (size_t i = 0; i < COLUMNS; i++)
            is_used[i] |= *row.cells[i] != '\0';
        ARENA_PUSH(page->arena, &rows, row);
    }
    for (size_t r = 0; arguments->count && r < rows.count; r++) {
        const char **cells = rows.items[r].cells;
        size_t count = 0;
        for (size_t i = 0; i < COLUMNS; i++)
            if (is_used[i])
                cells[count++] = cells[i];
        article_row(article, cells, count);
    }
}

static const char *returns_of(const struct page *page, const struct schema *schema)
{
    string_list results = {0};
    VEC_EACH (result, &schema->returns)
        ARENA_PUSH(page->arena, &results,
                   *result->name ? arena_printf(page->arena, "%s %s", result->type, result->name)
                                 : result->type);
    if (schema->returns_more)
        ARENA_PUSH(page->arena, &results, "...");
    return results.count ? page_codes(page, &results) : "nothing";
}

// Where there is no schema, the function's own declaration is the best that can be said.
static void write_without_schema(const struct page *page, const struct op *op)
{
    const struct implementation *own = op->implementations.items;
    const struct function *function =
        op->implementations.count && own->functions.count ? own->functions.items : NULL;
    if (op->schema_text)
        article_code_block(page->article, "text", op->schema_text);
    if (op->doubt)
        article_paragraph(page->article, "%s", op->doubt);
    else
        article_paragraph(page->article, "%s%s",
                          op->origin == OP_TVM_FFI ? "tvm-ffi takes the arguments from the function"
                                                   : "PyTorch infers the schema from the function",
                          function ? ":" : ", whose declaration was not found.");
    if (function && !op->schema_text) {
        article_code_block(page->article, op->origin == OP_PYTHON ? "python" : "cpp",
                           function->declaration);
        write_arguments(page, &function->parameters);
    }
}

static const char *under(const struct page *page, const char *condition)
{
    return condition ? arena_printf(page->arena, ", under %s",
                                    article_code(page->article,
                                                 arena_printf(page->arena, "#if %s", condition)))
                     : "";
}

static const char *functions_of(const struct page *page,
                                const struct implementation *implementation)
{
    if (!implementation->function_name)
        return "a function with no name";
    const char *name = article_code(page->article, implementation->function_name);
    string_list links = {0};
    VEC_EACH (function, &implementation->functions)
        ARENA_PUSH(page->arena, &links, page_link(page, function->place, NULL));
    return links.count
               ? arena_printf(page->arena, "%s (%s)", name, prose_join(page->arena, &links, ", "))
               : name;
}

static void write_implementation(const struct page *page, const struct op *op,
                                 const struct implementation *implementation)
{
    bool is_apart = implementation->place.line != op->place.line ||
                    strcmp(implementation->place.file, op->place.file) != 0;
    bool has_own_condition =
        implementation->condition && !(implementation->is_certain && implementation->backends) &&
        (!op->condition || strcmp(op->condition, implementation->condition) != 0);
    const char *key = implementation->key
                          ? arena_printf(page->arena, " with the key %s",
                                         article_code(page->article, implementation->key))
                          : "";
    const char *place =
        is_apart ? arena_printf(page->arena, " at %s", page_link(page, implementation->place, NULL))
                 : "";
    const char *label = implementation->backends
                            ? arena_printf(page->arena, "On %s",
                                           backend_titles(implementation->backends, page->arena))
                            : "Also";
    page_fact(page, label,
              arena_printf(page->arena, "%s%s%s%s%s", functions_of(page, implementation),
                           *key || *place ? ", registered" : "", key, place,
                           has_own_condition ? under(page, implementation->condition) : ""));
}

// The function of a def is often given again, for the same backends, with a key.
static bool is_repeated(const struct op *op, const struct implementation *implementation)
{
    VEC_EACH (other, &op->implementations)
        if (other > implementation && !implementation->key &&
            other->backends == implementation->backends && other->function_name &&
            implementation->function_name &&
            strcmp(other->function_name, implementation->function_name) == 0)
            return true;
    return false;
}

static void write_places(const struct page *page, const struct op *op)
{
    page_fact(
        page, "Defined",
        arena_printf(page->arena, "%s%s%s", page_link(page, op->place, NULL),
                     under(page, op->condition),
                     op->compiled_for ? "" : ". No build of this project compiles that line."));
    VEC_EACH (implementation, &op->implementations)
        if (!is_repeated(op, implementation))
            write_implementation(page, op, implementation);
}

static backend_set backends_of(const op_group *ops, bool implemented)
{
    backend_set backends = 0;
    VEC_EACH (op, ops)
        backends |= implemented ? (*op)->backends : (*op)->compiled_for;
    return backends;
}

static void write_schema(const struct page *page, const op_group *ops)
{
    const struct op *first = ops->items[0];
    const char *comment = NULL;
    VEC_EACH (op, ops)
        comment = comment ? comment : (*op)->comment;
    if (first->schema)
        article_code_block(page->article, "text", schema_of(first, page->arena));
    docstring_write(page->article, comment);
    if (first->schema) {
        write_arguments(page, &first->schema->arguments);
        page_fact(page, "Returns", returns_of(page, first->schema));
    } else {
        write_without_schema(page, first);
    }
    backend_set backends = backends_of(ops, true);
    page_fact(page, "Backends",
              first->has_unknown_backends ? "not all can be told without compiling the code"
              : backends                  ? backend_titles(backends, page->arena)
                                          : "none was found to implement it");
    VEC_EACH (op, ops)
        write_places(page, *op);
}

static void write_ops(const struct page *page)
{
    op_groups names = by_name(page->reference, page->arena);
    bool has_namespaces = false;
    VEC_EACH (name, &names)
        has_namespaces |= name->items[0]->namespace != NULL;
    article_paragraph(
        page->article,
        "Inside the package %s are the attributes of `ops`, from the generated module `_ops`.",
        has_namespaces ? "those with no namespace" : "these");
    VEC_EACH (name, &names) {
        op_groups schemas = group_by(name, schema_of, page->arena);
        article_heading(page->article, 3, name->items[0],
                        article_code(page->article, full_name(name->items[0], page->arena)));
        VEC_EACH (schema, &schemas) {
            backend_set builds = backends_of(schema, false);
            if (schemas.count > 1)
                article_heading(page->article, 4, NULL,
                                arena_printf(page->arena, "Schema %zu of %zu%s%s",
                                             (size_t)(schema - schemas.items) + 1, schemas.count,
                                             builds ? ", for " : "",
                                             backend_titles(builds, page->arena)));
            write_schema(page, schema);
        }
    }
}

static void list_ops(const struct page *page, string_list *links)
{
    op_groups names = by_name(page->reference, page->arena);
    VEC_EACH (name, &names)
        ARENA_PUSH(page->arena, links,
                   page_link_to_name(page, full_name(name->items[0], page->arena), name->items[0]));
}

static bool has_ops(const struct reference *reference)
{
    return reference->ops.count || reference->python_ops.count;
}

const struct section section_ops = {"Operators", has_ops, write_ops, list_ops};
