#include "kernel_docs/cxx/comment.h"

#include "common/base/buffer.h"

// Removes and returns the last line of `text`, which is empty or ends with a newline.
static str take_last_line(str *text)
{
    if (!text->length)
        return *text;
    size_t end = text->length - 1;
    size_t start = end;
    while (start && text->data[start - 1] != '\n')
        start--;
    text->length = start;
    return (str){text->data + start, end - start};
}

// Whether a "//" line is commented-out code. A sentence can also end with a call, but it starts
// with a capital and has at least three words before the bracket.
static bool is_code(str line)
{
    str rest = str_trim(str_drop(line, strlen("//")));
    str head = str_trim(str_next(&rest, '('));
    if (str_contains(line, ".def(") || str_contains(line, ".impl(") || str_is(head, "}"))
        return true;
    bool is_sentence = head.length && head.data[0] >= 'A' && head.data[0] <= 'Z' &&
                       str_find(head, " ") != str_find_last(head, " ");
    return !is_sentence && (str_ends(line, ");") || str_ends(line, ") {"));
}

// The offset of the comment at the end of `before`, or its length if there is no comment.
static size_t comment_start(str before)
{
    str rest = before;
    str line = str_trim(take_last_line(&rest));
    if (str_ends(line, "*/") && !str_starts(line, "//")) {
        while (!str_contains(line, "/*") && rest.length)
            line = str_trim(take_last_line(&rest));
        if (str_starts(line, "/*"))
            return rest.length;
        return before.length;
    }
    size_t start = before.length;
    while (str_starts(line, "//") && !is_code(line)) {
        start = rest.length;
        line = str_trim(take_last_line(&rest));
    }
    return start;
}

static str without_markers(str line)
{
    line = str_trim(line);
    str_cut_suffix(&line, "*/");
    bool has_marker =
        str_cut_prefix(&line, "//") || str_cut_prefix(&line, "/*") || str_cut_prefix(&line, "*");
    while (has_marker && line.length && strchr("/*!", line.data[0]))
        line = str_drop(line, 1);
    return line;
}

// A separator line such as "=== Title ===", or an instruction to a formatter or linter.
static bool is_banner(str line)
{
    line = str_trim(line);
    return STR_IS_ANY(str_take(line, 3), "===", "---", "***", "###", "~~~") ||
           str_starts(line, "clang-format o") || str_starts(line, "NOLINT");
}

const char *cxx_comment_at_end(str lines, struct arena *arena)
{
    str rest = lines;
    if (str_starts(str_trim(take_last_line(&rest)), "#if"))
        lines = rest;
    str comment = str_drop(lines, comment_start(lines));
    if (str_contains(comment, "Copyright") || str_contains(comment, "SPDX-") ||
        str_contains(comment, ".def("))
        return NULL;

    struct buffer text = {0};
    while (comment.length) {
        str content = without_markers(str_next(&comment, '\n'));
        if (!is_banner(content))
            buffer_printf(&text, "%.*s\n", STR_ARG(content));
    }
    const char *result = buffer_finish(&text, arena);
    if (!str_trim(str_from(result)).length)
        return NULL;
    return result;
}
