// What the rankings come to, in sentences.
#include "build_time/report/sections.h"
#include "common/base/quantity.h"
#include "common/report/shorten.h"

enum {
    LEADING_FAMILIES = 10,
    NAME_WIDTH = 70,
};

static const char *code_of(const struct sections *sections, const struct profile_row *row)
{
    const char *name = profile_text(sections->profile, row->name).data;
    shorten_code(&name, 1, NAME_WIDTH, sections->arena);
    return prose_code(sections->arena, str_from(name));
}

// "12.3 s (4.5%)"
static const char *cost(const struct sections *sections, int64_t duration_ns)
{
    return arena_printf(sections->arena, "%s (%s)", quantity_duration(sections->arena, duration_ns),
                        sections_share(sections, duration_ns));
}

static void add_template_insights(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct arena *arena = sections->arena;
    struct ranking leaders =
        rank_rows(profile, &profile->families, MEASURE_SELF, LEADING_FAMILIES, arena);
    int64_t leaders_ns = 0, all_ns = profile->times.instantiation_ns;
    for (size_t i = 0; i < leaders.count; i++)
        leaders_ns += leaders.rows[i]->self_ns;
    if (profile->families.count > LEADING_FAMILIES)
        document_item(
            sections->document, "Templates take %s, and the top %d families do %s of that work.",
            cost(sections, all_ns), LEADING_FAMILIES, quantity_share(arena, leaders_ns, all_ns));
    if (sections->statistics.repeated_ns)
        document_item(
            sections->document,
            "%s goes to instantiating what another unit or architecture instantiates too.",
            cost(sections, sections->statistics.repeated_ns));
}

static void add_leader(const struct sections *sections, const struct profile_rows *rows,
                       const char *what, const char *noun)
{
    const struct profile_row *family = sections_leader(sections, rows, MEASURE_SELF);
    if (family)
        document_item(sections->document, "%s most in %s: %s, in %s.", what,
                      code_of(sections, family), cost(sections, family->self_ns),
                      quantity_of(sections->arena, family->count, noun));
}

void section_insights(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    const struct times *times = &profile->times;
    if (!times->total_ns)
        return;
    enum phase largest = 0;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        largest = times->phase_ns[phase] > times->phase_ns[largest] ? phase : largest;

    document_heading(sections->document, "Key insights");
    document_item(sections->document, "The largest phase is \"%s\", with %s.", phase_title(largest),
                  cost(sections, times->phase_ns[largest]));
    int64_t device_ns = profile_device_ns(profile, &profile->archs);
    if (device_ns)
        document_item(sections->document, "Device passes take %s.", cost(sections, device_ns));
    if (times->instantiations)
        add_template_insights(sections);
    add_leader(sections, &profile->families, "The front end works", "instantiation");
    add_leader(sections, &profile->function_families, "The back end works", "compilation");
}
