#include "build_time/snapshot/sheet_writer.h"

#include "common/base/buffer.h"

static void check(struct sheet_writer *writer, int status)
{
    if (writer->status == SQLITE_OK && status != SQLITE_DONE)
        writer->status = status;
}

static void execute(struct sheet_writer *writer, const char *statements)
{
    if (writer->status == SQLITE_OK)
        check(writer, sqlite3_exec(writer->database, statements, NULL, NULL, NULL));
}

static bool is_text(const struct field *field)
{
    return field->type >= FIELD_WORD && field->type <= FIELD_LIST;
}

static void create_sheet(struct sheet_writer *writer, enum sheet_id id, struct arena *arena)
{
    const struct sheet *sheet = &sheets[id];
    struct buffer create = {0}, insert = {0};
    buffer_printf(&create, "CREATE TABLE %s (%s", sheet->name,
                  sheet->has_id ? "\n  id INTEGER PRIMARY KEY," : "");
    buffer_printf(&insert, "INSERT INTO %s VALUES (%s", sheet->name, sheet->has_id ? "?," : "");
    for (const struct field *field = sheet->fields; field->type; field++) {
        buffer_printf(&create, "\n  %s %s%s", field->name, is_text(field) ? "TEXT" : "INTEGER",
                      field->is_optional ? "" : " NOT NULL");
        if (field->type == FIELD_INDEX)
            buffer_printf(&create, " REFERENCES %s", sheets[field->target].name);
        buffer_puts(&create, field[1].type ? "," : "\n)");
        buffer_puts(&insert, field[1].type ? "?," : "?)");
    }
    execute(writer, buffer_finish(&create, arena));
    const char *statement = buffer_finish(&insert, arena);
    check(writer, sqlite3_prepare_v2(writer->database, statement, -1, &writer->inserts[id], NULL));
}

// The file is thrown away unless all goes well, so it needs no journal. Large pages hold most
// names whole.
void sheet_writer_begin(struct sheet_writer *writer)
{
    struct arena arena = {0};
    execute(writer, arena_printf(&arena,
                                 "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; "
                                 "PRAGMA synchronous = OFF; BEGIN; "
                                 "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                 SNAPSHOT_APPLICATION, SNAPSHOT_VERSION));
    for (enum sheet_id id = 0; id < SHEET_COUNT; id++)
        create_sheet(writer, id, &arena);
    arena_free(&arena);
}

static int bind_text(sqlite3_stmt *insert, int place, str text)
{
    return sqlite3_bind_text64(insert, place, text.data, text.length, SQLITE_STATIC, SQLITE_UTF8);
}

static int bind_list(sqlite3_stmt *insert, int place, const string_list *texts)
{
    json_t *array = json_texts(texts);
    char *text = json_dumps(array, JSON_COMPACT);
    json_decref(array);
    return sqlite3_bind_text(insert, place, text, -1, free);
}

static int bind_field(const struct sheet_writer *writer, sqlite3_stmt *insert, int place,
                      const struct field *field, const void *value)
{
    const uint32_t *small = value, *ids = writer->ids[field->target];
    const char *const *text = value;
    switch (field->type) {
    case FIELD_SMALL:
        return sqlite3_bind_int64(insert, place, *small);
    case FIELD_FLAG:
        return sqlite3_bind_int(insert, place, *(const bool *)value);
    case FIELD_WORD:
        return bind_text(insert, place, str_from(field->words[*small]));
    case FIELD_TEXT:
        return *text ? bind_text(insert, place, str_from(*text)) : sqlite3_bind_null(insert, place);
    case FIELD_NAME:
        return *small || !field->is_optional
                   ? bind_text(insert, place, names_text(writer->names, *small))
                   : sqlite3_bind_null(insert, place);
    case FIELD_LIST:
        return bind_list(insert, place, value);
    case FIELD_INDEX:
        return *small == NO_INDEX ? sqlite3_bind_null(insert, place)
                                  : sqlite3_bind_int64(insert, place, ids ? ids[*small] : *small);
    default:
        return sqlite3_bind_int64(insert, place, *(const int64_t *)value);
    }
}

void sheet_write(struct sheet_writer *writer, enum sheet_id id, const void *row)
{
    if (writer->status != SQLITE_OK)
        return;
    sqlite3_stmt *insert = writer->inserts[id];
    int place = 1;
    if (sheets[id].has_id)
        check(writer, sqlite3_bind_int64(insert, place++, writer->counts[id]));
    for (const struct field *field = sheets[id].fields; field->type; field++)
        check(writer,
              bind_field(writer, insert, place++, field, (const char *)row + field->offset));
    check(writer, sqlite3_step(insert));
    sqlite3_reset(insert);
    writer->counts[id]++;
}

void sheet_writer_end(struct sheet_writer *writer)
{
    for (enum sheet_id id = 0; id < SHEET_COUNT; id++) {
        sqlite3_finalize(writer->inserts[id]);
        free(writer->ids[id]);
    }
    execute(writer, "COMMIT");
}
