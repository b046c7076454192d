#include "build_time/import/stalls.h"

#include "build_time/import/nvcc.h"
#include "common/base/quantity.h"

static int64_t scale_to_whole_us(int64_t amount_ns, int64_t part, int64_t whole)
{
    return quantity_scale(amount_ns / NS_PER_US, part, whole) * NS_PER_US;
}

// Between two moments, the stall is taken to be spread evenly.
int64_t stalls_corrected_ns(const struct compile_command *command, int64_t time_ns)
{
    const struct moment *moments = command->moments.items;
    size_t low = 0, high = command->moments.count;
    if (time_ns <= 0)
        return time_ns;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (moments[middle].measured_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == command->moments.count)
        return time_ns - command->stalled_ns;
    struct moment from = low ? moments[low - 1] : (struct moment){0};
    struct moment to = moments[low];
    return from.corrected_ns + scale_to_whole_us(to.corrected_ns - from.corrected_ns,
                                                 time_ns - from.measured_ns,
                                                 to.measured_ns - from.measured_ns);
}

static int64_t corrected_duration_ns(const struct compile_command *command, int64_t start_ns,
                                     int64_t duration_ns)
{
    return stalls_corrected_ns(command, start_ns + duration_ns) -
           stalls_corrected_ns(command, start_ns);
}

static enum span_kind kind_summed_by(enum span_kind total)
{
    switch (total) {
    case SPAN_TOTAL_CLASS_TEMPLATE:
        return SPAN_CLASS_TEMPLATE;
    case SPAN_TOTAL_FUNCTION_TEMPLATE:
        return SPAN_FUNCTION_TEMPLATE;
    case SPAN_TOTAL_HEADER:
        return SPAN_HEADER;
    default:
        return SPAN_COMPILER;
    }
}

// A total has no place in time. It shrinks as the spans that it sums did, or else as the pass.
static void correct_total(const struct stall_corrector *corrector, struct span *span)
{
    enum span_kind kind = kind_summed_by(span->kind);
    if (!corrector->measured_ns[kind])
        kind = SPAN_COMPILER;
    int64_t measured_ns = (int64_t)corrector->measured_ns[kind];
    int64_t corrected_ns = (int64_t)corrector->corrected_ns[kind];
    if (corrected_ns <= 0 || corrected_ns > measured_ns) {
        measured_ns = corrector->command->wall_ns;
        corrected_ns = command_time_ns(corrector->command);
    }
    span->end_ns = span->start_ns +
                   scale_to_whole_us(span->end_ns - span->start_ns, corrected_ns, measured_ns);
}

static void add_to_sums(uint64_t *sums_ns, const struct span *span)
{
    if (span->kind == SPAN_HEADER_BEGIN)
        sums_ns[SPAN_HEADER] -= (uint64_t)span->start_ns;
    else if (span->kind == SPAN_HEADER_END)
        sums_ns[SPAN_HEADER] += (uint64_t)span->start_ns;
    else
        sums_ns[span->kind] += (uint64_t)(span->end_ns - span->start_ns);
}

void stalls_correct_span(struct stall_corrector *corrector, struct span *span)
{
    if (span->kind >= SPAN_PROCESS_NAME)
        return;
    if (span->kind >= SPAN_TOTAL_CLASS_TEMPLATE) {
        correct_total(corrector, span);
        return;
    }
    add_to_sums(corrector->measured_ns, span);
    span->start_ns = stalls_corrected_ns(corrector->command, corrector->offset_ns + span->start_ns);
    span->end_ns = stalls_corrected_ns(corrector->command, corrector->offset_ns + span->end_ns);
    add_to_sums(corrector->corrected_ns, span);
}

// gcc takes one source after another, and parses each before it generates any code.
void stalls_correct_gcc_tables(struct compile_command *command)
{
    int64_t start_ns = 0;
    VEC_EACH (table, &command->gcc_tables) {
        struct gcc_table measured = *table;
        table->total_ns = corrected_duration_ns(command, start_ns, measured.total_ns);
        table->parse_ns = corrected_duration_ns(command, start_ns, measured.parse_ns);
        table->backend_ns =
            corrected_duration_ns(command, start_ns + measured.parse_ns, measured.backend_ns);
        table->template_ns =
            scale_to_whole_us(measured.template_ns, table->parse_ns, measured.parse_ns);
        start_ns = MIN(start_ns + measured.total_ns, MAX_DURATION_NS);
    }
}

void stalls_correct_nvcc_steps(const struct compile_command *command, struct compiler_pass *steps,
                               size_t count)
{
    int64_t start_ns = 0;
    for (struct compiler_pass *step = steps; step < steps + count; step++) {
        int64_t measured_ns = step->table_ns;
        step->table_ns = corrected_duration_ns(command, start_ns, measured_ns);
        nvcc_set_duration(step, step->table_ns);
        start_ns = MIN(start_ns + measured_ns, MAX_DURATION_NS);
    }
}
