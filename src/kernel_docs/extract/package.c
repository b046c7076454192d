// Reads the project's Python, and finds in it the names that the later steps care about.
#include "common/base/path.h"
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/exports.h"

const char *package_generated_member(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot && str_starts(str_from(dot), "._ops.") && !str_starts(str_from(name), "torch.")
               ? dot + strlen("._ops.")
               : NULL;
}

bool package_is_prefixer(const char *name)
{
    const char *member = package_generated_member(name);
    return member &&
           STR_IS_ANY(str_from(member), "add_op_namespace_prefix", "torch_add_op_namespace_prefix");
}

static bool is_shipped(const struct reader *reader, const char *extension)
{
    VEC_EACH (given, &reader->manifest->python_extensions)
        if (strcmp(*given, extension) == 0)
            return true;
    return false;
}

static void add_module(struct reader *reader, const char *path)
{
    str stem = str_drop(path_stem(str_from(path)),
                        strlen(framework_folder(reader->manifest->framework)) + 1),
        text;
    bool is_package = str_cut_suffix(&stem, "/__init__");
    char *name = arena_copy(reader->arena, stem);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    const struct py_module *known = py_program_find(&reader->program, str_from(name));
    // A local build leaves an _ops.py behind, and a stub gives way to the code.
    if ((known && known->path) ||
        strcmp(name, arena_printf(reader->arena, "%s._ops", reader->manifest->package)) == 0)
        return;
    bool is_read = reader_read_file(reader, path, (struct place){path, 1}, &text);
    struct py_module *module = py_program_add(&reader->program, name, path, is_package, text);
    if (module->fault.cause) {
        struct place place = {path, module->fault.line};
        REPORT(reader, RULE_SYNTAX, SEVERITY_ERROR, place,
               "%s, so the rest of the file is not read", module->fault.cause);
        reader_note_gap(reader);
        if (str_contains(text, "library") || str_contains(text, "namespace_prefix"))
            reader->may_lack_defs = reader->may_lack_impls = true;
    }
    if (!is_read)
        module->fault = (struct py_fault){"it cannot be read", 1};
}

static void add_folder(struct reader *reader, const char *folder)
{
    string_list paths = project_folder(&reader->files, str_from(folder));
    VEC_EACH (path, &paths) {
        str name = path_name(str_from(*path)), extension = str_drop(path_extension(name), 1);
        enum file_kind kind = project_file_kind(&reader->files, str_from(*path));
        str unused;
        if (kind == FILE_FOLDER && !str_contains(name, "."))
            add_folder(reader, *path);
        else if (STR_IS_ANY(extension, "py", "pyi") && !str_contains(path_stem(name), ".") &&
                 kind != FILE_ABSENT && is_shipped(reader, extension.data))
            add_module(reader, *path);
        else if (kind == FILE_OUTSIDE && !str_contains(name, "."))
            reader_read_file(reader, *path, (struct place){*path, 1}, &unused);
    }
}

static bool is_of_interest(struct py_target target, bool is_call)
{
    if (target.kind == PY_OUTSIDE)
        return str_starts(str_from(target.name), "torch.library") ||
               str_starts(str_from(target.name), "torch._library.") ||
               package_generated_member(target.name);
    return is_call && py_definition_of(target) && !target.binding->definition->is_class;
}

static void add_mentions(struct reader *reader, const struct py_statement *statement)
{
    struct py_span span = statement->span;
    if (py_starts(span, "import") || py_starts(span, "from"))
        return;
    for (struct py_span rest = span; !py_is_empty(rest);) {
        bool is_use = rest.first == span.first ||
                      !(py_is(rest.first - 1, ".") || py_is(rest.first - 1, "def"));
        struct mention mention = {.statement = statement, .name = py_take_dotted(&rest)};
        rest.first += py_is_empty(mention.name);
        mention.bracket = !py_is_empty(mention.name) && py_starts(rest, "(") ? rest.first : NULL;
        bool is_registrar =
            py_is_only(mention.name, "custom_op") || py_is_only(mention.name, "triton_op");
        if (!is_use ||
            (!mention.bracket && !is_registrar && mention.name.end - mention.name.first < 3))
            continue;
        // Most are calls into triton and the like, which their first word tells at less cost.
        struct py_target head =
            py_resolve(&reader->program, statement,
                       (struct py_span){mention.name.first, mention.name.first + 1});
        bool is_method = mention.bracket && head.kind == PY_BOUND &&
                         mention.name.end - mention.name.first == 3 &&
                         STR_IS_ANY(py_text(rest.first - 1), "define", "impl", "register_kernel");
        if (head.kind <= PY_UNKNOWN ||
            (head.kind == PY_OUTSIDE && !str_starts(str_from(head.name), "torch") &&
             !strstr(head.name, "._ops")))
            continue;
        mention.target = is_method ? head : py_resolve(&reader->program, statement, mention.name);
        if (is_method || is_of_interest(mention.target, mention.bracket))
            ARENA_PUSH(reader->arena, &reader->mentions, mention);
    }
}

static void add_entry_point(struct reader *reader, const struct py_statement *decorator)
{
    static const struct {
        const char *name, *kind;
    } kinds[] = {
        {"triton.jit", "triton.jit"},
        {"triton.runtime.jit.jit", "triton.jit"},
        {"triton.experimental.gluon.jit", "gluon.jit"},
        {"cutlass.cute.kernel", "cute.kernel"},
    };
    struct py_span rest = {decorator->span.first + 1, decorator->span.end};
    struct py_target target = py_resolve(&reader->program, decorator, py_take_dotted(&rest));
    const struct py_definition *function = decorator->decorated,
                               *owner = decorator->scope->definition;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!py_is_outside(target, kinds[i].name))
            continue;
        const char *name = owner && owner->is_class
                               ? arena_printf(reader->arena, "%.*s.%.*s", STR_ARG(owner->name),
                                              STR_ARG(function->name))
                               : arena_copy(reader->arena, function->name);
        ARENA_PUSH(reader->arena, &reader->reference->entry_points,
                   (struct entry_point){
                       name, kinds[i].kind, {decorator->scope->module->path, function->line}});
    }
}

void package_read(struct reader *reader)
{
    const char *folder = framework_folder(reader->manifest->framework);
    str unused;
    if (project_file_kind(&reader->files, str_from(folder)) == FILE_OUTSIDE)
        reader_read_file(reader, folder, (struct place){MANIFEST_NAME, 1}, &unused);
    add_folder(reader, folder);
    py_read_exports(&reader->program);
    VEC_EACH (module, &reader->program.modules) {
        VEC_EACH (statement, &(*module)->statements) {
            add_mentions(reader, *statement);
            if ((*statement)->decorated)
                add_entry_point(reader, *statement);
        }
    }
}
