// The packed layer of a page. Base64 has no character that could end its element.
#include <zlib.h>

#include "common/report/html.h"

void html_open_widget(struct html_page *page, struct buffer *out, const char *kind, json_t *data)
{
    buffer_printf(out, "<div class=%s data-widget=%zu>", kind, json_array_size(page->widgets));
    json_array_append_new(page->widgets, data);
}

void html_put_base64(struct buffer *out, const unsigned char *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MIN(length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes[at + i] : 0U);
        for (size_t i = 0; i <= count; i++)
            buffer_putc(out, digits[group >> (18 - 6 * i) & 63]);
        buffer_repeat(out, "=", 3 - count);
    }
}

void html_put_data(const struct html_page *page, struct buffer *out)
{
    json_t *data = json_pack("{sOsO}", "pieces", page->pieces, "widgets", page->widgets);
    char *text = json_dumps(data, JSON_COMPACT);
    uLong length = strlen(text), packed_length = compressBound(length);
    unsigned char *packed = memory_alloc(packed_length);
    if (compress(packed, &packed_length, (const unsigned char *)text, length) != Z_OK)
        memory_exhausted();
    buffer_puts(out, "<script id=report_data type=application/octet-stream>");
    html_put_base64(out, packed, packed_length);
    buffer_puts(out, "</script>\n");
    free(packed);
    free(text);
    json_decref(data);
}
