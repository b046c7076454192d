#include "shim/tracer.h"

#include "common/base/argv.h"
#include "common/base/path.h"

static const struct tracer *const tracers[] = {&tracer_nvcc, &tracer_clang, &tracer_gcc};

const struct tracer *tracer_choose(struct run *run)
{
    // -### also lists the passes that will run, whatever a wrapper or a response file adds.
    // nvcc knows only the second question.
    static const char *const questions[] = {"-###", "--version"};
    bool seems_nvcc = str_is(path_name(str_from(run->command->items[0])), "nvcc");
    for (size_t question = seems_nvcc; question < COUNT_OF(questions); question++) {
        run->answer = run_ask(run, questions[question]);
        for (size_t i = 0; i < COUNT_OF(tracers); i++)
            if (tracers[i]->recognizes(str_from(run->answer)))
                return tracers[i];
    }
    run->problem = "only the whole time is known, because the compiler is not clang, nvcc or gcc, "
                   "or is too old";
    return NULL;
}

static int64_t take_number(str *text)
{
    size_t digits = 0;
    int64_t number = 0;
    while (digits < text->length && char_is_digit(text->data[digits]))
        digits++;
    bool fits = str_to_count(str_take(*text, digits), &number);
    *text = str_drop(*text, digits);
    return fits ? number : 0;
}

struct version tracer_version(str answer, const char *lead)
{
    str rest = str_drop(str_drop(answer, str_find(answer, lead)), strlen(lead));
    struct version version = {.major = take_number(&rest)};
    version.minor = str_cut_prefix(&rest, ".") ? take_number(&rest) : 0;
    return version;
}

bool tracer_next_command(str *answer, struct arena *arena, string_list *words)
{
    while (answer->length) {
        str line = str_next(answer, '\n');
        words->count = 0;
        if (str_starts(line, " "))
            argv_split(line, arena, words);
        if (words->count)
            return true;
    }
    return false;
}
