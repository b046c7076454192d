#include "build_time/snapshot/sheet_reader.h"

#include "common/base/buffer.h"

#define MAX_AMOUNT (INT64_C(1) << 56)

static bool fail(struct sheet_reader *reader, const char *cause, const char *detail)
{
    if (!reader->failed)
        error_set(reader->error, "%s is a damaged snapshot: %s%s, in the table %s; save it again",
                  reader->path, cause, detail, sheets[reader->sheet].name);
    reader->failed = true;
    return false;
}

bool sheet_refuse(struct sheet_reader *reader, const char *column)
{
    return fail(reader, "an impossible value of ", column);
}

void sheet_select(struct sheet_reader *reader, enum sheet_id id, const char *condition)
{
    sqlite3_finalize(reader->select);
    reader->select = NULL;
    reader->sheet = id;
    if (reader->failed)
        return;
    struct buffer query = {0};
    const char *lead = sheets[id].has_id ? "SELECT id, " : "SELECT ";
    for (const struct field *field = sheets[id].fields; field->type; field++) {
        if (!field->is_derived) {
            buffer_printf(&query, "%s%s", lead, field->name);
            lead = ", ";
        }
    }
    buffer_printf(&query, " FROM %s WHERE %s ORDER BY rowid", sheets[id].name,
                  condition ? condition : "1");
    if (sqlite3_prepare_v2(reader->database, query.data, (int)query.length, &reader->select, NULL))
        fail(reader, sqlite3_errmsg(reader->database), "");
    buffer_free(&query);
}

bool sheet_resolve(struct sheet_reader *reader, enum sheet_id id, const char *column,
                   uint32_t *index)
{
    if (*index == NO_INDEX)
        return true;
    *index = *index < reader->indexes[id].count ? reader->indexes[id].items[*index] : NO_INDEX;
    return *index != NO_INDEX || sheet_refuse(reader, column);
}

static bool read_number(struct sheet_reader *reader, const struct field *field, int64_t number,
                        void *value)
{
    if (number < (field->type == FIELD_COUNT))
        return false;
    switch (field->type) {
    case FIELD_AMOUNT:
    case FIELD_COUNT:
    case FIELD_MOMENT:
        *(int64_t *)value = number;
        return field->type == FIELD_MOMENT || number <= MAX_AMOUNT;
    case FIELD_FLAG:
        *(bool *)value = number;
        return number <= 1;
    case FIELD_SMALL:
    case FIELD_INDEX:
        *(uint32_t *)value = (uint32_t)number;
        return number < NO_INDEX && (field->type == FIELD_SMALL || field->target == reader->sheet ||
                                     sheet_resolve(reader, field->target, field->name, value));
    default:
        return false;
    }
}

static bool read_list(struct sheet_reader *reader, str text, string_list *texts)
{
    json_t *holder = json_pack("{so*}", "list", json_loadb(text.data, text.length, 0, NULL));
    bool ok = json_is_array(json_object_get(holder, "list"));
    json_member_texts(holder, "list", &reader->profile->arena, texts);
    json_decref(holder);
    return ok;
}

static bool read_text(struct sheet_reader *reader, const struct field *field, str text, void *value)
{
    switch (field->type) {
    case FIELD_WORD:
        for (uint32_t *word = value; field->words[*word]; ++*word)
            if (str_is(text, field->words[*word]))
                return true;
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

static bool read_field(struct sheet_reader *reader, const struct field *field, int place,
                       void *value)
{
    sqlite3_value *stored = sqlite3_column_value(reader->select, place);
    const char *text = NULL;
    switch (sqlite3_value_type(stored)) {
    case SQLITE_INTEGER:
        return read_number(reader, field, sqlite3_value_int64(stored), value);
    case SQLITE_TEXT:
        text = sqlite3_value_blob(stored); // which spares it the adding of a NUL
        return read_text(reader, field,
                         text ? (str){text, (size_t)sqlite3_value_bytes(stored)} : STR(""), value);
    case SQLITE_NULL:
        if (field->type == FIELD_INDEX)
            *(uint32_t *)value = NO_INDEX;
        return field->is_optional;
    default:
        return false;
    }
}

static void free_lists(const struct sheet *sheet, union stored *row)
{
    for (const struct field *field = sheet->fields; field->type; field++) {
        void *value = (char *)row + field->offset;
        if (field->type == FIELD_LIST)
            VEC_FREE((string_list *)value);
    }
}

bool sheet_next(struct sheet_reader *reader, union stored *row)
{
    int status = reader->failed ? SQLITE_DONE : sqlite3_step(reader->select), place = 0;
    if (status != SQLITE_ROW)
        return status != SQLITE_DONE && fail(reader, sqlite3_errmsg(reader->database), "");
    const struct sheet *sheet = &sheets[reader->sheet];
    if (sheet->has_id && sqlite3_column_int64(reader->select, place++) !=
                             (int64_t)reader->indexes[reader->sheet].count)
        return fail(reader, "a row is missing", "");
    memset(row, 0, sizeof *row);
    for (const struct field *field = sheet->fields; field->type; field++) {
        if (!field->is_derived &&
            !read_field(reader, field, place++, (char *)row + field->offset)) {
            free_lists(sheet, row);
            return sheet_refuse(reader, field->name);
        }
    }
    return true;
}

void sheet_reader_close(struct sheet_reader *reader)
{
    sqlite3_finalize(reader->select);
    sqlite3_close(reader->database);
    for (enum sheet_id id = 0; id < SHEET_COUNT; id++)
        VEC_FREE(&reader->indexes[id]);
}
