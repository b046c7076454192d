// Registration of device code. When the program is loaded, the device half of each object adds its
// module. The host half then runs the registration calls that clang generates, which name that
// module and give the host address of each kernel and variable.
#include "graph_run/runtime/core/module.h"

#include <dlfcn.h>

#include "common/base/cpu.h"
#include "common/base/map.h"
#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/queue.h"
#include "graph_run/runtime/core/variable.h"

struct loaded_module {
    const struct hiprt_module *code; // null if the object was compiled for a real GPU
    bool is_claimed;
    struct map indexes; // into the kernel and variable tables, by name_key
    index_list symbols;
};

// What clang passes to __hipRegisterFatBinary.
struct binary_wrapper {
    uint32_t magic, version;
    const char *binary;
};

static VEC(struct loaded_module *) modules;
static VEC(struct device_symbol) symbols;
static struct map symbol_ids;
// Both come from the first module that has a kernel. Until then, wave_size is 0.
static char gpu[64];
static int wave_size;
static bool has_hip_kernels;

static uint64_t name_key(const char *name)
{
    return str_checksum(STR_CHECKSUM, name) >> 1;
}

static void check_compatible(const struct hiprt_module *code)
{
    Dl_info provider;
    if (dladdr(dlsym(RTLD_DEFAULT, "hipLaunchKernel"), &provider) &&
        strstr(provider.dli_fname, "libamdhip64"))
        journal_refuse(NO_SITE, "the program loads AMD's HIP runtime before kernkit's; link it "
                                "with `kernkit graph cc`");
    if (code->abi != HIPRT_ABI)
        journal_refuse(NO_SITE,
                       "the program was compiled by another version of kernkit; rebuild it");
    if (code->needs_avx2 && !cpu_has_avx2())
        journal_refuse(NO_SITE, "the kernels need AVX2, which this CPU lacks; rebuild them on this "
                                "machine, or with KERNKIT_SIMD=portable");
    if (code->kernel_count && settings.gpu && strcmp(settings.gpu, code->gpu) != 0)
        journal_refuse(NO_SITE,
                       "the program was compiled for %s, not %s; rebuild it with the same --gpu",
                       code->gpu, settings.gpu);
}

void module_require_one_vendor(void)
{
    if (is_cuda() && has_hip_kernels)
        journal_refuse(
            NO_SITE,
            "the program has both HIP and CUDA code; compile all its files with one --gpu");
}

EXPORT void hiprt_add_module(const struct hiprt_module *code)
{
    API_CALL;
    check_compatible(code);
    has_hip_kernels |= code->kernel_count && str_starts(str_from(code->gpu), "gfx");
    module_require_one_vendor();
    struct loaded_module *module = memory_zeroed(1, sizeof *module);
    module->code = code;
    VEC_PUSH(&modules, module);
    if (!wave_size && code->kernel_count) {
        strncpy(gpu, code->gpu, sizeof gpu - 1);
        wave_size = (int)code->wave_size;
    }
    for (uint32_t i = 0; i < code->kernel_count; i++)
        map_put(&module->indexes, name_key(code->kernels[i].name), i);
    for (uint32_t i = 0; i < code->variable_count; i++) {
        map_put(&module->indexes, name_key(code->variables[i].name), i);
        variable_add(code, &code->variables[i]);
    }
}

static struct device_symbol *find_symbol(const void *key)
{
    uint32_t id = map_get(&symbol_ids, MIN((uintptr_t)key, UINT64_MAX - 1));
    if (id == MAP_ABSENT || !symbols.items[id].module)
        return NULL;
    return &symbols.items[id];
}

static void add_symbol(struct loaded_module *module, const void *key, struct device_symbol symbol)
{
    if (find_symbol(key)) // a template that several units instantiate
        return;
    map_put(&symbol_ids, (uintptr_t)key, symbols.count);
    VEC_PUSH(&module->symbols, (uint32_t)symbols.count);
    VEC_PUSH(&symbols, symbol);
}

static const struct hiprt_variable *find_variable(const struct loaded_module *module,
                                                  const char *name)
{
    uint32_t index = map_get(&module->indexes, name_key(name));
    if (index == MAP_ABSENT)
        return NULL;
    return &module->code->variables[index];
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): clang calls these

EXPORT struct loaded_module *__hipRegisterFatBinary(const struct binary_wrapper *wrapper)
{
    API_CALL;
    variables_initialize();
    for (size_t i = modules.count; i--;) {
        struct loaded_module *module = modules.items[i];
        if (!module->is_claimed && strcmp(module->code->id, wrapper->binary) == 0) {
            module->is_claimed = true;
            return module;
        }
    }
    return memory_zeroed(1, sizeof(struct loaded_module));
}

EXPORT void __hipUnregisterFatBinary(struct loaded_module *module)
{
    if (!queue_drain())
        return;
    API_CALL;
    VEC_EACH (id, &module->symbols)
        symbols.items[*id] = (struct device_symbol){0};
    variables_remove(module->code);
    VEC_FREE(&module->symbols);
    map_free(&module->indexes);
    if (!module->code)
        free(module);
}

EXPORT void __hipRegisterFunction(struct loaded_module *module, const void *function,
                                  const char *name)
{
    // Marks a kernel that exists only as GPU code. Its symbol's `address` holds its name.
    static const struct hiprt_module gpu_only;
    API_CALL;
    uint32_t index = map_get(&module->indexes, name_key(name));
    if (index != MAP_ABSENT)
        add_symbol(module, function,
                   (struct device_symbol){.module = module->code,
                                          .kernel = &module->code->kernels[index],
                                          .shared_limit = CUDA_SHARED_BYTES});
    else if (!module->code)
        add_symbol(module, function,
                   (struct device_symbol){.module = &gpu_only, .address = (char *)name});
}

EXPORT void __hipRegisterVar(struct loaded_module *module, const void *shadow, const char *name)
{
    API_CALL;
    const struct hiprt_variable *variable = find_variable(module, name);
    if (variable)
        add_symbol(module, shadow,
                   (struct device_symbol){.module = module->code,
                                          .address = variable->address,
                                          .size = variable->size});
}

// Host and device each hold a pointer to a managed variable. `value` is its initial value.
EXPORT void __hipRegisterManagedVar(struct loaded_module *module, void **pointer, const void *value,
                                    const char *name, size_t size)
{
    API_CALL;
    str stem = str_from(name);
    str_cut_suffix(&stem, ".managed");
    char *plain_name = strndup(stem.data, stem.length);
    struct allocation *allocation = allocation_create(
        (struct allocation){.size = size, .memory = HIPRT_MEMORY_MANAGED, .name = plain_name});
    if (!allocation || !plain_name)
        memory_exhausted();
    memcpy(allocation->start, value, size);
    *pointer = allocation->start;
    const struct hiprt_variable *variable = find_variable(module, plain_name);
    if (variable)
        variable_set_pointer(variable->address, *pointer);
    add_symbol(
        module, *pointer,
        (struct device_symbol){.module = module->code, .address = allocation->start, .size = size});
}

// Registering a texture or surface succeeds, since a program may contain kernels that it never
// runs. A kernel that reads one is refused.
EXPORT void __hipRegisterTexture(void)
{
}

EXPORT void __hipRegisterSurface(void)
{
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

const struct device_symbol *module_kernel(const void *function)
{
    const struct device_symbol *symbol = find_symbol(function);
    if (symbol && !symbol->module->abi)
        journal_refuse(site_of_call(true),
                       "the kernel " NAME " was compiled for a GPU only; build its file with "
                       "`kernkit graph cc`",
                       symbol->address);
    if (!symbol || !symbol->kernel)
        return NULL;
    return symbol;
}

const struct device_symbol *module_variable(const void *shadow)
{
    const struct device_symbol *symbol = find_symbol(shadow);
    if (!symbol || symbol->kernel)
        return NULL;
    return symbol;
}

void module_set_shared_limit(const void *function, size_t bytes)
{
    find_symbol(function)->shared_limit = bytes;
}

// The largest NVIDIA GPUs have more than the runtime has room for.
size_t module_shared_limit(void)
{
    str name = str_from(gpu);
    if (STR_IS_ANY(name, "sm_86", "sm_89", "sm_120", "sm_121"))
        return 99 * 1024;
    if (STR_IS_ANY(name, "gfx950", "sm_80", "sm_87", "sm_90", "sm_100", "sm_103", "sm_110"))
        return HIPRT_SHARED_BYTES;
    return 64 * 1024;
}

struct hiprt_device module_device(void)
{
    bool has_kernels = wave_size != 0;
    const char *name = gpu;
    if (!has_kernels)
        name = text_or(settings.gpu, is_cuda() ? HIPRT_DEFAULT_NVIDIA_GPU : HIPRT_DEFAULT_GPU);
    // A name is "gfx", the major version, and one digit each for the minor version and the
    // stepping. "sm_" is followed by no stepping.
    str number = str_drop(str_from(name), 3);
    size_t major_length = number.length - MIN(number.length, is_cuda() ? 1U : 2U);
    int64_t major = 0, minor = 0;
    str_to_count(str_take(number, major_length), &major);
    str_to_count(str_take(str_drop(number, major_length), 1), &minor);
    int default_wave_size = major >= 10 ? 32 : 64;
    return (struct hiprt_device){
        .gpu = name,
        .memory_bytes = allocation_capacity(),
        .shared_bytes = module_shared_limit(),
        .major = (int)major,
        .minor = (int)minor,
        .wave_size = has_kernels ? wave_size : default_wave_size,
        // A kernel that launches one block per compute unit may rely on all of them running at
        // once.
        .unit_count = settings.thread_count,
        .clock_khz = CLOCK_SHADER_KHZ,
        .wall_clock_khz = CLOCK_WALL_KHZ,
    };
}
