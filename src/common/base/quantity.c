#include "common/base/quantity.h"

#include <inttypes.h>
#include <stdlib.h>

// Three significant digits.
static const char *with_unit(struct arena *arena, double value, const char *unit)
{
    int decimals = 0;
    if (value < 9.995)
        decimals = 2;
    else if (value < 99.95)
        decimals = 1;
    return arena_printf(arena, "%.*f %s", decimals, value, unit);
}

const char *quantity_duration(struct arena *arena, int64_t duration_ns)
{
    double seconds = (double)duration_ns / (double)NS_PER_S;
    if (duration_ns == 0)
        return "0";
    if (duration_ns < 0)
        return arena_printf(arena, "-%s", quantity_duration(arena, -duration_ns));
    if (quantity_us(duration_ns) < 1000)
        return arena_printf(arena, "%" PRId64 " µs", quantity_us(duration_ns));
    if (seconds < 0.9995)
        return with_unit(arena, seconds * 1000, "ms");
    if (seconds < 999.5)
        return with_unit(arena, seconds, "s");
    if (seconds < 99.95 * 60)
        return with_unit(arena, seconds / 60, "min");
    return with_unit(arena, seconds / 3600, "h");
}

const char *quantity_fine_duration(struct arena *arena, int64_t duration_ns)
{
    if (duration_ns > 0 && duration_ns < 9950)
        return arena_printf(arena, "%.1f µs", (double)duration_ns / (double)NS_PER_US);
    return quantity_duration(arena, duration_ns);
}

const char *quantity_bytes(struct arena *arena, int64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    if (bytes < 1000)
        return arena_printf(arena, "%" PRId64 " B", bytes);
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return with_unit(arena, value, units[unit]);
}

const char *quantity_count(struct arena *arena, int64_t count)
{
    if (count > -1000 && count < 1000)
        return arena_printf(arena, "%" PRId64, count);
    return arena_printf(arena, "%s,%03d", quantity_count(arena, count / 1000),
                        abs((int)(count % 1000)));
}

const char *quantity_share(struct arena *arena, int64_t part, int64_t whole)
{
    return arena_printf(arena, "%.1f%%", whole ? 100 * (double)part / (double)whole : 0);
}

const char *quantity_of(struct arena *arena, int64_t count, const char *noun)
{
    str stem = str_from(noun);
    const char *suffix = "";
    if (count != 1 && !str_ends(stem, "ay") && str_cut_suffix(&stem, "y"))
        suffix = "ies";
    else if (count != 1)
        suffix = str_ends(stem, "s") ? "es" : "s";
    return arena_printf(arena, "%s %.*s%s", quantity_count(arena, count), STR_ARG(stem), suffix);
}

bool quantity_read_bytes(str text, int64_t *bytes)
{
    static const char letters[] = "kKmMgGtT";
    bool is_decimal =
        !str_cut_suffix(&text, "iB") && (str_cut_suffix(&text, "B") || str_cut_suffix(&text, "b"));
    if (!text.length)
        return false;
    const char *letter = memchr(letters, text.data[text.length - 1], strlen(letters));
    int64_t thousandths = 0;
    if (!letter || !str_to_scaled(str_trim(str_take(text, text.length - 1)), 3, &thousandths))
        return false;
    int64_t unit = 1;
    for (ptrdiff_t power = 0; power <= (letter - letters) / 2; power++)
        unit *= is_decimal ? 1000 : 1024;
    *bytes = quantity_scale(unit, thousandths, 1000);
    return *bytes > 0;
}
