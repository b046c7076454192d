// kernkit clean
#include "cli/building.h"
#include "cli/profile_folder.h"
#include "cli/terminal.h"
#include "workspace/container/engine.h"

static const struct command_option options[] = {
    {"all", 0, NULL, .help = "also remove the containers, kept ones too, and their HOME"},
    {0},
};

static bool remove_container(struct workspace *workspace, string_list *removed, struct error *error)
{
    if (!engine_select(workspace))
        return true;
    return workspace->runner->remove_containers(workspace, true, removed, error) &&
           engine_remove_state(workspace, removed, error);
}

static bool report(const struct building *building, const string_list *removed,
                   const string_list *kept, struct error *error)
{
    bool is_dry_run = workspace_is_dry_run(&building->workspace);
    if (building->output.format == FORMAT_JSON) {
        json_t *result = json_pack("{si so so}", "schema", 1, "removed", json_texts(removed),
                                   "kept", json_texts(kept));
        if (is_dry_run)
            json_object_set_new(result, "commands", json_texts(&building->workspace.plan));
        return output_json(&building->output, result, error);
    }
    struct buffer text = {0};
    VEC_EACH (path, removed)
        buffer_printf(&text, "%s %s\n", is_dry_run ? "Would remove" : "Removed", *path);
    VEC_EACH (path, kept)
        buffer_printf(&text, "Kept %s, which kernkit did not create\n", *path);
    if (!text.length)
        buffer_puts(&text, "There is nothing to remove\n");
    return output_text(&building->output, &text, error);
}

static bool clean(struct building *building, const struct arguments *arguments,
                  string_list *removed, string_list *kept, struct error *error)
{
    struct workspace *workspace = &building->workspace;
    if (!arguments_expect_none(arguments, error))
        return false;
    const char *profile =
        profile_folder_find(arguments, workspace->project.root, workspace->arena, error);
    if (!profile)
        return false;
    if (arguments_value(arguments, "all") && !remove_container(workspace, removed, error))
        return false;
    return builder_clean(&building->builder, profile, removed, kept, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct building building;
    string_list removed = {0}, kept = {0};
    bool ok = building_begin(&building, context, arguments, error) &&
              clean(&building, arguments, &removed, &kept, error) &&
              report(&building, &removed, &kept, error);
    VEC_FREE(&removed);
    VEC_FREE(&kept);
    return building_end(&building, ok);
}

const struct command command_clean = {
    .name = "clean",
    .summary = "Remove the files that kernkit created",
    .usage = "[OPTIONS]",
    .description = "Removes the last profile, the log, and the build folder if kernkit created it. "
                   "A folder that you created yourself is kept.",
    .examples = (const struct example[]){{"kernkit clean --all", "remove the container too"}, {0}},
    .options = (const struct command_option *const[]){options, folder_options, workspace_options,
                                                      dry_options, output_options, NULL},
    .schema = "workspace#clean",
    .effect = EFFECT_REMOVES,
    .run = run,
};
