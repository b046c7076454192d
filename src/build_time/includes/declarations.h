// What a C++ file declares outside classes and functions, and what it includes. The file is read by
// itself, with every branch of its #if groups and with no macro expanded.
#pragma once

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/cxx/lexer.h"

// Names and namespaces are known by hashes.
#define GLOBAL_NAMESPACE UINT64_C(0)

static inline uint64_t namespace_key(uint64_t parent, uint64_t name)
{
    return (parent * UINT64_C(0x9e3779b97f4a7c15) + name) >> 1;
}

enum declaration_kind {
    DECLARES_MACRO,
    DECLARES_CLASS,   // the definition of a class, a union or an enum
    DECLARES_FORWARD, // a class without its body
    DECLARES_ALIAS,   // or a typedef
    DECLARES_USING,   // "using a::b;"
    DECLARES_VALUE,   // a variable or an enumerator
    DECLARES_FUNCTION,
    DECLARES_MEMBER, // a member function outside its class, under the name of the class
    DECLARES_NAMESPACE,
    DECLARES_NAMESPACE_ALIAS,
    DECLARES_ARGUMENT, // an argument of a macro, which may well declare it
    // The rest take effect without being named.
    DECLARES_OPERATOR,
    DECLARES_SPECIALIZATION,
    DECLARES_USING_NAMESPACE,
    DECLARES_MACRO_CALL,
};

struct declared_name {
    str name;
    str text; // a macro's body, the target of a namespace's alias or use, or else all but the body
    uint64_t scope;
    uint8_t kind;
    bool is_conditional; // under an #if that is not a guard
    bool has_body;
    bool is_private_state; // a variable that may change, and of which each unit has its own
};

static inline uint64_t declared_namespace(const struct declared_name *declaration)
{
    return namespace_key(declaration->scope, hash_key(declaration->name));
}

struct include_line {
    str name;
    uint32_t line;
    bool is_quoted, is_conditional;
    bool is_fixed; // inside braces, longer than its line, or marked "IWYU pragma: keep" or "export"
};

struct file_declarations {
    VEC(struct declared_name) declarations;
    VEC(struct include_line) includes;
    VEC(str) tested_macros;   // in conditions
    uint32_t first_code_line; // UINT32_MAX if it has only directives
    str guard;                // the macro of an #ifndef around all its code, or ""
    bool is_guarded;          // against being included twice, by that or by #pragma once
    // Including it may do more than declare: it defines a symbol or has a #pragma. Its macro calls
    // may do so too.
    bool has_effects;
};

// `text` must suit the lexer. The result points into it, and lives in `arena`.
struct file_declarations declarations_read(str text, struct arena *arena);

// The rest is shared by declarations.c, which finds the statements, and statement.c.
struct statement {
    struct cxx_span tokens; // up to the ";" or the "{"
    uint64_t scope;
    bool is_conditional, has_body;
};

enum statement_body {
    BODY_ENDS_STATEMENT,
    BODY_HAS_DECLARATORS, // names may follow it, as in "typedef struct {...} name;"
    BODY_HAS_ENUMERATORS, // and names may follow it
};

enum statement_body statement_declare(struct statement statement, struct file_declarations *file,
                                      struct arena *arena);
