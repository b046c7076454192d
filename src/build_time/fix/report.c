// The result of `kernkit fix` as a document, as JSON and as a patch file.
#include "build_time/fix/fix.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"

enum {
    MAX_KERNELS_SHOWN = 3
};

static const char *const state_names[] = {
    [CHANGE_VERIFIED] = "verified",
    [CHANGE_REJECTED] = "rejected",
    [CHANGE_MANUAL] = "manual",
};

static const char *const code_names[] = {
    [CODE_NOT_COMPARED] = NULL,
    [CODE_SAME] = "same",
    [CODE_DIFFERS] = "differs",
};

static const char *const ending_names[] = {
    [FIX_FINISHED] = "finished",
    [FIX_OUT_OF_TIME] = "out-of-time",
    [FIX_STOPPED] = "stopped",
};

static const char *plain_text(const char *prose, struct arena *arena)
{
    struct buffer text = {0};
    for (str rest = str_from(prose); rest.length;) {
        str piece;
        prose_next(&rest, &piece);
        buffer_append(&text, piece);
    }
    return utf8_printable(arena, str_from(buffer_finish(&text, arena)));
}

static const char *describe_times(const struct fix_change *change, struct arena *arena)
{
    if (change->wall_before_ns)
        return arena_printf(arena, "%s -> %s of wall time",
                            quantity_duration(arena, change->wall_before_ns),
                            quantity_duration(arena, change->wall_after_ns));
    return arena_printf(arena, "%s -> %s", quantity_duration(arena, change->before_ns),
                        quantity_duration(arena, change->after_ns));
}

static const char *describe_code(const struct fix_change *change, struct arena *arena)
{
    struct buffer text = {0};
    buffer_printf(&text, "device code %s",
                  change->device_code == CODE_DIFFERS ? "differs" : "identical");
    const string_list *kernels = &change->removed_kernels;
    if (kernels->count > MAX_KERNELS_SHOWN) {
        buffer_printf(&text, ", without %zu kernels that nothing launches", kernels->count);
    } else if (kernels->count) {
        string_list names = {0};
        VEC_EACH (kernel, kernels)
            ARENA_PUSH(arena, &names, prose_code(arena, str_from(*kernel)));
        buffer_printf(&text, ", without %s, which nothing launches",
                      prose_list(arena, &names, " and "));
    }
    if (change->host_code == CODE_DIFFERS)
        buffer_puts(&text, "; host code differs");
    return buffer_finish(&text, arena);
}

// What follows the title, as prose.
static const char *describe_outcome(const struct fix_change *change, struct arena *arena)
{
    if (change->state == CHANGE_VERIFIED)
        return arena_printf(arena, "%s, %s", describe_times(change, arena),
                            describe_code(change, arena));
    if (change->state == CHANGE_MANUAL)
        return arena_printf(arena, "may save %s by itself. %s",
                            quantity_duration(arena, change->estimate_ns), change->reason);
    if (change->before_ns)
        return arena_printf(arena, "%s (%s)", change->reason, describe_times(change, arena));
    return change->reason;
}

const char *fix_change_line(const struct fix_change *change, struct arena *arena)
{
    return plain_text(arena_printf(arena, "%s  %s: %s", state_names[change->state], change->title,
                                   describe_outcome(change, arena)),
                      arena);
}

static const char *describe_saving(const struct fix_result *result, struct arena *arena)
{
    int64_t saved_ns = result->before_ns - result->after_ns;
    return arena_printf(arena, "%s of CPU time, %s of the compile time: %s -> %s in %s",
                        quantity_duration(arena, saved_ns),
                        quantity_share(arena, saved_ns, result->before_ns + result->unaffected_ns),
                        quantity_duration(arena, result->before_ns),
                        quantity_duration(arena, result->after_ns),
                        quantity_of(arena, (int64_t)result->unit_count, "unit"));
}

str fix_patch_text(const struct fix_result *result, struct arena *arena)
{
    if (!result->diff.length)
        return STR("");
    struct buffer text = {0};
    buffer_puts(&text, "Changes that kernkit fix has verified\n\n");
    VEC_EACH (change, &result->changes)
        if (change->state == CHANGE_VERIFIED)
            buffer_printf(&text, "  %s\n", fix_change_line(change, arena));
    if (result->unit_count)
        buffer_printf(&text, "\nTogether they save %s.\n", describe_saving(result, arena));
    buffer_putc(&text, '\n');
    buffer_append(&text, result->diff);
    size_t length = text.length;
    return (str){buffer_finish(&text, arena), length};
}

static void add_summary(const struct fix_result *result, struct document *document)
{
    struct arena *arena = &document->arena;
    struct table *facts = document_facts(document);
    const char *files = quantity_of(arena, (int64_t)result->patch.files.count, "file");
    if (result->unit_count)
        table_fact(facts, "Saving", "%s", describe_saving(result, arena));
    if (!result->diff.length)
        table_fact(facts, "Patch", "none: no change was verified");
    else if (result->is_applied)
        table_fact(facts, "Patch", "applied to %s", files);
    else if (result->patch_file)
        table_fact(
            facts, "Patch", "changes %s; at the project's root, run %s", files,
            prose_code(arena, str_from(arena_printf(arena, "git apply %s", result->patch_file))));
    else
        table_fact(facts, "Patch", "changes %s", files);
    table_fact(facts, "Time", "%s of a budget of %s%s", quantity_duration(arena, result->spent_ns),
               quantity_duration(arena, result->budget_ns),
               result->ending == FIX_STOPPED ? "; stopped early" : "");
}

static void add_changes(const struct fix_result *result, struct document *document)
{
    struct arena *arena = &document->arena;
    if (!result->changes.count && !result->untried.count)
        document_remark(document, "The profile shows nothing that is worth trying.");
    if (result->changes.count) {
        document_heading(document, "Changes");
        struct table *table = document_facts(document);
        VEC_EACH (change, &result->changes)
            table_fact(table, state_names[change->state], "%s: %s", change->title,
                       describe_outcome(change, arena));
    }
    if (!result->untried.count)
        return;
    document_heading(document, "Not tried");
    if (result->ending == FIX_OUT_OF_TIME)
        document_remark(document, "These need a larger `--budget`.");
    VEC_EACH (title, &result->untried)
        document_item(document, "%s", *title);
}

void fix_document(const struct fix_result *result, bool shows_diff, struct document *document)
{
    document->title = "A faster build";
    add_summary(result, document);
    add_changes(result, document);
    if (result->findings.count)
        document_heading(document, "Findings");
    VEC_EACH (finding, &result->findings)
        document_finding(document, finding);
    if (shows_diff && result->diff.length) {
        document_heading(document, "Patch");
        document_diff(document, result->diff.data);
    }
}

static json_t *measured_us(int64_t duration_ns)
{
    return duration_ns ? json_us(duration_ns) : json_null();
}

static json_t *change_json(const struct fix_change *change)
{
    json_t *object = json_object();
    json_object_set_new(object, "rule", json_text_or_null(change->rule));
    json_object_set_new(object, "title", json_text_or_null(change->title));
    json_object_set_new(object, "state", json_string(state_names[change->state]));
    json_object_set_new(object, "reason", json_text_or_null(change->reason));
    json_object_set_new(object, "files", json_texts(&change->files));
    json_object_set_new(object, "units", json_integer((json_int_t)change->unit_count));
    json_object_set_new(object, "estimate_us", json_us(change->estimate_ns));
    json_object_set_new(object, "before_us", measured_us(change->before_ns));
    json_object_set_new(object, "after_us", measured_us(change->after_ns));
    json_object_set_new(object, "wall_before_us", measured_us(change->wall_before_ns));
    json_object_set_new(object, "wall_after_us", measured_us(change->wall_after_ns));
    json_object_set_new(object, "device_code", json_text_or_null(code_names[change->device_code]));
    json_object_set_new(object, "host_code", json_text_or_null(code_names[change->host_code]));
    json_object_set_new(object, "removed_kernels", json_texts(&change->removed_kernels));
    return object;
}

json_t *fix_json(const struct fix_result *result)
{
    json_t *changes = json_array();
    VEC_EACH (change, &result->changes)
        json_array_append_new(changes, change_json(change));
    json_t *object = json_pack("{si so}", "schema", 1, "changes", changes);
    json_object_set_new(object, "before_us", json_us(result->before_ns));
    json_object_set_new(object, "after_us", json_us(result->after_ns));
    json_object_set_new(object, "unaffected_us", json_us(result->unaffected_ns));
    json_object_set_new(object, "units", json_integer((json_int_t)result->unit_count));
    json_object_set_new(object, "patch", json_text(result->diff));
    json_object_set_new(object, "patch_file", json_text_or_null(result->patch_file));
    json_object_set_new(object, "applied", json_boolean(result->is_applied));
    json_object_set_new(object, "ending", json_string(ending_names[result->ending]));
    json_object_set_new(object, "untried", json_texts(&result->untried));
    json_object_set_new(object, "budget_us", json_us(result->budget_ns));
    json_object_set_new(object, "spent_us", json_us(result->spent_ns));
    json_object_set_new(object, "findings", findings_json(&result->findings));
    return object;
}
