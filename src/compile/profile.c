#include "compile/profile.h"

#include "base/path.h"
#include "base/quantity.h"

static const struct {
    const char *key, *title;
} phases[PHASE_COUNT] = {
    [PHASE_PREPROCESS] = {"preprocess", "Preprocessing (nvcc)"},
    [PHASE_HEADERS] = {"headers", "Parsing headers"},
    [PHASE_PARSE] = {"parse", "Parsing the rest"},
    [PHASE_TEMPLATES] = {"templates", "Instantiating templates"},
    [PHASE_IR] = {"ir", "Generating IR"},
    [PHASE_OPTIMIZE] = {"optimize", "Optimising"},
    [PHASE_CODEGEN] = {"codegen", "Generating code"},
    [PHASE_GCC_PARSE] = {"gcc_parse", "Parsing (gcc)"},
    [PHASE_GCC_TEMPLATES] = {"gcc_templates", "Instantiating templates (gcc)"},
    [PHASE_GCC_BACKEND] = {"gcc_backend", "Optimising and generating (gcc)"},
    [PHASE_CUDAFE] = {"cudafe", "Host front end (cudafe++)"},
    [PHASE_CICC] = {"cicc", "Device compiler, not itemised (cicc)"},
    [PHASE_PTXAS] = {"ptxas", "Assembling PTX (ptxas)"},
    [PHASE_HOST_COMPILER] = {"host_compiler", "Host compiler (under nvcc)"},
    [PHASE_OTHER] = {"other", "Other"},
};

const char *phase_key(enum phase phase)
{
    return phases[phase].key;
}

const char *phase_title(enum phase phase)
{
    return phases[phase].title;
}

void times_add(struct times *sum, const struct times *more)
{
    sum->total_ns += more->total_ns;
    sum->frontend_ns += more->frontend_ns;
    sum->backend_ns += more->backend_ns;
    for (size_t i = 0; i < PHASE_COUNT; i++)
        sum->phase_ns[i] += more->phase_ns[i];
    sum->events += more->events;
    sum->instantiations += more->instantiations;
    sum->instantiation_ns += more->instantiation_ns;
    sum->unseen_instantiation_ns += more->unseen_instantiation_ns;
    sum->unseen_header_ns += more->unseen_header_ns;
}

void times_assign(struct times *times, enum phase phase, int64_t duration_ns)
{
    int64_t left_ns = times->total_ns;
    for (size_t i = 0; i < PHASE_COUNT; i++)
        left_ns -= times->phase_ns[i];
    times->phase_ns[phase] += MIN(MAX(duration_ns, 0), left_ns);
}

uint32_t rows_find(struct rows *rows, name_id name)
{
    uint32_t index = map_get_or_put(&rows->by_name, name, rows->count);
    if (index == rows->count)
        VEC_PUSH(rows, (struct row){.name = name, .family = NO_INDEX, .worst_ns = -1});
    return index;
}

struct profile *profile_create(void)
{
    struct profile *profile = memory_zeroed(1, sizeof *profile);
    profile->names = names_create();
    profile->host = names_intern(profile->names, STR("host"));
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    struct rows *tables[] = {&profile->templates,         &profile->families,
                             &profile->headers,           &profile->functions,
                             &profile->function_families, &profile->llvm_passes};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        VEC_FREE(tables[i]);
        map_free(&tables[i]->by_name);
    }
    VEC_EACH (command, &profile->commands) {
        VEC_FREE(&command->sources);
        VEC_FREE(&command->jobs);
        VEC_FREE(&command->gcc_tables);
    }
    VEC_EACH (unit, &profile->units) {
        VEC_FREE(&unit->archs);
        VEC_FREE(&unit->files);
        VEC_FREE(&unit->wanted_archs);
        VEC_FREE(&unit->missing_archs);
    }
    VEC_FREE(&profile->skipped);
    VEC_FREE(&profile->commands);
    VEC_FREE(&profile->passes);
    VEC_FREE(&profile->inclusions);
    VEC_FREE(&profile->units);
    VEC_FREE(&profile->links);
    VEC_FREE(&profile->archs);
    VEC_FREE(&profile->untraced_objects);
    VEC_FREE(&profile->findings);
    map_free(&profile->inclusion_index);
    walk_free(&profile->inputs);
    names_destroy(profile->names);
    arena_free(&profile->arena);
    free(profile);
}

str profile_short_path(const struct profile *profile, str path)
{
    return profile->build.known ? path_below(path, str_from(profile->build.root)) : path;
}

static int compare_passes(const void *a, const void *b)
{
    return COMPARE(pass_key(a), pass_key(b));
}

void profile_sort_passes(struct profile *profile)
{
    VEC_SORT(&profile->passes, compare_passes);
}

static int compare_key_with_pass(const void *key, const void *pass)
{
    return COMPARE(*(const uint64_t *)key, pass_key(pass));
}

const struct pass *profile_pass(const struct profile *profile, uint64_t key)
{
    return bsearch(&key, profile->passes.items, profile->passes.count, sizeof(struct pass),
                   compare_key_with_pass);
}

struct arch_times *arch_list_find(const arch_list *archs, name_id arch)
{
    VEC_EACH (entry, archs)
        if (entry->arch == arch)
            return entry;
    return NULL;
}

int64_t profile_device_ns(const struct profile *profile, const arch_list *archs)
{
    int64_t device_ns = 0;
    VEC_EACH (entry, archs)
        device_ns += entry->arch == profile->host ? 0 : entry->times.total_ns;
    return device_ns;
}

int64_t profile_granularity_ns(const struct profile *profile)
{
    if (profile->build.known)
        return profile->build.granularity_us * NS_PER_US;
    int64_t shortest_ns = 0;
    VEC_EACH (pass, &profile->passes)
        if (pass->tool == TOOL_CLANG && pass->shortest_span_ns)
            shortest_ns =
                shortest_ns ? MIN(shortest_ns, pass->shortest_span_ns) : pass->shortest_span_ns;
    return shortest_ns;
}
