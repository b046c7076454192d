// Fuzzes the reader of SQLite's pages. The input is a database with pages of 512 bytes, whose table
// is on page 2. Reading it in two ranges must give what reading it whole does.
#include "graph_advise/import/table_pages.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "fuzz.h"

static void add_row(void *context, const struct column_value *values)
{
    uint64_t *sum = context;
    CHECK(values[0].type != COLUMN_IS_TEXT && values[2].type == COLUMN_IS_NULL);
    *sum = *sum * 31 + (uint64_t)values[0].integer + 1;
    if (values[1].type == COLUMN_IS_TEXT)
        *sum += hash_key(values[1].text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = memory_file((str){size ? (const char *)data : "", size}).path;
    const struct stored_table table = {open(path, O_RDONLY), 512, 2, 3, {0, 2, -1}, 2};
    CHECK(table.fd >= 0);
    struct page_reader reader = {0};
    uint64_t whole = 0, parts = 0;
    if (table_pages_read(&reader, &table, &(struct row_range){0, INT64_MAX, add_row, &whole})) {
        CHECK(table_pages_read(&reader, &table, &(struct row_range){0, 40, add_row, &parts}));
        CHECK(
            table_pages_read(&reader, &table, &(struct row_range){41, INT64_MAX, add_row, &parts}));
        CHECK(whole == parts);
    }
    page_reader_free(&reader);
    close(table.fd);
    return 0;
}
