#include "build_time/fix/candidates.h"

#include "build_time/fix/cmake_edit.h"
#include "build_time/fix/include_edits.h"
#include "build_time/fix/project_files.h"
#include "common/base/argv.h"

static void add_manual(struct fix_session *session, const struct advice *advice)
{
    struct fix_change change = {
        .rule = advice->rule->name,
        .title = advice->title,
        .reason = advice->change,
        .state = CHANGE_MANUAL,
        .unit_count = advice->units.count,
        .estimate_ns = advice->cpu_ns > 0 ? advice->cpu_ns : advice->wall_ns,
    };
    if (advice->file)
        ARENA_PUSH(session->arena, &change.files, fix_relative_path(session, advice->file));
    ARENA_PUSH(session->arena, &session->result->changes, change);
}

// A new source would have to be added to the build.
static bool is_writable(const struct fix_session *session, const struct edit *edit)
{
    VEC_EACH (replacement, &edit->replacements)
        if (project_file_objection(session, replacement->path))
            return false;
    VEC_EACH (file, &edit->new_files) {
        str extension = path_extension(str_from(file->path));
        if (project_file_objection(session, file->path) || fix_is_source_extension(extension))
            return false;
    }
    return edit->replacements.count > 0;
}

static void add_advice(struct fix_session *session, const struct advice *advice)
{
    struct candidate candidate = {
        .rule = advice->rule->name, .advice = advice, .estimate_ns = advice->cpu_ns};
    edit_list edits = {0};
    if (!advice->rule->is_trade_off)
        edits = advice_edits(session->profile, advice, session->arena);
    VEC_EACH (edit, &edits) {
        if (edit_changes_flags(edit) && !cmake_edit_write(session, advice, edit))
            continue;
        if (is_writable(session, edit))
            ARENA_PUSH(session->arena, &candidate.edits, *edit);
    }
    if (candidate.edits.count)
        ARENA_PUSH(session->arena, &session->candidates, candidate);
    else
        add_manual(session, advice);
}

// Flags come last, so that a precompiled header is made from the headers as they will be.
static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    int order =
        COMPARE(edit_changes_flags(first->edits.items), edit_changes_flags(second->edits.items));
    if (!order)
        order = COMPARE(second->priority_ns, first->priority_ns);
    if (!order)
        order = strcmp(first->edits.items[0].title, second->edits.items[0].title);
    return order;
}

// Most includes that the search tries turn out to be needed. The advice on includes comes before
// them all, since it was worked out for the files as they are.
void candidates_sort(struct fix_session *session)
{
    int64_t search_ns = 0;
    VEC_EACH (candidate, &session->candidates) {
        candidate->priority_ns = candidate->estimate_ns / (candidate->advice ? 1 : 4);
        if (!candidate->advice)
            search_ns = MAX(search_ns, candidate->priority_ns);
    }
    VEC_EACH (candidate, &session->candidates)
        if (candidate->advice && edit_changes_only_includes(candidate->edits.items))
            candidate->priority_ns += search_ns;
    VEC_SORT(&session->candidates, compare_candidates);
}

static bool check_files(struct fix_session *session, const string_list *files, struct error *error)
{
    string_list changed = {0};
    VEC_EACH (file, files) {
        if (project_file_objection(session, *file) || argv_contains(&changed, *file))
            continue;
        if (session->options->will_apply &&
            !project_file_check_unchanged(session->profile, *file, error))
            return false;
        if (!project_file_changed_since(session->profile, *file))
            continue;
        ARENA_PUSH(session->arena, &changed, *file);
        const struct finding finding = {.rule = RULE_CHANGED_SINCE_PROFILE,
                                        .severity = SEVERITY_WARNING,
                                        .file = fix_relative_path(session, *file)};
        finding_add(&session->result->findings, session->arena, finding,
                    "it has changed since the profile, so changes to it may have been missed.");
    }
    return true;
}

bool candidates_find(struct fix_session *session, struct error *error)
{
    string_list files = {0};
    struct advice_list advice = advice_find(session->profile, session->arena);
    VEC_EACH (item, &advice) {
        add_advice(session, item);
        if (item->file && item->rule->write_edits)
            ARENA_PUSH(session->arena, &files, item->file);
    }
    candidates_search_includes(session, &files);
    return check_files(session, &files, error);
}
