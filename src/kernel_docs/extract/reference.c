// Runs the steps that read a project, and has the helpers with which they report problems.
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/suggest.h"
#include "kernel_docs/extract/extension.h"
#include "kernel_docs/extract/reader.h"

enum {
    MAX_EXCUSES_TRIED = 200,
    MAX_SUGGESTION_WORK = 200 * 1000, // names that are compared, for all findings together
};

void reader_note_omission(struct project_reader *reader)
{
    ARENA_PUSH(reader->arena, &reader->reference->omissions,
               *VEC_LAST(&reader->reference->findings));
}

void reader_assume_missed_ops(struct project_reader *reader, struct file_location location)
{
    ARENA_PUSH(reader->arena, &reader->unknowns,
               (struct unknown_code){location, UINT32_MAX, NULL, STR("")});
}

const char *reader_excuse(const struct project_reader *reader, uint32_t kinds, struct op_name name)
{
    // The later ones are single registrations, and so the likelier.
    for (size_t i = 0; i < reader->unknowns.count; i++) {
        const struct unknown_code *code = VEC_LAST(&reader->unknowns) - i;
        bool may_match = code->kinds & kinds &&
                         (!code->namespace || str_is(name.namespace, code->namespace)) &&
                         str_equal(str_take(name.name, code->prefix.length), code->prefix);
        if (may_match || i == MAX_EXCUSES_TRIED)
            return arena_printf(reader->arena, ", unless %s:%u registers that", code->location.file,
                                code->location.line);
    }
    return "";
}

bool reader_may_suggest(struct project_reader *reader, size_t candidate_count)
{
    reader->suggestion_work += candidate_count;
    return reader->suggestion_work <= MAX_SUGGESTION_WORK;
}

const char *reader_suggest_op(struct project_reader *reader, str name, bool is_unimplemented)
{
    struct suggestion suggestion = {.typed = name};
    if (!reader_may_suggest(reader, reader->reference->ops.count))
        return "";
    VEC_EACH (op, &reader->reference->ops)
        if (!str_is(name, op->name) && (!is_unimplemented || !op->implementations.count))
            suggestion_offer(&suggestion, op->name);
    return suggestion_hint(&suggestion, reader->arena);
}

void reader_report_unresolved(struct project_reader *reader, struct file_location location,
                              const char *cause)
{
    REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, location,
           "%s, so what is registered here is unknown", cause);
    reader_note_omission(reader);
    reader_assume_missed_ops(reader, location);
}

void reader_report_unreadable(struct project_reader *reader, const char *path,
                              struct file_location listed_at)
{
    enum file_kind kind = project_file_kind(&reader->files, str_from(path));
    map_put(&reader->reference->file_states, hash_key(str_from(path)), SOURCE_UNREADABLE);
    if (kind == FILE_OUTSIDE)
        REPORT(reader, RULE_OUTSIDE_PROJECT, SEVERITY_ERROR, listed_at,
               "`%s` leads outside the project, and is not read", path);
    else if (kind == FILE_ABSENT)
        REPORT(reader, RULE_MISSING_SOURCE, SEVERITY_ERROR, listed_at, "`%s` does not exist%s",
               path, strpbrk(path, "*?") ? "; the builder takes paths, not patterns" : "");
    else
        REPORT(reader, RULE_UNREADABLE, SEVERITY_ERROR, listed_at, "`%s` is not a regular file",
               path);
    reader_note_omission(reader);
}

bool reader_read_file(struct project_reader *reader, const char *path,
                      struct file_location listed_at, str *text)
{
    struct error error;
    if (project_file_kind(&reader->files, str_from(path)) != FILE_REGULAR)
        reader_report_unreadable(reader, path, listed_at);
    else if (project_file_read(&reader->files, path, reader->arena, text, &error))
        return true;
    else
        reader->files.read_error =
            arena_printf(reader->arena, "%s %s", path_join(reader->arena, reader->files.root, path),
                         error.message);
    *text = STR("");
    return false;
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a, *right = b;
    int order = strcmp(left->file, right->file);
    if (order)
        return order;
    if (left->line != right->line)
        return COMPARE(left->line, right->line);
    return strcmp(left->message, right->message);
}

// The pass for each backend reports the same findings, so duplicates are removed.
static void sort_unique(finding_list *findings)
{
    size_t kept = 0;
    VEC_SORT(findings, compare_findings);
    VEC_EACH (finding, findings)
        if (!kept || compare_findings(finding, &findings->items[kept - 1]) != 0)
            findings->items[kept++] = *finding;
    findings->count = kept;
}

static void run_steps(struct project_reader *reader)
{
    bool is_extension = reader->manifest->is_extension;
    sources_read(reader);
    includes_resolve(reader);
    registrations_find(reader);
    package_read(reader);
    python_ops_find(reader);
    if (is_extension)
        extension_find_backends(reader);
    ops_assemble(reader);
    if (is_extension) {
        extension_name_namespaces(reader);
        extension_find_version(reader);
    }
    ops_check(reader);
    imports_check(reader);
    api_read(reader);
    op_uses_check(reader);
    sort_unique(&reader->reference->findings);
    sort_unique(&reader->reference->omissions);
}

static bool is_empty_extension(const struct reference *reference)
{
    return reference->manifest.is_extension && !reference->ops.count &&
           !reference->python_ops.count && !reference->classes.count &&
           !reference->entry_points.count && !reference->omissions.count;
}

bool reference_read(struct reference *reference, const char *root, struct read_options options,
                    struct error *error)
{
    *reference = (struct reference){.root = root};
    struct arena *arena = &reference->arena;
    struct project_reader reader = {.reference = reference,
                                    .manifest = &reference->manifest,
                                    .arena = arena,
                                    .files = project_files_open(root, arena),
                                    .is_for_diff = options.is_for_diff,
                                    .program.arena = arena};
    bool ok;
    if (file_is_listed(path_join(arena, root, MANIFEST_NAME)))
        ok = manifest_read(&reference->manifest, &reader.files, &reference->findings, error);
    else
        ok = extension_read(&reference->manifest, &reader.files, options, error);
    if (ok)
        run_steps(&reader);
    if (ok && is_empty_extension(reference))
        ok = error_set(error,
                       "there is no " MANIFEST_NAME
                       " in %s or below it, and no op or kernel in its sources",
                       reader.files.real_root);
    if (reader.files.read_error)
        ok = error_set(error, "%s", reader.files.read_error);
    py_program_free(&reader.program);
    map_free(&reader.source_ids);
    map_free(&reader.candidate_ids);
    map_free(&reader.op_list_ids);
    map_free(&reader.namespaces);
    map_free(&reader.guards);
    project_files_close(&reader.files);
    return ok;
}

void reference_free(struct reference *reference)
{
    map_free(&reference->file_states);
    arena_free(&reference->arena);
}
