// Parses the project's Python files, and collects the names in them that later steps examine.
#include "common/base/path.h"
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/exports.h"

const char *package_generated_member(const char *name)
{
    const char *dot = strchr(name, '.');
    if (!dot || !str_starts(str_from(dot), "._ops.") || str_starts(str_from(name), "torch."))
        return NULL;
    return dot + strlen("._ops.");
}

bool package_op_path(const char *name, str *namespace, str *rest)
{
    *namespace = STR("");
    *rest = str_from(name);
    if (str_cut_prefix(rest, "torch.ops.")) {
        *namespace = str_next(rest, '.');
        return rest->length;
    }
    *rest = str_from(text_or(package_generated_member(name), ""));
    return str_cut_prefix(rest, "ops.");
}

const char *package_foreign_library(struct py_target target)
{
    if (py_is_external(target, "torch_xla.experimental.custom_kernel.XLA_LIB"))
        return "xla";
    if (py_is_external(target, "vllm.utils.vllm_lib") ||
        py_is_external(target, "vllm.utils.torch_utils.vllm_lib"))
        return "vllm";
    return NULL;
}

bool package_is_prefix_function(const char *name)
{
    const char *member = package_generated_member(name);
    return member &&
           STR_IS_ANY(str_from(member), "add_op_namespace_prefix", "torch_add_op_namespace_prefix");
}

static bool is_shipped(const struct project_reader *reader, const char *extension)
{
    VEC_EACH (given, &reader->manifest->python_extensions)
        if (strcmp(*given, extension) == 0)
            return true;
    return false;
}

static void add_module(struct project_reader *reader, const char *path, const char *name)
{
    bool is_package = str_is(path_stem(path_name(str_from(path))), "__init__");
    const struct py_module *known = py_program_find(&reader->program, str_from(name));
    // A .pyi stub comes after its .py.
    if (known && known->path)
        return;
    str text;
    bool is_read = reader_read_file(reader, path, (struct file_location){path, 1}, &text);
    struct py_module *module = py_program_add(&reader->program, name, path, is_package, text);
    if (module->error.message) {
        struct file_location location = {path, module->error.line};
        REPORT(reader, RULE_SYNTAX, SEVERITY_ERROR, location,
               "%s, so the rest of the file is not read", module->error.message);
        reader_note_omission(reader);
        if (str_contains(text, "library") || str_contains(text, "namespace_prefix"))
            reader_assume_missed_ops(reader, location);
    }
    if (!is_read)
        module->error = (struct py_syntax_error){"it cannot be read", 1};
}

static void add_builder_module(struct project_reader *reader, const char *path)
{
    str stem = str_drop(path_stem(str_from(path)),
                        strlen(framework_folder(reader->manifest->framework)) + 1);
    str_cut_suffix(&stem, "/__init__");
    char *name = arena_copy(reader->arena, stem);
    for (char *c = name; *c; c++)
        if (*c == '/')
            *c = '.';
    // A local build leaves its _ops.py behind.
    if (strcmp(name, arena_printf(reader->arena, "%s._ops", reader->manifest->package)) != 0)
        add_module(reader, path, name);
}

static void add_folder(struct project_reader *reader, const char *folder)
{
    string_list paths = project_folder(&reader->files, str_from(folder));
    VEC_EACH (path, &paths) {
        str name = path_name(str_from(*path));
        str extension = str_drop(path_extension(name), 1);
        enum file_kind kind = project_file_kind(&reader->files, str_from(*path));
        if (kind == FILE_FOLDER && !str_contains(name, "."))
            add_folder(reader, *path);
        else if (STR_IS_ANY(extension, "py", "pyi") && !str_contains(path_stem(name), ".") &&
                 kind != FILE_ABSENT && is_shipped(reader, extension.data))
            add_builder_module(reader, *path);
        else if (kind == FILE_OUTSIDE && !str_contains(name, "."))
            reader_report_unreadable(reader, *path, (struct file_location){*path, 1});
    }
}

static bool is_of_interest(const struct name_use *use)
{
    struct py_target target = use->target;
    if (target.kind == PY_EXTERNAL)
        return str_starts(str_from(target.name), "torch.library") ||
               str_starts(str_from(target.name), "torch._library.") ||
               str_starts(str_from(target.name), "torch.ops.") ||
               package_generated_member(target.name);
    if (target.kind == PY_BOUND && name_use_is_decorator(use))
        return true;
    return use->bracket && py_definition_of(target);
}

// For "library.define(...)" and "op.register_kernel(...)", the target is the object.
static bool resolve_method(struct project_reader *reader, struct name_use *use)
{
    struct py_span name = use->name;
    if ((!use->bracket && !name_use_is_decorator(use)) || name.end - name.first < 3 ||
        !STR_IS_ANY(py_text(name.end - 1), "define", "impl", "register_kernel", "register_fake",
                    "_register_fake"))
        return false;
    name.end -= 2;
    if (py_starts(name, "self"))
        name.end = name.first + 1;
    use->target = py_resolve(&reader->program, use->statement, name);
    use->is_method = use->target.kind == PY_BOUND || package_foreign_library(use->target);
    return use->is_method;
}

// Resolves a dotted name, and keeps it if a later step needs it.
static void add_name_use(struct project_reader *reader, struct name_use name_use)
{
    struct py_span name = name_use.name;
    bool is_dotted = name.end - name.first >= 3;
    if (!name_use.bracket && !is_dotted && !py_is_only(name, "custom_op") &&
        !py_is_only(name, "triton_op") && !name_use_is_decorator(&name_use))
        return;
    // Most names are calls into triton and the like. Resolving their first part rejects them
    // cheaply.
    struct py_target head = py_resolve(&reader->program, name_use.statement,
                                       (struct py_span){name.first, name.first + 1});
    if (!py_is_resolved(head))
        return;
    if (head.kind == PY_EXTERNAL && !str_starts(str_from(head.name), "torch") &&
        !package_foreign_library(head) && !strstr(head.name, "._ops"))
        return;
    if (!resolve_method(reader, &name_use)) {
        name_use.target = head;
        if (is_dotted)
            name_use.target = py_resolve(&reader->program, name_use.statement, name);
    }
    if (name_use.is_method || is_of_interest(&name_use))
        ARENA_PUSH(reader->arena, &reader->name_uses, name_use);
}

static void add_name_uses(struct project_reader *reader, const struct py_statement *statement)
{
    struct py_span span = statement->span;
    if (py_starts(span, "import") || py_starts(span, "from"))
        return;
    for (struct py_span rest = span; !py_is_empty(rest);) {
        struct name_use name_use = {.statement = statement, .name = py_take_dotted(&rest)};
        if (py_is_empty(name_use.name)) {
            rest.first++;
            continue;
        }
        const struct py_token *first = name_use.name.first;
        if (first != span.first && (py_is(first - 1, ".") || py_is(first - 1, "def")))
            continue;
        if (py_starts(rest, "("))
            name_use.bracket = rest.first;
        add_name_use(reader, name_use);
    }
}

// Returns whether the decorator makes its function one.
static bool add_entry_point(struct project_reader *reader, const struct py_statement *decorator)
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
    const struct py_definition *function = decorator->decorated;
    const struct py_definition *owner = decorator->scope->definition;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!py_is_external(target, kinds[i].name))
            continue;
        const char *name = arena_copy(reader->arena, function->name);
        if (owner && owner->is_class)
            name = arena_printf(reader->arena, "%.*s.%s", STR_ARG(owner->name), name);
        ARENA_PUSH(reader->arena, &reader->reference->entry_points,
                   (struct entry_point){
                       name, kinds[i].kind, {decorator->scope->module->path, function->line}});
        return true;
    }
    return false;
}

void package_read(struct project_reader *reader)
{
    const char *folder = framework_folder(reader->manifest->framework);
    if (reader->manifest->is_extension)
        VEC_EACH (file, &reader->manifest->python_files)
            add_module(reader, file->path, file->module);
    else if (project_file_kind(&reader->files, str_from(folder)) == FILE_OUTSIDE)
        reader_report_unreadable(reader, folder, (struct file_location){MANIFEST_NAME, 1});
    else
        add_folder(reader, folder);
    py_read_exports(&reader->program);
    VEC_EACH (module, &reader->program.modules) {
        // Code for the device neither registers nor calls an op, and is most of many packages.
        const struct py_definition *kernel = NULL;
        VEC_EACH (statement, &(*module)->statements) {
            if (!kernel || (*statement)->scope->definition != kernel)
                add_name_uses(reader, *statement);
            if (!(*statement)->decorated)
                continue;
            bool is_kernel = add_entry_point(reader, *statement);
            if (is_kernel)
                kernel = (*statement)->decorated;
        }
    }
}
