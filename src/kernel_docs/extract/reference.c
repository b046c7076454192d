#include "common/base/path.h"
#include "kernel_docs/extract/reader.h"

void reader_note_gap(struct reader *reader)
{
    ARENA_PUSH(reader->arena, &reader->reference->gaps, *VEC_LAST(&reader->reference->findings));
}

void reader_lose_track(struct reader *reader, struct place place, const char *cause)
{
    REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, place,
           "%s, so what is registered here is unknown", cause);
    reader_note_gap(reader);
    reader->may_lack_defs = reader->may_lack_impls = true;
}

bool reader_read_file(struct reader *reader, const char *path, struct place mention, str *text)
{
    struct error error;
    enum file_kind kind = project_file_kind(&reader->files, str_from(path));
    if (kind == FILE_REGULAR &&
        project_file_read(&reader->files, path, reader->arena, text, &error))
        return true;
    *text = STR("");
    if (kind == FILE_REGULAR) {
        reader->files.trouble =
            arena_printf(reader->arena, "%s %s", path_join(reader->arena, reader->files.root, path),
                         error.message);
        return false;
    }
    if (kind == FILE_OUTSIDE)
        REPORT(reader, RULE_OUTSIDE_PROJECT, SEVERITY_ERROR, mention,
               "`%s` leads outside the project, and is not read", path);
    else if (kind == FILE_ABSENT)
        REPORT(reader, RULE_MISSING_SOURCE, SEVERITY_ERROR, mention, "`%s` does not exist%s", path,
               strpbrk(path, "*?") ? "; the builder takes paths, not patterns" : "");
    else
        REPORT(reader, RULE_UNREADABLE, SEVERITY_ERROR, mention, "`%s` is not a regular file",
               path);
    reader_note_gap(reader);
    return false;
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a, *right = b;
    int order = strcmp(left->file, right->file);
    order = order ? order : COMPARE(left->line, right->line);
    return order ? order : strcmp(left->message, right->message);
}

// Each backend's pass finds the same things.
static void put_in_order(finding_list *findings)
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
    struct reader reader = {.reference = reference,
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
        put_in_order(&reference->findings);
        put_in_order(&reference->gaps);
    }
    if (reader.files.trouble)
        ok = error_set(error, "%s", reader.files.trouble);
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
