#include "graph_run/runtime/core/journal.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/utf8.h"

enum {
    MAX_FINDINGS = 100, // of one rule
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map seen_keys, rule_counts;
static char *path;
static void (*_Atomic write_final_records)(void);

// Exits, because continuing would let a program pass although its findings were lost. The exception
// is a deleted journal: kernkit has already ended, and this process has outlived it.
static void handle_write_error(void)
{
    if (errno == ENOENT)
        return;
    fprintf(stderr,
            "kernkit: error: cannot write the findings to %s: %s; free some space there, or set "
            "TMPDIR\n",
            settings.journal_folder, strerror(errno));
    _Exit(EXIT_REFUSED);
}

// The file is opened for each write, since a program may close descriptors that it does not know.
void journal_write(struct buffer *records)
{
    if (path && records->length) {
        int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (fd < 0 || !file_write_fd(fd, buffer_str(records)) || close(fd) != 0)
            handle_write_error();
    }
    buffer_free(records);
}

void journal_begin(void)
{
    if (!settings.journal_folder)
        return;
    struct buffer name = {0};
    buffer_printf(&name, "%s/%010d-XXXXXX", settings.journal_folder, (int)getpid());
    buffer_putc(&name, '\0');
    int fd = mkostemp(name.data, O_CLOEXEC);
    if (fd < 0) {
        handle_write_error();
        settings.journal_folder = NULL;
        settings.checks = false;
        buffer_free(&name);
        return;
    }
    close(fd);
    path = name.data;
}

bool journal_should_report(enum rule rule, uint64_t key)
{
    if (!settings.checks)
        return false;
    uint64_t rule_key = str_checksum(STR_CHECKSUM, rule_names[rule]) >> 1;
    pthread_mutex_lock(&lock);
    uint32_t count = map_get_or_put(&rule_counts, rule_key, 0);
    bool is_new = false;
    if (count <= MAX_FINDINGS) {
        size_t next_id = seen_keys.count;
        is_new = map_get_or_put(&seen_keys, key_mix(rule_key, key), next_id) == next_id;
    }
    if (is_new)
        map_put(&rule_counts, rule_key, count + 1);
    pthread_mutex_unlock(&lock);
    if (is_new && count == MAX_FINDINGS) {
        struct buffer record = {0};
        buffer_printf(&record,
                      "{\"record\":\"finding\",\"rule\":\"%s\",\"severity\":\"note\",\"text\":"
                      "\"This rule has more findings. Only the first %d are listed.\"}\n",
                      rule_names[rule], MAX_FINDINGS);
        journal_write(&record);
    }
    return is_new && count < MAX_FINDINGS;
}

void journal_write_finding(struct journal_finding *finding)
{
    struct buffer out = {0};
    site_put_record(finding->site, &out);
    for (str rest = buffer_str(&finding->text); rest.length;) {
        int64_t site = 0;
        str_next(&rest, HIPRT_SITE_MARK[0]);
        str number = str_next(&rest, HIPRT_SITE_MARK[0]);
        str_cut_suffix(&number, HIPRT_CALLER_MARK);
        if (str_to_count(number, &site))
            site_put_record((site_id)site, &out);
    }
    buffer_printf(&out,
                  "{\"record\":\"finding\",\"rule\":\"%s\",\"severity\":\"%s\",\"site\":%u,"
                  "\"graph\":%u,\"steps\":[",
                  rule_names[finding->rule], finding->is_warning ? "warning" : "error",
                  finding->site, finding->graph);
    for (size_t i = 0; i < finding->step_count; i++)
        buffer_printf(&out, "%s%u", i ? "," : "", finding->steps[i]);
    buffer_puts(&out, "],\"text\":");
    utf8_append_json(&out, buffer_str(&finding->text));
    buffer_puts(&out, "}\n");
    buffer_free(&finding->text);
    journal_write(&out);
}

void journal_put_readable_name(str name, struct buffer *out)
{
    char *(*demangle)(const char *, char *, size_t *, int *);
    *(void **)&demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    char *mangled = strndup(name.data, name.length);
    char *readable = NULL;
    if (demangle && str_starts(name, "_Z"))
        readable = demangle(mangled, NULL, NULL, NULL);
    buffer_append(out, readable ? str_from(readable) : name);
    free(readable);
    free(mangled);
}

void journal_before_stop(void (*write_records)(void))
{
    write_final_records = write_records;
}

// The lock is never released: the first thread reports, and any others block until the process
// ends.
PRINTF_LIKE(3, 0)
static void report_fatal(enum rule rule, site_id site, const char *format, va_list arguments)
{
    static pthread_mutex_t fatal_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&fatal_lock);
    struct arena arena = {0};
    struct journal_finding finding = {.rule = rule, .site = site};
    str text = str_from(arena_vprintf(&arena, format, arguments));
    fflush(stdout);
    if (path) {
        buffer_printf(&finding.text, "%c%s.", text.data[0] - 'a' + 'A', text.data + 1);
        if (site)
            buffer_printf(&finding.text, " The program stopped at " SITE ".", site);
        journal_write_finding(&finding);
        if (write_final_records)
            write_final_records();
        return;
    }
    while (text.length) {
        buffer_append(&finding.text, str_next(&text, HIPRT_NAME_MARK[0]));
        journal_put_readable_name(str_next(&text, HIPRT_NAME_MARK[0]), &finding.text);
    }
    fprintf(stderr, "kernkit: error: %.*s\n", STR_ARG(buffer_str(&finding.text)));
}

void journal_refuse(site_id site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_fatal(RULE_UNSUPPORTED, site, format, arguments);
    va_end(arguments);
    _Exit(EXIT_REFUSED);
}

void journal_abort(site_id site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_fatal(RULE_ABORTED, site, format, arguments);
    va_end(arguments);
    abort();
}

EXPORT void hiprt_refuse_call(const char *name, void *return_address)
{
    journal_refuse(site_above(return_address),
                   "the program calls `%s`, which kernkit's runtime does not implement", name);
}
