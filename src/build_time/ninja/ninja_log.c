// Reads .ninja_log. After the line "# ninja log vN", each line is one output of a command that
// succeeded:
//
//     START <tab> END <tab> MTIME <tab> OUTPUT <tab> HASH OF THE COMMAND
//
// START and END are milliseconds since that run of ninja began. Nothing marks where one run ends
// and the next begins; ninja_runs.c works that out.
#include "build_time/ninja/ninja_log.h"

#include <inttypes.h>

#include "build_time/ninja/ninja_runs.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/formats/csv.h"

#define HEADER "# ninja log v"

enum {
    MIN_VERSION = 5,
    LAST_KNOWN_VERSION = 7, // a later one is read if it has the same columns
};

// September 2001. An earlier mtime is in another unit, or was faked by a reproducible build.
#define MIN_MTIME_NS INT64_C(1000000000000000000)
#define MAX_MTIME_NS (4 * MIN_MTIME_NS)

bool ninja_log_recognizes(str head)
{
    return str_starts(str_trim(head), HEADER);
}

// Regenerating and cleaning would make a run that built nothing look like the last build.
static bool is_housekeeping(str output)
{
    return str_ends(output, ".ninja") ||
           STR_IS_ANY(path_name(output), "cmake.verify_globs", "clean", "clean.additional");
}

static bool read_time(str *line, int64_t *time_ns)
{
    str field = str_trim(str_next(line, '\t'));
    int64_t milliseconds = 0;
    if (!str_to_count(field, &milliseconds) || milliseconds > MAX_DURATION_NS / NS_PER_MS)
        return false;
    *time_ns = milliseconds * NS_PER_MS;
    return true;
}

// Returns 0 if the field is not a plausible time.
static int64_t read_mtime_ns(str *line)
{
    str field = str_next(line, '\t');
    int64_t mtime_ns = 0;
    if (!str_to_count(field, &mtime_ns) || mtime_ns < MIN_MTIME_NS || mtime_ns > MAX_MTIME_NS)
        return 0;
    return mtime_ns;
}

static bool read_entry(struct ninja_log *log, str line, struct arena *arena)
{
    struct log_entry entry = {0};
    if (!read_time(&line, &entry.start_ns) || !read_time(&line, &entry.end_ns) ||
        entry.end_ns < entry.start_ns)
        return false;
    entry.mtime_ns = read_mtime_ns(&line);
    str output = str_next(&line, '\t');
    str hash = str_trim(line);
    if (!output.length || !hash.length || str_contains(hash, "\t"))
        return false;
    entry.output = path_normalize(arena, output);
    const uint64_t identity[] = {hash_key(hash), (uint64_t)entry.start_ns, (uint64_t)entry.end_ns};
    entry.command = hash_key((str){(const char *)identity, sizeof identity});
    VEC_PUSH(&log->entries, entry);
    return true;
}

// CMake's regeneration has other outputs besides the manifest, such as cmake_install.cmake.
static void drop_housekeeping(struct ninja_log *log)
{
    struct map commands = {0};
    VEC_EACH (entry, &log->entries)
        if (is_housekeeping(str_from(entry->output)))
            map_put(&commands, entry->command, 0);
    size_t kept = 0;
    VEC_EACH (entry, &log->entries)
        if (map_get(&commands, entry->command) == MAP_ABSENT)
            log->entries.items[kept++] = *entry;
    log->entries.count = kept;
    map_free(&commands);
}

static bool read_version(struct ninja_log *log, str text, struct error *error)
{
    if (!str_to_count(text, &log->version) || log->version < MIN_VERSION)
        return error_set(error, "a ninja log of version %.*s, but kernkit reads %d and later",
                         STR_ARG(utf8_take(text, 20)), MIN_VERSION);
    return true;
}

static bool has_times(const struct ninja_log *log)
{
    VEC_EACH (entry, &log->entries)
        if (entry->end_ns > 0)
            return true;
    return false;
}

bool ninja_log_parse(struct ninja_log *log, str text, struct arena *arena, struct error *error)
{
    *log = (struct ninja_log){0};
    for (size_t number = 1; text.length; number++) {
        str line = str_trim(csv_next_line(&text));
        if (str_cut_prefix(&line, HEADER)) {
            if (!read_version(log, line, error))
                return false;
        } else if (line.length && line.data[0] != '#') {
            // ninja skips a bad line too, since a run that is killed can leave half of one.
            bool is_valid = read_entry(log, line, arena);
            if (!is_valid && !log->first_bad_line)
                log->first_bad_line = number;
        }
    }
    if (!log->version)
        return error_set(error, "it does not begin with \"" HEADER "N\"");
    if (!log->entries.count && log->first_bad_line && log->version > LAST_KNOWN_VERSION)
        return error_set(error,
                         "a ninja log of version %" PRId64 ", with other columns than version %d",
                         log->version, LAST_KNOWN_VERSION);
    if (!log->entries.count && log->first_bad_line)
        return error_set(error, "line %zu does not have five tab-separated fields",
                         log->first_bad_line);
    drop_housekeeping(log);
    if (log->entries.count && !has_times(log))
        return error_set(error, "all times in this ninja log are 0; samurai does not log times");
    ninja_runs_assign(log);
    return true;
}
