// Fuzzes folders of GPU profiles: Nsight's databases, and the CSV files of rocprofv3's runs. The
// input is files with a form feed after each, whose first lines pick their names.
//
// Mutations of a database's bytes would test only SQLite, so it is given as text: "=TABLE,COLUMN,…"
// starts a table, any other line is a row, and "!OFFSET,BYTE" damages the finished file.
#include <sqlite3.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "graph_checks.h"
#include "scratch_folder.h"

enum {
    MAX_FILES = 6
};

static sqlite3_stmt *start_table(sqlite3 *database, str line, struct arena *arena)
{
    const char *table = arena_copy(arena, str_next(&line, ','));
    sqlite3_str *create = sqlite3_str_new(database), *insert = sqlite3_str_new(database);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\"(", table);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES(", table);
    while (line.length) {
        const char *column = arena_copy(arena, str_next(&line, ','));
        sqlite3_str_appendf(create, "\"%w\"%c", column, line.length ? ',' : ')');
        sqlite3_str_appendf(insert, "?%c", line.length ? ',' : ')');
    }
    sqlite3_stmt *statement = NULL;
    sqlite3_exec(database, sqlite3_str_value(create), NULL, NULL, NULL);
    sqlite3_prepare_v2(database, sqlite3_str_value(insert), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
    return statement;
}

// A field is a number, text, or null if it is empty. In text a semicolon stands for a comma.
static void add_row(sqlite3_stmt *insert, str line, struct arena *arena)
{
    sqlite3_clear_bindings(insert);
    for (int column = 1; line.length; column++) {
        str field = str_next(&line, ',');
        char *text = arena_copy(arena, field);
        int64_t number = 0;
        for (char *c = text; *c; c++)
            if (*c == ';')
                *c = ',';
        if (str_to_scaled(field, 0, &number))
            sqlite3_bind_int64(insert, column, number);
        else if (field.length)
            sqlite3_bind_text(insert, column, text, (int)field.length, NULL);
    }
    sqlite3_step(insert);
    sqlite3_reset(insert);
}

static str database_of(str text, struct arena *arena)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    int64_t offset = -1, byte = 0;
    CHECK(!sqlite3_open(":memory:", &database) &&
          !sqlite3_exec(database, "PRAGMA page_size = 512", NULL, NULL, NULL));
    while (text.length) {
        str line = str_next(&text, '\n');
        if (str_cut_prefix(&line, "=")) {
            sqlite3_finalize(insert);
            insert = start_table(database, line, arena);
        } else if (str_cut_prefix(&line, "!")) {
            str_to_count(str_next(&line, ','), &offset);
            str_to_count(line, &byte);
        } else if (insert) {
            add_row(insert, line, arena);
        }
    }
    sqlite3_finalize(insert);
    sqlite3_int64 size = 0;
    uint8_t *bytes = sqlite3_serialize(database, "main", &size, 0);
    if (bytes && size > 0 && offset >= 0)
        bytes[offset % size] = (uint8_t)byte;
    str image = STR("");
    if (bytes)
        image = (str){arena_copy(arena, (str){(const char *)bytes, (size_t)size}), (size_t)size};
    sqlite3_free(bytes);
    sqlite3_close(database);
    return image;
}

static void add_file(const char *folder, str text, struct arena *arena)
{
    str name = str_next(&text, '\n');
    if (!STR_IS_ANY(name, "a_kernel_trace.csv", "a_hip_api_trace.csv", "a_memory_copy_trace.csv",
                    "a_marker_api_trace.csv", "b_kernel_trace.csv", "renamed.csv")) {
        name = STR("export.sqlite");
        text = database_of(text, arena);
    }
    FILE *file = fopen(path_join(arena, folder, arena_copy(arena, name)), "w");
    CHECK(file && fwrite(text.data, 1, text.length, file) == text.length && !fclose(file));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *folder = scratch_folder(&arena);
    struct error error;
    str rest = {size ? (const char *)data : "", size};
    for (int i = 0; rest.length && i < MAX_FILES; i++)
        add_file(folder, str_next(&rest, '\f'), &arena);

    string_list before = {0}, after = {0};
    CHECK(folder_list(folder, &arena, &before, &error));
    struct recording *recording = recording_read(&(string_list){&folder, 1, 1},
                                                 &(struct trace_options){.threads = 1}, &error);
    if (recording)
        check_recording(recording);
    recording_free(recording);
    CHECK(folder_list(folder, &arena, &after, &error) && after.count == before.count);
    CHECK(folder_remove(folder, &error));
    VEC_FREE(&before);
    VEC_FREE(&after);
    arena_free(&arena);
    return 0;
}
