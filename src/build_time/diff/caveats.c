#include "build_time/diff/caveats.h"

#include "common/base/quantity.h"

static void add(struct diff *diff, enum rule rule, enum severity severity, const char *message)
{
    VEC_PUSH(&diff->findings, (struct finding){rule, severity, .message = message});
}

// What a build lacks looks like a change.
static void pass_on_warnings(struct diff *diff, enum side side)
{
    VEC_EACH (finding, &diff->profiles[side]->findings)
        if (finding->severity == SEVERITY_NOTE
                ? finding->rule == RULE_PARTIAL_BUILD
                : !(finding->rule == RULE_STALE_TRACE || finding->rule == RULE_MIXED_BUILDS ||
                    finding->rule == RULE_CROWDED_MACHINE))
            add(diff, finding->rule, finding->severity,
                arena_printf(&diff->arena, "%s build: %s", side == BEFORE ? "First" : "Second",
                             finding->message));
}

void diff_add_caveats(struct diff *diff, const struct trial *trials, size_t count)
{
    const struct build *before = &diff->profiles[BEFORE]->build,
                       *after = &diff->profiles[AFTER]->build;
    if (!diff->matched_units)
        add(diff, RULE_NOTHING_IN_COMMON, SEVERITY_WARNING,
            "The two builds have no unit in common, so nothing corrects for the machine.");
    if (before->known && after->known && before->granularity_us != after->granularity_us)
        add(diff, RULE_OTHER_GRANULARITY, SEVERITY_WARNING,
            "The builds were traced at different granularities, which changes their counts and "
            "times.");
    int64_t unsure_ns = 0;
    for (size_t i = 0; i < count; i++)
        unsure_ns += trials[i].has_own_slowdown ? 0 : trials[i].total_ns[BEFORE];
    if (unsure_ns > diff->total_ns[BEFORE] / 10)
        add(diff, RULE_LITTLE_DETAIL, SEVERITY_NOTE,
            arena_printf(&diff->arena,
                         "For %s of the time there is too little detail to measure the machine by. "
                         "Those units are compared with each other, which is less sure.",
                         quantity_share(&diff->arena, unsure_ns, diff->total_ns[BEFORE])));
    int64_t rest_ns = 0;
    for (size_t i = 0; i < count; i++)
        rest_ns += noise_corrected_ns(&trials[i], trials[i].total_ns) - trials[i].change_ns;
    if (rest_ns > diff->total_ns[BEFORE] / 10)
        add(diff, RULE_UNEXPLAINED_TIME, SEVERITY_NOTE,
            arena_printf(
                &diff->arena,
                "A further %s is explained neither by the machine's speed nor by any count or "
                "item, and is taken for noise. A second run would tell.",
                quantity_share(&diff->arena, rest_ns, diff->total_ns[BEFORE])));
    pass_on_warnings(diff, BEFORE);
    pass_on_warnings(diff, AFTER);
}
