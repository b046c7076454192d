// #if, when not all is known. The system's headers and the compiler define macros that we never
// see, so a condition is true, false or unknown.
#pragma once

#include "kernel_docs/cxx/lexer.h"

struct cxx_value {
    bool is_known;
    int64_t number;
};

// What is known of a name: whether it is defined, or else its value.
struct cxx_oracle {
    struct cxx_value (*ask)(void *context, str name, bool asks_if_defined);
    void *context;
};

// A malformed expression is unknown.
struct cxx_value cxx_evaluate(struct cxx_span expression, struct cxx_oracle oracle);

enum cxx_conditional {
    CXX_NOT_CONDITIONAL,
    CXX_IF,
    CXX_ELSE, // with a condition or without
    CXX_ENDIF,
};

// Tells what a directive is, and rewrites a conditional one as its expression: "ifndef X" becomes
// "!defined(X)", and "else" becomes "1".
enum cxx_conditional cxx_conditional_rewrite(cxx_token_list *directive);

// Whether `expression` is "!defined(X)" and what follows at `lexer` is "#define X": an include
// guard, or a default. Either is true unless X is known to be defined.
bool cxx_is_guard(struct cxx_span expression, struct cxx_lexer lexer);

// Some configurations, a bit for each: those in which something may be so, and surely is.
struct cxx_chance {
    uint32_t possible, certain;
};

// From #if to #endif.
struct cxx_group {
    struct cxx_chance branch; // that the present branch is compiled
    struct cxx_chance left;   // that the group is reached, and no branch so far was taken
};

static inline void cxx_group_enter_branch(struct cxx_group *group, struct cxx_chance holds)
{
    group->branch.possible = group->left.possible & holds.possible;
    group->branch.certain = group->left.certain & holds.certain;
    group->left.possible &= ~holds.certain;
    group->left.certain &= ~holds.possible;
}

// For the configurations in `bits`.
static inline struct cxx_chance cxx_chance_of(struct cxx_value value, uint32_t bits)
{
    return (struct cxx_chance){!value.is_known || value.number ? bits : 0,
                               value.is_known && value.number ? bits : 0};
}
