// PyTorch's operator schemas:
//
//     space::name.overload(Tensor(a!) out, int[2] size=1, *, float? scale=None) -> (Tensor, int n)
//
// "(a!)" or "!" marks what is written to, "?" what may be None, and "*" begins the arguments that
// must be named. "..." stands for any more.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

struct schema_argument {
    const char *name;  // "" for a result that has none
    const char *type;  // with even spacing
    const char *value; // the default, or null
    bool is_optional, is_mutated, is_keyword_only;
};

typedef VEC(struct schema_argument) schema_argument_list;

struct schema {
    schema_argument_list arguments, returns;
    bool takes_more, returns_more;
};

struct op_name {
    str namespace; // or nothing
    str name;      // with its overload
};

// Of a schema, or of a bare name.
struct op_name schema_name(str text);

// Null if it parses, and else the cause and where it is.
const char *schema_parse(str text, struct schema *schema, struct arena *arena);

// With even spacing, and in lines of at most `width` bytes where there are commas to break at.
const char *schema_spell(const char *name, const struct schema *schema, size_t width,
                         struct arena *arena);
