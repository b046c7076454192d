// Each line is a schema. One that parses must parse to the same thing after it is formatted.
#include "kernel_docs/extract/schema.h"

#include "common/formats/source_text.h"
#include "fuzz.h"

static void check_same(const schema_argument_list *a, const schema_argument_list *b)
{
    CHECK(a->count == b->count);
    for (size_t i = 0; i < a->count; i++) {
        const struct schema_argument *left = &a->items[i], *right = &b->items[i];
        CHECK(strcmp(left->name, right->name) == 0 && strcmp(left->type, right->type) == 0);
        CHECK(left->is_mutated == right->is_mutated &&
              left->is_keyword_only == right->is_keyword_only);
        CHECK(strcmp(text_or(left->default_value, ""), text_or(right->default_value, "")) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    for (str rest = source_text_normalize(&arena, (str){size ? (const char *)data : "", size});
         rest.length;) {
        struct schema first, second;
        if (schema_parse(str_next(&rest, '\n'), &first, &arena))
            continue;
        CHECK(!schema_parse(str_from(schema_format("op", &first, size % 100, &arena)), &second,
                            &arena));
        check_same(&first.arguments, &second.arguments);
        check_same(&first.returns, &second.returns);
        CHECK(first.is_vararg == second.is_vararg && first.is_varret == second.is_varret);
    }
    arena_free(&arena);
    return 0;
}
