#include "kernel_docs/cxx/macro.h"

enum {
    WORK_LIMIT = 4 * 1000 * 1000, // about tokens
    WORK_OF_A_FILE = 100,
    BYTES_PER_WORK = 64,
    MAX_CONDITION_LENGTH = 4000, // bytes
};

bool cxx_spend(struct cxx_preprocessor *preprocessor, size_t work, const struct cxx_token *place)
{
    preprocessor->work += work;
    if (preprocessor->work > WORK_LIMIT && !preprocessor->fault) {
        preprocessor->fault = "macros and includes grow past 4 million tokens here";
        preprocessor->fault_place = *place;
    }
    return !preprocessor->fault;
}

// Whether an operator that binds less than "!", or with `only_or` less than "&&", stands outside
// all brackets.
static bool has_loose_operator(const char *condition, bool only_or)
{
    int depth = 0;
    for (const char *c = condition; *c; c++) {
        depth += (*c == '(') - (*c == ')');
        if (!depth && strchr(only_or ? "|?" : "|?&^=<>+-*/%", *c))
            return true;
    }
    return false;
}

// Null stands for a condition that always holds.
static const char *both(const char *a, const char *b, struct arena *arena)
{
    if (!a || !b)
        return a ? a : b;
    if (strlen(a) + strlen(b) > MAX_CONDITION_LENGTH)
        return "...";
    return arena_printf(arena, "%s && %s",
                        has_loose_operator(a, true) ? arena_printf(arena, "(%s)", a) : a,
                        has_loose_operator(b, true) ? arena_printf(arena, "(%s)", b) : b);
}

static const char *negate(const char *condition, struct arena *arena)
{
    if (has_loose_operator(condition, false))
        return arena_printf(arena, "!(%s)", condition);
    return condition[0] == '!' ? condition + 1 : arena_printf(arena, "!%s", condition);
}

const char *cxx_region_condition(const struct cxx_region *region, struct arena *arena)
{
    const char *condition = NULL;
    for (; region; region = region->outer)
        condition = both(region->condition, condition, arena);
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
    if (!open->group.left.possible)
        return;

    const char *text = cxx_span_spell(cxx_span_of(expression), arena);
    bool is_guard = cxx_is_guard(cxx_span_of(expression), VEC_LAST(&preprocessor->files)->lexer);
    struct cxx_value value = cxx_evaluate(cxx_macro_expand_condition(preprocessor, expression),
                                          (struct cxx_oracle){cxx_macro_ask, preprocessor});
    value = is_guard && !value.is_known ? (struct cxx_value){true, 1} : value;
    cxx_group_enter_branch(&open->group, cxx_chance_of(value, 1));
    bool says_nothing = is_guard || STR_IS_ANY(str_from(text), "0", "1");

    struct cxx_region *region = ARENA_NEW(arena, struct cxx_region);
    *region =
        (struct cxx_region){.outer = open->outer,
                            .group = open->id,
                            .condition = both(open->none_so_far, says_nothing ? NULL : text, arena),
                            .doubt = open->group.branch.certain ? open->outer->doubt : region};
    preprocessor->region = region;
    if (!says_nothing)
        open->none_so_far = both(open->none_so_far, negate(text, arena), arena);
}

static void leave_groups(struct cxx_preprocessor *preprocessor, size_t left_open)
{
    if (left_open < preprocessor->groups.count)
        preprocessor->region = preprocessor->groups.items[left_open].outer;
    preprocessor->groups.count = left_open;
}

static void obey_conditional(struct cxx_preprocessor *preprocessor, enum cxx_conditional kind,
                             cxx_token_list *expression)
{
    if (kind == CXX_IF) {
        uint32_t is_reached = !is_skipping(preprocessor);
        VEC_PUSH(&preprocessor->groups,
                 (struct cxx_open_group){.group.left = {is_reached, is_reached},
                                         .outer = preprocessor->region,
                                         .id = ++preprocessor->group_count});
    }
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

static void include(struct cxx_preprocessor *preprocessor, const struct cxx_token *place)
{
    const struct cxx_client *client = &preprocessor->client;
    const struct cxx_file *file = client->include(client->context, place->file, place->line);
    VEC_EACH (open, &preprocessor->files)
        file = open->file == file ? NULL : file;
    if (file && map_get(&preprocessor->files_read_once, (uintptr_t)file) == MAP_ABSENT &&
        cxx_spend(preprocessor, WORK_OF_A_FILE + file->text.length / BYTES_PER_WORK, place))
        open_file(preprocessor, file);
}

static void obey_directive(struct cxx_preprocessor *preprocessor, const struct cxx_token *place)
{
    cxx_token_list directive = {0};
    cxx_lexer_directive(&VEC_LAST(&preprocessor->files)->lexer, &directive);
    enum cxx_conditional kind = cxx_conditional_rewrite(&directive);
    str word = directive.count && !is_skipping(preprocessor) ? directive.items[0].text : STR("");
    VEC_EACH (token, &directive) {
        token->file = place->file;
        token->line = place->line;
        token->region = place->region;
    }
    if (kind != CXX_NOT_CONDITIONAL)
        obey_conditional(preprocessor, kind, &directive);
    else if (STR_IS_ANY(word, "define", "undef"))
        cxx_macro_define(preprocessor, cxx_span_of(&directive));
    else if (STR_IS_ANY(word, "include", "import"))
        include(preprocessor, place);
    else if (str_is(word, "pragma") && cxx_span_has(cxx_span_of(&directive), 1, "once"))
        map_put(&preprocessor->files_read_once, (uintptr_t)place->file, 0);
    VEC_FREE(&directive);
}

struct cxx_token cxx_read_file_token(struct cxx_preprocessor *preprocessor)
{
    while (preprocessor->files.count && !preprocessor->fault) {
        struct cxx_open_file *open = VEC_LAST(&preprocessor->files);
        struct cxx_token token = cxx_lexer_next(&open->lexer);
        token.file = open->file;
        token.region = preprocessor->region;
        if (token.kind == CXX_END) {
            leave_groups(preprocessor, open->groups_before);
            preprocessor->files.count--;
        } else if (token.kind == CXX_DIRECTIVE) {
            obey_directive(preprocessor, &token);
        } else if (!is_skipping(preprocessor)) {
            return token;
        }
    }
    return (struct cxx_token){.text = STR(""), .kind = CXX_END};
}

void cxx_preprocessor_open(struct cxx_preprocessor *preprocessor, const struct cxx_file *file,
                           const struct cxx_file *prelude, struct cxx_client client,
                           struct arena *arena)
{
    *preprocessor = (struct cxx_preprocessor){
        .client = client, .arena = arena, .region = ARENA_NEW(arena, struct cxx_region)};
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
