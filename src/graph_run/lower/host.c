// The only rewriting of host code. A graph may keep the address of a local variable, and once
// functions are inlined, nothing but the compiler's lifetime markers says when that has gone. And
// an access to pinned or managed memory may race with a stream.
#include "common/base/hash.h"
#include "graph_run/lower/instrument.h"
#include "graph_run/lower/lower.h"

// Other units are left alone, since each local and each access of theirs would pay for a call.
static bool shares_memory(const struct ir_module *module)
{
    static const char *const parts[] = {"Graph", "Capture", "Async", "Host", "Managed"};
    VEC_EACH (symbol, &module->symbols) {
        if (symbol->kind != IR_DECLARATION || ir_name_starts(symbol, "_Z"))
            continue;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (str_contains(symbol->name, parts[i]))
                return true;
    }
    return false;
}

struct local_types {
    struct map ids; // by hash_key of the variable's name
    ir_lines types;
    unsigned call_count;
};

static void note_alloca(struct local_types *locals, str line)
{
    str name = ir_take_result(&line);
    if (!str_cut_prefix(&line, "alloca "))
        return;
    map_put(&locals->ids, hash_key(name), locals->types.count);
    VEC_PUSH(&locals->types, ir_take_operand(&line));
}

static void put_notice(struct local_types *locals, str line, struct buffer *out)
{
    struct ir_call call;
    if (!ir_read_call(line, &call) || !str_starts(call.callee, "@llvm.lifetime.end."))
        return;
    str name = ir_last_word(call.arguments);
    uint32_t id = map_get(&locals->ids, hash_key(name));
    if (id >= locals->types.count)
        return;
    buffer_printf(out,
                  "  %%hiprt.end%u = getelementptr %.*s, ptr %.*s, i32 1\n"
                  "  call void @hiprt_end_local(ptr %.*s, ptr %%hiprt.end%u)%.*s\n",
                  locals->call_count, STR_ARG(locals->types.items[id]), STR_ARG(name),
                  STR_ARG(name), locals->call_count, STR_ARG(ir_location(line)));
    locals->call_count++;
}

static void put_module(const struct ir_module *module, str text, struct buffer *out)
{
    struct local_types locals = {0};
    struct instrumenter instrumenter = {.module = module};
    while (text.length) {
        str line = str_next(&text, '\n');
        if (str_is(line, "}")) {
            map_free(&locals.ids);
            instrument_free(&instrumenter);
        } else if (str_starts(line, "  ")) {
            note_alloca(&locals, line);
            put_notice(&locals, line, out);
            instrument_host_line(&instrumenter, line, out);
        }
        buffer_append(out, line);
        buffer_putc(out, '\n');
    }
    buffer_puts(out, "declare void @hiprt_end_local(ptr, ptr) nounwind\n"
                     "declare void @hiprt_host_access(ptr, i64, i32) nounwind\n");
    instrument_free(&instrumenter);
    map_free(&locals.ids);
    VEC_FREE(&locals.types);
}

void lower_host(str text, struct buffer *out)
{
    struct ir_module module;
    ir_module_read(&module, text);
    if (shares_memory(&module))
        put_module(&module, text, out);
    else
        buffer_append(out, text);
    ir_module_free(&module);
}
