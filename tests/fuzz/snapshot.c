// Whatever the tables of a snapshot hold, it is refused or every report can be made from it.
// SQLite's own format is not ours to test, so the input is changes to the stored snapshot that has
// every table, one to a line:
//
//     TABLE COLUMN ROW VALUE
//
// The first three are numbers, which wrap around. The value is a number, a text, "^N" for 2 to the
// power of N, nothing for null, "-" to delete the row, or "+" to repeat it.
#include <sqlite3.h>

#include "build_time/import/analyze.h"
#include "build_time/snapshot/schema.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/formats/input.h"
#include "profile_checks.h"
#include "scratch_folder.h"

enum {
    MAX_CHANGES = 24
};

static str stored_snapshot(void)
{
    static struct buffer content;
    struct error error;
    CHECK(content.length || input_read_file(STORED_SNAPSHOT, 1 << 20, &content, &error));
    return buffer_str(&content);
}

static size_t take_number(str *line)
{
    int64_t number = 0;
    return str_to_count(str_next(line, ' '), &number) ? (size_t)number : 0;
}

static void bind_value(sqlite3_stmt *statement, str value)
{
    int64_t number = 0;
    if (str_starts(value, "^") && str_to_count(str_drop(value, 1), &number))
        sqlite3_bind_int64(statement, 1, number < 63 ? INT64_C(1) << number : INT64_MAX);
    else if (str_to_scaled(value, 0, &number))
        sqlite3_bind_int64(statement, 1, number);
    else if (value.length)
        sqlite3_bind_text(statement, 1, value.data, (int)value.length, SQLITE_STATIC);
}

// A change that breaks a constraint fails, and that is fine.
static void change(sqlite3 *database, str line, struct arena *arena)
{
    const struct sheet *sheet = &sheets[take_number(&line) % SHEET_COUNT];
    struct buffer columns = {0};
    size_t count = 0;
    do
        buffer_printf(&columns, "%s%s", count ? "," : "", sheet->fields[count].name);
    while (sheet->fields[++count].type);
    const char *table = sheet->name, *all = buffer_finish(&columns, arena);
    const char *column = sheet->fields[take_number(&line) % count].name;
    const char *row = arena_printf(arena, "rowid = (SELECT min(rowid) + %zu %% count(*) FROM %s)",
                                   take_number(&line), table);
    const char *text =
        str_is(line, "-") ? arena_printf(arena, "DELETE FROM %s WHERE %s", table, row)
        : str_is(line, "+")
            ? arena_printf(arena, "INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s", table, all, all,
                           table, row)
            : arena_printf(arena, "UPDATE %s SET %s = ?1 WHERE %s", table, column, row);
    sqlite3_stmt *statement = NULL;
    CHECK(sqlite3_prepare_v2(database, text, -1, &statement, NULL) == SQLITE_OK);
    bind_value(statement, line);
    sqlite3_step(statement);
    sqlite3_finalize(statement);
}

static void write_changed(const char *path, str changes, struct arena *arena)
{
    struct error error;
    sqlite3 *database = NULL;
    CHECK(file_write(path, stored_snapshot(), &error) && !sqlite3_open(path, &database));
    CHECK(!sqlite3_exec(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN",
                        NULL, NULL, NULL));
    for (size_t i = 0; changes.length && i < MAX_CHANGES; i++)
        change(database, str_next(&changes, '\n'), arena);
    sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(database);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const questions[] = {"f<int>", "f", "shared.h", "k.hip", "kernel", "app"};
    struct arena arena = {0};
    struct error error;
    const char *folder = scratch_folder(&arena);
    const char *path = path_join(&arena, folder, "snapshot");
    write_changed(path, (str){size ? (const char *)data : "", size}, &arena);

    struct query query = query_parse(questions[size % COUNT_OF(questions)], &arena);
    const struct analyze_options options = {.reading.threads = 1, .snapshots.focus = &query};
    struct profile *profile = analyze_paths(&(string_list){&path, 1, 1}, &options, &error);
    CHECK(profile || size);
    if (profile) {
        check_reports(profile);
        check_questions(profile, &query);
    }
    profile_free(profile);
    CHECK(folder_remove(folder, &error));
    arena_free(&arena);
    return 0;
}
