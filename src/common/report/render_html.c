// A document as one self-contained web page. html.h describes its structure.
#include <ctype.h>

#include "common/base/hash.h"
#include "common/report/html.h"

// The files of web/, embedded by the build.
extern const char html_style[], html_script[];
extern const unsigned char html_script_sha256[32];

// The content security policy forbids loading anything, and running any script but ours.
void html_put_head(struct buffer *out, const char *title, bool has_script)
{
    buffer_puts(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                     "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                     "base-uri 'none'; form-action 'none'; img-src data:; "
                     "style-src 'unsafe-inline'");
    if (has_script) {
        buffer_puts(out, "; script-src 'sha256-");
        html_put_base64(out, html_script_sha256, sizeof html_script_sha256);
        buffer_putc(out, '\'');
    }
    buffer_puts(out, "\">\n<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
                     "<link rel=icon href=\"data:,\">\n<title>");
    html_put_text(out, str_from(title));
    buffer_printf(out, "</title>\n<style>\n%s</style>\n", html_style);
}

// A part with nothing in it gets no tab.
static bool begins_tab(const struct document *document, const struct block *block)
{
    return block->kind == BLOCK_PART && block < VEC_LAST(&document->blocks) &&
           block[1].kind != BLOCK_PART;
}

// "Back end" is at #back-end. The page's own ids have an underscore, so they cannot clash with
// these.
static const char *make_anchor(const char *name, struct map *taken, struct arena *arena)
{
    if (!*name)
        name = "part";
    char *anchor = arena_copy(arena, str_from(name));
    for (char *c = anchor; *c; c++) {
        if (char_is_word(*c) && *c != '_')
            *c = (char)tolower(*c);
        else
            *c = '-';
    }
    while (map_get(taken, hash_key(str_from(anchor))) != MAP_ABSENT)
        anchor = arena_printf(arena, "%s-", anchor);
    map_put(taken, hash_key(str_from(anchor)), 0);
    return anchor;
}

// "vllm · kernkit analyze · 2026-03-14"
static const char *describe_provenance(const struct provenance *provenance, struct arena *arena)
{
    const char *const all[] = {provenance->project, provenance->command, provenance->date};
    string_list known = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i] && *all[i])
            ARENA_PUSH(arena, &known, all[i]);
    return prose_join(arena, &known, " · ");
}

// Returns the anchor of each block that begins a tab, and null for the others.
static const char **put_header(struct html_page *page, struct buffer *out,
                               const struct document *document, const char *provenance)
{
    const char **anchors = ARENA_ARRAY(&page->arena, const char *, document->blocks.count);
    struct map taken = {0};
    buffer_puts(out, "<header><div><hgroup><h1><span>kernkit</span> ");
    html_put_text(out, str_from(document->title));
    buffer_puts(out, "</h1><p>");
    html_put_text(out, str_from(provenance));
    buffer_puts(out, "</p></hgroup><nav>");
    for (size_t i = 0; i < document->blocks.count; i++) {
        const struct block *block = &document->blocks.items[i];
        if (!begins_tab(document, block))
            continue;
        anchors[i] = make_anchor(block->text, &taken, &page->arena);
        buffer_printf(out, "<a href=\"#%s\">", anchors[i]);
        html_put_text(out, str_from(block->text));
        buffer_puts(out, "</a>");
    }
    buffer_puts(out, "</nav></div></header>\n");
    map_free(&taken);
    return anchors;
}

static void put_prose_in(struct html_page *page, struct buffer *out, const char *opening,
                         const char *prose, const char *closing)
{
    buffer_puts(out, opening);
    html_put_prose(page, out, str_from(prose));
    buffer_puts(out, closing);
}

// A title such as "2. Split it" loses its number, which is drawn in the margin instead.
static void put_card(struct html_page *page, struct buffer *out, const struct block *block)
{
    const char *title = block->text;
    int digits = (int)strspn(title, "0123456789");
    buffer_puts(out, "<li>");
    if (digits && str_starts(str_from(title + digits), ". ")) {
        buffer_printf(out, "<span class=rank>%.*s</span>", digits, title);
        title += digits + 2;
    }
    put_prose_in(page, out, "<div class=title><h3>", title, "</h3>");
    if (block->badge && *block->badge)
        put_prose_in(page, out,
                     block->is_gain ? "<span class=\"badge gain\">" : "<span class=badge>",
                     block->badge, "</span>");
    buffer_puts(out, "</div>");
    html_put_facts(page, out, block->table, false);
}

static void put_finding(struct html_page *page, struct buffer *out, const struct block *block)
{
    const char *severity = severity_name(block->severity);
    buffer_printf(out, "<li class=%s><b>%s</b> <span>", severity, severity);
    html_put_prose(page, out, str_from(block->text));
    if (block->target)
        buffer_printf(out, " <a href=\"#%s\">Show in the graph</a>", block->target);
    buffer_puts(out, "</span>\n");
}

static const char *diff_tag(str line)
{
    if (str_starts(line, "--- ") || str_starts(line, "+++ ") || str_starts(line, "@@"))
        return "b";
    if (str_starts(line, "-"))
        return "del";
    return str_starts(line, "+") ? "ins" : "span";
}

static void put_diff(struct buffer *out, str diff)
{
    struct arena arena = {0};
    buffer_puts(out, "<pre class=diff tabindex=0>");
    while (diff.length) {
        str line = str_from(document_next_diff_line(&diff, &arena));
        buffer_printf(out, "<%s>", diff_tag(line));
        html_put_text(out, line);
        buffer_printf(out, "</%s>\n", diff_tag(line));
    }
    buffer_puts(out, "</pre>\n");
    arena_free(&arena);
}

static void put_block(struct html_page *page, struct buffer *out, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_PART:
        break;
    case BLOCK_HEADING:
        put_prose_in(page, out, "<h2>", block->text, "</h2>\n");
        break;
    case BLOCK_REMARK:
        put_prose_in(page, out, "<p class=remark>", block->text, "</p>\n");
        break;
    case BLOCK_ITEM:
        put_prose_in(page, out, "<li>", block->text, "\n");
        break;
    case BLOCK_FINDING:
        put_finding(page, out, block);
        break;
    case BLOCK_FACTS:
        html_put_facts(page, out, block->table, true);
        break;
    case BLOCK_CARD:
        put_card(page, out, block);
        break;
    case BLOCK_DIFF:
        put_diff(out, str_from(block->text));
        break;
    case BLOCK_TABLE:
        html_put_table(page, out, block->table);
        break;
    case BLOCK_FIGURE:
        buffer_printf(out, "<figure tabindex=0>%s</figure>\n", block->text);
        break;
    case BLOCK_GRAPH:
        html_open_widget(page, out, "launch-graph", json_null());
        buffer_printf(out, "%s</div>\n", block->text);
        break;
    case BLOCK_GANTT:
        html_put_gantt(page, out, &block->gantt);
        break;
    case BLOCK_TREEMAP:
        html_put_treemap(page, out, &block->treemap);
        break;
    case BLOCK_FLAME:
        html_put_flame(page, out, &block->flame);
        break;
    }
}

// Adjacent blocks of these kinds share a list.
static const struct {
    const char *opening, *closing;
} lists[BLOCK_FLAME + 1] = {
    [BLOCK_ITEM] = {"<ul class=items>", "</ul>\n"},
    [BLOCK_FINDING] = {"<ul class=findings>", "</ul>\n"},
    [BLOCK_CARD] = {"<ol class=cards>", "</ol>\n"},
};

// `anchors` is null for a document without tabs.
static void put_blocks(struct html_page *page, struct buffer *out, const struct document *document,
                       const char *const *anchors)
{
    const char *end_of_part = "";
    for (size_t i = 0, count = document->blocks.count; i < count; i++) {
        const struct block *block = &document->blocks.items[i];
        if (anchors && anchors[i]) {
            buffer_printf(out, "%s<section id=\"%s\">\n", end_of_part, anchors[i]);
            end_of_part = "</section>\n";
        }
        if (lists[block->kind].opening && (i == 0 || block[-1].kind != block->kind))
            buffer_puts(out, lists[block->kind].opening);
        put_block(page, out, block);
        if (lists[block->kind].closing && (i + 1 == count || block[1].kind != block->kind))
            buffer_puts(out, lists[block->kind].closing);
    }
    buffer_puts(out, end_of_part);
}

// The markup of each, by the id of its name.
static json_t *render_explanations(struct html_page *page, const struct document *document)
{
    json_t *by_name = json_object();
    VEC_EACH (explanation, &document->explanations) {
        struct buffer markup = {0};
        put_blocks(page, &markup, explanation->document, NULL);
        uint32_t id = html_name_id(page, str_from(explanation->name));
        json_object_set_new(by_name, arena_printf(&page->arena, "%u", id),
                            json_text(buffer_str(&markup)));
        buffer_free(&markup);
    }
    return json_pack("{so}", "explanations", by_name);
}

void render_html(const struct document *document, struct buffer *out)
{
    struct html_page page = {.pieces = json_array(), .widgets = json_array()};
    VEC_EACH (explanation, &document->explanations)
        map_put(&page.explained, hash_key(str_from(explanation->name)), 0);
    const char *provenance = describe_provenance(&document->provenance, &page.arena);
    html_put_head(out, *provenance ? provenance : document->title, true);
    const char **anchors = put_header(&page, out, document, provenance);
    buffer_puts(out, "<main>\n");
    put_blocks(&page, out, document, anchors);
    buffer_puts(out, "</main>\n");
    html_put_data(&page, out, "report_data", json_object());
    html_put_data(&page, out, "explanation_data", render_explanations(&page, document));
    buffer_printf(out, "<script type=module>%s</script>\n</html>\n", html_script);
    json_decref(page.pieces);
    json_decref(page.widgets);
    map_free(&page.piece_ids);
    map_free(&page.name_ids);
    map_free(&page.explained);
    arena_free(&page.arena);
}
