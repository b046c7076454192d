// A function that takes a library registers into whichever it is given, perhaps from another file.
// So what it registers counts once for each call, with that block's namespace and key.
#include "kernel_docs/extract/library.h"

enum {
    DEEPEST = 8, // helpers that call helpers
    MAX_STEPS = 50 * 1000 * 1000,
};

struct inliner {
    struct reader *reader;
    const registration_list *found;
    size_t steps;
};

static void add(struct inliner *inliner, struct registration registration, int depth);

static void add_call(struct inliner *inliner, const struct registration *call, int depth)
{
    bool is_found = false;
    VEC_EACH (inner, inliner->found) {
        if (++inliner->steps > MAX_STEPS || depth > DEEPEST)
            break;
        if (!inner->helper || strcmp(inner->helper, call->text) != 0)
            continue;
        struct registration copy = *inner;
        copy.namespace = call->namespace;
        copy.key = *inner->key ? inner->key : call->key;
        copy.condition = inner->condition ? inner->condition : call->condition;
        copy.compiled_for &= call->compiled_for;
        copy.is_certain &= call->is_certain;
        is_found = true;
        if (copy.compiled_for || !inner->compiled_for)
            add(inliner, copy, depth + 1);
    }
    if (call->compiled_for && (!is_found || inliner->steps > MAX_STEPS))
        reader_lose_track(
            inliner->reader, call->place,
            arena_printf(inliner->reader->arena,
                         "no listed file has a function `%s` that takes a `torch::Library &`",
                         call->text));
}

static void add(struct inliner *inliner, struct registration registration, int depth)
{
    if (registration.kind == REGISTRATION_CALL)
        add_call(inliner, &registration, depth);
    else if (registration.kind == REGISTRATION_UNKNOWN && registration.compiled_for)
        reader_lose_track(inliner->reader, registration.place, registration.text);
    else if (registration.kind <= REGISTRATION_EXPORT)
        ARENA_PUSH(inliner->reader->arena, &inliner->reader->registrations, registration);
}

void helpers_inline(struct reader *reader, const registration_list *found)
{
    struct inliner inliner = {reader, found, 0};
    VEC_EACH (registration, found)
        if (!registration->helper)
            add(&inliner, *registration, 0);
}
