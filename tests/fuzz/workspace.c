// Whatever a checkout's files hold, its container gets nothing beyond the project that the user is
// not asked about. The input is the files in `files`, with a form feed after each. Nothing is run.
#include "workspace/container/workspace.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "fuzz.h"
#include "scratch_folder.h"
#include "workspace/cmake/targets.h"
#include "workspace/container/devcontainer.h"
#include "workspace/container/git.h"
#include "workspace/container/recipe.h"

#define REPLY "project/build/.cmake/api/v1/reply/"

static const char *const files[] = {
    "project/kernkit.toml",  "project/.devcontainer.json",
    "project/.git",          "main/worktrees/w/gitdir",
    "main/worktrees/w/HEAD", "sys/class/kfd/kfd/topology/nodes/0/properties",
    REPLY "index-1.json",    REPLY "model",
    REPLY "cache",           REPLY "target",
};

// Plain JSON means what jansson says that it means.
static void check_devcontainer(const char *root, struct arena *arena)
{
    json_t *plain = json_load_file(path_join(arena, root, ".devcontainer.json"), 0, NULL);
    const char *image = NULL;
    struct error error;
    bool ok = devcontainer_image(root, &image, arena, &error);
    CHECK(!plain ||
          (ok && strcmp(image ? image : "", json_member_text(plain, "image", arena)) == 0));
    json_decref(plain);
}

// The first field that follows "type=bind," as an engine reads it: CSV.
static const char *source_of(const char *option, struct arena *arena)
{
    struct buffer field = {0};
    bool is_quoted = false;
    for (const char *c = option + strlen("type=bind,"); *c && (is_quoted || *c != ','); c++) {
        if (*c == '"' && !(is_quoted && c[1] == '"'))
            is_quoted = !is_quoted;
        else
            buffer_putc(&field, *(c += *c == '"'));
    }
    str source = str_from(buffer_finish(&field, arena));
    CHECK(str_cut_prefix(&source, "source="));
    return source.data;
}

static void check_container(const struct workspace *workspace, const char *folder)
{
    struct arena *arena = workspace->arena;
    const struct settings *settings = &workspace->settings;
    const char *root = workspace->project.root, *git = git_outside_folder(root, arena),
               *setup = recipe_setup(workspace, root);
    string_list words = {0}, changes = {0};
    size_t reaches = 0;
    CHECK(!git || strcmp(git, path_join(arena, folder, "main")) == 0);
    CHECK(char_is_word(settings->image[0]) && !strpbrk(recipe_name(workspace), " /\n"));
    recipe_command(workspace, root, &words);
    for (size_t i = 1; i < words.count; i++) {
        str word = str_from(words.items[i]);
        if (strcmp(words.items[i - 1], "--mount") == 0) {
            const char *source = source_of(word.data, arena);
            reaches += !path_is_within(source, root) && !(git && strcmp(source, git) == 0);
        }
        reaches += str_is(word, "--privileged") || str_starts(word, "--cap-add") ||
                   str_starts(word, "--device=") ||
                   (str_is(word, "host") && strcmp(words.items[i - 1], "--network") == 0);
    }
    CHECK(reaches <= settings->permissions.count);
    recipe_changes(setup, setup, &changes, arena);
    CHECK(!changes.count);
    VEC_FREE(&words);
}

// An architecture cannot bring another into CMake's list.
static void check_archs(const struct workspace *workspace)
{
    string_list archs = {0}, definitions = {0};
    struct error error;
    size_t listed = 0;
    CHECK(workspace_archs(workspace, &archs, &error));
    gpus_define(&archs, &definitions, workspace->arena);
    VEC_EACH (definition, &definitions)
        for (str rest = str_from(*definition);
             str_starts(str_from(*definition), "CMAKE_") && rest.length; listed++)
            str_next(&rest, ';');
    CHECK(listed == archs.count);
    VEC_FREE(&archs);
    VEC_FREE(&definitions);
}

static void check_targets(struct workspace *workspace)
{
    struct builder builder = {
        workspace, .folder = path_join(workspace->arena, workspace->project.root, "build")};
    target_list targets = {0};
    struct error error;
    CHECK(targets_read(&builder, &targets, &error));
    VEC_EACH (target, &targets) {
        const char *program = targets_program(&builder, &targets, target->name);
        CHECK(targets_find(&targets, target->name) && (!program || program[0] == '/'));
    }
    VEC_FREE(&targets);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error;
    str rest = {size ? (const char *)data : "", size};
    const char *folder = scratch_folder(&arena), *root = path_join(&arena, folder, "project");
    CHECK(folder_create(root, &error) && file_write_below(folder, "dev/kfd", STR(""), &error));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        str content = str_next(&rest, '\f');
        CHECK(!content.length || file_write_below(folder, files[i], content, &error));
    }
    setenv("KERNKIT_SYSROOT", folder, true);
    setenv("HOME", folder, true);

    struct workspace workspace = {.arena = &arena, .runner = &dry_runner};
    check_devcontainer(root, &arena);
    struct wishes wishes = {0};
    if (size % 4 == 0)
        wishes.defaults = (struct workspace_defaults){
            .image = "image", .branch_name_prefix = "ck", .project_alias = "/workspace"};
    if (workspace_open(&workspace, root, &wishes, &error)) {
        check_archs(&workspace);
        if (!workspace_is_native(&workspace))
            check_container(&workspace, folder);
    }
    check_targets(&workspace);
    workspace_close(&workspace);
    CHECK(folder_remove(folder, &error));
    arena_free(&arena);
    return 0;
}
