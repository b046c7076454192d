// gcc has no trace, only -ftime-report: a table that it prints among its diagnostics.
//
//     (an empty line)
//     Time variable                   usr           sys          wall           GGC
//      phase parsing         :   0.31 ( 62%)   0.10 ( 71%)   0.42 ( 65%)    48M ( 80%)
//      TOTAL                 :   0.50          0.14          0.65           60M
//
// The table is taken out of the stream, and every other byte passed on.
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/words.h"
#include "shim/tracer.h"

struct filter {
    struct run *run;
    bool user_wants_table;
    struct buffer line;
    bool holds_empty_line, in_table;
    size_t wall_column, rows;
};

static bool recognizes(str answer)
{
    return str_contains(answer, "\ngcc version ");
}

static void read_row(struct filter *filter, str line)
{
    size_t colon = str_find_last(line, ":");
    str name = str_trim(str_take(line, colon)), columns = str_drop(str_drop(line, colon), 1);
    int64_t wall_us = 0;
    bool found = false;
    // A share, such as "( 62%)", does not read as a number.
    for (size_t numbers = 0; columns.length && !found;)
        found = str_to_scaled(str_trim(str_next(&columns, ' ')), 6, &wall_us) &&
                numbers++ == filter->wall_column;
    if (found)
        VEC_PUSH(&filter->run->gcc_phases, (struct gcc_phase){arena_copy(filter->run->arena, name),
                                                              wall_us, filter->rows++ == 0});
    filter->in_table = !str_is(name, "TOTAL");
}

static void take_line(struct filter *filter, str line)
{
    bool begins_table = str_starts(line, "Time variable"), was_in_table = filter->in_table;
    if (begins_table) {
        // Newer versions have only the column of wall time.
        filter->wall_column = str_contains(line, " usr ") ? 2 : 0;
        filter->in_table = true;
        filter->rows = 0;
    } else if (was_in_table) {
        read_row(filter, line);
    }
    bool passes = filter->user_wants_table || !(begins_table || was_in_table);
    if (filter->holds_empty_line && passes)
        file_write_fd(STDERR_FILENO, STR("\n"));
    filter->holds_empty_line = str_is(line, "\n");
    if (passes && !filter->holds_empty_line)
        file_write_fd(STDERR_FILENO, line);
}

static void take_errors(void *context, str bytes)
{
    struct filter *filter = context;
    for (size_t end; (end = str_find(bytes, "\n")) != STR_NOT_FOUND;
         bytes = str_drop(bytes, end + 1)) {
        buffer_append(&filter->line, str_take(bytes, end + 1));
        take_line(filter, buffer_str(&filter->line));
        filter->line.length = 0;
    }
    buffer_append(&filter->line, bytes);
}

// With debug information or LTO, gcc writes its options into the object, ours among them.
static bool records_its_options(const string_list *words)
{
    bool debugs = false;
    VEC_EACH (word, words) {
        str option = str_from(*word);
        if (str_starts(option, "-g") && !str_starts(option, "-gno-") && !str_starts(option, "-gz"))
            debugs = !str_is(option, "-g0");
    }
    return (debugs && !words_contain(words, "-gno-record-gcc-switches")) ||
           words_contain(words, "-frecord-gcc-switches") || words_suffix(words, "-flto");
}

// gcc would have seen the terminal that our pipe now hides.
static bool would_use_color(const string_list *words)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
           !words_suffix(words, "-fdiagnostics-color") &&
           !words_contain(words, "-fno-diagnostics-color");
}

static void prepare(struct run *run)
{
    string_list words = {0};
    bool compiles = false;
    for (str answer = str_from(run->answer);
         !compiles && tracer_next_command(&answer, run->arena, &words);)
        compiles = str_starts(path_name(str_from(words.items[0])), "cc1");

    bool user_wants_table = words_contain(&words, "-ftime-report");
    if (compiles && !user_wants_table && records_its_options(&words)) {
        run->problem = "gcc's phases are not known: with `-g` or `-flto`, asking for them would "
                       "change the object. Add `-ftime-report` yourself if you do not mind that";
    } else if (compiles) {
        struct filter *filter = ARENA_NEW(run->arena, struct filter);
        *filter = (struct filter){.run = run, .user_wants_table = user_wants_table};
        run->options.on_errors = take_errors;
        run->options.context = filter;
        if (!user_wants_table)
            WORDS_ADD(&run->flags, "-ftime-report");
        if (would_use_color(&run->invocation->words))
            WORDS_ADD(&run->flags, "-fdiagnostics-color=always");
    }
    VEC_FREE(&words);
}

static void collect(struct run *run)
{
    struct filter *filter = run->options.context;
    if (!filter)
        return;
    take_line(filter, buffer_str(&filter->line));
    buffer_free(&filter->line);
}

const struct tracer tracer_gcc = {recognizes, prepare, collect};
