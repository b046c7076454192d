#include "build_time/snapshot/table_writer.h"

#include "common/base/buffer.h"

// Keeps the first error.
static void check(struct table_writer *writer, int status)
{
    if (writer->status == SQLITE_OK && status != SQLITE_DONE)
        writer->status = status;
}

static void execute(struct table_writer *writer, const char *statements)
{
    if (writer->status == SQLITE_OK)
        check(writer, sqlite3_exec(writer->database, statements, NULL, NULL, NULL));
}

static bool is_text(const struct snapshot_field *field)
{
    return field->type >= FIELD_ENUM && field->type <= FIELD_LIST;
}

static const char *create_statement(const struct snapshot_table *table, struct arena *arena)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "CREATE TABLE %s (", table->name);
    if (table->has_id)
        buffer_puts(&sql, "\n  id INTEGER PRIMARY KEY,");
    for (const struct snapshot_field *field = table->fields; field->type; field++) {
        if (field != table->fields)
            buffer_putc(&sql, ',');
        buffer_printf(&sql, "\n  %s %s", field->name, is_text(field) ? "TEXT" : "INTEGER");
        if (!field->is_optional)
            buffer_puts(&sql, " NOT NULL");
        if (field->type == FIELD_INDEX)
            buffer_printf(&sql, " REFERENCES %s", snapshot_tables[field->target].name);
    }
    buffer_puts(&sql, "\n)");
    return buffer_finish(&sql, arena);
}

static const char *insert_statement(const struct snapshot_table *table, struct arena *arena)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "INSERT INTO %s VALUES (?", table->name);
    if (table->has_id)
        buffer_puts(&sql, ",?");
    for (const struct snapshot_field *field = table->fields + 1; field->type; field++)
        buffer_puts(&sql, ",?");
    buffer_putc(&sql, ')');
    return buffer_finish(&sql, arena);
}

static void create_table(struct table_writer *writer, enum table_id id, struct arena *arena)
{
    execute(writer, create_statement(&snapshot_tables[id], arena));
    const char *insert = insert_statement(&snapshot_tables[id], arena);
    check(writer, sqlite3_prepare_v2(writer->database, insert, -1, &writer->inserts[id], NULL));
}

// The file is discarded after any error, so it needs no journal. Large pages hold most
// names whole.
void table_writer_begin(struct table_writer *writer)
{
    struct arena arena = {0};
    execute(writer, arena_printf(&arena,
                                 "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; "
                                 "PRAGMA synchronous = OFF; BEGIN; "
                                 "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                 SNAPSHOT_APPLICATION, SNAPSHOT_VERSION));
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        create_table(writer, id, &arena);
    arena_free(&arena);
}

static int bind_text(sqlite3_stmt *insert, int parameter, str text)
{
    return sqlite3_bind_text64(insert, parameter, text.data, text.length, SQLITE_STATIC,
                               SQLITE_UTF8);
}

static int bind_list(sqlite3_stmt *insert, int parameter, const string_list *texts)
{
    json_t *array = json_texts(texts);
    char *text = json_dumps(array, JSON_COMPACT);
    json_decref(array);
    return sqlite3_bind_text(insert, parameter, text, -1, free);
}

static int bind_field(const struct table_writer *writer, sqlite3_stmt *insert, int parameter,
                      const struct snapshot_field *field, const void *value)
{
    const uint32_t *ids = writer->ids[field->target];
    const uint32_t *number = value;
    const char *const *text = value;
    switch (field->type) {
    case FIELD_UINT32:
        return sqlite3_bind_int64(insert, parameter, *number);
    case FIELD_FLAG:
        return sqlite3_bind_int(insert, parameter, *(const bool *)value);
    case FIELD_ENUM:
        return bind_text(insert, parameter, str_from(field->enum_names[*number]));
    case FIELD_TEXT:
        if (!*text)
            return sqlite3_bind_null(insert, parameter);
        return bind_text(insert, parameter, str_from(*text));
    case FIELD_NAME:
        if (*number == NAME_NONE && field->is_optional)
            return sqlite3_bind_null(insert, parameter);
        return bind_text(insert, parameter, names_text(writer->names, *number));
    case FIELD_LIST:
        return bind_list(insert, parameter, value);
    case FIELD_INDEX:
        if (*number == NO_INDEX)
            return sqlite3_bind_null(insert, parameter);
        return sqlite3_bind_int64(insert, parameter, ids ? ids[*number] : *number);
    default:
        return sqlite3_bind_int64(insert, parameter, *(const int64_t *)value);
    }
}

void table_write(struct table_writer *writer, enum table_id id, const void *row)
{
    if (writer->status != SQLITE_OK)
        return;
    sqlite3_stmt *insert = writer->inserts[id];
    int parameter = 1;
    if (snapshot_tables[id].has_id) {
        check(writer, sqlite3_bind_int64(insert, parameter, writer->counts[id]));
        parameter++;
    }
    for (const struct snapshot_field *field = snapshot_tables[id].fields; field->type; field++) {
        check(writer,
              bind_field(writer, insert, parameter, field, (const char *)row + field->offset));
        parameter++;
    }
    check(writer, sqlite3_step(insert));
    sqlite3_reset(insert);
    writer->counts[id]++;
}

void table_writer_end(struct table_writer *writer)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        sqlite3_finalize(writer->inserts[id]);
        free(writer->ids[id]);
    }
    execute(writer, "COMMIT");
}
