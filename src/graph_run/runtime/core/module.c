// An object's device half adds its module when the program is loaded. Then its host half, with the
// calls that clang generates, names that module and says where it keeps each kernel and variable.
#include "graph_run/runtime/core/module.h"

#include <dlfcn.h>

#include "common/base/cpu.h"
#include "common/base/map.h"
#include "graph_run/runtime/core/allocation.h"
#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/queue.h"

struct module {
    const struct hiprt_module *code; // null if the object was compiled for a real GPU
    bool is_claimed;
    struct map places; // of kernels and variables in their tables, by the checksums of their names
    index_list symbols;
    VEC(struct allocation *) variables;
};

// What clang passes to __hipRegisterFatBinary.
struct binary_wrapper {
    uint32_t magic, version;
    const char *binary;
};

static VEC(struct module *) modules;
static VEC(struct symbol) symbols;
static struct map symbol_ids;
static char gpu[64];
static int wave_size;

static uint64_t name_key(const char *name)
{
    return str_checksum(STR_CHECKSUM, name) >> 1;
}

static void check_fit(const struct hiprt_module *code)
{
    Dl_info server;
    if (dladdr(dlsym(RTLD_DEFAULT, "hipLaunchKernel"), &server) &&
        strstr(server.dli_fname, "libamdhip64"))
        journal_refuse(NO_SITE, "the program's calls would go to AMD's runtime, which it loads "
                                "first; link it with `kernkit graph cc`");
    if (code->abi != HIPRT_ABI)
        journal_refuse(NO_SITE, "another version of kernkit compiled this program; build it again");
    if (code->needs_avx2 && !cpu_has_avx2())
        journal_refuse(NO_SITE, "the kernels were compiled for a processor with AVX2; build them "
                                "again here, or with KERNKIT_SIMD=portable");
    if (code->kernel_count && settings.gpu && strcmp(settings.gpu, code->gpu) != 0)
        journal_refuse(NO_SITE, "the program was compiled for %s, so it cannot behave as %s",
                       code->gpu, settings.gpu);
}

EXPORT void hiprt_add_module(const struct hiprt_module *code)
{
    API_CALL;
    check_fit(code);
    struct module *module = memory_zeroed(1, sizeof *module);
    module->code = code;
    VEC_PUSH(&modules, module);
    if (!wave_size && code->kernel_count) {
        strncpy(gpu, code->gpu, sizeof gpu - 1);
        wave_size = (int)code->wave_size;
    }
    for (uint32_t i = 0; i < code->kernel_count; i++)
        map_put(&module->places, name_key(code->kernels[i].name), i);
    for (uint32_t i = 0; i < code->variable_count; i++) {
        const struct hiprt_variable *variable = &code->variables[i];
        map_put(&module->places, name_key(variable->name), i);
        // Units that are linked with -fgpu-rdc may share one, which the first of them adopts.
        struct allocation *allocation = allocation_adopt((struct allocation){
            .start = variable->address,
            .size = variable->size,
            .gap_after = HIPRT_VARIABLE_GAP,
            .memory = HIPRT_MEMORY_DEVICE,
            .origin = variable->is_constant ? ORIGIN_CONSTANT : ORIGIN_VARIABLE,
            .name = variable->name,
        });
        if (allocation)
            VEC_PUSH(&module->variables, allocation);
    }
}

static struct symbol *find(const void *key)
{
    uint32_t id = map_get(&symbol_ids, MIN((uintptr_t)key, UINT64_MAX - 1));
    return id != MAP_ABSENT && symbols.items[id].module ? &symbols.items[id] : NULL;
}

static void add_symbol(struct module *module, const void *key, struct symbol symbol)
{
    if (find(key)) // a template that several units instantiate
        return;
    map_put(&symbol_ids, (uintptr_t)key, symbols.count);
    VEC_PUSH(&module->symbols, (uint32_t)symbols.count);
    VEC_PUSH(&symbols, symbol);
}

static const struct hiprt_variable *find_variable(const struct module *module, const char *name)
{
    uint32_t place = map_get(&module->places, name_key(name));
    return place == MAP_ABSENT ? NULL : &module->code->variables[place];
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): clang calls these

EXPORT struct module *__hipRegisterFatBinary(const struct binary_wrapper *wrapper)
{
    API_CALL;
    for (size_t i = modules.count; i--;) {
        struct module *module = modules.items[i];
        if (!module->is_claimed && strcmp(module->code->id, wrapper->binary) == 0) {
            module->is_claimed = true;
            return module;
        }
    }
    return memory_zeroed(1, sizeof(struct module));
}

EXPORT void __hipUnregisterFatBinary(struct module *module)
{
    if (!queue_drain())
        return;
    API_CALL;
    VEC_EACH (id, &module->symbols) {
        free(symbols.items[*id].first_value);
        symbols.items[*id] = (struct symbol){0};
    }
    VEC_EACH (variable, &module->variables)
        allocation_free(*variable, NO_SITE);
    VEC_FREE(&module->symbols);
    VEC_FREE(&module->variables);
    map_free(&module->places);
    if (!module->code)
        free(module);
}

EXPORT void __hipRegisterFunction(struct module *module, const void *function, const char *name)
{
    static const struct hiprt_module foreign;
    API_CALL;
    uint32_t place = map_get(&module->places, name_key(name));
    if (place != MAP_ABSENT)
        add_symbol(
            module, function,
            (struct symbol){.module = module->code, .kernel = &module->code->kernels[place]});
    else if (!module->code)
        add_symbol(module, function, (struct symbol){.module = &foreign, .address = (char *)name});
}

EXPORT void __hipRegisterVar(struct module *module, const void *shadow, const char *name)
{
    API_CALL;
    const struct hiprt_variable *variable = find_variable(module, name);
    if (!variable || find(shadow))
        return;
    struct symbol symbol = {module->code, NULL, variable->address, variable->size, NULL};
    if (symbol.size &&
        (*symbol.address || memcmp(symbol.address, symbol.address + 1, symbol.size - 1) != 0))
        symbol.first_value = memcpy(memory_alloc(symbol.size), symbol.address, symbol.size);
    add_symbol(module, shadow, symbol);
}

// Each side has a pointer to a managed variable, and the host has its first value too.
EXPORT void __hipRegisterManagedVar(struct module *module, void **pointer, const void *value,
                                    const char *name, size_t size)
{
    API_CALL;
    str stem = str_from(name);
    str_cut_suffix(&stem, ".managed");
    char *own_name = strndup(stem.data, stem.length);
    struct allocation *allocation = allocation_create(
        (struct allocation){.size = size, .memory = HIPRT_MEMORY_MANAGED, .name = own_name});
    if (!allocation || !own_name)
        memory_exhausted();
    *pointer = memcpy(allocation->start, value, size);
    const struct hiprt_variable *variable = find_variable(module, own_name);
    if (variable)
        memcpy(variable->address, (const void *)pointer, sizeof *pointer);
    add_symbol(module, *pointer,
               (struct symbol){module->code, NULL, allocation->start, size, NULL});
}

// A kernel that reads one is refused, but a program may hold kernels that it never runs.
EXPORT void __hipRegisterTexture(void)
{
}

EXPORT void __hipRegisterSurface(void)
{
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

const struct symbol *module_kernel(const void *function)
{
    const struct symbol *symbol = find(function);
    if (symbol && !symbol->module->abi)
        journal_refuse(site_of_call(true),
                       "the kernel " NAME " was compiled for a GPU only; build its file with "
                       "`kernkit graph cc`",
                       symbol->address);
    return symbol && symbol->kernel ? symbol : NULL;
}

const struct symbol *module_variable(const void *shadow)
{
    const struct symbol *symbol = find(shadow);
    return symbol && !symbol->kernel ? symbol : NULL;
}

void module_reset_variables(void)
{
    VEC_EACH (symbol, &symbols) {
        if (allocation_at(symbol->address).origin != ORIGIN_VARIABLE)
            continue;
        if (symbol->first_value)
            memcpy(symbol->address, symbol->first_value, symbol->size);
        else
            memset(symbol->address, 0, symbol->size);
    }
}

size_t module_shared_limit(void)
{
    return strcmp(gpu, "gfx950") == 0 ? HIPRT_SHARED_BYTES : 64 * 1024;
}

struct hiprt_device module_device(void)
{
    const char *name = wave_size ? gpu : settings.gpu ? settings.gpu : HIPRT_DEFAULT_GPU;
    // "gfx", the major version, and a digit each for the minor and the step.
    str number = str_drop(str_from(name), 3);
    size_t major_length = number.length - MIN(number.length, 2);
    int64_t major = 0, minor = 0;
    str_to_count(str_take(number, major_length), &major);
    str_to_count(str_take(str_drop(number, major_length), 1), &minor);
    return (struct hiprt_device){
        .gpu = name,
        .memory_bytes = allocation_capacity(),
        .shared_bytes = module_shared_limit(),
        .major = (int)major,
        .minor = (int)minor,
        .wave_size = wave_size     ? wave_size
                     : major >= 10 ? 32
                                   : 64,
        // A kernel that starts a block for each unit may count on all of them running at once.
        .unit_count = settings.thread_count,
        .clock_khz = CLOCK_SHADER_KHZ,
        .wall_clock_khz = CLOCK_WALL_KHZ,
    };
}
