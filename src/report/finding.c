#include "report/finding.h"

const char *const severity_names[] = {"error", "warning", "note", NULL};

const char *severity_name(enum severity severity)
{
    return severity_names[severity];
}

json_t *findings_json(const finding_list *findings)
{
    json_t *array = json_array();
    VEC_EACH (finding, findings) {
        json_t *object = json_pack("{ss ss so}", "rule", finding->rule, "severity",
                                   severity_name(finding->severity), "message",
                                   json_text_or_null(finding->message));
        json_array_append_new(array, object);
    }
    return array;
}
