#include "kernel_docs/cxx/comment.h"

#include "common/base/buffer.h"

// Takes the last line out of a text that is empty or ends with a line end.
static str take_last_line(str *text)
{
    size_t end = text->length - (text->length > 0), start = end;
    while (start && text->data[start - 1] != '\n')
        start--;
    text->length = start;
    return (str){text->data + start, end - start};
}

// A sentence may end with a call, but has more words before it.
static bool is_code(str line)
{
    str rest = str_trim(str_drop(line, strlen("//"))), head = str_trim(str_next(&rest, '('));
    bool is_sentence = head.length && head.data[0] >= 'A' && head.data[0] <= 'Z' &&
                       str_find(head, " ") != str_find_last(head, " ");
    return str_contains(line, ".def(") || str_contains(line, ".impl(") || str_is(head, "}") ||
           (!is_sentence && (str_ends(line, ");") || str_ends(line, ") {")));
}

// Where the comment at the end of `before` starts: its very end, if there is none.
static size_t comment_start(str before)
{
    str rest = before, line = str_trim(take_last_line(&rest));
    if (str_ends(line, "*/") && !str_starts(line, "//")) {
        while (!str_contains(line, "/*") && rest.length)
            line = str_trim(take_last_line(&rest));
        return str_starts(line, "/*") ? rest.length : before.length;
    }
    for (; str_starts(line, "//") && !is_code(line); line = str_trim(take_last_line(&rest)))
        before = rest;
    return before.length;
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

// A rule, or a title between two.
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

    struct buffer words = {0};
    while (comment.length) {
        str content = without_markers(str_next(&comment, '\n'));
        if (!is_banner(content))
            buffer_printf(&words, "%.*s\n", STR_ARG(content));
    }
    const char *result = buffer_finish(&words, arena);
    return str_trim(str_from(result)).length ? result : NULL;
}
