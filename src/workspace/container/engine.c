#include "workspace/container/engine.h"

#include "common/base/argv.h"
#include "common/base/path.h"
#include "common/exec/message.h"
#include "workspace/container/stored.h"

// The clients mix warnings into their output, so each line of an answer begins with this.
#define ANSWER "kernkit="

static const char *name_of(const struct workspace *workspace)
{
    return engine_names[workspace->settings.engine];
}

static bool explain(const struct workspace *workspace, str said, struct error *error)
{
    const char *name = name_of(workspace);
    said = str_take(str_trim(said), 1500);
    if (str_contains(said, "permission denied while trying to connect"))
        return error_set(error,
                         "you may not use %s's daemon. Join the group that owns its socket and log "
                         "in again, or use `--engine podman`. It said: %.*s",
                         name, STR_ARG(said));
    if (str_contains(said, "Cannot connect to") || str_contains(said, "failed to connect") ||
        str_contains(said, "unable to connect") || str_contains(said, "error during connect"))
        return error_set(
            error,
            "%s's daemon cannot be reached. Start it, or use `--engine native`. It said: %.*s",
            name, STR_ARG(said));
    return error_set(error, "%s failed: %.*s", name, STR_ARG(said));
}

// With no `said`, the client's output goes to the user.
static bool run_client(struct workspace *workspace, const string_list *words, str *said,
                       struct error *error)
{
    string_list command = {0};
    struct buffer output = {0};
    struct process_result result;
    ARGV_ADD(&command, name_of(workspace));
    argv_add_all(&command, words);
    const struct process_options options = {.command = &command,
                                            .no_input = true,
                                            .output_to_errors = true,
                                            .output = said ? &output : NULL};
    bool ok = process_run(&options, &result, error);
    str text = str_from(buffer_finish(&output, workspace->arena));
    VEC_FREE(&command);
    if (said)
        *said = text;
    if (!ok && result.status == 127)
        return error_set(error,
                         "%s is not installed, and a container needs an engine. Install docker or "
                         "podman, or use `--engine native`",
                         name_of(workspace));
    if (result.interrupted) {
        workspace->interrupted = result.interrupted;
        return error_set(error, "interrupted");
    }
    return ok && (!result.status || explain(workspace, said ? text : STR("see above"), error));
}

static bool ask(struct workspace *workspace, const char *const *words, str *said,
                struct error *error)
{
    string_list list = {0};
    argv_add(&list, words);
    bool ok = run_client(workspace, &list, said, error);
    VEC_FREE(&list);
    return ok;
}
#define ASK(workspace, said, error, ...)                                                           \
    ask(workspace, (const char *const[]){__VA_ARGS__, NULL}, said, error)

static bool next_answer(str *said, str *answer)
{
    while (said->length) {
        *answer = str_trim(str_next(said, '\n'));
        if (str_cut_prefix(answer, ANSWER))
            return true;
    }
    return false;
}

bool engine_do(struct workspace *workspace, const string_list *words, struct error *error)
{
    str said;
    if (!workspace->is_dry)
        return run_client(workspace, words, &said, error);
    VEC_PUSH(&workspace->plan, arena_printf(workspace->arena, "%s %s", name_of(workspace),
                                            argv_join(words, workspace->arena)));
    return true;
}

bool engine_do_with(struct workspace *workspace, const char *verb, const char *option,
                    const char *subject, struct error *error)
{
    const char *words[] = {verb, option ? option : subject, subject};
    return engine_do(workspace, &(string_list){words, option ? 3 : 2, 0}, error);
}

static bool says_no_such(str said)
{
    return str_contains(said, "No such") || str_contains(said, "no such image") ||
           str_contains(said, "no such container") || str_contains(said, "image not known");
}

bool engine_find_image(struct workspace *workspace, struct error *error)
{
    const char *image = workspace->settings.image;
    str said, id;
    for (bool may_pull = workspace->pulls;; may_pull = false) {
        if (ASK(workspace, &said, error, "image", "inspect", ("--format=" ANSWER "{{.Id}}"), image))
            break;
        if (!says_no_such(said))
            return false;
        if (!may_pull || !ASK(workspace, NULL, error, "pull", image))
            return error_set(error, "%s has no image %s%s", name_of(workspace), image,
                             may_pull ? ", and could not pull it"
                                      : "; `kernkit start --pull` fetches it");
    }
    if (!next_answer(&said, &id))
        return error_set(error, "%s did not say which image %s is", name_of(workspace), image);
    str_cut_prefix(&id, "sha256:");
    workspace->image_id = arena_copy(workspace->arena, id);
    return true;
}

// An image that was committed from one of ours passes the labels on, but not the mounts.
bool engine_read_container(str said, struct container *container, struct arena *arena)
{
    str answer;
    if (!next_answer(&said, &answer))
        return false;
    json_t *object = json_loadb(answer.data, answer.length, 0, NULL),
           *labels = json_object_get(object, "labels");
    const char *name = json_member_text(object, "name", arena);
    container->name = name + (*name == '/');
    container->state = json_member_text(object, "state", arena);
    container->key = json_member_text(labels, STORED_LABEL_KEY, arena);
    container->setup = json_member_text(labels, STORED_LABEL_SETUP, arena);
    bool has_relay = json_is_true(json_object_get(object, "relay"));
    json_decref(object);
    return has_relay;
}

bool engine_find_containers(struct workspace *workspace, container_list *containers,
                            struct error *error)
{
    static const char format[] =
        "--format=" ANSWER "{\"name\":{{json .Name}},\"state\":{{json .State.Status}},"
        "{{range .Mounts}}{{if eq .Destination \"" RELAY_FOLDER "\"}}\"relay\":true,{{end}}{{end}}"
        "\"labels\":{{json .Config.Labels}} }";
    struct arena *arena = workspace->arena;
    const char *filter = arena_printf(arena, "--filter=label=" STORED_LABEL_CHECKOUT "=%s",
                                      stored_checkout_id(workspace->project.root, arena));
    str ids, line, said;
    if (!ASK(workspace, &ids, error, "ps", "--all", "--no-trunc", filter,
             ("--format=" ANSWER "{{.ID}}")))
        return false;
    while (next_answer(&ids, &line)) {
        struct container container = {.id = arena_copy(arena, line)};
        if (!ASK(workspace, &said, error, "container", "inspect", format, container.id) &&
            !says_no_such(said))
            return false;
        if (engine_read_container(said, &container, arena))
            VEC_PUSH(containers, container);
    }
    return true;
}

const char *engine_logs(struct workspace *workspace, const char *id)
{
    struct error ignored;
    str said;
    ASK(workspace, &said, &ignored, "logs", "--tail=5", id);
    return arena_copy(workspace->arena, str_take(str_trim(said), 1000));
}
