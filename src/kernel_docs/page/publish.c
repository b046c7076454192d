#include "kernel_docs/page/publish.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/report/html.h"

// These are stored in users' committed pages. kernkit finds its part of a file by the markers, and
// `docs --check` compares the notice. Never change them.
#define MARKER_PREFIX "<!-- kernkit:"
#define START_MARKER MARKER_PREFIX "start -->"
#define END_MARKER MARKER_PREFIX "end -->"
#define START_NOTICE                                                                               \
    "<!-- `" PUBLISH_GENERATOR                                                                     \
    "` rewrites all between these markers. Add your own text outside them. -->"
#define JSON_MARKER "\"generator\": \"" PUBLISH_GENERATOR "\""

enum {
    JSON_MARKER_RANGE = 100 // bytes at the start of a JSON file that are searched for JSON_MARKER
};

struct page_text publish_between(str before, str body, const char *after, struct arena *arena)
{
    struct buffer file = {0};
    buffer_append(&file, before);
    size_t start = file.length;
    buffer_puts(&file, START_MARKER "\n" START_NOTICE "\n\n");
    // A docstring may quote a marker. Dropping the space after "<!--" keeps it from being one.
    while (body.length) {
        str plain = str_take(body, str_find(body, MARKER_PREFIX));
        buffer_append(&file, plain);
        if (plain.length < body.length)
            buffer_puts(&file, "<!--");
        body = str_drop(body, plain.length + strlen("<!-- "));
    }
    buffer_puts(&file, "\n" END_MARKER);
    size_t end = file.length;
    buffer_puts(&file, after);
    str whole = str_from(buffer_finish(&file, arena));
    return (struct page_text){whole, str_drop(str_take(whole, end), start)};
}

struct page_text publish_wrap(struct article *article, const char *title)
{
    if (!article->is_html)
        return publish_between(STR(""), article_finish(article), "\n", &article->arena);
    struct buffer head = {0};
    // It has no date, since a page that is committed must be the same in every clone.
    html_put_head(&head, arena_printf(&article->arena, "%s · kernkit docs", title), false);
    buffer_puts(&head, "<article>\n");
    struct page_text text = publish_between(buffer_str(&head), article_finish(article),
                                            "\n</article>\n</html>\n", &article->arena);
    buffer_free(&head);
    return text;
}

struct page_markers {
    size_t start, end; // offsets of the first start marker, and past the first end marker
    int starts, ends;  // how many there are
};

// Counts `marker` if it is in `line` outside backticks, and records where the first one is in
// `text`.
static void count_marker(str text, str line, const char *marker, int *count, size_t *offset)
{
    size_t found = str_find(line, marker);
    if (found == STR_NOT_FOUND)
        return;
    bool in_code = false;
    for (size_t i = 0; i < found; i++)
        if (line.data[i] == '`' && line.data[i + 1] != '`')
            in_code = !in_code;
    if (in_code)
        return;
    if (!*count)
        *offset = (size_t)(line.data - text.data) + found;
    (*count)++;
}

// The run of backticks or tildes with which a line opens or closes a code block, or "".
static str code_fence(str line)
{
    line = str_trim(line);
    if (!str_starts(line, "```") && !str_starts(line, "~~~"))
        return STR("");
    size_t length = 0;
    while (length < line.length && line.data[length] == line.data[0])
        length++;
    if (str_contains(str_drop(line, length), "`"))
        return STR("");
    return str_take(line, length);
}

// A marker in a Markdown code block, outside the generated part, is only an example.
static struct page_markers find_markers(str text, bool is_markdown)
{
    struct page_markers markers = {0};
    str open_fence = STR("");
    for (str rest = text; rest.length;) {
        str line = str_next(&rest, '\n');
        if (is_markdown && markers.starts <= markers.ends) {
            str run = code_fence(line);
            if (!open_fence.length)
                open_fence = run;
            else if (str_equal(str_take(run, open_fence.length), open_fence))
                open_fence = STR("");
            if (open_fence.length || str_starts(line, "    ") || str_starts(line, "\t"))
                continue;
        }
        count_marker(text, line, START_MARKER, &markers.starts, &markers.start);
        count_marker(text, line, END_MARKER, &markers.ends, &markers.end);
    }
    markers.end += strlen(END_MARKER);
    return markers;
}

// Appends `text` with the line endings of `model`, which git may have converted to CRLF.
static void put_lines(struct buffer *out, str text, str model)
{
    bool is_crlf = str_ends(str_next(&model, '\n'), "\r");
    while (is_crlf && str_contains(text, "\n")) {
        buffer_append(out, str_next(&text, '\n'));
        buffer_puts(out, "\r\n");
    }
    buffer_append(out, text);
}

static bool replace_part(struct buffer *out, const char *path, str old, struct page_markers markers,
                         str part, struct error *error)
{
    if (markers.starts != 1 || markers.ends != 1)
        return error_set(
            error, "%s must have one " START_MARKER " and one " END_MARKER ", but has %d and %d",
            path, markers.starts, markers.ends);
    if (markers.start >= markers.end)
        return error_set(error, "%s must have " START_MARKER " before " END_MARKER, path);
    buffer_append(out, str_take(old, markers.start));
    put_lines(out, part, old);
    buffer_append(out, str_drop(old, markers.end));
    return true;
}

// Gives the new content for a file that now holds `old`.
static bool merge(struct buffer *out, const char *path, str old, struct page_text page,
                  enum publish_mode mode, struct error *error)
{
    bool is_json = !page.part.length;
    if (!is_json) {
        struct page_markers markers = find_markers(old, !str_starts(page.file, "<!doctype"));
        if (markers.starts || markers.ends)
            return replace_part(out, path, old, markers, page.part, error);
    }
    if (!str_trim(old).length ||
        (is_json && str_contains(str_take(old, JSON_MARKER_RANGE), JSON_MARKER))) {
        put_lines(out, page.file, old);
        return true;
    }
    if (mode == PUBLISH_FORCE) {
        buffer_append(out, page.file);
        return true;
    }
    if (is_json)
        return error_set(error, "kernkit did not write %s; use --force to replace it", path);
    return error_set(error,
                     "kernkit did not write %s; put " START_MARKER " and " END_MARKER
                     " where the reference belongs, or use --force to replace the file",
                     path);
}

static uint32_t first_differing_line(str a, str b)
{
    uint32_t line = 1;
    for (size_t i = 0; i < MIN(a.length, b.length) && a.data[i] == b.data[i]; i++)
        if (a.data[i] == '\n')
            line++;
    return line;
}

static bool stays_within(const char *path, const char *root, struct arena *arena,
                         struct error *error)
{
    const char *real = path_resolve(arena, path_absolute(arena, path));
    // Writing through a dangling link could create a file anywhere.
    bool dangles =
        !file_exists(path) && !file_is_direct(arena_copy(arena, path_folder(str_from(path))),
                                              path_name(str_from(path)).data);
    if (dangles || !path_is_within(real, path_resolve(arena, path_absolute(arena, root))))
        return error_set(error, "%s leads outside the project; use -o to choose another file",
                         path);
    return true;
}

// `old` is left as it is if there is no file to read.
static bool read_existing(const char *path, const char *root, struct arena *arena, str *old,
                          struct error *error)
{
    if (root && !stays_within(path, root, arena, error))
        return false;
    // A pipe or a device that the user named is written without being read. At a default path,
    // file_read refuses it.
    if (!file_exists(path) || (!root && !file_is_regular(path)))
        return true;
    return file_read(path, arena, old, error);
}

enum publish_result publish(const char *path, const char *root, struct page_text page,
                            enum publish_mode mode, uint32_t *stale_line, struct error *error)
{
    struct arena arena = {0};
    struct buffer wanted = {0};
    str old = STR("");
    enum publish_result result = PUBLISH_FAILED;
    *stale_line = 1;
    if (!read_existing(path, root, &arena, &old, error)) {
        result = PUBLISH_FAILED;
    } else if (!merge(&wanted, path, old, page, mode, error)) {
        result = mode == PUBLISH_CHECK ? PUBLISH_STALE : PUBLISH_FAILED;
    } else if (str_equal(old, buffer_str(&wanted))) {
        result = PUBLISH_CURRENT;
    } else if (mode == PUBLISH_CHECK) {
        *stale_line = first_differing_line(old, buffer_str(&wanted));
        if (file_exists(path))
            error_set(error,
                      "the page is out of date from this line on; run `kernkit docs` to update it");
        else
            error_set(error, "the page does not exist; run `kernkit docs` to write it");
        result = PUBLISH_STALE;
    } else if (folder_create(arena_copy(&arena, path_folder(str_from(path))), error) &&
               file_write(path, buffer_str(&wanted), error)) {
        result = PUBLISH_WRITTEN;
    }
    buffer_free(&wanted);
    arena_free(&arena);
    return result;
}
