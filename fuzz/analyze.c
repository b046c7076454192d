// Whatever a file holds, its figures add up, and every format of report can be made from it.
#include "analysis/analyze.h"

#include "analysis/report.h"
#include "fuzz.h"

static void check_rows(const struct rows *rows)
{
    VEC_EACH (row, rows)
        CHECK(row->count > 0 && row->self_ns >= 0 && row->self_ns <= row->total_ns);
}

static void check_sums(const struct profile *profile)
{
    int64_t phases_ns = 0, families_ns = 0, units_ns = 0;
    for (size_t i = 0; i < PHASE_COUNT; i++)
        phases_ns += profile->times.phase_ns[i];
    VEC_EACH (family, &profile->families)
        families_ns += family->self_ns;
    VEC_EACH (unit, &profile->units)
        units_ns += unit->times.total_ns;
    CHECK(phases_ns == profile->times.total_ns && units_ns == profile->times.total_ns);
    CHECK(families_ns == profile->times.instantiation_ns);
    check_rows(&profile->templates);
    check_rows(&profile->families);
    check_rows(&profile->headers);
    check_rows(&profile->functions);
}

static void check_reports(const struct profile *profile)
{
    const struct report_options options = {.top = 0, .is_long = true};
    struct document document = {0};
    struct buffer text = {0};
    report_document(profile, &options, &document);
    render_text(&document, &(struct text_style){.width = 60}, &text);
    render_markdown(&document, &text);
    for (size_t i = 0; i < text.length; i++)
        CHECK((uint8_t)text.data[i] >= ' ' || text.data[i] == '\n');
    document_free(&document);
    report_document(profile, &(struct report_options){.is_long = true, .is_interactive = true},
                    &document);
    render_html(&document, &text);
    buffer_free(&text);
    document_free(&document);

    json_t *report = report_json(profile, &options);
    char *dump = json_dumps(report, 0);
    CHECK(dump != NULL);
    free(dump);
    json_decref(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = memory_file((str){size ? (const char *)data : "", size}).path;
    struct error error;
    struct profile *profile = analyze_paths(
        &(string_list){&path, 1, 1}, &(struct analyze_options){.reading.threads = 1}, &error);
    if (profile) {
        check_sums(profile);
        check_reports(profile);
    }
    profile_free(profile);
    return 0;
}
