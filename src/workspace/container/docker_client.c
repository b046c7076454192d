#include "workspace/container/docker_client.h"

#include <sys/utsname.h>

#include "common/base/argv.h"
#include "common/exec/message.h"
#include "workspace/container/stored.h"

// The clients mix warnings into their output, so each line that kernkit asks for starts with this.
#define LINE_MARK "kernkit="

enum {
    MAX_QUOTED_OUTPUT = 1500,
};

static const char *client_name(const struct workspace *workspace)
{
    return engine_names[workspace->settings.engine];
}

// Rewords the error of a client that failed, from what it printed.
static bool explain_failure(const struct workspace *workspace, str output, struct error *error)
{
    const char *name = client_name(workspace);
    if (error->kind == ERROR_NOT_INSTALLED)
        return error_wrap(
            error,
            "%s is not installed. Install docker, podman or apptainer, or use `--engine native`",
            name);
    if (error->kind != ERROR_COMMAND_FAILED)
        return false;
    output = str_take(str_trim(output), MAX_QUOTED_OUTPUT);
    if (str_contains(output, "permission denied while trying to connect"))
        return error_wrap(error,
                          "permission to use the %s daemon was denied. Join the group that owns "
                          "its socket and log in again, or use `--engine podman`. Details: %.*s",
                          name, STR_ARG(output));
    if (str_contains(output, "Cannot connect to") || str_contains(output, "failed to connect") ||
        str_contains(output, "unable to connect") || str_contains(output, "error during connect"))
        return error_wrap(
            error,
            "the %s daemon cannot be reached. Start it, or use `--engine native`. Details: %.*s",
            name, STR_ARG(output));
    if (str_contains(output, "bind source path does not exist") ||
        str_contains(output, "Error: statfs ") ||
        str_contains(output, "is not shared from the host"))
        return error_wrap(error,
                          "the %s daemon cannot see a folder that the container needs. If it runs "
                          "in a virtual machine or on another host, share the folder with it at "
                          "the same path. Details: %.*s",
                          name, STR_ARG(output));
    if (str_contains(output, "is already in use by"))
        error->kind = ERROR_ALREADY_EXISTS;
    return error_wrap(error, "%s failed: %.*s", name, STR_ARG(output));
}

bool docker_query(const struct workspace *workspace, const char *const *args, str *output,
                  struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, client_name(workspace));
    argv_add(&command, args);
    bool ok =
        process_capture(&process_local_runner, &command, NULL, workspace->arena, output, error);
    VEC_FREE(&command);
    if (!ok)
        return explain_failure(workspace, *output, error);
    return true;
}
#define RUN_CLIENT(workspace, output, error, ...)                                                  \
    docker_query(workspace, (const char *const[]){__VA_ARGS__, NULL}, output, error)

// `kind` is "image" or "container". One that does not exist is no error, and gives no output.
static bool inspect(const struct workspace *workspace, const char *kind, const char *format,
                    const char *name, str *output, struct error *error)
{
    struct error failure;
    if (RUN_CLIENT(workspace, output, &failure, kind, "inspect", format, name))
        return true;
    bool is_absent = str_contains(*output, "No such") || str_contains(*output, "no such image") ||
                     str_contains(*output, "no such container") ||
                     str_contains(*output, "image not known");
    if (failure.kind != ERROR_COMMAND_FAILED || !is_absent) {
        *error = failure;
        return false;
    }
    *output = STR("");
    return true;
}

static bool next_marked_line(str *output, str *line)
{
    while (output->length) {
        *line = str_trim(str_next(output, '\n'));
        if (str_cut_prefix(line, LINE_MARK))
            return true;
    }
    return false;
}

bool docker_run(const struct workspace *workspace, const char *const *args, struct error *error)
{
    str output;
    return docker_query(workspace, args, &output, error);
}

// The client shows its own progress and errors.
static bool pull_image(const struct workspace *workspace, struct error *error)
{
    const char *name = client_name(workspace);
    const char *image = workspace->settings.image;
    string_list command = {0};
    ARGV_ADD(&command, name, "pull", image);
    const struct process_options options = {
        .command = &command, .no_input = true, .output_to_errors = true};
    struct process_result result;
    bool ok = process_run(&options, &result, error) && process_check_result(&result, name, error);
    VEC_FREE(&command);
    if (!ok)
        return error_wrap(error, "%s has no image %s, and could not pull it", name, image);
    return true;
}

bool docker_find_image(struct workspace *workspace, struct error *error)
{
    static const char format[] = "--format=" LINE_MARK "{{.Id}}";
    const char *image = workspace->settings.image;
    str output;
    if (!inspect(workspace, "image", format, image, &output, error))
        return false;
    if (!output.length) {
        if (!workspace->pulls_image)
            return error_set(error, "%s has no image %s; run `kernkit start --pull` to download it",
                             client_name(workspace), image);
        if (!pull_image(workspace, error) ||
            !inspect(workspace, "image", format, image, &output, error))
            return false;
    }
    str id;
    if (!next_marked_line(&output, &id))
        return error_set(error, "%s did not report an ID for the image %s", client_name(workspace),
                         image);
    str_cut_prefix(&id, "sha256:");
    workspace->image_id = arena_copy(workspace->arena, id);
    return true;
}

// An image that was committed from one of kernkit's containers passes its labels on. Only the
// mount of the shared folder tells kernkit's own from a container of that image.
bool docker_read_container(str output, struct container *container, struct arena *arena)
{
    str line;
    if (!next_marked_line(&output, &line))
        return false;
    json_t *object = json_loadb(line.data, line.length, 0, NULL);
    const json_t *labels = json_object_get(object, "labels");
    container->name = json_member_text(object, "name", arena);
    if (*container->name == '/')
        container->name++;
    container->state = json_member_text(object, "state", arena);
    container->key = json_member_text(labels, STORED_LABEL_KEY, arena);
    container->setup = json_member_text(labels, STORED_LABEL_SETUP, arena);
    bool has_shared_folder = json_is_true(json_object_get(object, "relay"));
    json_decref(object);
    return has_shared_folder;
}

bool docker_find_containers(const struct workspace *workspace, container_list *containers,
                            struct error *error)
{
    static const char format[] =
        "--format=" LINE_MARK "{\"name\":{{json .Name}},\"state\":{{json .State.Status}},"
        "{{range .Mounts}}{{if eq .Destination \"" RELAY_FOLDER "\"}}\"relay\":true,{{end}}{{end}}"
        "\"labels\":{{json .Config.Labels}} }";
    struct arena *arena = workspace->arena;
    const char *filter = arena_printf(arena, "--filter=label=" STORED_LABEL_CHECKOUT "=%s",
                                      stored_checkout_id(workspace->project.root, arena));
    str ids, line, output;
    if (!RUN_CLIENT(workspace, &ids, error, "ps", "--all", "--no-trunc", filter,
                    ("--format=" LINE_MARK "{{.ID}}")))
        return false;
    while (next_marked_line(&ids, &line)) {
        struct container container = {.id = arena_copy(arena, line)};
        if (!inspect(workspace, "container", format, container.id, &output, error))
            return false;
        if (!docker_read_container(output, &container, arena))
            continue;
        str name = str_from(container.name);
        if (str_cut_suffix(&name, arena_printf(arena, STORED_KEPT_SUFFIX, container.id)))
            container.former_name = arena_copy(arena, name);
        VEC_PUSH(containers, container);
    }
    return true;
}

// `podman info` is slow, and podman has no daemon unless a variable names one.
bool docker_find_other_host(const struct workspace *workspace, const char **host,
                            struct error *error)
{
    const char *format = "--format=" LINE_MARK "{{.Name}} {{.KernelVersion}}";
    const char *address = text_or(getenv("DOCKER_HOST"), "");
    *host = NULL;
    if (workspace->settings.engine == ENGINE_PODMAN) {
        format = "--format=" LINE_MARK "{{.Host.Hostname}} {{.Host.Kernel}}";
        address = text_or(getenv("CONTAINER_HOST"), "");
        if (!*address && !*text_or(getenv("CONTAINER_CONNECTION"), ""))
            return true;
    }
    str output, line;
    if (!RUN_CLIENT(workspace, &output, error, "info", format))
        return false;
    struct utsname own;
    if (!next_marked_line(&output, &line) || uname(&own) != 0)
        return true;
    str name = str_next(&line, ' ');
    bool uses_network = *address && !str_starts(str_from(address), "unix:");
    if (uses_network || !str_is(name, own.nodename) || !str_is(line, own.release))
        *host = arena_copy(workspace->arena, name);
    return true;
}

bool docker_logs(const struct workspace *workspace, const char *id, str *logs, struct error *error)
{
    bool ok = RUN_CLIENT(workspace, logs, error, "logs", "--tail=5", id);
    *logs = str_take(str_trim(*logs), MAX_QUOTED_OUTPUT);
    return ok;
}
