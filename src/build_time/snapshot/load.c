// All snapshots first add their files, so that these can be put in the order that reading them at
// once would have given. Then each adds the rest.
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "build_time/model/database.h"
#include "build_time/snapshot/load_rows.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/quantity.h"

enum {
    MAX_ORIGINS = 1 << 20
};

struct loader {
    struct sheet_reader reader;
    uint32_t first_origin;
    struct stat when_opened;
};

bool snapshot_recognizes(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic] = "";
    int fd = file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool is_database =
        read(fd, head, sizeof head) == sizeof head && !memcmp(head, magic, sizeof head);
    close(fd);
    return is_database;
}

static bool read_integer(sqlite3 *database, const char *query, int64_t *value)
{
    sqlite3_stmt *statement = NULL;
    bool ok = sqlite3_prepare_v2(database, query, -1, &statement, NULL) == SQLITE_OK &&
              sqlite3_step(statement) == SQLITE_ROW;
    *value = ok ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return ok;
}

// A view in the place of a table could run for ever.
static bool open_database(struct sheet_reader *reader)
{
    // SQLite would take "file:a" for a URI.
    const char *path = reader->path, *name = arena_printf(&reader->profile->arena, "%s%s",
                                                          path[0] == '/' ? "" : "./", path);
    int64_t application = 0, version = 0;
    if (sqlite3_open_v2(name, &reader->database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        NULL) ||
        sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) ||
        !read_integer(reader->database, "PRAGMA application_id", &application) ||
        !read_integer(reader->database, "PRAGMA user_version", &version))
        return error_set(reader->error, "cannot read the snapshot %s: %s", path,
                         sqlite3_errmsg(reader->database));
    if (application != SNAPSHOT_APPLICATION || version < 1)
        return error_set(reader->error,
                         "%s is a SQLite database, but not a snapshot; `kernkit analyze --save "
                         "FILE` writes one",
                         path);
    return version <= SNAPSHOT_VERSION ||
           error_set(reader->error,
                     "%s is a snapshot in format %" PRId64 ", which is newer than this kernkit's "
                     "format %d; upgrade kernkit to read it",
                     path, version, SNAPSHOT_VERSION);
}

static uint32_t place_origin(struct loader *loader, uint32_t origin)
{
    if (origin >= MAX_ORIGINS)
        sheet_refuse(&loader->reader, "origin");
    return loader->first_origin + origin;
}

// Returns the next origin that is free.
static uint32_t load_files(struct loader *loader)
{
    struct sheet_reader *reader = &loader->reader;
    uint32_t next_origin = loader->first_origin + 1;
    union stored row;
    for (sheet_select(reader, SHEET_FILES, NULL); sheet_next(reader, &row);) {
        row.input.origin = place_origin(loader, row.input.origin);
        next_origin = MAX(next_origin, row.input.origin + 1);
        VEC_PUSH(&reader->indexes[SHEET_FILES], (uint32_t)reader->profile->inputs.count);
        VEC_PUSH(&reader->profile->inputs, row.input);
    }
    return next_origin;
}

static bool check_overlap(const struct profile *profile, struct error *error)
{
    struct map seen = {0};
    const struct input_file *repeated = NULL;
    for (size_t i = 0; !repeated && i < profile->inputs.count; i++) {
        const struct input_file *input = &profile->inputs.items[i];
        uint64_t key = hash_key(str_from(input->absolute)) ^ (uint64_t)input->modified_ns;
        const struct input_file *first = &profile->inputs.items[map_get_or_put(&seen, key, i)];
        if (first->origin != input->origin && first->size == input->size && !input->stream &&
            !database_is_object(str_from(input->path)))
            repeated = input;
    }
    map_free(&seen);
    return !repeated || error_set(error, "two of the inputs hold %s, which would count twice",
                                  repeated->absolute);
}

static int compare_inputs(const void *a, const void *b, void *context)
{
    const struct input_file *inputs = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = strcmp(inputs[first].path, inputs[second].path);
    return order ? order : COMPARE(first, second);
}

static void sort_files(struct profile *profile, struct loader *loaders, size_t count)
{
    struct arena arena = {0};
    struct input_file *inputs = ARENA_COPY(&arena, profile->inputs.items, profile->inputs.count);
    uint32_t *places = ARENA_ARRAY(&arena, uint32_t, profile->inputs.count);
    index_list order = {0};
    for (uint32_t i = 0; i < profile->inputs.count; i++)
        VEC_PUSH(&order, i);
    VEC_SORT_WITH(&order, compare_inputs, inputs);
    for (uint32_t i = 0; i < order.count; i++) {
        profile->inputs.items[i] = inputs[order.items[i]];
        places[order.items[i]] = i;
    }
    VEC_EACH (pass, &profile->passes)
        pass->file = places[pass->file];
    VEC_EACH (command, &profile->commands)
        command->file = places[command->file];
    VEC_EACH (build, &profile->builds)
        build->file = places[build->file];
    VEC_EACH (row, &profile->templates)
        row->longest_pass = map_pair(places[row->longest_pass >> 32], (uint32_t)row->longest_pass);
    for (size_t i = 0; i < count; i++)
        VEC_EACH (file, &loaders[i].reader.indexes[SHEET_FILES])
            *file = places[*file];
    VEC_FREE(&order);
    arena_free(&arena);
}

static void load_records(struct sheet_reader *reader)
{
    struct profile *profile = reader->profile;
    union stored row;
    for (sheet_select(reader, SHEET_ANALYSIS, NULL); sheet_next(reader, &row);)
        profile->trace_count += (size_t)row.analysis.traces;
    for (sheet_select(reader, SHEET_SKIPPED, NULL); sheet_next(reader, &row);)
        VEC_PUSH(&profile->skipped, row.skipped);
    for (sheet_select(reader, SHEET_BUILDS, NULL); sheet_next(reader, &row);) {
        if (row.build.granularity_us > MAX_DURATION_NS / NS_PER_US)
            sheet_refuse(reader, "granularity_us");
        row.build.known = true;
        VEC_PUSH(&profile->builds, row.build);
    }
    for (sheet_select(reader, SHEET_COMMANDS, NULL); sheet_next(reader, &row);) {
        VEC_PUSH(&reader->indexes[SHEET_COMMANDS], (uint32_t)profile->commands.count);
        VEC_PUSH(&profile->commands, row.command);
    }
    for (sheet_select(reader, SHEET_COMMAND_JOBS, NULL); sheet_next(reader, &row);)
        VEC_PUSH(&profile->commands.items[row.job.command].jobs, row.job.job);
    for (sheet_select(reader, SHEET_GCC_TABLES, NULL); sheet_next(reader, &row);)
        VEC_PUSH(&profile->commands.items[row.gcc_table.command].gcc_tables, row.gcc_table.table);
}

// Where a step or a pool is: in which schedule, and at which place there.
struct seat {
    uint32_t schedule, index;
};

typedef VEC(struct seat) seat_list;

static void add_seat(struct sheet_reader *reader, seat_list *seats, uint32_t schedule, size_t index)
{
    VEC_PUSH(&reader->indexes[reader->sheet], (uint32_t)seats->count);
    VEC_PUSH(seats, (struct seat){schedule, (uint32_t)index});
}

// The place in `schedule` of what has that seat.
static uint32_t take_seat(struct sheet_reader *reader, const seat_list *seats, uint32_t seat,
                          uint32_t schedule)
{
    if (seat < seats->count && seats->items[seat].schedule == schedule)
        return seats->items[seat].index;
    if (seat != NO_INDEX)
        sheet_refuse(reader, "a reference to another schedule");
    return NO_INDEX;
}

static void load_steps(struct sheet_reader *reader)
{
    struct schedule *schedules = reader->profile->schedules.items;
    seat_list pools = {0}, steps = {0};
    union stored row;
    for (sheet_select(reader, SHEET_POOLS, NULL); sheet_next(reader, &row);) {
        add_seat(reader, &pools, row.pool.schedule, schedules[row.pool.schedule].pools.count);
        VEC_PUSH(&schedules[row.pool.schedule].pools, row.pool.pool);
    }
    for (sheet_select(reader, SHEET_STEPS, NULL); sheet_next(reader, &row);) {
        row.step.step.pool = take_seat(reader, &pools, row.step.step.pool, row.step.schedule);
        add_seat(reader, &steps, row.step.schedule, schedules[row.step.schedule].steps.count);
        VEC_PUSH(&schedules[row.step.schedule].steps, row.step.step);
    }
    for (sheet_select(reader, SHEET_STEP_NEEDS, NULL); steps.count && sheet_next(reader, &row);) {
        struct seat seat = steps.items[row.need.step];
        struct step *step = &schedules[seat.schedule].steps.items[seat.index];
        VEC_PUSH(&step->needs, take_seat(reader, &steps, row.need.need, seat.schedule));
        if (!row.need.is_order_only)
            VEC_PUSH(&step->triggers, *VEC_LAST(&step->needs));
    }
    for (sheet_select(reader, SHEET_STEP_HEADERS, NULL); steps.count && sheet_next(reader, &row);) {
        struct seat seat = steps.items[row.step_header.step];
        VEC_PUSH(&schedules[seat.schedule].steps.items[seat.index].headers, row.step_header.header);
    }
    VEC_FREE(&pools);
    VEC_FREE(&steps);
}

static void load_schedules(struct loader *loader)
{
    struct sheet_reader *reader = &loader->reader;
    union stored row;
    for (sheet_select(reader, SHEET_SCHEDULES, NULL); sheet_next(reader, &row);) {
        row.schedule.origin = place_origin(loader, row.schedule.origin);
        VEC_PUSH(&reader->indexes[SHEET_SCHEDULES], (uint32_t)reader->profile->schedules.count);
        VEC_PUSH(&reader->profile->schedules, row.schedule);
    }
    load_steps(reader);
}

bool snapshot_load(struct profile *profile, const string_list *paths,
                   const struct snapshot_options *options, struct error *error)
{
    struct loader *loaders = memory_zeroed(paths->count, sizeof *loaders);
    uint32_t next_origin = 1;
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        loaders[i] = (struct loader){{.path = paths->items[i], .profile = profile, .error = error},
                                     .first_origin = next_origin};
        stat(paths->items[i], &loaders[i].when_opened);
        ok = open_database(&loaders[i].reader);
        next_origin = ok ? load_files(&loaders[i]) : 0;
        ok = ok && !loaders[i].reader.failed;
    }
    ok = ok && check_overlap(profile, error);
    if (ok)
        sort_files(profile, loaders, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        if (ok) {
            load_records(&loaders[i].reader);
            load_schedules(&loaders[i]);
            load_rows(&loaders[i].reader, options);
            ok = !loaders[i].reader.failed;
        }
        // SQLite's locks do not keep out `cp` or a download.
        struct stat now;
        if (stat(paths->items[i], &now) == 0 && file_was_changed(&loaders[i].when_opened, &now))
            ok = error_set(error, "%s changed while it was being read", paths->items[i]);
        sheet_reader_close(&loaders[i].reader);
    }
    free(loaders);
    profile_sort(profile);
    return ok;
}
