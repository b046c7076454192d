// Pairs the ops and public names of two versions by name, and compares each pair.
#include "kernel_docs/diff/changes.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/cxx/lexer.h"
#include "common/report/prose.h"

enum {
    MAX_DEFINITIONS = 16, // of one op, that are tried in place of an earlier one
};

struct change_finder {
    interface_change_list *changes;
    struct arena *arena;
    struct map *told; // a submodule's names may be reached twice
};

static void add_change(const struct change_finder *finder, struct interface_change change)
{
    const char *key = arena_printf(finder->arena, "%d %d %s %s", (int)change.change,
                                   change.is_breaking, change.kind, change.name);
    size_t count = finder->changes->count;
    if (strcmp(change.kind, "op") != 0 &&
        map_get_or_put(finder->told, hash_key(str_from(key)), count) != count)
        return;
    change.name = arena_copy(finder->arena, str_from(change.name));
    change.is_breaking |= change.change == INTERFACE_REMOVED;
    if (change.location.file)
        change.location.file = arena_copy(finder->arena, str_from(change.location.file));
    ARENA_PUSH(finder->arena, finder->changes, change);
}

static void add_difference(const struct change_finder *finder, struct interface_change change,
                           struct signature_difference difference)
{
    string_list details = {0};
    VEC_EACH (text, &difference.breaking)
        ARENA_PUSH(finder->arena, &details, *text);
    VEC_EACH (text, &difference.harmless)
        ARENA_PUSH(finder->arena, &details, *text);
    change.change = INTERFACE_CHANGED;
    change.is_breaking = difference.breaking.count;
    change.detail = prose_join(finder->arena, &details, "; ");
    if (details.count)
        add_change(finder, change);
}

// The definitions of one name.
struct named_op {
    const char *name;
    VEC(const struct op *) definitions;
    backend_set backends;
    backend_set keyed_backends; // those that a dispatch key names
    bool has_unknown_backends;
    bool is_generic; // it has an implementation for any backend
};

struct op_table {
    struct map ids;
    VEC(struct named_op) ops;
};

// An inferred namespace may change with the Python code alone, so it is no part of the key.
static uint64_t key_of(const struct op *op, struct arena *arena)
{
    struct op as_written = *op;
    as_written.namespace = op->written_namespace;
    return hash_key(str_from(op_full_name(&as_written, arena)));
}

static void add_ops(struct op_table *table, const op_list *ops, struct arena *arena)
{
    VEC_EACH (op, ops) {
        if (!op->compiled_for)
            continue;
        uint32_t id = map_get_or_put(&table->ids, key_of(op, arena), table->ops.count);
        if (id == table->ops.count)
            ARENA_PUSH(arena, &table->ops, (struct named_op){.name = op_full_name(op, arena)});
        struct named_op *named = &table->ops.items[id];
        ARENA_PUSH(arena, &named->definitions, op);
        named->backends |= op->backends;
        named->has_unknown_backends |= op->has_unknown_backends;
        VEC_EACH (implementation, &op->implementations) {
            if (backend_of_key(str_from(text_or(implementation->key, ""))) == ALL_BACKENDS)
                named->is_generic = true;
            else
                named->keyed_backends |= implementation->backends;
        }
    }
}

static struct op_table table_of(const struct reference *reference, struct arena *arena)
{
    struct op_table table = {0};
    add_ops(&table, &reference->ops, arena);
    add_ops(&table, &reference->python_ops, arena);
    add_ops(&table, &reference->classes, arena);
    return table;
}

// A C++ type as Python sees it: "const std::optional<at::Tensor> &" is "Tensor?".
static const char *bound_type(const char *type, struct arena *arena)
{
    cxx_token_list tokens = cxx_tokens_of(str_from(type), arena);
    struct buffer text = {0};
    for (size_t i = 0; i < tokens.count; i++) {
        str word = tokens.items[i].text;
        if (STR_IS_ANY(word, "int32_t", "int64_t", "long", "size_t"))
            word = STR("int");
        else if (str_is(word, "double"))
            word = STR("float");
        if (!STR_IS_ANY(word, "const", "&", "&&", "::") &&
            !cxx_span_has(cxx_span_of(&tokens), i + 1, "::"))
            buffer_append(&text, word);
    }
    const char *plain = buffer_finish(&text, arena);
    str inner = str_from(plain);
    if (str_cut_prefix(&inner, "optional<") && str_cut_suffix(&inner, ">"))
        return arena_printf(arena, "%.*s?", STR_ARG(inner));
    return plain;
}

static struct signature signature_of_op(const struct op *op, struct arena *arena)
{
    if (op->schema)
        return (struct signature){&op->schema->arguments, 0, &op->schema->returns, true,
                                  op->schema->is_vararg};
    const schema_argument_list *declared = op_parameters(op, arena);
    if (op->unresolved_reason || !declared)
        return (struct signature){0};
    if (op->origin == OP_PYTHON)
        return (struct signature){.parameters = declared};
    // A C++ function's own names and defaults are not passed on.
    schema_argument_list *bound = ARENA_NEW(arena, schema_argument_list);
    VEC_EACH (parameter, declared) {
        ARENA_PUSH(arena, bound, *parameter);
        VEC_LAST(bound)->type = bound_type(parameter->type, arena);
        if (STR_IS_ANY(str_from(VEC_LAST(bound)->type), "args", "kwargs"))
            VEC_LAST(bound)->name = VEC_LAST(bound)->type[0] == 'a' ? "*args" : "**kwargs";
        if (!op->keywords.count)
            VEC_LAST(bound)->default_value = NULL;
    }
    return (struct signature){bound, op->keywords.count ? 0 : SIZE_MAX, NULL, true, false};
}

static size_t weight_of(struct signature_difference difference)
{
    return difference.breaking.count * 1000 + difference.harmless.count;
}

// The difference to the nearest of the later definitions, among those that share a build with it.
// The search starts at its own place, `start`.
static struct signature_difference compare_definition(const struct op *old, size_t start,
                                                      const struct named_op *new,
                                                      struct arena *arena)
{
    struct signature_difference nearest = {0};
    bool is_found = false;
    for (size_t i = 0; i < MIN(new->definitions.count, MAX_DEFINITIONS); i++) {
        const struct op *other = new->definitions.items[(start + i) % new->definitions.count];
        if (!(other->compiled_for & old->compiled_for) && new->definitions.count > 1)
            continue;
        struct signature before = signature_of_op(old, arena),
                         after = signature_of_op(other, arena);
        // A schema cannot be held against a C++ declaration.
        if (!old->schema != !other->schema)
            after = before;
        struct signature_difference difference = signature_compare(before, after, arena);
        if (!is_found || weight_of(difference) < weight_of(nearest))
            nearest = difference;
        is_found = true;
    }
    return nearest;
}

static const char *kind_of_op(const struct op *op)
{
    static const char *const kinds[] = {[CLASS_NONE] = "op",
                                        [CLASS_ITSELF] = "class",
                                        [CLASS_METHOD] = "function",
                                        [CLASS_ATTRIBUTE] = "variable"};
    return kinds[op->class_part];
}

static void compare_op(const struct change_finder *finder, const struct named_op *old,
                       const struct named_op *new, backend_set compared, backend_set kept)
{
    struct arena *arena = finder->arena;
    struct signature_difference worst = {0};
    VEC_EACH (definition, &old->definitions) {
        struct signature_difference difference = compare_definition(
            *definition, (size_t)(definition - old->definitions.items), new, arena);
        if (weight_of(difference) > weight_of(worst))
            worst = difference;
    }
    backend_set lost = old->backends & ~new->backends &(compared | kept);
    if (new->is_generic)
        lost &= ~kept;
    backend_set gained = new->backends & ~old->backends & compared;
    // A member has backends only if it names a function.
    if (old->definitions.items[0]->class_part)
        lost = gained = 0;
    if (lost && !new->has_unknown_backends)
        ARENA_PUSH(arena, &worst.breaking,
                   arena_printf(arena, "it no longer runs on %s", backend_titles(lost, arena)));
    if (gained && !old->has_unknown_backends)
        ARENA_PUSH(arena, &worst.harmless,
                   arena_printf(arena, "it runs on %s now", backend_titles(gained, arena)));
    add_difference(finder,
                   (struct interface_change){.kind = kind_of_op(new->definitions.items[0]),
                                             .name = new->name,
                                             .location = new->definitions.items[0]->location},
                   worst);
}

static void compare_backends(const struct change_finder *finder, const struct manifest *before,
                             const struct manifest *after, backend_set kept)
{
    struct arena *arena = finder->arena;
    struct signature_difference difference = {0};
    backend_set lost = before->backends & ~after->backends & ~kept,
                gained = after->backends & ~before->backends;
    if (lost)
        ARENA_PUSH(arena, &difference.breaking,
                   arena_printf(arena, "it no longer supports %s", backend_titles(lost, arena)));
    if (gained)
        ARENA_PUSH(arena, &difference.harmless,
                   arena_printf(arena, "it supports %s now", backend_titles(gained, arena)));
    add_difference(finder, (struct interface_change){.kind = "project", .name = after->name},
                   difference);
}

// An extension's backends are inferred from its dispatch keys. One whose key gave way to a
// Composite one is no longer named, but still served.
static backend_set backends_made_generic(const struct op_table *old, const struct op_table *new,
                                         struct arena *arena)
{
    backend_set backends = 0;
    VEC_EACH (op, &old->ops) {
        uint32_t id = map_get(&new->ids, key_of(op->definitions.items[0], arena));
        if (id < new->ops.count &&new->ops.items[id].is_generic)
            backends |= op->keyed_backends;
    }
    return backends;
}

static void compare_ops(const struct change_finder *finder, const struct reference *before,
                        const struct reference *after)
{
    struct op_table old = table_of(before, finder->arena), new = table_of(after, finder->arena);
    backend_set kept = 0;
    if (after->manifest.is_extension)
        kept = backends_made_generic(&old, &new, finder->arena) & ~after->manifest.backends;
    compare_backends(finder, &before->manifest, &after->manifest, kept);
    // A backend that the whole project gains or loses is told once.
    backend_set compared = ~(before->manifest.backends ^ after->manifest.backends);
    VEC_EACH (op, &old.ops) {
        const struct op *first = op->definitions.items[0];
        uint32_t id = map_get(&new.ids, key_of(first, finder->arena));
        if (id != MAP_ABSENT)
            compare_op(finder, op, &new.ops.items[id], compared, kept);
        else
            add_change(finder, (struct interface_change){INTERFACE_REMOVED, kind_of_op(first),
                                                         op->name, .location = first->location});
    }
    VEC_EACH (op, &new.ops) {
        const struct op *first = op->definitions.items[0];
        if (map_get(&old.ids, key_of(first, finder->arena)) == MAP_ABSENT)
            add_change(finder, (struct interface_change){INTERFACE_ADDED, kind_of_op(first),
                                                         op->name, .location = first->location});
    }
    map_free(&old.ids);
    map_free(&new.ids);
}

static const char *kind_of(const struct api_item *item)
{
    static const char *const kinds[] = {[API_FUNCTION] = "function",
                                        [API_CLASS] = "class",
                                        [API_MODULE] = "module",
                                        [API_VARIABLE] = "variable"};
    return item->kind < COUNT_OF(kinds) ? kinds[item->kind] : "name";
}

// A name in __all__ that nothing defines never worked.
static struct map index_items(const api_list *items)
{
    struct map ids = {0};
    for (size_t i = 0; i < items->count; i++)
        if (items->items[i].kind != API_UNBOUND)
            map_get_or_put(&ids, hash_key(str_from(items->items[i].name)), i);
    return ids;
}

// Callers do not pass a method's `self`.
static struct signature signature_of_function(const struct api_item *function, struct arena *arena)
{
    schema_argument_list *passed = ARENA_NEW(arena, schema_argument_list);
    size_t first = function->takes_self;
    for (size_t i = first; i < function->parameters.count; i++)
        ARENA_PUSH(arena, passed, function->parameters.items[i]);
    return (struct signature){.parameters = passed,
                              .positional_only = MAX(function->positional_only, first) - first};
}

static void compare_items(const struct change_finder *finder, const struct api_item *old_owner,
                          const struct api_item *new_owner, const char *prefix);

static bool is_called(const struct api_item *item)
{
    return item->kind == API_CLASS || (item->kind == API_VARIABLE && item->has_parameters) ||
           (item->kind == API_FUNCTION && strcmp(item->form, "property") != 0);
}

// A known constructor is compared as its class's signature.
static bool is_compared_member(const struct api_item *member, const struct api_item *old_owner,
                               const struct api_item *new_owner)
{
    return member->kind != API_UNBOUND &&
           !(old_owner->has_parameters && new_owner->has_parameters &&
             strcmp(member->name, "__init__") == 0);
}

static void compare_item(const struct change_finder *finder, const struct api_item *old,
                         const struct api_item *new, const char *path)
{
    struct arena *arena = finder->arena;
    struct signature_difference difference = {0};
    bool are_functions = old->kind == API_FUNCTION && new->kind == API_FUNCTION;
    if (are_functions && strcmp(old->form, new->form) != 0)
        ARENA_PUSH(arena, &difference.breaking,
                   arena_printf(arena, "it is a %s, and was a %s", new->form, old->form));
    else if (are_functions || (is_called(old) && old->has_parameters && new->has_parameters))
        difference = signature_compare(signature_of_function(old, arena),
                                       signature_of_function(new, arena), arena);
    bool is_other_kind = strcmp(kind_of(old), kind_of(new)) != 0;
    if (is_called(old) && (new->is_literal || new->kind == API_MODULE))
        ARENA_PUSH(arena, &difference.breaking,
                   arena_printf(arena, "it was a %s, and cannot be called now", kind_of(old)));
    else if (is_other_kind && new->kind != API_UNKNOWN) // it may well be called as before
        ARENA_PUSH(arena, &difference.harmless, arena_printf(arena, "it was a %s", kind_of(old)));
    add_difference(
        finder,
        (struct interface_change){.kind = kind_of(new), .name = path, .location = new->location},
        difference);
    // The members of an object with several names are listed under one of them.
    bool are_listed = old->kind == API_CLASS || (!old->same_as && !new->same_as);
    if (old->kind == new->kind && are_listed && !(old->same_as && new->same_as))
        compare_items(finder, old, new, arena_printf(arena, "%s.", path));
}

static void compare_items(const struct change_finder *finder, const struct api_item *old_owner,
                          const struct api_item *new_owner, const char *prefix)
{
    const api_list *old = &old_owner->members, *new = &new_owner->members;
    struct map old_ids = index_items(old), new_ids = index_items(new);
    struct map unlisted_ids = index_items(&new_owner->unlisted);
    VEC_EACH (item, old) {
        const char *path = arena_printf(finder->arena, "%s%s", prefix, item->name);
        uint32_t id = map_get(&new_ids, hash_key(str_from(item->name)));
        uint32_t unlisted_id = map_get(&unlisted_ids, hash_key(str_from(item->name)));
        if (!is_compared_member(item, old_owner, new_owner))
            continue;
        if (id != MAP_ABSENT)
            compare_item(finder, item, &new->items[id], path);
        else if (unlisted_id != MAP_ABSENT)
            compare_item(finder, item, &new_owner->unlisted.items[unlisted_id], path);
        else
            add_change(finder, (struct interface_change){INTERFACE_REMOVED, kind_of(item), path,
                                                         .location = item->location});
    }
    VEC_EACH (item, new)
        if (is_compared_member(item, old_owner, new_owner) &&
            map_get(&old_ids, hash_key(str_from(item->name))) == MAP_ABSENT)
            add_change(finder, (struct interface_change){
                                   INTERFACE_ADDED, kind_of(item),
                                   arena_printf(finder->arena, "%s%s", prefix, item->name),
                                   .location = item->location});
    map_free(&old_ids);
    map_free(&new_ids);
    map_free(&unlisted_ids);
}

// The package, with `layers` among its members even if __all__ leaves it out.
static struct api_item package_of(const struct reference *reference, struct arena *arena)
{
    api_list items = {0};
    VEC_EACH (item, &reference->public)
        if (item->name != reference->layers.name)
            ARENA_PUSH(arena, &items, *item);
    if (reference->layers.name)
        ARENA_PUSH(arena, &items, reference->layers);
    return (struct api_item){.members = items, .unlisted = reference->unlisted};
}

// The name that callers import, or null: kernel-builder chooses its own, and that of a package at
// the root is only that of this copy's folder.
static const char *import_name(const struct reference *reference, struct arena *arena)
{
    if (!reference->manifest.is_extension || !reference->public.count ||
        file_exists(path_join(arena, reference->root, "__init__.py")))
        return NULL;
    return reference->manifest.package;
}

static void compare_import_names(const struct change_finder *finder, const struct reference *before,
                                 const struct reference *after)
{
    const char *old = import_name(before, finder->arena), *new = import_name(after, finder->arena);
    if (!old || !new || strcmp(old, new) == 0)
        return;
    add_change(finder, (struct interface_change){INTERFACE_REMOVED, "module", .name = old});
    add_change(finder, (struct interface_change){INTERFACE_ADDED, "module", .name = new});
}

void changes_find(const struct reference *before, const struct reference *after,
                  interface_change_list *changes, struct arena *arena)
{
    struct map told = {0};
    const struct change_finder finder = {changes, arena, &told};
    compare_import_names(&finder, before, after);
    compare_ops(&finder, before, after);
    struct api_item old = package_of(before, arena), new = package_of(after, arena);
    compare_items(&finder, &old, &new, "");
    if (before->manifest.is_extension && after->manifest.is_extension) {
        compare_items(&finder, &(struct api_item){.members = before->submodules},
                      &(struct api_item){.members = after->submodules}, "");
        compare_items(&finder, &(struct api_item){.members = before->other_modules},
                      &(struct api_item){.members = after->other_modules}, "");
    }
    map_free(&told);
}
