// A table is a B-tree of pages, ordered by rowid (https://sqlite.org/fileformat2.html). A page has
// a header and then the offsets of its cells. An interior cell is a child's page number and the
// highest key in it; the last child is in the header. A leaf's cell is a size, a key and a record.
// A record has the types of its columns, and then their values. Numbers are big-endian.
#include "graph_advise/import/table_pages.h"

#include <endian.h>
#include <unistd.h>

enum {
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    CELL_COUNT_OFFSET = 3,
    LAST_CHILD_OFFSET = 8,
    LEAF_HEADER_SIZE = 8,
    INTERIOR_HEADER_SIZE = 12,
    MIN_SPARE_BYTES = 35, // a record that leaves fewer of a page continues on another
    MAX_RUN_BYTES = 128 << 10,
    MAX_VARINT_SIZE = 9,
    // After the last page, so that a cell is checked only once it has been read.
    PADDING = MAX_VARINT_SIZE * (MAX_STORED_COLUMNS + 3),
};

// A column's type in a record. Those from 1 to 6 are integers.
enum {
    TYPE_NULL = 0,
    TYPE_FLOAT = 7,
    TYPE_ZERO = 8,
    TYPE_ONE = 9,
    TYPE_EMPTY_BLOB = 12, // from here on the size is in the type; odd ones are texts
};

// Where a record's selected values are. Neighbours mostly have one header, and so one layout.
struct record_layout {
    uint8_t header[MAX_VARINT_SIZE * (MAX_STORED_COLUMNS + 1)]; // as far as it was read
    size_t header_length;
    uint64_t size; // that the record must have at least
    struct {
        enum column_type type;
        uint32_t offset, size;
        int64_t constant; // for an integer of no size
    } values[MAX_SELECTED_COLUMNS];
};

struct page_walk {
    struct page_reader *reader;
    const struct stored_table *table;
    const struct row_range *range;
    int stored_count;             // of the columns that must be read
    struct record_layout *layout; // of the last record
};

// The keys that a page may have. Checking them keeps a damaged tree from having loops.
struct key_bounds {
    int64_t above, last;
};

static uint32_t read_16(const uint8_t *at)
{
    return (uint32_t)at[0] << 8 | at[1];
}

static uint32_t read_32(const uint8_t *at)
{
    return read_16(at) << 16 | read_16(at + 2);
}

static inline uint64_t take_varint(const uint8_t **at)
{
    const uint8_t *bytes = *at;
    uint64_t value = 0;
    for (int i = 0; i < MAX_VARINT_SIZE - 1; i++) {
        value = value << 7 | (bytes[i] & 0x7F);
        if (bytes[i] < 0x80) {
            *at += i + 1;
            return value;
        }
    }
    *at += MAX_VARINT_SIZE;
    return value << 8 | bytes[MAX_VARINT_SIZE - 1];
}

static uint32_t size_of_type(uint32_t type)
{
    static const uint8_t sizes[TYPE_EMPTY_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8};
    if (type < TYPE_EMPTY_BLOB)
        return sizes[type];
    return (type - TYPE_EMPTY_BLOB) / 2;
}

static bool read_layout(const struct page_walk *walk, const uint8_t *record)
{
    struct record_layout *layout = walk->layout;
    uint32_t types[MAX_STORED_COLUMNS], offsets[MAX_STORED_COLUMNS];
    const uint8_t *at = record;
    uint32_t header_size = (uint32_t)take_varint(&at);
    layout->size = header_size;
    for (int i = 0; i < walk->stored_count; i++) {
        types[i] = (uint32_t)take_varint(&at);
        offsets[i] = (uint32_t)layout->size;
        layout->size += size_of_type(types[i]);
    }
    layout->header_length = (size_t)(at - record);
    memcpy(layout->header, record, layout->header_length);
    for (size_t i = 0; i < walk->table->column_count; i++) {
        int position = walk->table->positions[i];
        uint32_t type = position < 0 ? TYPE_NULL : types[position];
        bool is_text = type >= TYPE_EMPTY_BLOB && type % 2;
        if (is_text ? position != walk->table->text_position
                    : type == TYPE_FLOAT || type > TYPE_ONE)
            return false;
        layout->values[i].type = is_text ? COLUMN_IS_TEXT : COLUMN_IS_INTEGER;
        if (type == TYPE_NULL)
            layout->values[i].type = COLUMN_IS_NULL;
        layout->values[i].offset = position < 0 ? 0 : offsets[position];
        layout->values[i].size = size_of_type(type);
        layout->values[i].constant = type == TYPE_ONE;
    }
    // A row from before a column was added is short.
    return layout->header_length <= header_size;
}

static bool visit_record(const struct page_walk *walk, const uint8_t *record, uint64_t size)
{
    const struct record_layout *layout = walk->layout;
    bool is_known =
        layout->header_length && memcmp(record, layout->header, layout->header_length) == 0;
    if ((!is_known && !read_layout(walk, record)) || layout->size > size)
        return false;
    struct column_value values[MAX_SELECTED_COLUMNS];
    for (size_t i = 0; i < walk->table->column_count; i++) {
        const char *at = (const char *)record + layout->values[i].offset;
        uint32_t length = layout->values[i].size;
        values[i].type = layout->values[i].type;
        values[i].integer = layout->values[i].constant;
        if (values[i].type == COLUMN_IS_TEXT) {
            values[i].text = (str){at, strnlen(at, length)};
        } else if (length) {
            uint64_t bytes = 0;
            memcpy(&bytes, at, sizeof bytes);
            values[i].integer = (int64_t)be64toh(bytes) >> (64 - 8 * length);
        }
    }
    walk->range->visit(walk->range->context, values);
    return true;
}

// Null if its offset is outside the page.
static const uint8_t *cell_at(const struct page_walk *walk, const uint8_t *page, uint32_t index)
{
    uint32_t header_size = page[0] == LEAF_PAGE ? LEAF_HEADER_SIZE : INTERIOR_HEADER_SIZE;
    uint32_t offset = read_16(page + header_size + 2 * (size_t)index);
    if (offset < header_size || offset >= walk->table->page_size)
        return NULL;
    return page + offset;
}

static bool visit_leaf(const struct page_walk *walk, const uint8_t *page, struct key_bounds bounds)
{
    uint32_t page_size = walk->table->page_size, count = read_16(page + CELL_COUNT_OFFSET);
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *at = cell_at(walk, page, i);
        if (!at)
            return false;
        uint64_t size = take_varint(&at);
        int64_t key = (int64_t)take_varint(&at);
        if (key <= bounds.above || key > bounds.last)
            return false;
        bounds.above = key;
        if (key < walk->range->first_key || key > walk->range->last_key)
            continue;
        if (size > page_size - MIN_SPARE_BYTES || (size_t)(at - page) + size > page_size ||
            !visit_record(walk, at, size))
            return false;
    }
    return true;
}

struct child_page {
    uint32_t number; // 0 if its cell is damaged
    int64_t last_key;
};

static struct child_page child_at(const struct page_walk *walk, const uint8_t *page, uint32_t index,
                                  int64_t last_key)
{
    if (index == read_16(page + CELL_COUNT_OFFSET))
        return (struct child_page){read_32(page + LAST_CHILD_OFFSET), last_key};
    const uint8_t *cell = cell_at(walk, page, index);
    if (!cell)
        return (struct child_page){0};
    const uint8_t *key = cell + sizeof(uint32_t);
    return (struct child_page){read_32(cell), (int64_t)take_varint(&key)};
}

// How many of the wanted children, from `index` on, follow each other in the file.
static uint32_t run_length(const struct page_walk *walk, const uint8_t *page, uint32_t index)
{
    uint32_t length = 1, count = read_16(page + CELL_COUNT_OFFSET);
    struct child_page child = child_at(walk, page, index, 0);
    for (; index + length <= count && length * walk->table->page_size < MAX_RUN_BYTES; length++) {
        struct child_page next = child_at(walk, page, index + length, 0);
        if (child.last_key >= walk->range->last_key || next.number != child.number + 1)
            break;
        child = next;
    }
    return length;
}

// They last until the next read at this depth. Null on failure.
static const uint8_t *read_pages(const struct page_walk *walk, int depth, uint32_t first,
                                 uint32_t count)
{
    // Page 1 begins with the file's header.
    if (depth == MAX_TREE_DEPTH || first < 2)
        return NULL;
    size_t size = (size_t)count * walk->table->page_size;
    char *bytes = buffer_reserve(&walk->reader->levels[depth], size + PADDING);
    memset(bytes + size, 0, PADDING);
    if (pread(walk->table->fd, bytes, size, (off_t)(first - 1) * walk->table->page_size) !=
        (ssize_t)size)
        return NULL;
    return (const uint8_t *)bytes;
}

static bool visit_page(const struct page_walk *walk, const uint8_t *page, struct key_bounds bounds,
                       int depth)
{
    uint32_t count = read_16(page + CELL_COUNT_OFFSET);
    if (!count || INTERIOR_HEADER_SIZE + 2 * count > walk->table->page_size)
        return false;
    if (page[0] != INTERIOR_PAGE)
        return page[0] == LEAF_PAGE && visit_leaf(walk, page, bounds);
    const uint8_t *run = NULL;
    uint32_t left = 0; // pages in it
    for (uint32_t i = 0; i <= count && bounds.above < walk->range->last_key; i++) {
        struct child_page child = child_at(walk, page, i, bounds.last);
        if (!child.number || child.last_key <= bounds.above || child.last_key > bounds.last)
            return false;
        struct key_bounds inner = {bounds.above, child.last_key};
        bounds.above = child.last_key;
        if (child.last_key < walk->range->first_key)
            continue;
        if (!left) {
            left = run_length(walk, page, i);
            run = read_pages(walk, depth + 1, child.number, left);
        }
        if (!run || !visit_page(walk, run, inner, depth + 1))
            return false;
        run += walk->table->page_size;
        left--;
    }
    return true;
}

bool table_pages_read(struct page_reader *reader, const struct stored_table *table,
                      const struct row_range *range)
{
    struct record_layout layout = {0};
    struct page_walk walk = {reader, table, range, 0, &layout};
    for (size_t i = 0; i < table->column_count; i++)
        walk.stored_count = MAX(walk.stored_count, table->positions[i] + 1);
    if (walk.stored_count > MAX_STORED_COLUMNS)
        return false;
    const uint8_t *root = read_pages(&walk, 0, table->root_page, 1);
    return root && visit_page(&walk, root, (struct key_bounds){INT64_MIN, INT64_MAX}, 0);
}

void page_reader_free(struct page_reader *reader)
{
    for (size_t i = 0; i < MAX_TREE_DEPTH; i++)
        buffer_free(&reader->levels[i]);
}
