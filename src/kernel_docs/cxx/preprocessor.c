// The preprocessor's input side: files, includes and conditional groups. macro.c has the macros.
#include "kernel_docs/cxx/macro.h"

enum {
    MAX_WORK = 4 * 1000 * 1000, // a unit of work is about one token
    WORK_PER_FILE = 100,
    BYTES_PER_WORK = 64,
    MAX_CONDITION_LENGTH = 4000, // bytes
};

bool cxx_count_work(struct cxx_preprocessor *preprocessor, size_t work,
                    const struct cxx_token *token)
{
    preprocessor->work += work;
    if (preprocessor->work > MAX_WORK && !preprocessor->error) {
        preprocessor->error = "macros and includes grow past 4 million tokens here";
        preprocessor->error_token = *token;
    }
    return !preprocessor->error;
}

// Whether `condition` has one of `operators` outside all parentheses.
static bool has_top_level_operator(const char *condition, const char *operators)
{
    int depth = 0;
    for (const char *c = condition; *c; c++) {
        if (*c == '(')
            depth++;
        else if (*c == ')')
            depth--;
        else if (!depth && strchr(operators, *c))
            return true;
    }
    return false;
}

static const char *as_and_operand(const char *condition, struct arena *arena)
{
    if (has_top_level_operator(condition, "|?"))
        return arena_printf(arena, "(%s)", condition);
    return condition;
}

// "a && b". Null stands for a condition that is always true.
static const char *join_conditions(const char *a, const char *b, struct arena *arena)
{
    if (!a)
        return b;
    if (!b)
        return a;
    if (strlen(a) + strlen(b) > MAX_CONDITION_LENGTH)
        return "...";
    return arena_printf(arena, "%s && %s", as_and_operand(a, arena), as_and_operand(b, arena));
}

static const char *negate(const char *condition, struct arena *arena)
{
    if (has_top_level_operator(condition, "|?&^=<>+-*/%"))
        return arena_printf(arena, "!(%s)", condition);
    if (condition[0] == '!')
        return condition + 1;
    return arena_printf(arena, "!%s", condition);
}

const char *cxx_region_condition(const struct cxx_region *region, struct arena *arena)
{
    const char *condition = NULL;
    for (; region; region = region->outer)
        condition = join_conditions(region->condition, condition, arena);
    return condition;
}

static bool is_skipping(const struct cxx_preprocessor *preprocessor)
{
    return preprocessor->groups.count && !VEC_LAST(&preprocessor->groups)->group.branch.possible;
}

static void enter_branch(struct cxx_preprocessor *preprocessor, cxx_token_list *expression)
{
    struct arena *arena = preprocessor->arena;
    struct cxx_open_group *open = VEC_LAST(&preprocessor->groups);
    preprocessor->region = open->outer;
    open->group.branch.possible = 0;
    if (!open->group.untaken.possible)
        return;

    const char *text = cxx_span_text(cxx_span_of(expression), arena);
    bool is_guard = cxx_is_guard(cxx_span_of(expression), VEC_LAST(&preprocessor->files)->lexer);
    struct cxx_span expanded = cxx_macro_expand_condition(preprocessor, expression);
    struct cxx_value value =
        cxx_evaluate(expanded, (struct cxx_macro_lookup){cxx_macro_value, preprocessor});
    if (is_guard && !value.is_known)
        value = (struct cxx_value){true, 1};
    cxx_group_enter_branch(&open->group, cxx_truth_of(value, 1));

    struct cxx_region *region = ARENA_NEW(arena, struct cxx_region);
    *region = (struct cxx_region){.outer = open->outer,
                                  .group = open->id,
                                  .condition = open->else_condition,
                                  .unknown = region};
    if (open->group.branch.certain)
        region->unknown = open->outer->unknown;
    bool is_trivial = is_guard || STR_IS_ANY(str_from(text), "0", "1");
    if (!is_trivial) {
        region->condition = join_conditions(open->else_condition, text, arena);
        open->else_condition = join_conditions(open->else_condition, negate(text, arena), arena);
    }
    preprocessor->region = region;
}

static void leave_groups(struct cxx_preprocessor *preprocessor, size_t keep_count)
{
    if (keep_count < preprocessor->groups.count)
        preprocessor->region = preprocessor->groups.items[keep_count].outer;
    preprocessor->groups.count = keep_count;
}

static void handle_conditional(struct cxx_preprocessor *preprocessor, enum cxx_conditional kind,
                               cxx_token_list *expression)
{
    if (kind == CXX_IF) {
        uint32_t is_reached = !is_skipping(preprocessor);
        preprocessor->group_count++;
        VEC_PUSH(&preprocessor->groups,
                 (struct cxx_open_group){.group.untaken = {is_reached, is_reached},
                                         .outer = preprocessor->region,
                                         .id = preprocessor->group_count});
    }
    // Ignore an #else or #endif that has no #if in the same file.
    if (preprocessor->groups.count == VEC_LAST(&preprocessor->files)->groups_before)
        return;
    if (kind == CXX_ENDIF)
        leave_groups(preprocessor, preprocessor->groups.count - 1);
    else
        enter_branch(preprocessor, expression);
}

static void open_file(struct cxx_preprocessor *preprocessor, const struct cxx_file *file)
{
    VEC_PUSH(&preprocessor->files,
             (struct cxx_open_file){file, cxx_lexer_begin(file->text), preprocessor->groups.count});
}

static void include(struct cxx_preprocessor *preprocessor, const struct cxx_token *token)
{
    const struct cxx_callbacks *callbacks = &preprocessor->callbacks;
    const struct cxx_file *file = callbacks->include(callbacks->context, token->file, token->line);
    if (!file || map_get(&preprocessor->files_read_once, (uintptr_t)file) != MAP_ABSENT)
        return;
    VEC_EACH (open, &preprocessor->files)
        if (open->file == file)
            return; // an include cycle
    if (cxx_count_work(preprocessor, WORK_PER_FILE + file->text.length / BYTES_PER_WORK, token))
        open_file(preprocessor, file);
}

static void handle_directive(struct cxx_preprocessor *preprocessor, const struct cxx_token *token)
{
    cxx_token_list directive = {0};
    cxx_lexer_directive(&VEC_LAST(&preprocessor->files)->lexer, &directive);
    enum cxx_conditional kind = cxx_conditional_rewrite(&directive);
    str keyword = STR("");
    if (!is_skipping(preprocessor))
        keyword = cxx_span_at(cxx_span_of(&directive), 0);
    VEC_EACH (item, &directive) {
        item->file = token->file;
        item->line = token->line;
        item->region = token->region;
    }
    if (kind != CXX_NOT_CONDITIONAL)
        handle_conditional(preprocessor, kind, &directive);
    else if (STR_IS_ANY(keyword, "define", "undef"))
        cxx_macro_define(preprocessor, cxx_span_of(&directive));
    else if (STR_IS_ANY(keyword, "include", "import"))
        include(preprocessor, token);
    else if (str_is(keyword, "pragma") && cxx_span_has(cxx_span_of(&directive), 1, "once"))
        map_put(&preprocessor->files_read_once, (uintptr_t)token->file, 0);
    VEC_FREE(&directive);
}

struct cxx_token cxx_read_file_token(struct cxx_preprocessor *preprocessor)
{
    while (preprocessor->files.count && !preprocessor->error) {
        struct cxx_open_file *open = VEC_LAST(&preprocessor->files);
        struct cxx_token token = cxx_lexer_next(&open->lexer);
        token.file = open->file;
        token.region = preprocessor->region;
        if (token.kind == CXX_END) {
            leave_groups(preprocessor, open->groups_before);
            preprocessor->files.count--;
        } else if (token.kind == CXX_DIRECTIVE) {
            handle_directive(preprocessor, &token);
        } else if (!is_skipping(preprocessor)) {
            return token;
        }
    }
    return (struct cxx_token){.text = STR(""), .kind = CXX_END};
}

void cxx_preprocessor_open(struct cxx_preprocessor *preprocessor, const struct cxx_file *file,
                           const struct cxx_file *prelude, struct cxx_callbacks callbacks,
                           struct arena *arena)
{
    *preprocessor = (struct cxx_preprocessor){
        .callbacks = callbacks, .arena = arena, .region = ARENA_NEW(arena, struct cxx_region)};
    open_file(preprocessor, file);
    open_file(preprocessor, prelude);
}

void cxx_preprocessor_close(struct cxx_preprocessor *preprocessor)
{
    VEC_FREE(&preprocessor->files);
    VEC_FREE(&preprocessor->groups);
    VEC_FREE(&preprocessor->pending);
    VEC_FREE(&preprocessor->macros);
    map_free(&preprocessor->macro_ids);
    map_free(&preprocessor->files_read_once);
}
