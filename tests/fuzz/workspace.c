// Whatever a checkout's files hold, its container gets nothing beyond the project that the user is
// not asked about. The input is the files in `files`, with a form feed after each. Nothing is run.
#include "workspace/container/workspace.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "fuzz.h"
#include "scratch_folder.h"
#include "workspace/cmake/passed.h"
#include "workspace/cmake/targets.h"
#include "workspace/cmake/toolchain.h"
#include "workspace/container/devcontainer.h"
#include "workspace/container/git.h"
#include "workspace/container/spec.h"

#define REPLY "project/build/.cmake/api/v1/reply/"

static const char *const files[] = {
    "project/kernkit.toml",
    "project/.devcontainer.json",
    "project/.git",
    "main/worktrees/w/gitdir",
    "main/worktrees/w/HEAD",
    "sys/class/kfd/kfd/topology/nodes/0/properties",
    REPLY "index-1.json",
    REPLY "model",
    REPLY "cache",
    REPLY "target",
    "toolchain/first.cmake",
    "toolchain/second.cmake",
    "toolchain/.kernkit-passed",
};

// Plain JSON means what jansson says that it means.
static void check_devcontainer(const char *root, struct arena *arena)
{
    json_t *plain = json_load_file(path_join(arena, root, ".devcontainer.json"), 0, NULL);
    const char *image = NULL;
    struct error error;
    bool ok = devcontainer_image(root, &image, arena, &error);
    CHECK(!plain ||
          (ok && strcmp(text_or(image, ""), json_member_text(plain, "image", arena)) == 0));
    json_decref(plain);
}

// The first field that follows "type=bind," as an engine reads it: CSV.
static const char *source_of(const char *option, struct arena *arena)
{
    struct buffer field = {0};
    bool is_quoted = false;
    for (const char *c = option + strlen("type=bind,"); *c && (is_quoted || *c != ','); c++) {
        if (is_quoted && c[0] == '"' && c[1] == '"') {
            buffer_putc(&field, '"');
            c++;
        } else if (*c == '"') {
            is_quoted = !is_quoted;
        } else {
            buffer_putc(&field, *c);
        }
    }
    str source = str_from(buffer_finish(&field, arena));
    CHECK(str_cut_prefix(&source, "source="));
    return source.data;
}

static void check_container(const struct workspace *workspace, const char *folder)
{
    struct arena *arena = workspace->arena;
    const struct settings *settings = &workspace->settings;
    const char *root = workspace->project.root;
    const char *git = git_external_repository(root, arena);
    const char *setup = spec_setup(workspace, root);
    string_list args = {0}, changes = {0};
    size_t grants = 0;
    bool has_privileges = settings->engine != ENGINE_APPTAINER;
    CHECK(!git || strcmp(git, path_join(arena, folder, "main")) == 0);
    CHECK(char_is_word(settings->image[0]) ||
          (settings->image[0] == '/' && settings->engine == ENGINE_APPTAINER));
    CHECK(!strpbrk(spec_name(workspace), " /\n"));
    spec_run_args(workspace, root, &args);
    for (size_t i = 1; i < args.count; i++) {
        str arg = str_from(args.items[i]);
        if (strcmp(args.items[i - 1], "--mount") == 0) {
            const char *source = source_of(arg.data, arena);
            if (!path_is_within(source, root) && !(git && strcmp(source, git) == 0))
                grants++;
        }
        if ((has_privileges && (str_is(arg, "--privileged") || str_starts(arg, "--cap-add"))) ||
            str_starts(arg, "--device=") ||
            (str_is(arg, "host") && strcmp(args.items[i - 1], "--network") == 0))
            grants++;
    }
    CHECK(grants <= settings->permissions.count);
    spec_changes(setup, setup, &changes, arena);
    CHECK(!changes.count);
    VEC_FREE(&args);
}

// An architecture cannot bring another into CMake's list.
static void check_archs(const struct workspace *workspace)
{
    string_list archs = {0}, definitions = {0};
    struct error error;
    size_t listed = 0;
    CHECK(workspace_archs(workspace, &archs, &error));
    gpus_add_definitions(&archs, &definitions, workspace->arena);
    VEC_EACH (definition, &definitions) {
        str rest = str_from(*definition);
        if (!str_starts(rest, "CMAKE_"))
            continue;
        for (; rest.length; listed++)
            str_next(&rest, ';');
    }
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

// A value is only ever taken from the cache.
static void check_earlier_configuration(struct workspace *workspace, const char *parent)
{
    struct arena *arena = workspace->arena;
    const char *folder = path_join(arena, parent, "toolchain");
    const char *cache =
        arena_printf(arena, "CMAKE_TOOLCHAIN_FILE:FILEPATH=%s/first.cmake\n", folder);
    struct error error;
    CHECK(file_write_below(parent, "toolchain/CMakeCache.txt", str_from(cache), &error));
    struct buffer text = {0};
    toolchain_append_text(folder, &text, arena);
    buffer_free(&text);

    string_list *variables = &workspace->settings.environment;
    size_t count_before = variables->count;
    passed_restore_cached(&(struct builder){workspace, .folder = folder});
    for (size_t i = count_before; i < variables->count; i++)
        CHECK(strstr(cache, strrchr(variables->items[i], '=') + 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error;
    str rest = {size ? (const char *)data : "", size};
    const char *folder = scratch_folder(&arena);
    const char *root = path_join(&arena, folder, "project");
    CHECK(folder_create(root, &error) && file_write_below(folder, "dev/kfd", STR(""), &error));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        str content = str_next(&rest, '\f');
        CHECK(!content.length || file_write_below(folder, files[i], content, &error));
    }
    setenv("KERNKIT_SYSROOT", folder, true);
    setenv("HOME", folder, true);

    struct workspace workspace = {.arena = &arena, .runner = &dry_runner};
    check_devcontainer(root, &arena);
    struct overrides overrides = {0};
    if (size % 4 == 0)
        overrides.defaults = (struct workspace_defaults){
            .image = "image", .branch_name_prefix = "ck", .project_alias = "/workspace"};
    if (workspace_open(&workspace, root, &overrides, &error)) {
        check_archs(&workspace);
        if (!workspace_is_native(&workspace))
            check_container(&workspace, folder);
    }
    check_targets(&workspace);
    check_earlier_configuration(&workspace, folder);
    workspace_close(&workspace);
    CHECK(folder_remove(folder, &error));
    arena_free(&arena);
    return 0;
}
