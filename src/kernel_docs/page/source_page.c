#include "kernel_docs/page/source_page.h"

#include "common/report/html.h"

// A site may have thousands of these pages, so they do without the style of the others.
static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
    "<link rel=icon href=\"data:,\">\n<style>\n"
    ":root{color-scheme:light dark;font:15px system-ui,sans-serif}\n"
    "body{margin:0;display:flex;flex-direction:column;height:100dvh}\n"
    "body>p{margin:0;padding:10px 16px;border-bottom:1px solid #8884;overflow-wrap:anywhere}\n"
    "main{overflow:auto;flex:1}\n"
    "pre{margin:8px 0;width:max-content;min-width:100%;font-size:13px;line-height:1.5;"
    "counter-reset:line}\n"
    "pre a{display:inline-block;width:7ch;margin-right:2ch;text-align:right;color:GrayText;"
    "text-decoration:none}\n"
    "pre a::before{counter-increment:line;content:counter(line)}\n"
    "pre span{display:block;scroll-margin-top:30vh}\n"
    ":target{background:#fc04}\n</style>\n<title>";

struct page_text source_page_write(const struct source_page *page, struct arena *arena)
{
    struct article links = {.is_html = true};
    const char *index = "";
    if (page->path_to_index)
        index =
            arena_printf(arena, "%s / ", article_link(&links, "Kernels", page->path_to_index, 0));
    article_paragraph(&links, "%s%s / %s", index,
                      article_link(&links, page->project, page->path_to_page, 0),
                      article_code(&links, page->path));
    struct buffer before = {0}, body = {0};
    buffer_puts(&before, head);
    html_put_text(&before, str_from(arena_printf(arena, "%s · %s", page->path, page->project)));
    buffer_puts(&before, " · kernkit docs</title>\n");
    buffer_append(&body, article_finish(&links));
    article_free(&links);

    buffer_puts(&body, "<main><pre>");
    size_t number = 1;
    for (str rest = page->text; rest.length || number == 1; number++) {
        buffer_printf(&body, "<span id=\"L%zu\"><a href=\"#L%zu\"></a>", number, number);
        html_put_text(&body, str_next(&rest, '\n'));
        buffer_puts(&body, "\n</span>");
    }
    buffer_puts(&body, "</pre></main>\n");
    struct page_text text =
        publish_between(buffer_str(&before), buffer_str(&body), "\n</html>\n", arena);
    buffer_free(&before);
    buffer_free(&body);
    return text;
}
