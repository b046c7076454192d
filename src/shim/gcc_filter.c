// The table of -ftime-report:
//
//     (an empty line)
//     Time variable                   usr           sys          wall           GGC
//      phase parsing         :   0.31 ( 62%)   0.10 ( 71%)   0.42 ( 65%)    48M ( 80%)
//      TOTAL                 :   0.50          0.14          0.65           60M
#include "shim/gcc_filter.h"

#include "common/base/file.h"

static void read_row(struct gcc_filter *filter, str line)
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

static void take_line(struct gcc_filter *filter, str line)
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
        file_write_fd(filter->out_fd, STR("\n"));
    filter->holds_empty_line = str_is(line, "\n");
    if (passes && !filter->holds_empty_line)
        file_write_fd(filter->out_fd, line);
}

void gcc_filter_take(void *context, str bytes)
{
    struct gcc_filter *filter = context;
    for (size_t end; (end = str_find(bytes, "\n")) != STR_NOT_FOUND;
         bytes = str_drop(bytes, end + 1)) {
        buffer_append(&filter->line, str_take(bytes, end + 1));
        take_line(filter, buffer_str(&filter->line));
        filter->line.length = 0;
    }
    buffer_append(&filter->line, bytes);
}

void gcc_filter_finish(struct gcc_filter *filter)
{
    take_line(filter, buffer_str(&filter->line));
    buffer_free(&filter->line);
}
