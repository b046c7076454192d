// What the rankings come to, in sentences.
#include "base/path.h"
#include "base/quantity.h"
#include "compile/sections.h"
#include "report/shorten.h"

enum {
    LEADING_FAMILIES = 10,
    // Nothing is recommended that stands for a smaller share of the compile time.
    WORTHWHILE_PERCENT = 5,
    NAME_WIDTH = 70,
};

static const char *code_of(const struct sections *sections, const struct row *row)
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
}

// A place to start, and the compile time at stake there. No text means that there is none.
struct lead {
    int64_t stake_ns;
    const char *text;
};

static struct lead family_lead(const struct sections *sections)
{
    const struct row *family =
        sections_leader(sections, &sections->profile->families, MEASURE_SELF);
    if (!family)
        return (struct lead){0};
    return (struct lead){
        family->self_ns,
        arena_printf(
            sections->arena,
            "Simplify %s, or instantiate it less often: it does %s of its own work, in %s.",
            code_of(sections, family), cost(sections, family->self_ns),
            quantity_of(sections->arena, family->count, "instantiation"))};
}

// Only reading a header again can be saved, and each architecture must read it once.
static struct lead header_lead(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    const struct row *best = NULL;
    int64_t best_ns = 0, archs = (int64_t)profile->archs.count;
    struct ranking ranking =
        rank_rows(profile, &profile->headers, MEASURE_TOTAL, 100, sections->arena);
    for (size_t i = 0; i < ranking.count; i++) {
        const struct row *header = ranking.rows[i];
        int64_t repeated_ns = header->total_ns / header->passes * (header->passes - archs);
        // The compiler includes its own wrappers, whatever the source says.
        bool is_forced = str_starts(path_name(profile_text(profile, header->name)), "__clang_");
        if (repeated_ns > best_ns && !is_forced) {
            best = header;
            best_ns = repeated_ns;
        }
    }
    if (!best)
        return (struct lead){0};
    const char *path = sections_path(sections, profile_text(profile, best->name).data);
    return (struct lead){best_ns,
                         arena_printf(sections->arena,
                                      "Include %s in fewer units, or split it: %s spend %s in it.",
                                      prose_code(sections->arena, str_from(path)),
                                      quantity_of(sections->arena, best->passes, "pass"),
                                      cost(sections, best->total_ns))};
}

static struct lead function_lead(const struct sections *sections)
{
    const struct row *family =
        sections_leader(sections, &sections->profile->function_families, MEASURE_SELF);
    if (!family)
        return (struct lead){0};
    return (struct lead){
        family->self_ns,
        arena_printf(sections->arena,
                     "Compile fewer variants of %s, or unroll and inline less in it: the back end "
                     "spends %s on it, in %s.",
                     code_of(sections, family), cost(sections, family->self_ns),
                     quantity_of(sections->arena, family->count, "compilation"))};
}

static struct lead arch_lead(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    int64_t cheapest_ns = INT64_MAX, count = 0;
    VEC_EACH (entry, &profile->archs) {
        if (entry->arch != profile->host) {
            cheapest_ns = MIN(cheapest_ns, entry->times.total_ns);
            count++;
        }
    }
    if (count < 2)
        return (struct lead){0};
    int64_t others_ns = profile_device_ns(profile, &profile->archs) - cheapest_ns;
    return (struct lead){
        others_ns,
        arena_printf(
            sections->arena, "While developing, build for one of the %s: the others cost up to %s.",
            quantity_of(sections->arena, count, "device architecture"), cost(sections, others_ns))};
}

static struct lead unit_lead(const struct sections *sections)
{
    if (sections->profile->units.count < 2)
        return (struct lead){0};
    int64_t longest_ns = sections->units[0]->times.total_ns,
            next_ns = sections->units[1]->times.total_ns;
    if (longest_ns < next_ns + next_ns / 2)
        return (struct lead){0};
    return (struct lead){
        longest_ns - next_ns,
        arena_printf(sections->arena, "Split %s: it takes %s by itself, and the next unit %s.",
                     prose_code(sections->arena,
                                str_from(sections_path(sections, sections->units[0]->name))),
                     quantity_duration(sections->arena, longest_ns),
                     quantity_duration(sections->arena, next_ns))};
}

void section_recommendations(const struct sections *sections)
{
    int64_t total_ns = sections->profile->times.total_ns;
    if (!total_ns)
        return;
    struct lead leads[] = {family_lead(sections), header_lead(sections), function_lead(sections),
                           arch_lead(sections), unit_lead(sections)};
    document_heading(sections->document, "Recommendations");
    for (size_t told = 0; told < COUNT_OF(leads); told++) {
        struct lead *best = &leads[0];
        for (size_t i = 1; i < COUNT_OF(leads); i++)
            best = leads[i].stake_ns > best->stake_ns ? &leads[i] : best;
        if (!best->text || best->stake_ns < total_ns / 100 * WORTHWHILE_PERCENT) {
            if (!told)
                document_item(sections->document,
                              "None: no single cause stands for %d%% of the compile time.",
                              WORTHWHILE_PERCENT);
            return;
        }
        document_item(sections->document, "%s", best->text);
        *best = (struct lead){0};
    }
}
