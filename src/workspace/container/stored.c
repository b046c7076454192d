#include "workspace/container/stored.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/hash.h"

// The low half of XXH3-128, shifted right by one bit.
static uint64_t hash(const char *text)
{
    return hash_text(str_from(text)).low >> 1;
}

static const char *digest(const char *text, struct arena *arena)
{
    return arena_printf(arena, "%016" PRIx64, hash(text));
}

static const char *short_digest(const char *text, struct arena *arena)
{
    return arena_printf(arena, "%08" PRIx32, (uint32_t)hash(text));
}

const char *stored_image(const char *name, const char *id, struct arena *arena)
{
    return arena_printf(arena, "%s (%.12s)", name, id);
}

// Three significant digits, in decimal units.
const char *stored_rounded_size(int64_t bytes, struct arena *arena)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    if (bytes < 1000)
        return arena_printf(arena, "%" PRId64 " B", bytes);
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    int decimals = 0;
    if (value < 9.995)
        decimals = 2;
    else if (value < 99.95)
        decimals = 1;
    return arena_printf(arena, "%.*f %s", decimals, value, units[unit]);
}

const char *stored_mount(const char *source, const char *target, bool is_read_only,
                         struct arena *arena)
{
    return arena_printf(arena, "%s:%s%s", source, target, is_read_only ? ":ro" : "");
}

// Quoted as for a shell. '|' would end the label's field, so it becomes '/'.
static void append_item(struct buffer *list, const char *item)
{
    static const char unquoted[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=:,./@%";
    if (*item && !item[strspn(item, unquoted)]) {
        buffer_puts(list, item);
        return;
    }
    buffer_putc(list, '\'');
    for (const char *c = item; *c; c++) {
        if (*c == '\'')
            buffer_puts(list, "'\\''");
        else if (*c == '|')
            buffer_putc(list, '/');
        else
            buffer_putc(list, *c);
    }
    buffer_putc(list, '\'');
}

const char *stored_list(const string_list *items, struct arena *arena)
{
    if (!items->count)
        return STORED_NONE;
    struct buffer list = {0};
    VEC_EACH (item, items) {
        if (list.length)
            buffer_putc(&list, ' ');
        append_item(&list, *item);
    }
    return buffer_finish(&list, arena);
}

const char *stored_folder_id(const char *path, struct arena *arena)
{
    struct statx status = {0};
    statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status);
    const char *identity = arena_printf(arena, "%s %llu %lld %u", path, status.stx_ino,
                                        status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
    return short_digest(identity, arena);
}

const char *stored_checkout_id(const char *root, struct arena *arena)
{
    return digest(arena_printf(arena, "%u %s", getuid(), root), arena);
}

const char *stored_container_key(const char *root, const char *name, struct arena *arena)
{
    const char *checkout = stored_checkout_id(root, arena);
    return digest(arena_printf(arena, "%s %s", checkout, text_or(name, "")), arena);
}

// A home folder may be shared among machines, and a machine may have several daemons. Apptainer
// has none, so the nodes of a cluster have one HOME.
const char *stored_state_folder(const char *key, enum stored_engine engine, struct arena *arena)
{
    static const char *const daemon_variables[] = {"DOCKER_HOST", "DOCKER_CONTEXT",
                                                   "CONTAINER_HOST", "CONTAINER_CONNECTION"};
    if (engine == STORED_ENGINE_APPTAINER)
        return arena_printf(arena, "workspaces/%s-apptainer", key);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *daemon = arena_printf(arena, "%s %d", host, engine);
    for (size_t i = 0; i < COUNT_OF(daemon_variables); i++)
        daemon = arena_printf(arena, "%s %s", daemon, text_or(getenv(daemon_variables[i]), ""));
    return arena_printf(arena, "workspaces/%s-%s", key, short_digest(daemon, arena));
}

const char *stored_context_folder(const char *folder, const char *context, struct arena *arena)
{
    return arena_printf(arena, "%s-%s", folder, short_digest(context, arena));
}

const char *stored_pulled_image(const char *uri, struct arena *arena)
{
    const char *name = strrchr(uri, '/') + 1;
    int length = (int)MIN(strcspn(name, ":@"), (size_t)100);
    return arena_printf(arena, "images/%.*s-%s.sif", length, name, digest(uri, arena));
}

// Each build of a sandbox writes its labels. Some file systems keep only whole seconds.
const char *stored_image_file_id(const char *path, struct arena *arena)
{
    struct stat status = {0};
    if (stat(arena_printf(arena, "%s/.singularity.d/labels.json", path), &status) != 0 &&
        (stat(path, &status) != 0 || S_ISDIR(status.st_mode)))
        return digest(path, arena);
    return digest(
        arena_printf(arena, "%lld %lld", (long long)status.st_size, (long long)status.st_mtime),
        arena);
}

const char *stored_consent(const char *root, const char *permission, struct arena *arena)
{
    return arena_printf(arena, "%s\nmay %s\n", root, permission);
}

const char *stored_consent_name(const char *content, struct arena *arena)
{
    return digest(content, arena);
}

const char *stored_inputs_digest(const char *text, struct arena *arena)
{
    return digest(text, arena);
}
