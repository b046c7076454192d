#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/graph/capture.h"

static bool begin(struct entry *entry, enum rule rule, const struct capture *capture)
{
    *entry = (struct entry){.rule = rule, .site = site_of_call(true)};
    return journal_wants(rule, key_mix(entry->site, capture->began_at));
}

static void put_work(enum hiprt_kind kind, const char *kernel, site_id site, struct buffer *out)
{
    buffer_printf(out, "the %s", work_kind_name(kind));
    if (kernel)
        buffer_printf(out, " " NAME, kernel);
    buffer_printf(out, " from " SITE, site);
}

void report_illegal_capture(const struct capture *capture, const char *deed)
{
    struct entry entry;
    if (!begin(&entry, RULE_ILLEGAL_CAPTURE, capture))
        return;
    buffer_printf(&entry.text,
                  "`%s` at " SITE_AND_CALLER " %s, which invalidated the capture that %s at " SITE
                  ". Make the call before or after the capture.",
                  call_name(), entry.site, deed,
                  capture->thread == &caller ? "began" : "another thread began", capture->began_at);
    journal_write_finding(&entry);
}

void report_unjoined_capture(const struct capture *capture, const struct node *last)
{
    struct entry entry;
    if (!begin(&entry, RULE_UNJOINED_CAPTURE, capture))
        return;
    buffer_printf(&entry.text, "The capture that began at " SITE " ended at " SITE " while ",
                  capture->began_at, entry.site);
    const struct stream *fork = NULL;
    VEC_EACH (stream, &capture->streams)
        VEC_EACH (handle, &(*stream)->tail)
            fork = *handle == last->handle && !fork ? *stream : fork;
    if (fork)
        buffer_printf(&entry.text, "the stream that was forked at " SITE, fork->joined_at);
    else
        buffer_puts(&entry.text, "a forked stream");
    buffer_puts(&entry.text, " had not rejoined. Nothing waits for ");
    const struct work *work = last->work;
    put_work(work->kind, work->kind == HIPRT_KERNEL ? work->kernel.code->name : NULL, work->site,
             &entry.text);
    buffer_puts(&entry.text,
                ". Record an event after it, and make the first stream wait for that.");
    journal_write_finding(&entry);
}

// A capture that is empty because there was nothing to do may be meant, and is only a warning.
void report_empty_capture(const struct capture *capture)
{
    const struct strays *strays = &capture->strays;
    struct entry entry;
    if (!begin(&entry, RULE_EMPTY_CAPTURE, capture))
        return;
    entry.is_warning = !strays->count;
    buffer_printf(&entry.text, "Nothing was captured between " SITE " and " SITE ". ",
                  capture->began_at, entry.site);
    if (!strays->count) {
        buffer_puts(&entry.text, "No work went to any other stream either.");
        journal_write_finding(&entry);
        return;
    }
    entry.site = strays->site;
    buffer_puts(&entry.text, "Meanwhile ");
    put_work(strays->kind, strays->kernel, strays->site, &entry.text);
    if (strays->is_on_null_stream)
        buffer_puts(&entry.text, " ran on the null stream");
    else
        buffer_printf(&entry.text, " ran on the stream created at " SITE, strays->stream_site);
    if (strays->count > 1)
        buffer_printf(&entry.text, ", and %zu more went astray after it", strays->count - 1);
    buffer_puts(&entry.text, ". Give the work the stream that is capturing.");
    journal_write_finding(&entry);
}
