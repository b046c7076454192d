#include "graph_run/driver/client.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "graph_run/driver/depfile.h"
#include "graph_run/driver/elf_symbols.h"

// Takes the next name that a bracket follows and that looks like one of HIP's calls.
static bool next_call(str *text, str *name)
{
    while (text->length) {
        size_t length = 0;
        while (length < text->length && char_is_word(text->data[length]))
            length++;
        *name = str_take(*text, length);
        *text = str_drop(*text, MAX(length, 1));
        if (str_starts(*name, "hip") && str_starts(*text, "(") && !str_starts(*text, "(*"))
            return true;
    }
    return false;
}

// With -fgpu-default-stream=per-thread, HIP's headers add "_spt" to the names of calls. Each such
// call tells the runtime so, and goes on to the plain one with its arguments untouched.
static void put_per_thread_call(str name, str plain, struct buffer *out)
{
    buffer_printf(
        out,
        "__attribute__((weak, naked, visibility(\"hidden\"))) void %.*s(void) { __asm__(\""
        "push %%rdi; push %%rsi; push %%rdx; push %%rcx; push %%r8; push %%r9; push %%rax;"
        "call hiprt_use_own_stream@PLT;"
        "pop %%rax; pop %%r9; pop %%r8; pop %%rcx; pop %%rdx; pop %%rsi; pop %%rdi;"
        "jmp %.*s@PLT\"); }\n",
        STR_ARG(name), STR_ARG(plain));
}

static void put_stand_in(str name, struct buffer *out)
{
    str plain = name;
    if (str_cut_suffix(&plain, "_spt")) {
        put_per_thread_call(name, plain, out);
        return;
    }
    buffer_printf(out,
                  "__attribute__((weak, visibility(\"hidden\"))) void %.*s(void) "
                  "{ hiprt_refuse_call(\"%.*s\", __builtin_return_address(0)); }\n",
                  STR_ARG(name), STR_ARG(name));
}

// They are weak, so that layouts.c or the program may define any of them.
void client_put_stand_ins(str declarations, const struct map *defined, struct buffer *out)
{
    struct map seen = {0};
    buffer_puts(out, "void hiprt_refuse_call(const char *name, void *return_address);\n");
    for (str name; next_call(&declarations, &name);) {
        size_t count = seen.count;
        if (!elf_symbols_have(defined, name) &&
            map_get_or_put(&seen, hash_key(name), count) == count)
            put_stand_in(name, out);
    }
    map_free(&seen);
}

static bool write_refusals(struct toolchain *toolchain, const char *declarations, const char *path,
                           struct error *error)
{
    struct buffer out = {0};
    str text;
    if (!file_read(declarations, toolchain->arena, &text, error))
        return false;
    client_put_stand_ins(text, &toolchain->runtime_symbols, &out);
    bool ok = file_write(path, buffer_str(&out), error);
    buffer_free(&out);
    return ok;
}

static bool compile(struct toolchain *toolchain, const char *mode, const char *source,
                    const char *output, struct error *error)
{
    string_list command = {0};
    toolchain_begin_compile(toolchain, &command);
    ARGV_ADD(&command, "-x", "c", "-std=gnu17", "-O1", "-fPIC", "-w", "-ffunction-sections", mode,
             source, "-o", output, "-MD", "-MF", arena_printf(toolchain->arena, "%s.d", output));
    return toolchain_run(toolchain, &command,
                         "kernkit cannot use these HIP headers; it knows those of ROCm 5.2 to 7, "
                         "with clang 15 or later",
                         error);
}

static const char *build(struct toolchain *toolchain, const char *key, struct error *error)
{
    const struct cache *cache = &toolchain->cache;
    const char *source = path_join(toolchain->arena, toolchain->runtime_folder, "client/layouts.c");
    const char *layouts = cache_scratch(cache, "layouts.o"), *text = cache_scratch(cache, "hip.i");
    const char *list = cache_scratch(cache, "refusals.c"),
               *whole = cache_scratch(cache, "client.o");
    const char *refusals = cache_scratch(cache, "refusals.o");
    string_list inputs = {0};
    bool ok = compile(toolchain, "-c", source, layouts, error) &&
              compile(toolchain, "-E", source, text, error) &&
              write_refusals(toolchain, text, list, error) &&
              compile(toolchain, "-c", list, refusals, error) &&
              toolchain_join(toolchain, layouts, refusals, whole, error) &&
              depfile_read(cache_scratch(cache, "layouts.o.d"), cache->arena, &inputs, error);
    const char *path = ok ? cache_store(cache, key, &inputs, whole, error) : NULL;
    VEC_FREE(&inputs);
    return path;
}

const char *client_object(struct toolchain *toolchain, struct error *error)
{
    const char *key = toolchain->identity, *path = cache_find(&toolchain->cache, key);
    return path ? path : build(toolchain, key, error);
}
