#include "report/finding.h"

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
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
