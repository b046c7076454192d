#include "workspace/slurm/queue.h"

struct slurm_term {
    const char *name, *meaning;
};

// By a job's state, or by the reason that it has while it is completing.
static const struct slurm_term losses[] = {
    {"TIMEOUT", "reached its time limit"},
    {"TimeLimit", "reached its time limit"},
    {"PREEMPTED", "was preempted"},
    {"NODE_FAIL", "ended with a node failure"},
    {"NodeDown", "ended with a node failure"},
    {"BOOT_FAIL", "ended with a failure to boot"},
    {"OUT_OF_MEMORY", "ran out of memory"},
    {"DEADLINE", "missed its deadline"},
    {"CANCELLED", "was cancelled"},
    {0},
};

// Other reasons, such as QOSMaxGRESPerUser, name the limit that applies.
static const struct slurm_term waits[] = {
    {"Resources", "what it asks for is in use"},
    {"Priority", "other jobs come first"},
    {"PartitionDown", "the partition is down"},
    {"PartitionTimeLimit", "it asks for more time than the partition allows"},
    {"PartitionConfig", "the partition cannot give what it asks for"},
    {0},
};

static const char *find_meaning(const struct slurm_term *terms, const char *name)
{
    while (terms->name && strcmp(terms->name, name) != 0)
        terms++;
    return terms->meaning;
}

queue_list queue_read(str output, struct arena *arena)
{
    queue_list entries = {0};
    while (output.length) {
        str line = str_next(&output, '\n');
        str id = str_next(&line, '|');
        if (!line.length || !id.length || !char_is_digit(id.data[0]))
            continue;
        struct queue_entry entry = {.id = arena_copy(arena, id)};
        str_next(&id, '_');
        if (!str_to_count(id, &entry.index))
            entry.index = 0;
        entry.own_id = arena_copy(arena, str_next(&line, '|'));
        entry.state = arena_copy(arena, str_next(&line, '|'));
        entry.node = arena_copy(arena, str_next(&line, '|'));
        entry.start = arena_copy(arena, str_next(&line, '|'));
        entry.reason = arena_copy(arena, line);
        ARENA_PUSH(arena, &entries, entry);
    }
    return entries;
}

bool queue_is_pending(const struct queue_entry *entry)
{
    return strcmp(entry->state, "PENDING") == 0;
}

bool queue_has_ended(const struct queue_entry *entry)
{
    return STR_IS_ANY(str_from(entry->state), "COMPLETED", "FAILED") ||
           find_meaning(losses, entry->state) ||
           (queue_is_completing(entry) && find_meaning(losses, entry->reason));
}

bool queue_is_completing(const struct queue_entry *entry)
{
    return strcmp(entry->state, "COMPLETING") == 0;
}

const char *queue_describe_wait(const struct queue_entry *entry, struct arena *arena)
{
    const char *text = arena_printf(arena, "Slurm job %s is waiting", entry->id);
    const char *meaning = find_meaning(waits, entry->reason);
    if (meaning)
        text = arena_printf(arena, "%s: %s (%s)", text, meaning, entry->reason);
    else if (strcmp(entry->reason, "None") != 0)
        text = arena_printf(arena, "%s: %s", text, entry->reason);
    if (char_is_digit(entry->start[0]))
        text = arena_printf(arena, "%s; it should start by %s", text, entry->start);
    return text;
}

const char *queue_describe_loss(const struct queue_entry *entry, struct arena *arena)
{
    const char *meaning =
        find_meaning(losses, queue_is_completing(entry) ? entry->reason : entry->state);
    if (!meaning)
        return NULL;
    return arena_printf(arena, "Slurm job %s %s%s%s", entry->id, meaning,
                        *entry->node ? " on " : "", entry->node);
}
