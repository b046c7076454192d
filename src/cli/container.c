// start, stop and status.
#include "workspace/container/container.h"

#include "cli/terminal.h"
#include "cli/workspace.h"
#include "common/base/argv.h"

static const struct command_option start_options[] = {
    {"pull", 0, NULL, .help = "fetch the image if the engine does not have it"},
    {0},
};

struct report {
    const char *state;
    struct container container;
    string_list archs, changes;
};

static json_t *report_json(const struct workspace *workspace, const struct report *report)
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

static void describe(const struct workspace *workspace, const struct report *report,
                     struct document *document)
{
    struct arena *arena = &document->arena;
    document->title = "Workspace";
    struct table *facts = document_facts(document);
    table_fact(facts, "Project", "%s", prose_code(arena, str_from(workspace->project.root)));
    table_fact(facts, "Engine", "%s%s", engine_names[workspace->settings.engine],
               workspace_is_native(workspace) ? ": commands run on this machine" : "");
    if (!workspace_is_native(workspace))
        table_fact(facts, "Image", "%s", prose_code(arena, str_from(workspace->settings.image)));
    if (report->container.id)
        table_fact(facts, "Container", "%s, %s",
                   prose_code(arena, str_from(report->container.name)), report->state);
    else if (!workspace_is_native(workspace))
        table_fact(facts, "Container", "none; the next command starts it");
    table_fact(facts, "GPU", "%s",
               report->archs.count ? argv_join(&report->archs, arena)
                                   : "none; the project chooses");
    VEC_EACH (change, &report->changes)
        table_fact(facts, "Out of date", "%s", *change);
}

static bool write_status(struct workspace *workspace, const struct output *output,
                         struct error *error)
{
    struct report report = {.state = "native"};
    bool ok = workspace_archs(workspace, &report.archs, error);
    if (ok && !workspace_is_native(workspace)) {
        ok = container_inspect(workspace, &report.container, &report.changes, error);
        report.state = report.container.id ? report.container.state : "absent";
    }
    struct document document = {0};
    if (ok && output->format != FORMAT_JSON)
        describe(workspace, &report, &document);
    ok = ok && (output->format == FORMAT_JSON
                    ? output_json(output, report_json(workspace, &report), error)
                    : output_document(output, &document, error));
    VEC_FREE(&report.archs);
    VEC_FREE(&report.changes);
    return ok;
}

static bool stop(struct workspace *workspace, struct error *error)
{
    string_list names = {0};
    enum engine engine = workspace->settings.engine;
    bool ok = (workspace_is_native(workspace) && !container_adopt_engine(workspace)) ||
              workspace->runner->remove_containers(workspace, &names, error);
    workspace->settings.engine = engine;
    VEC_EACH (name, &names)
        if (ok)
            terminal_say("Removed the container %s", *name);
    if (ok && !names.count && !workspace_is_dry_run(workspace))
        terminal_say("There is no container to stop");
    VEC_FREE(&names);
    return ok;
}

// `act` may be null. Text is written only where it is the point, or a program asks for it.
static int run(struct context *context, const struct arguments *arguments,
               bool (*act)(struct workspace *, struct error *), struct error *error)
{
    struct workspace workspace = {0};
    struct output output = {.context = context};
    bool ok = arguments_expect_none(arguments, error) &&
              output_choose(&output, context, arguments, error) &&
              workspace_begin(&workspace, NULL, context, arguments, error) &&
              (!act || act(&workspace, error));
    if (ok && !workspace_is_dry_run(&workspace) && (act != stop || output.format != FORMAT_TEXT))
        ok = write_status(&workspace, &output, error);
    return workspace_end(&workspace, &output, ok ? EXIT_SUCCESS : EXIT_USAGE);
}

static int run_start(struct context *context, const struct arguments *arguments,
                     struct error *error)
{
    return run(context, arguments, workspace_prepare, error);
}

static int run_stop(struct context *context, const struct arguments *arguments, struct error *error)
{
    return run(context, arguments, stop, error);
}

static int run_status(struct context *context, const struct arguments *arguments,
                      struct error *error)
{
    return run(context, arguments, NULL, error);
}

const struct command command_start = {
    .name = "start",
    .summary = "Start the project's container",
    .usage = "[OPTIONS]",
    .description = "Every other command does so when it needs to. One whose image or settings have "
                   "changed is replaced.",
    .examples = (const struct example[]){{"kernkit start --image rocm/dev-ubuntu-24.04 --pull",
                                          "fetch an image, and start it"},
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
    .description =
        "It ends what is running there. The project, its build and the container's HOME stay.",
    .examples =
        (const struct example[]){{"kernkit stop", "only what kernkit started for this checkout"},
                                 {0}},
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
    .description =
        "Also says if the container's image or settings are out of date. It starts nothing.",
    .examples =
        (const struct example[]){{"kernkit status", "the engine, image, container and GPU"}, {0}},
    .options = (const struct command_option *const[]){workspace_options, output_options, NULL},
    .schema = "workspace#status",
    .effect = EFFECT_READS,
    .run = run_status,
};
