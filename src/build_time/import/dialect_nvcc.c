// nvcc's --fdevice-time-trace. One file covers all architectures. Each step of the compile is a
// process, whose name is the tool and whose thread is called "source [architecture]". Only cicc
// and ptxas have events inside them.
#include "build_time/import/dialect.h"
#include "build_time/import/nvcc.h"

static str source_of(const struct timeline *timeline, const struct timeline_process *process,
                     str *arch)
{
    str name = names_text(timeline->names, process->thread_name);
    size_t bracket = str_ends(name, "]") ? str_find_last(name, " [") : STR_NOT_FOUND;
    *arch =
        bracket == STR_NOT_FOUND ? STR("") : str_drop(str_take(name, name.length - 1), bracket + 2);
    return str_take(name, bracket);
}

// A step with a name that we do not know counts too, if it is among ones that we do.
static bool is_nvcc(const struct timeline *timeline, const struct timeline_process *process)
{
    // The steps of a link list all their inputs, each followed by a space.
    str arch;
    if (str_ends(source_of(timeline, process, &arch), " "))
        return false;
    VEC_EACH (other, &timeline->processes)
        if (nvcc_step_phase(names_text(timeline->names, other->name)) != PHASE_OTHER)
            return process->name && process->events;
    return false;
}

// Only the front end of cicc names a temporary file, and all steps of a trace share its number.
static name_id find_invocation(const struct timeline *timeline, struct names *names)
{
    VEC_EACH (process, &timeline->processes) {
        str invocation = nvcc_invocation(names_text(names, process->source));
        if (invocation.length)
            return names_intern(names, invocation);
    }
    return NAME_NONE;
}

static void describe_nvcc(const struct timeline *timeline, const struct timeline_process *process,
                          struct names *names, struct compiler_pass *pass)
{
    str arch, source = source_of(timeline, process, &arch);
    pass->tool = TOOL_NVCC;
    pass->invocation = find_invocation(timeline, names);
    nvcc_describe_step(pass, names, names_text(names, process->name), source, arch);

    int64_t duration_ns = process->last_ns - process->first_ns;
    if (pass->step == PHASE_CICC) {
        pass->times.total_ns = duration_ns;
        dialect_divide(process, PHASE_CICC, &pass->times);
    } else {
        nvcc_set_duration(pass, duration_ns);
    }
}

const struct dialect dialect_nvcc = {is_nvcc, describe_nvcc};
