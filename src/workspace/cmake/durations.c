#include "workspace/cmake/durations.h"

#include "common/base/quantity.h"

#define DURATIONS_FILE ".kernkit-durations"

json_t *durations_read(const struct builder *builder)
{
    str text = builder_read_file(builder, DURATIONS_FILE);
    json_t *durations = json_loadb(text.data, text.length, 0, NULL);
    if (json_is_object(durations))
        return durations;
    json_decref(durations);
    return json_object();
}

void durations_update(const struct builder *builder, const result_list *results)
{
    if (!results->count)
        return;
    json_t *durations = durations_read(builder);
    // 0 would stand for unknown.
    VEC_EACH (result, results)
        json_object_set_new(durations, result->name, json_us(MAX(result->duration_ns, NS_PER_MS)));
    struct buffer text = {0};
    json_append(&text, durations, JSON_COMPACT);
    struct error ignored;
    builder->workspace->runner->write_file(builder->folder, DURATIONS_FILE, buffer_str(&text),
                                           &ignored);
    buffer_free(&text);
    json_decref(durations);
}
