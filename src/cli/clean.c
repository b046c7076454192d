#include "cli/building.h"
#include "cli/profile_folder.h"
#include "cli/terminal.h"
#include "workspace/container/container.h"

static const struct command_option options[] = {
    {"all", 0, NULL, .help = "also remove the container, and its HOME"},
    {0},
};

static bool remove_container(struct workspace *workspace, string_list *removed, struct error *error)
{
    return (workspace_is_native(workspace) && !container_adopt_engine(workspace)) ||
           (workspace->runner->remove_containers(workspace, removed, error) &&
            container_forget(workspace, removed, error));
}

static bool report(const struct building *building, const string_list *removed,
                   const string_list *kept, struct error *error)
{
    if (building->output.format == FORMAT_JSON)
        return output_json(&building->output,
                           json_pack("{si so so so*}", "schema", 1, "removed", json_texts(removed),
                                     "kept", json_texts(kept), "commands",
                                     workspace_is_dry_run(&building->workspace)
                                         ? json_texts(&building->workspace.plan)
                                         : NULL),
                           error);
    struct buffer text = {0};
    VEC_EACH (path, removed)
        buffer_printf(&text, "%s %s\n",
                      workspace_is_dry_run(&building->workspace) ? "Would remove" : "Removed",
                      *path);
    VEC_EACH (path, kept)
        buffer_printf(&text, "Kept %s, which kernkit did not make\n", *path);
    buffer_puts(&text, text.length ? "" : "There is nothing to remove\n");
    return output_text(&building->output, &text, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct building building;
    string_list removed = {0}, kept = {0};
    const char *profile = NULL;
    bool ok = building_begin(&building, context, arguments, error) &&
              arguments_expect_none(arguments, error) &&
              (profile = profile_folder_find(arguments, building.workspace.project.root,
                                             context->arena, error)) &&
              (!arguments_value(arguments, "all") ||
               remove_container(&building.workspace, &removed, error)) &&
              builder_clean(&building.builder, profile, &removed, &kept, error) &&
              report(&building, &removed, &kept, error);
    VEC_FREE(&removed);
    VEC_FREE(&kept);
    return building_end(&building, ok);
}

const struct command command_clean = {
    .name = "clean",
    .summary = "Remove what kernkit has made",
    .usage = "[OPTIONS]",
    .description = "That is the build folder if kernkit created it, the last profile and the log. "
                   "A folder that you made yourself is kept.",
    .examples = (const struct example[]){{"kernkit clean --all", "the container too"}, {0}},
    .options = (const struct command_option *const[]){options, folder_options, workspace_options,
                                                      dry_options, output_options, NULL},
    .schema = "workspace#clean",
    .effect = EFFECT_REMOVES,
    .run = run,
};
