// Runs the steps that read a project, and has the helpers with which they report problems.
#include "common/base/path.h"
#include "kernel_docs/extract/reader.h"

void reader_note_omission(struct project_reader *reader)
{
    ARENA_PUSH(reader->arena, &reader->reference->omissions,
               *VEC_LAST(&reader->reference->findings));
}

void reader_assume_missed_ops(struct project_reader *reader)
{
    reader->has_unknown_defs = true;
    reader->has_unknown_impls = true;
}

void reader_report_unresolved(struct project_reader *reader, struct file_location location,
                              const char *cause)
{
    REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, location,
           "%s, so what is registered here is unknown", cause);
    reader_note_omission(reader);
    reader_assume_missed_ops(reader);
}

void reader_report_unreadable(struct project_reader *reader, const char *path,
                              struct file_location listed_at)
{
    enum file_kind kind = project_file_kind(&reader->files, str_from(path));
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

bool reference_read(struct reference *reference, const char *root, struct error *error)
{
    *reference = (struct reference){.root = root};
    struct arena *arena = &reference->arena;
    struct project_reader reader = {.reference = reference,
                                    .manifest = &reference->manifest,
                                    .arena = arena,
                                    .files = project_files_open(root, arena),
                                    .program.arena = arena};
    bool ok = manifest_read(&reference->manifest, &reader.files, &reference->findings, error);
    if (ok) {
        sources_read(&reader);
        includes_resolve(&reader);
        registrations_find(&reader);
        package_read(&reader);
        python_ops_find(&reader);
        ops_assemble(&reader);
        api_read(&reader);
        op_uses_check(&reader);
        sort_unique(&reference->findings);
        sort_unique(&reference->omissions);
    }
    if (reader.files.read_error)
        ok = error_set(error, "%s", reader.files.read_error);
    py_program_free(&reader.program);
    map_free(&reader.source_ids);
    map_free(&reader.candidate_ids);
    project_files_close(&reader.files);
    return ok;
}

void reference_free(struct reference *reference)
{
    arena_free(&reference->arena);
}
