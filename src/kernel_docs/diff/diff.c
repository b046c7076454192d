#include "kernel_docs/diff/diff.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/temporary.h"
#include "kernel_docs/extract/git.h"
#include "kernel_docs/extract/projects.h"

// Takes the next number of a version such as "1.10.2rc1", or gives 0 if none is left.
static int64_t next_number(str *version)
{
    int64_t number = 0;
    str digits = str_take(*version, strspn(version->data, "0123456789"));
    str_to_count(digits, &number);
    *version = str_drop(*version, digits.length);
    if (version->length > 1 && version->data[0] == '.' && char_is_digit(version->data[1]))
        *version = str_drop(*version, 1);
    return number;
}

// Only the numbers of the release count: "1.2rc1" and "1.2" are one version.
static bool went_up(const char *before, const char *after)
{
    if (!before || !after)
        return false;
    str old = str_from(before), new = str_from(after);
    str_cut_prefix(&old, "v");
    str_cut_prefix(&new, "v");
    while (char_is_digit(*old.data) || char_is_digit(*new.data)) {
        int64_t left = next_number(&old), right = next_number(&new);
        if (left != right)
            return right > left;
    }
    return false;
}

static const char *copy_or_null(const char *text, struct arena *arena)
{
    return text ? arena_copy(arena, str_from(text)) : NULL;
}

static void report_breaking(struct docs_diff *diff, const struct project_diff *project)
{
    const char *reason = "its version cannot be told from its files";
    if (project->before_version && project->after_version)
        reason = arena_printf(&diff->arena, "its version did not go up from %s",
                              project->before_version);
    finding_add(&diff->findings, &diff->arena,
                (struct finding){RULE_BREAKING_CHANGE, SEVERITY_ERROR, NULL, project->root, 0},
                "`%s` has %s, but %s", project->name,
                quantity_of(&diff->arena, (int64_t)project->breaking_count, "breaking change"),
                reason);
}

static void add_project(struct docs_diff *diff, const struct reference *before,
                        const struct reference *after)
{
    struct arena *arena = &diff->arena;
    struct project_diff project = {
        .name = arena_copy(arena, str_from(after->manifest.name)),
        .root = after->root,
        .before_version = copy_or_null(before->manifest.version, arena),
        .after_version = copy_or_null(after->manifest.version, arena),
        .version_went_up = went_up(before->manifest.version, after->manifest.version),
        .omission_count = MAX(before->omissions.count, after->omissions.count)};
    interface_change_list changes = {0};
    changes_find(before, after, &changes, arena);
    VEC_EACH (change, &changes)
        if (change->is_breaking)
            ARENA_PUSH(arena, &project.changes, *change);
    project.breaking_count = project.changes.count;
    VEC_EACH (change, &changes)
        if (!change->is_breaking)
            ARENA_PUSH(arena, &project.changes, *change);
    if (project.breaking_count && !project.version_went_up)
        report_breaking(diff, &project);
    ARENA_PUSH(arena, &diff->projects, project);
}

static bool compare_project(struct docs_diff *diff, const char *old_root, const char *new_root,
                            struct error *error)
{
    struct reference before = {0}, after = {0};
    struct read_options options = {.is_for_diff = true};
    bool ok = reference_read(&before, old_root, options, error);
    if (!ok)
        error_wrap(error, "in the earlier version, %s: %s", diff->before, error->message);
    options.package = before.manifest.package;
    if (ok)
        ok = reference_read(&after, new_root, options, error);
    if (ok)
        add_project(diff, &before, &after);
    reference_free(&before);
    reference_free(&after);
    return ok;
}

// A project of a collection that only one side has. No version can excuse its removal.
static void add_whole_project(struct docs_diff *diff, const char *name, const char *root,
                              enum interface_change_kind kind)
{
    bool is_removed = kind == INTERFACE_REMOVED;
    struct project_diff project = {.name = name, .root = root, .breaking_count = is_removed};
    ARENA_PUSH(&diff->arena, &project.changes,
               (struct interface_change){kind, "project", name, .is_breaking = is_removed});
    ARENA_PUSH(&diff->arena, &diff->projects, project);
    if (is_removed)
        finding_add(&diff->findings, &diff->arena,
                    (struct finding){RULE_BREAKING_CHANGE, SEVERITY_ERROR, NULL, root, 0},
                    "the project `%s` was removed", name);
}

static const char *place_in(const char *collection, const char *root, struct arena *arena)
{
    return path_relative(arena, path_absolute(arena, root), path_absolute(arena, collection));
}

// Projects are paired by their folders.
static bool compare_collections(struct docs_diff *diff, const struct project_list *old,
                                const struct project_list *new, struct error *error)
{
    struct arena *arena = &diff->arena;
    VEC_EACH (root, &new->roots) {
        const char *place = place_in(new->collection, *root, arena);
        const char *old_root = path_join(arena, old->collection, place);
        if (!file_is_listed(path_join(arena, old_root, MANIFEST_NAME)))
            add_whole_project(diff, place, *root, INTERFACE_ADDED);
        else if (!compare_project(diff, old_root, *root, error))
            return false;
    }
    VEC_EACH (root, &old->roots) {
        const char *place = place_in(old->collection, *root, arena);
        const char *new_root = path_join(arena, new->collection, place);
        if (!file_is_listed(path_join(arena, new_root, MANIFEST_NAME)))
            add_whole_project(diff, place, new_root, INTERFACE_REMOVED);
    }
    return true;
}

static bool compare_with(struct docs_diff *diff, const char *old_folder,
                         const struct project_list *new, struct error *error)
{
    struct project_list old = {0};
    if (!projects_find(&old, old_folder, &diff->arena, error))
        return error_wrap(error, "in the earlier version, %s: %s", diff->before, error->message);
    if (!old.collection != !new->collection)
        return error_set(error, "cannot compare one project with a folder of projects; %s is %s",
                         diff->before, old.collection ? "a folder of them" : "one");
    if (new->collection)
        return compare_collections(diff, &old, new, error);
    return compare_project(diff, old.roots.items[0], new->roots.items[0], error);
}

bool docs_diff_run(struct docs_diff *diff, const char *path, const char *before,
                   struct error *error)
{
    *diff = (struct docs_diff){.before = before};
    struct arena *arena = &diff->arena;
    struct project_list projects = {0};
    if (!projects_find(&projects, path, arena, error))
        return false;
    const char *folder = text_or(projects.collection, projects.roots.items[0]);
    diff->folder_name = path_name(str_from(path_absolute(arena, folder))).data;
    if (file_is_folder(before))
        return compare_with(diff, before, &projects, error);
    const char *made = temporary_folder(NULL, "kernkit-docs", arena, error);
    if (!made)
        return false;
    const char *scratch = path_absolute(arena, made);
    // The folder's name may be that of the package.
    const char *target = arena_printf(arena, "%s/tree/%s", scratch, diff->folder_name);
    bool ok = git_export(folder, before, scratch, target, arena, error) &&
              compare_with(diff, target, &projects, error);
    temporary_remove(made);
    return ok;
}
