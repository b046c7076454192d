#include "graph_run/driver/hipcc.h"

#include "common/base/argv.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "graph_run/driver/client.h"
#include "graph_run/driver/elf_symbols.h"
#include "graph_run/driver/unit.h"

// What a program needs beside the runtime: an object for HIP, and "" for CUDA. Null on failure.
static const char *client_for(struct toolchain *toolchain, struct error *error)
{
    return toolchain->is_for_cuda ? "" : client_object(toolchain, error);
}

static bool link_program(struct toolchain *toolchain, const struct hipcc_invocation *invocation,
                         const char *client, const char *output, struct error *error)
{
    string_list command = {0};
    toolchain_begin_link(toolchain, &command);
    if (*client)
        ARGV_ADD(&command, client);
    // kernkit's runtime comes first, so that libraries that were linked with AMD's use it too.
    ARGV_ADD(&command, toolchain->runtime_library, "-Xlinker", "-rpath", "-Xlinker",
             toolchain->runtime_folder);
    argv_add_all(&command, &invocation->link);
    ARGV_ADD(&command, "-pthread", "-o", output);
    return toolchain_run(toolchain, &command, "linking failed", error);
}

static const char *scratch_object(const struct toolchain *toolchain,
                                  const struct hipcc_source *source)
{
    return cache_scratch(&toolchain->cache,
                         arena_printf(toolchain->arena, "%zu.o", source->link_index));
}

static bool run_host_compiler(struct toolchain *toolchain,
                              const struct hipcc_invocation *invocation, struct error *error)
{
    string_list command = {0};
    const char *language = invocation->sources.count ? invocation->sources.items->language : "";
    unit_begin_host_command(toolchain, invocation, language, &command);
    argv_add_all(&command, &invocation->dependencies);
    VEC_EACH (source, &invocation->sources)
        ARGV_ADD(&command, "-x", source->language, source->path);
    if (invocation->output)
        ARGV_ADD(&command, "-o", invocation->output);
    return toolchain_run(toolchain, &command, "the compiler failed", error);
}

static const char *object_for(const struct toolchain *toolchain,
                              const struct hipcc_invocation *invocation,
                              const struct hipcc_source *source)
{
    if (invocation->goal == GOAL_PROGRAM)
        return scratch_object(toolchain, source);
    if (invocation->output)
        return invocation->output;
    str stem = path_stem(path_name(str_from(source->path)));
    return arena_printf(toolchain->arena, "%.*s.o", STR_ARG(stem));
}

bool hipcc_run(struct toolchain *toolchain, struct hipcc_invocation *invocation,
               struct error *error)
{
    if (invocation->goal == GOAL_OTHER)
        return run_host_compiler(toolchain, invocation, error);
    if (invocation->goal == GOAL_OBJECTS && invocation->output && invocation->sources.count > 1)
        return error_set(error, "with -c and -o, give only one source");
    const char *client = client_for(toolchain, error);
    if (!client)
        return false;
    VEC_EACH (source, &invocation->sources) {
        const char *object = object_for(toolchain, invocation, source);
        if (!unit_compile(&(struct unit_job){toolchain, invocation, source, object, false}, error))
            return false;
        invocation->link.items[source->link_index] = object;
    }
    if (invocation->goal == GOAL_OBJECTS)
        return true;
    return link_program(toolchain, invocation, client, text_or(invocation->output, "a.out"), error);
}

static const char *object_key(const struct toolchain *toolchain,
                              const struct hipcc_invocation *invocation,
                              const struct hipcc_source *source)
{
    string_list parts = {0};
    ARGV_ADD(&parts, toolchain->identity, path_absolute(toolchain->arena, "."), source->path,
             source->language);
    if (cpu_has_avx2())
        ARGV_ADD(&parts, "avx2");
    if (invocation->is_relocatable)
        ARGV_ADD(&parts, "rdc");
    unit_begin_host_command(toolchain, invocation, source->language, &parts);
    const char *key = cache_key(toolchain->arena, &parts);
    VEC_FREE(&parts);
    return key;
}

static const char *find_or_compile(const struct unit_job *job, const string_list *inputs,
                                   const struct progress *progress, struct error *error)
{
    const struct cache *cache = &job->toolchain->cache;
    const char *key = object_key(job->toolchain, job->invocation, job->source);
    const char *object = cache_find(cache, key, inputs);
    if (object)
        return object;
    progress_message(progress, arena_printf(cache->arena, "Compiling %s", job->source->path));
    if (!unit_compile(job, error))
        return NULL;
    return cache_store(cache, key, inputs, job->output, error);
}

static const char *cached_object(struct toolchain *toolchain,
                                 const struct hipcc_invocation *invocation,
                                 const struct hipcc_source *source, const struct progress *progress,
                                 struct error *error)
{
    struct unit_job job = {toolchain, invocation, source, scratch_object(toolchain, source), true};
    // The assembler reads files that the preprocessor does not list.
    if (str_starts(str_from(source->language), "assembler"))
        return unit_compile(&job, error) ? job.output : NULL;
    string_list inputs = {0};
    const char *object = NULL;
    if (unit_list_inputs(&job, &inputs, error))
        object = find_or_compile(&job, &inputs, progress, error);
    VEC_FREE(&inputs);
    return object;
}

const char *hipcc_cached_program(struct toolchain *toolchain, struct hipcc_invocation *invocation,
                                 const struct progress *progress, struct error *error)
{
    const struct cache *cache = &toolchain->cache;
    const char *client = client_for(toolchain, error);
    if (!client)
        return NULL;
    VEC_EACH (source, &invocation->sources) {
        const char *object = cached_object(toolchain, invocation, source, progress, error);
        if (!object)
            return NULL;
        invocation->link.items[source->link_index] = object;
    }
    // Only the linker knows which files a library's name stands for, so such a link is not cached.
    const char *program = cache_scratch(cache, "program");
    if (invocation->has_other_inputs) {
        if (!link_program(toolchain, invocation, client, program, error))
            return NULL;
        return program;
    }

    const char *key = cache_key(cache->arena, &invocation->link);
    key = arena_printf(cache->arena, "%s %s", key, client);
    const char *cached = cache_find(cache, key, &(string_list){0});
    if (cached)
        return cached;
    if (!link_program(toolchain, invocation, client, program, error))
        return NULL;
    return cache_store(cache, key, &(string_list){0}, program, error);
}

bool hipcc_is_gpu_program(const char *path)
{
    struct map needed = {0};
    struct error ignored;
    if (file_is_regular(path))
        elf_symbols_read(path, ELF_SYMBOLS_UNDEFINED, &needed, &ignored);
    bool is_for_gpu = (elf_symbols_have(&needed, STR("__hipRegisterFatBinary")) ||
                       elf_symbols_have(&needed, STR("__cudaRegisterFatBinary"))) &&
                      !elf_symbols_have(&needed, STR("hiprt_add_module"));
    map_free(&needed);
    return is_for_gpu;
}
