#include "kernel_docs/page/publish.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/report/html.h"

#define START_MARKER "<!-- kernkit:start -->"
#define END_MARKER "<!-- kernkit:end -->"

struct edition publish_wrap(struct article *article, const char *title)
{
    struct buffer file = {0};
    if (article->is_html) {
        html_put_head(&file, title, false);
        buffer_puts(&file, "<article>\n");
    }
    size_t start = file.length;
    buffer_puts(&file, START_MARKER
                "\n<!-- `" PUBLISH_GENERATOR
                "` rewrites all between these markers. Add your own text outside them. -->\n\n");
    // A docstring may speak of the markers.
    for (str body = article_finish(article); body.length;) {
        str before = str_take(body, str_find(body, "<!-- kernkit:"));
        buffer_append(&file, before);
        buffer_puts(&file, before.length < body.length ? "<!--" : "");
        body = str_drop(body, before.length + strlen("<!-- "));
    }
    buffer_puts(&file, "\n" END_MARKER);
    size_t end = file.length;
    buffer_puts(&file, article->is_html ? "\n</article>\n</html>\n" : "\n");
    str whole = str_from(buffer_finish(&file, &article->arena));
    return (struct edition){whole, str_drop(str_take(whole, end), start)};
}

struct markers {
    size_t start, end; // of the stretch
    int starts, ends;
};

static void count_marker(str text, str line, const char *marker, int *count, size_t *offset)
{
    size_t found = str_find(line, marker);
    bool in_code = false;
    for (size_t i = 0; found != STR_NOT_FOUND && i < found; i++)
        in_code ^= line.data[i] == '`' && line.data[i + 1] != '`';
    if (found != STR_NOT_FOUND && !in_code && !(*count)++)
        *offset = (size_t)(line.data - text.data) + found;
}

// The length of the run of backticks or tildes with which a line opens or closes a code block, or
// 0.
static size_t fence_length(str line)
{
    size_t length = 0;
    while (length < line.length && line.data[length] == line.data[0] &&
           (line.data[0] == '`' || line.data[0] == '~'))
        length++;
    return length >= 3 && !str_contains(str_drop(line, length), "`") ? length : 0;
}

// Those in Markdown's code are only examples.
static struct markers find_markers(str text, bool is_markdown)
{
    struct markers markers = {0};
    str fence = STR("");
    for (str rest = text; rest.length;) {
        str line = str_next(&rest, '\n'),
            run = str_take(str_trim(line), fence_length(str_trim(line)));
        bool is_outside = is_markdown && markers.starts <= markers.ends;
        if (is_outside && run.length &&
            (!fence.length || str_equal(str_take(run, fence.length), fence)))
            fence = fence.length ? STR("") : run;
        if (!fence.length &&
            !(is_outside && (str_starts(line, "    ") || str_starts(line, "\t")))) {
            count_marker(text, line, START_MARKER, &markers.starts, &markers.start);
            count_marker(text, line, END_MARKER, &markers.ends, &markers.end);
        }
    }
    markers.end += strlen(END_MARKER);
    return markers;
}

// With the line ends of `model`, which git may have changed.
static void put_lines(struct buffer *out, str text, str model)
{
    bool has_returns = str_ends(str_next(&model, '\n'), "\r");
    for (size_t end; has_returns && (end = str_find(text, "\n")) != STR_NOT_FOUND;
         text = str_drop(text, end + 1))
        buffer_printf(out, "%.*s\r\n", (int)end, text.data);
    buffer_append(out, text);
}

// What the file should become.
static bool merge(struct buffer *out, const char *path, str old, struct edition edition,
                  enum publish_mode mode, struct error *error)
{
    struct markers markers = edition.part.length
                                 ? find_markers(old, !str_starts(edition.file, "<!doctype"))
                                 : (struct markers){0};
    bool is_ours = !str_trim(old).length ||
                   (!edition.part.length &&
                    str_contains(str_take(old, 100), "\"generator\": \"" PUBLISH_GENERATOR "\""));
    if (markers.starts == 1 && markers.ends == 1 && markers.start < markers.end) {
        buffer_append(out, str_take(old, markers.start));
        put_lines(out, edition.part, old);
        buffer_append(out, str_drop(old, markers.end));
    } else if (markers.starts || markers.ends) {
        return error_set(error,
                         "%s must have one " START_MARKER " and, after it, one " END_MARKER
                         ", but has %d and %d%s",
                         path, markers.starts, markers.ends,
                         markers.starts == markers.ends && markers.ends == 1 ? " in the wrong order"
                                                                             : "");
    } else if (is_ours || mode == PUBLISH_FORCE) {
        put_lines(out, edition.file, is_ours ? old : STR(""));
    } else {
        return error_set(error, "kernkit did not write %s. %s--force replaces it", path,
                         edition.part.length ? "Put " START_MARKER " and " END_MARKER
                                               " where the reference belongs, or "
                                             : "");
    }
    return true;
}

static uint32_t first_differing_line(str a, str b)
{
    uint32_t line = 1;
    for (size_t i = 0; i < MIN(a.length, b.length) && a.data[i] == b.data[i]; i++)
        line += a.data[i] == '\n';
    return line;
}

static bool stays_within(const char *path, const char *fence, struct arena *arena,
                         struct error *error)
{
    const char *real = path_resolve(arena, path_absolute(arena, path));
    // A link that leads nowhere would be written through.
    bool dangles =
        !file_exists(path) && !file_is_direct(arena_copy(arena, path_folder(str_from(path))),
                                              path_name(str_from(path)).data);
    return !fence ||
           (!dangles && path_is_within(real, path_resolve(arena, path_absolute(arena, fence)))) ||
           error_set(error, "%s leads outside the project; -o names another file", path);
}

enum publish_result publish(const char *path, const char *fence, struct edition edition,
                            enum publish_mode mode, uint32_t *stale_line, struct error *error)
{
    struct arena arena = {0};
    struct buffer wanted = {0};
    str old = STR("");
    enum publish_result result = PUBLISH_FAILED;
    *stale_line = 1;
    if (!stays_within(path, fence, &arena, error) ||
        // Only a pipe or a device that the user named is written to.
        ((fence ? file_exists(path) : file_is_regular(path)) &&
         !file_read(path, &arena, &old, error))) {
        result = PUBLISH_FAILED;
    } else if (!merge(&wanted, path, old, edition, mode, error)) {
        result = mode == PUBLISH_CHECK ? PUBLISH_STALE : PUBLISH_FAILED;
    } else if (str_equal(old, buffer_str(&wanted))) {
        result = PUBLISH_CURRENT;
    } else if (mode == PUBLISH_CHECK) {
        *stale_line = first_differing_line(old, buffer_str(&wanted));
        error_set(error, "the page %s; `kernkit docs` writes it",
                  file_exists(path) ? "is out of date from here on" : "does not exist");
        result = PUBLISH_STALE;
    } else if (folder_create(arena_copy(&arena, path_folder(str_from(path))), error) &&
               file_write(path, buffer_str(&wanted), error)) {
        result = PUBLISH_WRITTEN;
    }
    buffer_free(&wanted);
    arena_free(&arena);
    return result;
}
