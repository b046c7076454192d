// kernkit start, stop and status
#include "workspace/container/engine.h"

#include "cli/terminal.h"
#include "cli/workspace.h"
#include "common/base/argv.h"

static const struct command_option start_options[] = {
    {"pull", 0, NULL, .help = "download the image if the engine does not have it"},
    {0},
};

struct status_report {
    const char *state;
    struct container container;
    string_list archs, changes;
};

static json_t *report_json(const struct workspace *workspace, const struct status_report *report)
{
    return json_pack("{si so ss so so so so so so}", "schema", 1, "root",
                     json_text_or_null(workspace->project.root), "engine",
                     engine_names[workspace->settings.engine], "image",
                     json_text_or_null(workspace->settings.image), "state",
                     json_text_or_null(report->state), "container",
                     json_text_or_null(report->container.name), "id",
                     json_text_or_null(report->container.id), "archs", json_texts(&report->archs),
                     "changes", json_texts(&report->changes));
}

static bool write_document(const struct workspace *workspace, const struct status_report *report,
                           const struct output *output, struct error *error)
{
    struct document document = {.title = "Workspace"};
    struct arena *arena = &document.arena;
    struct table *facts = document_facts(&document);
    table_fact(facts, "Project", "%s", prose_code(arena, str_from(workspace->project.root)));
    if (workspace_is_native(workspace)) {
        table_fact(facts, "Engine", "native: commands run on this machine");
    } else {
        table_fact(facts, "Engine", "%s", engine_names[workspace->settings.engine]);
        if (workspace->daemon_host)
            table_fact(facts, "Host", "%s", prose_code(arena, str_from(workspace->daemon_host)));
        table_fact(facts, "Image", "%s", prose_code(arena, str_from(workspace->settings.image)));
        if (report->container.id)
            table_fact(facts, "Container", "%s, %s",
                       prose_code(arena, str_from(report->container.name)), report->state);
        else if (engine_keeps_container(workspace))
            table_fact(facts, "Container", "none; the next command starts it");
        else
            table_fact(facts, "Container", "each command starts its own");
    }
    if (report->archs.count)
        table_fact(facts, "GPU", "%s", argv_join(&report->archs, arena));
    else if (workspace->daemon_host && !report->container.id)
        table_fact(facts, "GPU", "not known until the container starts");
    else
        table_fact(facts, "GPU", "none; the project chooses its architectures");
    VEC_EACH (change, &report->changes)
        table_fact(facts, "Out of date", "%s", *change);
    return output_document(output, &document, error);
}

static bool inspect(struct workspace *workspace, struct status_report *report, struct error *error)
{
    report->state = "native";
    if (!workspace_is_native(workspace)) {
        if (engine_keeps_container(workspace) &&
            !engine_of(workspace)->inspect(workspace, &report->container, &report->changes, error))
            return false;
        report->state = text_or(report->container.state, "absent");
    }
    return workspace_archs(workspace, &report->archs, error);
}

static bool write_status(struct workspace *workspace, const struct output *output,
                         struct error *error)
{
    if (workspace_is_dry_run(workspace))
        return true;
    struct status_report report = {0};
    bool ok = inspect(workspace, &report, error);
    if (ok && output->format == FORMAT_JSON)
        ok = output_json(output, report_json(workspace, &report), error);
    else if (ok)
        ok = write_document(workspace, &report, output, error);
    VEC_FREE(&report.archs);
    VEC_FREE(&report.changes);
    return ok;
}

static bool start(struct workspace *workspace, const struct output *output, struct error *error)
{
    return workspace_prepare(workspace, error) && write_status(workspace, output, error);
}

static bool remove_containers(struct workspace *workspace, string_list *names, struct error *error)
{
    enum engine_kind configured = workspace->settings.engine;
    if (!engine_select(workspace))
        return true;
    bool ok = workspace->runner->remove_containers(workspace, false, names, error);
    workspace->settings.engine = configured;
    return ok;
}

// As text, the messages say enough. Other formats get the status too.
static bool stop(struct workspace *workspace, const struct output *output, struct error *error)
{
    string_list names = {0};
    if (!remove_containers(workspace, &names, error)) {
        VEC_FREE(&names);
        return false;
    }
    VEC_EACH (name, &names)
        terminal_message("Removed the container %s", *name);
    if (!names.count && !workspace_is_dry_run(workspace))
        terminal_message("There is no container to stop");
    VEC_FREE(&names);
    if (output->format == FORMAT_TEXT)
        return true;
    return write_status(workspace, output, error);
}

typedef bool container_action(struct workspace *workspace, const struct output *output,
                              struct error *error);

static int run(struct context *context, const struct arguments *arguments, container_action *action,
               struct error *error)
{
    struct output output;
    if (!arguments_expect_none(arguments, error) ||
        !output_choose(&output, context, arguments, error))
        return EXIT_USAGE;
    struct workspace workspace;
    bool ok = workspace_begin(&workspace, NULL, context, arguments, error) &&
              action(&workspace, &output, error);
    return workspace_end(&workspace, &output, ok ? EXIT_SUCCESS : EXIT_USAGE);
}

static int run_start(struct context *context, const struct arguments *arguments,
                     struct error *error)
{
    return run(context, arguments, start, error);
}

static int run_stop(struct context *context, const struct arguments *arguments, struct error *error)
{
    return run(context, arguments, stop, error);
}

static int run_status(struct context *context, const struct arguments *arguments,
                      struct error *error)
{
    return run(context, arguments, write_status, error);
}

const struct command command_start = {
    .name = "start",
    .summary = "Start the project's container",
    .usage = "[OPTIONS]",
    .description = "Other commands start it automatically when they need it. A container whose "
                   "image or settings have changed is stopped and kept.",
    .examples = (const struct example[]){{"kernkit start --image rocm/dev-ubuntu-24.04 --pull",
                                          "download an image and start it"},
                                         {0}},
    .options = (const struct command_option *const[]){start_options, workspace_options, dry_options,
                                                      output_options, NULL},
    .schema = "workspace#start",
    .effect = EFFECT_RUNS,
    .run = run_start,
};

const struct command command_stop = {
    .name = "stop",
    .summary = "Remove the project's container",
    .usage = "[OPTIONS]",
    .description = "Commands that are running in it are ended. The project, its build folder and "
                   "the container's HOME are kept.",
    .examples =
        (const struct example[]){{"kernkit stop", "remove this checkout's containers"}, {0}},
    .options = (const struct command_option *const[]){workspace_options, dry_options,
                                                      output_options, NULL},
    .schema = "workspace#stop",
    .effect = EFFECT_REMOVES,
    .run = run_stop,
};

const struct command command_status = {
    .name = "status",
    .summary = "Show where the project's commands run",
    .usage = "[OPTIONS]",
    .description = "Also reports whether the container's image or settings are out of date. It "
                   "starts nothing.",
    .examples =
        (const struct example[]){{"kernkit status", "show the engine, image, container and GPU"},
                                 {0}},
    .options = (const struct command_option *const[]){workspace_options, output_options, NULL},
    .schema = "workspace#status",
    .effect = EFFECT_READS,
    .run = run_status,
};
