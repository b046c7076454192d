// gcc has no trace, only -ftime-report: a table that it prints among its diagnostics.
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/path.h"
#include "shim/gcc_filter.h"
#include "shim/tracer.h"

// An older one prints its table in another form.
enum {
    FIRST_VERSION_WITH_COLUMNS = 8
};

static bool recognizes(str answer)
{
    return tracer_version(answer, "\ngcc version ").major >= FIRST_VERSION_WITH_COLUMNS;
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
    return (debugs && !argv_contains(words, "-gno-record-gcc-switches")) ||
           argv_contains(words, "-frecord-gcc-switches") || argv_suffix(words, "-flto");
}

// gcc would have seen the terminal that our pipe now hides.
static bool would_use_color(const string_list *words)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
           !argv_suffix(words, "-fdiagnostics-color") &&
           !argv_contains(words, "-fno-diagnostics-color");
}

static void prepare(struct run *run)
{
    string_list words = {0};
    bool compiles = false;
    for (str answer = str_from(run->answer);
         !compiles && tracer_next_command(&answer, run->arena, &words);)
        compiles = str_starts(path_name(str_from(words.items[0])), "cc1");

    bool user_wants_table = argv_contains(&words, "-ftime-report");
    if (compiles && !user_wants_table && records_its_options(&words)) {
        run->problem = "gcc's phases are not known: with `-g` or `-flto`, asking for them would "
                       "change the object. Add `-ftime-report` yourself if you do not mind that";
    } else if (compiles) {
        struct gcc_filter *filter = ARENA_NEW(run->arena, struct gcc_filter);
        *filter = (struct gcc_filter){run, STDERR_FILENO, .user_wants_table = user_wants_table};
        run->options.on_errors = gcc_filter_take;
        run->options.context = filter;
        if (!user_wants_table)
            ARGV_ADD(&run->flags, "-ftime-report");
        if (would_use_color(&run->invocation->args))
            ARGV_ADD(&run->flags, "-fdiagnostics-color=always");
    }
    VEC_FREE(&words);
}

static void collect(struct run *run)
{
    if (run->options.context)
        gcc_filter_finish(run->options.context);
}

const struct tracer tracer_gcc = {recognizes, prepare, collect};
