// Reads the classes and enums of a pybind11 or nanobind module:
//
//     py::class_<T>(m, "Name").def(py::init<int>()).def("run", &T::run);
//     py::class_<T> binder(m, "Name");  binder.def_readonly("size", &T::size);
//
// A member's name is "Name.member".
#include "kernel_docs/extract/library.h"
#include "kernel_docs/extract/library_arguments.h"

enum {
    MAX_HEAD_LENGTH = 200 // tokens from "class_" to the module
};

struct bound_class {
    const struct library_block *block;
    const char *name;
    str type; // its last identifier
};

// "py::init<A, B>()" or "py::init(FUNCTION)".
static bool read_constructor(struct registration *member, struct cxx_span span, struct arena *arena)
{
    if (cxx_span_has(span, 1, "::"))
        span = cxx_span_drop(span, 2);
    if (!cxx_span_has(span, 0, "init") || span.count < 4)
        return false;
    if (cxx_span_has(span, 1, "(")) {
        argument_read_function(member, (struct cxx_span){span.items + 2, span.count - 3}, arena);
        return true;
    }
    // The closing ">" may be half of a ">>".
    struct cxx_span types = {span.items + 2, span.count - 4};
    struct cxx_token *tokens = ARENA_COPY(arena, (struct cxx_token *)types.items, types.count);
    if (cxx_span_has(types, types.count - 1, ">>"))
        tokens[types.count - 1].text = STR(">");
    else if (types.count)
        types.count--;
    schema_argument_list *parameters = ARENA_NEW(arena, schema_argument_list);
    *parameters = functions_read_parameters((struct cxx_span){tokens, types.count}, arena);
    member->lambda_parameters = parameters;
    return true;
}

// Whether the function is one of the class's own, which has no parameter for the object.
static bool is_member_function(const struct bound_class *class, const char *function)
{
    str owner = str_from(text_or(function, ""));
    owner = str_take(owner, str_find_last(owner, "::"));
    owner = str_next(&owner, '<');
    return owner.length >= class->type.length &&
           str_equal(str_drop(owner, owner.length - class->type.length), class->type);
}

// Operators and pickling have no name, and are left out.
static void read_member(const struct bound_class *class, const struct cxx_token *call,
                        struct cxx_span arguments)
{
    struct arena *arena = class->block->reader->arena;
    struct registration member = library_registration(class->block, REGISTRATION_BINDING, call);
    struct cxx_span first = cxx_span_next(&arguments);
    member.class_part = CLASS_METHOD;
    argument_read_text(&member, first, call, arena);
    if (!member.is_complete) {
        member.text = "__init__";
        member.is_complete = read_constructor(&member, first, arena);
    } else if (STR_IS_ANY(call->text, "def", "def_static")) {
        argument_read_function(&member, cxx_span_next(&arguments), arena);
        member.takes_self =
            str_is(call->text, "def") && !is_member_function(class, member.function);
    } else {
        member.class_part = CLASS_ATTRIBUTE;
    }
    argument_read_extras(&member, arguments, call, arena);
    member.text = arena_printf(arena, "%s.%s", class->name, member.text);
    if (member.is_complete)
        VEC_PUSH(class->block->found, member);
}

static void read_members(const struct bound_class *class, struct cxx_span body, size_t index)
{
    while (cxx_span_has(body, index, ".") && cxx_span_has(body, index + 2, "(")) {
        const struct cxx_token *call = &body.items[index + 1];
        size_t end = cxx_closing_bracket(body, index + 2);
        if (str_starts(call->text, "def") || str_is(call->text, "value"))
            read_member(class, call, (struct cxx_span){call + 2, end - index - 3});
        index = end + 1;
    }
}

// The uses of the variable, until its name is declared or assigned again.
static void read_variable(const struct bound_class *class, struct cxx_span rest, str variable)
{
    for (size_t i = 0; i < rest.count; i++) {
        if (!str_equal(rest.items[i].text, variable) || cxx_span_has(rest, i - 1, "."))
            continue;
        if (cxx_span_has(rest, i + 1, "=") || cxx_span_has(rest, i + 1, "("))
            return;
        read_members(class, rest, i + 1);
    }
}

// The index of the "class_" or "enum_" that the bracket belongs to, or that of the bracket.
static size_t find_head(struct cxx_span body, size_t bracket)
{
    for (size_t i = bracket; i && bracket - i < MAX_HEAD_LENGTH; i--) {
        str text = body.items[i - 1].text;
        if (STR_IS_ANY(text, ";", "{", "}", "(", ")"))
            break;
        if (STR_IS_ANY(text, "class_", "classh", "enum_") && cxx_span_has(body, i, "<"))
            return i - 1;
    }
    return bracket;
}

void bound_class_read(const struct library_block *block, struct cxx_span body, size_t bracket)
{
    struct arena *arena = block->reader->arena;
    size_t head = find_head(body, bracket), end = cxx_closing_bracket(body, bracket);
    if (head == bracket)
        return;
    const struct cxx_token *call = &body.items[head];
    struct registration registration = library_registration(block, REGISTRATION_BINDING, call);
    struct cxx_span arguments = {body.items + bracket + 1, end - bracket - 1};
    cxx_span_next(&arguments); // the module
    argument_read_text(&registration, cxx_span_next(&arguments), call, arena);
    argument_read_extras(&registration, arguments, call, arena);
    registration.class_part = CLASS_ITSELF;
    VEC_PUSH(block->found, registration);

    struct bound_class class = {block, registration.text, STR("")};
    for (size_t i = head + 2; cxx_span_has_name(body, i) || cxx_span_has(body, i, "::"); i++)
        class.type = body.items[i].text;
    read_members(&class, body, end + 1);
    size_t start = head - (cxx_span_has(body, head - 1, "::") ? 2 : 0);
    if (cxx_span_has_name(body, bracket - 1))
        read_variable(&class, cxx_span_drop(body, end), body.items[bracket - 1].text);
    else if (cxx_span_has(body, start - 1, "=") && cxx_span_has_name(body, start - 2))
        read_variable(&class, cxx_span_drop(body, end), body.items[start - 2].text);
}
