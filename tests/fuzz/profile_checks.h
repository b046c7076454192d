// What must hold for any profile, whatever it was read from.
#pragma once

#include "build_time/report/perfetto.h"
#include "build_time/report/report.h"
#include "build_time/whatif/whatif.h"
#include "build_time/why/why.h"
#include "fuzz.h"

static inline void check_rows(const struct profile_rows *rows)
{
    VEC_EACH (row, rows)
        CHECK(row->count > 0 && row->self_ns >= 0 && row->self_ns <= row->total_ns);
}

static inline void check_sums(const struct profile *profile)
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

static inline void check_reports(const struct profile *profile)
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
    why_explain_page(profile, &document);
    render_html(&document, &text);
    buffer_free(&text);
    document_free(&document);

    json_t *report = report_json(profile, &options);
    char *dump = json_dumps(report, 0);
    CHECK(dump != NULL);
    free(dump);
    json_decref(report);
}

// The other commands that take a profile.
static inline void check_questions(const struct profile *profile, const struct query *query)
{
    struct error error;
    struct document document = {0};
    struct why_index index = why_index_begin(profile);
    struct why why = {.profile = profile, .query = query, .index = &index};
    if (why_find(&why, TOPIC_ANY, &error)) {
        why_explain(&why);
        why_document(&why, 0, &document);
        json_decref(why_json(&why, 0));
    }
    document_free(&document);
    why_free(&why);
    why_index_free(&index);

    const struct whatif_options options = {.jobs = 3, .clean = true};
    struct whatif whatif;
    if (whatif_run(&whatif, profile, &options, &error))
        whatif_document(&whatif, &document);
    document_free(&document);
    whatif_free(&whatif);
    CHECK(perfetto_save(profile, "/dev/null", &error));
}
