#include "shim/tracer.h"

#include "common/base/argv.h"
#include "common/base/path.h"

static const struct tracer *const tracers[] = {&tracer_nvcc, &tracer_clang, &tracer_gcc};

bool tracer_choose(struct run *run, const struct tracer **tracer, struct error *error)
{
    // -### also lists the passes that will run, whatever a wrapper or a response file adds.
    // nvcc supports only --version.
    static const char *const probes[] = {"-###", "--version"};
    bool is_named_nvcc = str_is(path_name(str_from(run->command->items[0])), "nvcc");
    for (size_t probe = is_named_nvcc ? 1 : 0; probe < COUNT_OF(probes); probe++) {
        if (!run_probe(run, probes[probe], error))
            return false;
        for (size_t i = 0; i < COUNT_OF(tracers); i++) {
            if (tracers[i]->recognizes(str_from(run->probe_output))) {
                *tracer = tracers[i];
                return true;
            }
        }
    }
    *tracer = NULL;
    run->problem = "only the total time is known, because the compiler is not clang, nvcc or gcc, "
                   "or is too old";
    return true;
}

static int64_t take_number(str *text)
{
    size_t digits = 0;
    int64_t number = 0;
    while (digits < text->length && char_is_digit(text->data[digits]))
        digits++;
    if (!str_to_count(str_take(*text, digits), &number))
        number = 0;
    *text = str_drop(*text, digits);
    return number;
}

struct version tracer_version(str output, const char *prefix)
{
    str rest = str_drop(str_drop(output, str_find(output, prefix)), strlen(prefix));
    struct version version = {.major = take_number(&rest)};
    if (str_cut_prefix(&rest, "."))
        version.minor = take_number(&rest);
    return version;
}

bool tracer_next_command(str *output, struct arena *arena, string_list *args)
{
    while (output->length) {
        str line = str_next(output, '\n');
        args->count = 0;
        if (str_starts(line, " "))
            argv_split(line, arena, args);
        if (args->count)
            return true;
    }
    return false;
}
