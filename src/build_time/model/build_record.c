#include "build_time/model/build_record.h"

#include "common/formats/json.h"
#include "common/shim_api/shim_protocol.h"

const char *build_record_text(const struct build *build, struct arena *arena)
{
    json_t *record = json_pack(
        "{s{si so so sI sb so so so sI sI sI}}", BUILD_RECORD_KEY, "schema", SHIM_RECORD_SCHEMA,
        "command", json_text_or_null(build->command), "root", json_text_or_null(build->root),
        "status", (json_int_t)build->status, "interrupted", build->interrupted, "wall_us",
        json_us(build->wall_ns), "cpu_us", json_us(build->cpu_ns), "unrecorded_cpu_us",
        json_us(build->unrecorded_cpu_ns), "granularity_us", (json_int_t)build->granularity_us,
        "jobs", (json_int_t)build->jobs, "cores", (json_int_t)build->cores);
    char *text = json_dumps(record, JSON_INDENT(2));
    const char *copy = arena_printf(arena, "%s\n", text);
    free(text);
    json_decref(record);
    return copy;
}
