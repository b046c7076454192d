// A document for a terminal: nothing is wider than the style allows, if it can be helped.
#include "common/base/utf8.h"
#include "common/report/document.h"
#include "common/report/width.h"

enum {
    INDENT = 2,
    GAP = 2,
    // Optional columns give way before a name gets less than this.
    NAME_WIDTH_WANTED = 40,
    NAME_WIDTH_LEAST = 16,
};

#define BOLD "\x1b[1m"
#define DIM "\x1b[2m"
#define GREEN "\x1b[32m"
#define CYAN "\x1b[36m"
#define RESET "\x1b[0m"

struct page {
    const struct text_style *style;
    struct buffer *out;
    struct arena arena;
};

static void put_styled(struct page *page, const char *style, str text)
{
    bool styled = page->style->color && *style && text.length;
    buffer_puts(page->out, styled ? style : "");
    buffer_append(page->out, text);
    buffer_puts(page->out, styled ? RESET : "");
}

static void end_line(struct page *page)
{
    while (page->out->length && page->out->data[page->out->length - 1] == ' ')
        page->out->length--;
    buffer_putc(page->out, '\n');
}

// The first space at which a line may break: not that of "12 s".
static size_t find_break(str text)
{
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] == ' ' &&
            !(at && char_is_digit(text.data[at - 1]) && prose_unit_length(str_drop(text, at))))
            return at;
    }
    return STR_NOT_FOUND;
}

// The length of the first word, of which code is never split. Backticks take no room.
static size_t measure_word(str prose, size_t *width)
{
    str rest = prose, piece;
    for (*width = 0; rest.length;) {
        size_t start = prose.length - rest.length;
        size_t space = prose_next(&rest, &piece) ? STR_NOT_FOUND : find_break(piece);
        *width += width_of(str_take(piece, space));
        if (space != STR_NOT_FOUND)
            return start + space;
    }
    return prose.length;
}

// Continues a line that is `indent` columns in, and wraps to that column.
static void put_prose(struct page *page, const char *text, size_t indent, const char *style)
{
    str rest = str_from(utf8_printable(&page->arena, str_from(text))), piece;
    for (size_t column = indent, width = 0; rest.length; column += width + 1) {
        str word = str_take(rest, measure_word(rest, &width));
        rest = str_drop(rest, word.length + 1);
        if (column > indent && column + width > page->style->width) {
            end_line(page);
            buffer_repeat(page->out, " ", indent);
            column = indent;
        }
        while (word.length) {
            bool is_code = prose_next(&word, &piece);
            put_styled(page, is_code ? CYAN : style, piece);
        }
        buffer_putc(page->out, ' ');
    }
    end_line(page);
}

static void put_finding(struct page *page, const struct block *block)
{
    static const char *const colors[] = {"\x1b[1;31m", "\x1b[1;33m", "\x1b[1;34m"};
    const char *label = arena_printf(&page->arena, "%s:", severity_name(block->severity));
    buffer_repeat(page->out, " ", INDENT);
    put_styled(page, colors[block->severity], str_from(label));
    buffer_putc(page->out, ' ');
    put_prose(page, block->text, INDENT + strlen(label) + 1, "");
}

static void put_facts(struct page *page, const struct table *table, size_t indent)
{
    size_t label_width = 0;
    for (size_t i = 0; i < table->cells.count; i += 2)
        label_width = MAX(label_width, strlen(table->cells.items[i].text));
    for (size_t i = 0; i < table->cells.count; i += 2) {
        buffer_printf(page->out, "%*s%-*s", (int)indent, "", (int)(label_width + GAP),
                      table->cells.items[i].text);
        put_prose(page, table->cells.items[i + 1].text, indent + label_width + GAP, "");
    }
}

// A column as it will be drawn.
struct lane {
    const struct column *column;
    const char *title, **texts;
    size_t width;
    bool shown;
};

static void fill_lane(struct page *page, const struct table *table, struct lane *lane, size_t width)
{
    size_t index = (size_t)(lane->column - table->columns.items);
    lane->texts = table_column_texts(table, index, width, &page->arena);
    lane->width = width_of(str_from(lane->title));
    for (size_t row = 0; row < table_row_count(table); row++)
        lane->width = MAX(lane->width, width_of(str_from(lane->texts[row])));
}

static size_t width_used(const struct lane *lanes, size_t count)
{
    size_t used = INDENT;
    for (size_t i = 0; i < count; i++)
        used += lanes[i].shown ? lanes[i].width + GAP : 0;
    return used - GAP;
}

static bool hide_least_wanted(struct lane *lanes, size_t count)
{
    int lowest = 0;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].shown && lanes[i].column->keep_rank &&
            (!lowest || lanes[i].column->keep_rank < lowest))
            lowest = lanes[i].column->keep_rank;
    for (size_t i = 0; lowest && i < count; i++)
        lanes[i].shown &= lanes[i].column->keep_rank != lowest;
    return lowest;
}

static struct lane *lay_out(struct page *page, const struct table *table)
{
    size_t count = table->columns.count;
    struct lane *lanes = ARENA_ARRAY(&page->arena, struct lane, count), *last = &lanes[count - 1];
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &table->columns.items[i];
        lanes[i] = (struct lane){column, utf8_printable(&page->arena, str_from(column->title)),
                                 .shown = !column->hidden};
        if (column->kind != COLUMN_NAME) {
            fill_lane(page, table, &lanes[i], page->style->width);
            continue;
        }
        for (size_t cell = i; cell < table->cells.count; cell += count)
            lanes[i].width =
                MAX(lanes[i].width, strnlen(table->cells.items[cell].text, NAME_WIDTH_WANTED));
    }
    while (width_used(lanes, count) > page->style->width && hide_least_wanted(lanes, count))
        continue;
    if (last->column->kind == COLUMN_NAME) {
        size_t others = width_used(lanes, count) - last->width;
        size_t room = MAX(page->style->width, others + NAME_WIDTH_LEAST) - others;
        fill_lane(page, table, last, room);
        last->width = room;
    }
    return lanes;
}

// The row of titles is SIZE_MAX.
static void put_row(struct page *page, const struct lane *lanes, size_t count, size_t row)
{
    buffer_repeat(page->out, " ", INDENT);
    for (const struct lane *lane = lanes; lane < lanes + count; lane++) {
        if (!lane->shown)
            continue;
        str text = str_from(row == SIZE_MAX ? lane->title : lane->texts[row]);
        size_t padding = lane->width - MIN(lane->width, width_of(text));
        bool right = lane->column->kind == COLUMN_NUMBER,
             is_name = lane->column->kind == COLUMN_NAME;
        buffer_repeat(page->out, " ", right ? padding : 0);
        put_styled(page, row == SIZE_MAX ? DIM : is_name ? CYAN : "", text);
        buffer_repeat(page->out, " ", (right ? 0 : padding) + GAP);
    }
    end_line(page);
}

static void put_table(struct page *page, const struct table *table)
{
    size_t count = table->columns.count, note = 0;
    const struct lane *lanes = lay_out(page, table);
    size_t name_width = lanes[count - 1].width;
    put_row(page, lanes, count, SIZE_MAX);
    for (size_t row = 0; row < table_row_count(table); row++) {
        put_row(page, lanes, count, row);
        for (; note < table->notes.count && table->notes.items[note].row == row; note++) {
            buffer_repeat(page->out, " ", width_used(lanes, count) - name_width + INDENT);
            put_styled(page, DIM,
                       str_from(table_note_text(table, note, name_width - INDENT, &page->arena)));
            end_line(page);
        }
    }
}

static void put_block(struct page *page, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_HEADING:
        put_prose(page, block->text, 0, BOLD);
        break;
    case BLOCK_REMARK:
        buffer_repeat(page->out, " ", INDENT);
        put_prose(page, block->text, INDENT, DIM);
        break;
    case BLOCK_ITEM:
        buffer_printf(page->out, "%*s- ", INDENT, "");
        put_prose(page, block->text, INDENT + 2, "");
        break;
    case BLOCK_FINDING:
        put_finding(page, block);
        break;
    case BLOCK_FACTS:
        put_facts(page, block->table, INDENT);
        break;
    case BLOCK_CARD:
        buffer_repeat(page->out, " ", INDENT);
        put_prose(page, block->text, INDENT, BOLD);
        buffer_repeat(page->out, " ", INDENT + INDENT);
        put_prose(page, block->badge, INDENT + INDENT, block->is_gain ? GREEN : DIM);
        put_facts(page, block->table, INDENT + INDENT);
        break;
    case BLOCK_TABLE:
        put_table(page, block->table);
        break;
    case BLOCK_PART:
    case BLOCK_FIGURE:
    case BLOCK_GANTT:
    case BLOCK_FLAME:
        break;
    }
}

void render_text(const struct document *document, const struct text_style *style,
                 struct buffer *out)
{
    struct page page = {.style = style, .out = out};
    const struct block *last = NULL;
    VEC_EACH (block, &document->blocks) {
        if (block_is_html_only(block))
            continue;
        if (last && (block->kind == BLOCK_HEADING || last->table))
            end_line(&page);
        last = block;
        put_block(&page, block);
        arena_free(&page.arena);
    }
}
