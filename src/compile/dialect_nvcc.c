// nvcc's --fdevice-time-trace. One file covers all architectures. Each step of the compile is a
// process, whose name is the tool and whose thread is called "source [architecture]". Only cicc
// and ptxas have events inside them.
#include "compile/dialect.h"
#include "compile/nvcc.h"

// A step with a name that we do not know counts too, if it is among ones that we do.
static bool is_nvcc(const struct timeline *timeline, const struct timeline_process *process)
{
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
                          struct names *names, struct pass *pass)
{
    str source = names_text(names, process->thread_name), arch = STR("");
    size_t bracket = str_ends(source, "]") ? str_find_last(source, " [") : STR_NOT_FOUND;
    if (bracket != STR_NOT_FOUND) {
        arch = str_drop(str_take(source, source.length - 1), bracket + 2);
        source = str_take(source, bracket);
    }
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
