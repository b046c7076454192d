#include "build_time/snapshot/table_reader.h"

#include "common/base/buffer.h"

#define MAX_AMOUNT (INT64_C(1) << 56)

static bool fail(struct table_reader *reader, const char *cause, const char *detail)
{
    if (!reader->failed)
        error_set(reader->error, "%s is a damaged snapshot: %s%s, in the table %s; save it again",
                  reader->path, cause, detail, snapshot_tables[reader->table].name);
    reader->failed = true;
    return false;
}

bool table_reader_refuse(struct table_reader *reader, const char *column)
{
    return fail(reader, "an invalid value of ", column);
}

static bool is_selected(const struct table_reader *reader, const struct snapshot_field *field)
{
    return !field->is_derived && field->since <= reader->format;
}

void table_reader_select(struct table_reader *reader, enum table_id id, const char *condition)
{
    sqlite3_finalize(reader->select);
    reader->select = NULL;
    reader->table = id;
    if (reader->failed)
        return;
    struct buffer query = {0};
    const char *separator = snapshot_tables[id].has_id ? "SELECT id, " : "SELECT ";
    for (const struct snapshot_field *field = snapshot_tables[id].fields; field->type; field++) {
        if (is_selected(reader, field)) {
            buffer_printf(&query, "%s%s", separator, field->name);
            separator = ", ";
        }
    }
    buffer_printf(&query, " FROM %s WHERE %s ORDER BY rowid", snapshot_tables[id].name,
                  text_or(condition, "1"));
    if (sqlite3_prepare_v2(reader->database, query.data, (int)query.length, &reader->select, NULL))
        fail(reader, sqlite3_errmsg(reader->database), "");
    buffer_free(&query);
}

bool table_reader_resolve(struct table_reader *reader, enum table_id id, const char *column,
                          uint32_t *index)
{
    if (*index == NO_INDEX)
        return true;
    const index_list *indexes = &reader->indexes[id];
    *index = *index < indexes->count ? indexes->items[*index] : NO_INDEX;
    if (*index == NO_INDEX)
        return table_reader_refuse(reader, column);
    return true;
}

static bool read_number(struct table_reader *reader, const struct snapshot_field *field,
                        int64_t number, void *value)
{
    if (number < 0)
        return false;
    switch (field->type) {
    case FIELD_AMOUNT:
        *(int64_t *)value = number;
        return number <= MAX_AMOUNT;
    case FIELD_COUNT:
        *(int64_t *)value = number;
        return number >= 1 && number <= MAX_AMOUNT;
    case FIELD_INTEGER:
        *(int64_t *)value = number;
        return true;
    case FIELD_FLAG:
        *(bool *)value = number;
        return number <= 1;
    case FIELD_UINT32:
        *(uint32_t *)value = (uint32_t)number;
        return number < NO_INDEX;
    case FIELD_INDEX:
        if (number >= NO_INDEX)
            return false;
        *(uint32_t *)value = (uint32_t)number;
        if (field->target == reader->table)
            return true;
        return table_reader_resolve(reader, field->target, field->name, value);
    default:
        return false;
    }
}

static bool read_list(struct table_reader *reader, str text, string_list *texts)
{
    json_t *holder = json_pack("{so*}", "list", json_loadb(text.data, text.length, 0, NULL));
    bool ok = json_is_array(json_object_get(holder, "list"));
    json_member_texts(holder, "list", &reader->profile->arena, texts);
    json_decref(holder);
    return ok;
}

static bool read_text(struct table_reader *reader, const struct snapshot_field *field, str text,
                      void *value)
{
    switch (field->type) {
    case FIELD_ENUM:
        for (uint32_t i = 0; field->enum_names[i]; i++) {
            if (str_is(text, field->enum_names[i])) {
                *(uint32_t *)value = i;
                return true;
            }
        }
        return false;
    case FIELD_TEXT:
        *(const char **)value = arena_copy(&reader->profile->arena, text);
        return true;
    case FIELD_NAME:
        *(name_id *)value = names_intern(reader->profile->names, text);
        return true;
    case FIELD_LIST:
        return read_list(reader, text, value);
    default:
        return false;
    }
}

static str text_of(sqlite3_value *stored)
{
    // As a blob, so that SQLite need not copy it to add a NUL.
    const char *text = sqlite3_value_blob(stored);
    if (!text)
        return STR("");
    return (str){text, (size_t)sqlite3_value_bytes(stored)};
}

static bool read_field(struct table_reader *reader, const struct snapshot_field *field, int column,
                       void *value)
{
    sqlite3_value *stored = sqlite3_column_value(reader->select, column);
    switch (sqlite3_value_type(stored)) {
    case SQLITE_INTEGER:
        return read_number(reader, field, sqlite3_value_int64(stored), value);
    case SQLITE_TEXT:
        return read_text(reader, field, text_of(stored), value);
    case SQLITE_NULL:
        if (field->type == FIELD_INDEX)
            *(uint32_t *)value = NO_INDEX;
        return field->is_optional;
    default:
        return false;
    }
}

static void free_lists(const struct snapshot_table *table, union stored *row)
{
    for (const struct snapshot_field *field = table->fields; field->type; field++) {
        void *value = (char *)row + field->offset;
        if (field->type == FIELD_LIST)
            VEC_FREE((string_list *)value);
    }
}

bool table_reader_next(struct table_reader *reader, union stored *row)
{
    if (reader->failed)
        return false;
    int status = sqlite3_step(reader->select);
    if (status == SQLITE_DONE)
        return false;
    if (status != SQLITE_ROW)
        return fail(reader, sqlite3_errmsg(reader->database), "");

    const struct snapshot_table *table = &snapshot_tables[reader->table];
    int column = 0;
    if (table->has_id) {
        int64_t expected_id = (int64_t)reader->indexes[reader->table].count;
        if (sqlite3_column_int64(reader->select, column) != expected_id)
            return fail(reader, "a row is missing", "");
        column++;
    }
    memset(row, 0, sizeof *row);
    for (const struct snapshot_field *field = table->fields; field->type; field++) {
        void *value = (char *)row + field->offset;
        if (field->type == FIELD_TEXT && !field->is_optional)
            *(const char **)value = "";
        if (!is_selected(reader, field))
            continue;
        if (!read_field(reader, field, column, value)) {
            free_lists(table, row);
            return table_reader_refuse(reader, field->name);
        }
        column++;
    }
    return true;
}

void table_reader_close(struct table_reader *reader)
{
    sqlite3_finalize(reader->select);
    sqlite3_close(reader->database);
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        VEC_FREE(&reader->indexes[id]);
}
