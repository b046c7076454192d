// docs/schemas/graph-advise.json describes the result.
#include "graph_advise/analysis/wording.h"
#include "graph_advise/report/report.h"

json_t *graph_json_us(int64_t duration_ns)
{
    return duration_ns % NS_PER_US && duration_ns < 100 * NS_PER_US
               ? json_decimal((double)duration_ns / (double)NS_PER_US)
               : json_us(duration_ns);
}

static json_t *name_json(const struct assessment *device, name_id name)
{
    return name ? json_text(names_text(device->names, name)) : json_null();
}

static json_t *site_json(const struct assessment *device, const struct site *site)
{
    return json_pack("{so so so}", "frame", name_json(device, site->ranges[RANGE_FRAME]),
                     "operator", name_json(device, site->ranges[RANGE_OPERATOR]), "annotation",
                     name_json(device, site->ranges[RANGE_ANNOTATION]));
}

static json_t *step_json(const struct assessment *device)
{
    const int64_t *idle_ns = device->idle_ns;
    json_t *layers = device->layers ? json_pack("{sI sI}", "ops", (json_int_t)device->layer_ops,
                                                "repeats", (json_int_t)device->layers)
                                    : json_null();
    return json_pack(
        "{sI sI sI so so s{so so so so} so so so so so}", "ops",
        (json_int_t)slice_length(device->step), "repeats", (json_int_t)device->repeats, "measured",
        (json_int_t)device->steps.count, "period_us", graph_json_us(device->period_ns), "gpu_us",
        graph_json_us(device->gpu_ns), "idle_us", "launch", graph_json_us(idle_ns[IDLE_LAUNCH]),
        "blocker", graph_json_us(idle_ns[IDLE_BLOCKER]), "host", graph_json_us(idle_ns[IDLE_HOST]),
        "device", graph_json_us(idle_ns[IDLE_DEVICE]), "first_op",
        name_json(device, device->ops[device->step.first].name), "last_op",
        name_json(device, device->ops[device->step.end - 1].name), "site",
        site_json(device, &device->step_site), "communication_share",
        json_decimal(device->communication), "layers", layers);
}

static json_t *estimate_json(const struct assessment *device, struct estimate estimate)
{
    return device->is_judged ? json_pack("{so so}", "low", graph_json_us(estimate.low_ns), "high",
                                         graph_json_us(estimate.high_ns))
                             : json_null();
}

static json_t *blockers_json(const struct assessment *device, size_t limit, struct arena *arena)
{
    json_t *array = json_array();
    for (size_t i = 0; i < report_shown(device->blockers.count, limit); i++) {
        const struct blocker *blocker = &device->blockers.items[i];
        struct blocker_wording words = wording_blocker(device, blocker, arena);
        json_array_append_new(
            array,
            json_pack("{ss so sI sI sb so so so so ss}", "kind", rule_names[words.rule], "name",
                      name_json(device, blocker->name), "count", (json_int_t)blocker->count,
                      "steps", (json_int_t)blocker->steps, "inside_step", blocker->is_inside,
                      "host_us", graph_json_us(blocker->host_ns), "idle_us",
                      graph_json_us(blocker->idle_ns), "gpu_us", graph_json_us(blocker->gpu_ns),
                      "site", site_json(device, &blocker->site), "fix", words.fix));
    }
    return array;
}

static json_t *stretches_json(const struct assessment *device, size_t limit)
{
    json_t *array = json_array();
    for (size_t i = 0; i < report_shown(device->stretches.count, limit); i++) {
        const struct op_stretch *stretch = &device->stretches.items[i];
        json_array_append_new(
            array, json_pack("{sI sI sI so so so so}", "first",
                             (json_int_t)(stretch->slice.first - device->step.first), "ops",
                             (json_int_t)slice_length(stretch->slice), "times",
                             (json_int_t)stretch->times, "gpu_us", graph_json_us(stretch->gpu_ns),
                             "idle_us", graph_json_us(stretch->idle_ns), "first_op",
                             name_json(device, device->ops[stretch->slice.first].name), "site",
                             site_json(device, &stretch->site)));
    }
    return array;
}

static json_t *pauses_json(const struct assessment *device, size_t limit)
{
    json_t *array = json_array();
    for (size_t i = 0; i < report_shown(device->pauses.count, limit); i++) {
        const struct pause *pause = &device->pauses.items[i];
        json_array_append_new(array, json_pack("{sI so so so}", "before_op",
                                               (json_int_t)(pause->op - device->step.first),
                                               "idle_us", graph_json_us(pause->idle_ns), "call",
                                               name_json(device, pause->call), "site",
                                               site_json(device, &pause->site)));
    }
    return array;
}

static json_t *audit_json(const struct graph_audit *audit)
{
    return json_pack(
        "{sI sI so so sI sI sI sI sI}", "launches", (json_int_t)audit->launches, "distinct",
        (json_int_t)audit->distinct, "op_share",
        json_decimal((double)audit->ops / (double)MAX(audit->ops + audit->eager_ops, 1)),
        "gpu_share",
        json_decimal((double)audit->gpu_ns / (double)MAX(audit->gpu_ns + audit->eager_gpu_ns, 1)),
        "median_ops", (json_int_t)audit->median_nodes, "tiny_launches",
        (json_int_t)audit->tiny_launches, "empty_launches", (json_int_t)audit->empty_launches,
        "instantiations", (json_int_t)audit->instantiations, "captured_launches",
        (json_int_t)audit->captured_launches);
}

static void locate(struct finding *finding, str frame, struct arena *arena)
{
    str file, function;
    if (wording_split_frame(frame, &file, &finding->line, &function))
        finding->file = arena_copy(arena, file);
}

static void add_findings(json_t *array, const finding_list *findings)
{
    json_t *more = findings_json(findings);
    json_array_extend(array, more);
    json_decref(more);
}

static json_t *all_findings_json(const struct assessment *device, struct arena *arena)
{
    finding_list findings = {0};
    VEC_EACH (blocker, &device->blockers) {
        struct blocker_wording words = wording_blocker(device, blocker, arena);
        const char *site = wording_site(device, &blocker->site, arena);
        VEC_PUSH(&findings,
                 (struct finding){.rule = words.rule,
                                  .severity = blocker->is_inside ? SEVERITY_WARNING : SEVERITY_NOTE,
                                  .message = arena_printf(arena, "%s: %s%s%s; %s, costing %s. %s",
                                                          words.title, words.subject,
                                                          site ? ", from " : "", site ? site : "",
                                                          words.count, words.cost, words.fix)});
        locate(VEC_LAST(&findings), names_text(device->names, blocker->site.ranges[RANGE_FRAME]),
               arena);
    }
    json_t *array = findings_json(&findings);
    VEC_FREE(&findings);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        add_findings(array, &device->findings[topic]);
    return array;
}

static json_t *known_json(int64_t number)
{
    return number < 0 ? json_null() : json_integer(number);
}

static json_t *device_json(const struct assessment *device, size_t limit)
{
    static const char *const profilers[] = {"pytorch", "nsight-systems", "rocprofv3"};
    const struct gpu_process *process = device->process;
    struct arena arena = {0};
    bool is_single = device->is_judged && !device->is_repeating;
    json_t *object =
        json_pack("{ss so so ss so so so so sI sI so so so so so so so so so so so}", "verdict",
                  verdict_name(device->verdict), "evidence", json_text_or_null(device->evidence),
                  "trace", json_text_or_null(process->path), "profiler",
                  profilers[process->profiler], "pid", known_json(process->pid), "rank",
                  known_json(process->rank), "device", known_json(device->device), "model",
                  json_text_or_null(*device->model ? device->model : NULL), "kernels",
                  (json_int_t)device->kernels, "ops", (json_int_t)device->op_count, "gpu_us",
                  graph_json_us(device->busy_ns), "step",
                  device->is_repeating ? step_json(device) : json_null(), "single_step",
                  is_single ? step_json(device) : json_null(), "predicted_period_us",
                  estimate_json(device, device->predicted), "unblocked_period_us",
                  estimate_json(device, device->unblocked), "break_even_launches",
                  json_count_or_null(device->is_judged ? device->break_even : 0), "blockers",
                  blockers_json(device, limit, &arena), "stretches", stretches_json(device, limit),
                  "pauses", pauses_json(device, limit), "graphs", audit_json(&device->graphs),
                  "findings", all_findings_json(device, &arena));
    arena_free(&arena);
    return object;
}

json_t *graph_advice_json(const struct graph_advice *advice, size_t top)
{
    size_t limit = report_top(top, 0);
    json_t *report = json_pack("{si}", "schema", 1), *devices = json_array(),
           *skipped = json_array();
    VEC_EACH (device, &advice->devices)
        json_array_append_new(devices, device_json(device, limit));
    VEC_EACH (problem, &advice->recording->skipped)
        json_array_append_new(skipped,
                              json_pack("{so so}", "path", json_text_or_null(problem->path),
                                        "reason", json_text_or_null(problem->reason)));
    json_object_update_new(report, json_deep_copy(json_array_get(devices, 0)));
    add_findings(json_object_get(report, "findings"), &advice->findings);
    json_object_update_new(report, json_pack("{so so}", "devices", devices, "skipped", skipped));
    return report;
}
