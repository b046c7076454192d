#include "common/report/finding.h"

const char *const severity_names[] = {"error", "warning", "note", NULL};

void finding_add(finding_list *findings, struct arena *arena, struct finding finding,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding.message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    ARENA_PUSH(arena, findings, finding);
}

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

json_t *findings_json(const finding_list *findings)
{
    json_t *array = json_array();
    VEC_EACH (finding, findings) {
        json_t *object = json_pack("{ss ss so}", "rule", rule_names[finding->rule], "severity",
                                   severity_name(finding->severity), "message",
                                   json_text_or_null(finding->message));
        if (finding->file)
            json_object_update_new(object,
                                   json_pack("{so sI}", "file", json_text_or_null(finding->file),
                                             "line", (json_int_t)finding->line));
        json_array_append_new(array, object);
    }
    return array;
}

const char *finding_with_location(const struct finding *finding, struct arena *arena)
{
    if (!finding->file)
        return finding->message;
    return arena_printf(arena, "%s:%lld: %s", finding->file, (long long)finding->line,
                        finding->message);
}
