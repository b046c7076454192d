#include "graph_run/lower/instrument.h"

#include <inttypes.h>

#include "common/base/hash.h"
#include "graph_run/abi/hiprt_protocol.h"

#define LIKELY ", !prof !{!\"branch_weights\", i32 2000, i32 1}"

// These are the fast paths that `struct hiprt_window` describes.
const char instrument_prelude[] =
    "declare ptr @hiprt_access_slow(ptr, i64, i32, i32, ptr)\n"
    "declare ptr @hiprt_access(ptr, i64, i32)\n"
    "define internal ptr @hiprt.access(ptr %p, i64 %size, i32 %kind, ptr %all, i32 %n)\n"
    "    alwaysinline nounwind {\n"
    "  %a = ptrtoint ptr %p to i64\n"
    "  %low.p = getelementptr [5 x i64], ptr %all, i32 %n, i32 3\n"
    "  %low = load i64, ptr %low.p\n"
    "  %count.p = getelementptr [5 x i64], ptr %all, i32 %n, i32 4\n"
    "  %count = load i64, ptr %count.p\n"
    "  %offset = sub i64 %a, %low\n"
    "  %is.inside = icmp ult i64 %offset, %count\n"
    "  br i1 %is.inside, label %inside, label %slow\n"
    "inside:\n"
    "  ret ptr %p\n"
    "slow:\n"
    "  %q = notail call ptr @hiprt_access_slow(ptr %p, i64 %size, i32 %kind, i32 %n, ptr %all)\n"
    "      nomerge\n"
    "  ret ptr %q\n"
    "}\n"
    "define internal ptr @hiprt.run(ptr %p, i64 %size, i32 %kind, ptr %all, i32 %n, i64 %thread)\n"
    "    alwaysinline nounwind {\n"
    "  %a = ptrtoint ptr %p to i64\n"
    "  %next.p = getelementptr [5 x i64], ptr %all, i32 %n, i32 0\n"
    "  %next = load i64, ptr %next.p\n"
    "  %follows = icmp eq i64 %a, %next\n"
    "  br i1 %follows, label %owner, label %other" LIKELY "\n"
    "owner:\n"
    "  %origin.p = getelementptr [5 x i64], ptr %all, i32 %n, i32 1\n"
    "  %origin = load i64, ptr %origin.p\n"
    "  %offset = mul i64 %thread, %size\n"
    "  %own = add i64 %origin, %offset\n"
    "  %is.own = icmp eq i64 %a, %own\n"
    "  br i1 %is.own, label %bound, label %other" LIKELY "\n"
    "bound:\n"
    "  %last.p = getelementptr [5 x i64], ptr %all, i32 %n, i32 2\n"
    "  %last = load i64, ptr %last.p\n"
    "  %fits = icmp ule i64 %a, %last\n"
    "  br i1 %fits, label %grow, label %other" LIKELY "\n"
    "grow:\n"
    "  %end = add i64 %a, %size\n"
    "  store i64 %end, ptr %next.p\n"
    "  ret ptr %p\n"
    "other:\n"
    "  %q = call ptr @hiprt.access(ptr %p, i64 %size, i32 %kind, ptr %all, i32 %n)\n"
    "  ret ptr %q\n"
    "}\n";

void instrument_mark_private(struct instrumenter *instrumenter, str name)
{
    map_put(&instrumenter->private_pointers, hash_key(name), 0);
}

static bool is_private(const struct instrumenter *instrumenter, str pointer)
{
    return map_get(&instrumenter->private_pointers, hash_key(pointer)) != MAP_ABSENT;
}

// The value of a `ptr` operand, which may be a constant expression.
static str pointer_value(str operand)
{
    size_t at = MIN(ir_find(operand, "getelementptr "), ir_find(operand, "inttoptr "));
    at = MIN(at, ir_find(operand, "select "));
    if (at == STR_NOT_FOUND)
        return ir_last_word(operand);
    return str_drop(operand, at);
}

// The operand of an atomic operation that is often skipped if a plain read says that it would
// change nothing, or that starts from such a read.
static str guessed_pointer(str instruction)
{
    str operation = ir_take_word(&instruction);
    str operand = ir_take_operand(&instruction);
    str pointer = pointer_value(operand);
    str_cut_prefix(&operand, "volatile ");
    if (str_is(operation, "cmpxchg") ||
        (str_is(operation, "atomicrmw") && STR_IS_ANY(ir_take_word(&operand), "max", "min", "umax",
                                                      "umin", "fmax", "fmin", "or", "and", "xchg")))
        return pointer;
    return STR("");
}

// The address to which the instruction stores a number, as `found = true` does.
static str flag_pointer(str instruction)
{
    if (!str_cut_prefix(&instruction, "store "))
        return STR("");
    str value = ir_last_word(ir_take_operand(&instruction));
    if (!value.length || (!char_is_digit(value.data[0]) && value.data[0] != '-'))
        return STR("");
    return pointer_value(ir_take_operand(&instruction));
}

void instrument_scan(struct instrumenter *instrumenter, const ir_lines *body)
{
    for (size_t i = 0; i < body->count; i++) {
        str line = body->items[i];
        ir_take_result(&line);
        if (guessed_pointer(line).length)
            map_put(&instrumenter->guessed_pointers, hash_key(guessed_pointer(line)), 0);
        if (flag_pointer(line).length)
            map_put(&instrumenter->flag_stores, hash_key(flag_pointer(line)), i);
        for (str name; ir_next_local(&line, &name);)
            map_put(&instrumenter->used_values, hash_key(name), 0);
    }
}

void instrument_free(struct instrumenter *instrumenter)
{
    map_free(&instrumenter->private_pointers);
    map_free(&instrumenter->guessed_pointers);
    map_free(&instrumenter->flag_stores);
    map_free(&instrumenter->used_values);
}

struct ir_access {
    str pointer; // a slice of the line
    unsigned kind;
};

struct ir_accesses {
    struct ir_access items[2];
    size_t count;
    uint64_t size;
    str length; // the length operand of a memcpy, memmove or memset
};

static void find_in_call(str line, struct ir_accesses *found)
{
    struct ir_call call;
    if (!ir_read_call(line, &call))
        return;
    bool copies =
        str_starts(call.callee, "@llvm.memcpy.") || str_starts(call.callee, "@llvm.memmove.");
    if (!copies && !str_starts(call.callee, "@llvm.memset."))
        return;
    found->items[0] =
        (struct ir_access){pointer_value(ir_take_operand(&call.arguments)), HIPRT_WRITE};
    found->items[1] =
        (struct ir_access){pointer_value(ir_take_operand(&call.arguments)), HIPRT_BULK};
    found->count = copies ? 2 : 1;
    found->length = ir_take_operand(&call.arguments);
}

// What a load's surroundings add to its `kind`.
static unsigned load_flags(const struct instrumenter *instrumenter, str pointer, unsigned kind)
{
    if (kind & (HIPRT_ATOMIC | HIPRT_VOLATILE))
        return HIPRT_OBSERVES;
    if (map_get(&instrumenter->guessed_pointers, hash_key(pointer)) != MAP_ABSENT)
        return HIPRT_ATOMIC | HIPRT_GUESS;
    uint32_t store = map_get(&instrumenter->flag_stores, hash_key(pointer));
    if (store != MAP_ABSENT && store > instrumenter->line)
        return HIPRT_GUESS;
    return 0;
}

static unsigned update_kind(const struct instrumenter *instrumenter, str result, str operand)
{
    unsigned kind = HIPRT_ATOMIC | HIPRT_WRITE;
    if (map_get(&instrumenter->used_values, hash_key(result)) != MAP_ABSENT)
        kind |= HIPRT_OBSERVES;
    if (!str_contains(operand, "xchg "))
        kind |= HIPRT_UPDATES;
    return kind;
}

static struct ir_accesses find_accesses(struct instrumenter *instrumenter, str line)
{
    struct ir_accesses found = {.length = STR("")};
    str rest = line;
    str result = ir_take_result(&rest);
    str operation = ir_take_word(&rest);
    bool is_atomic = str_starts(rest, "atomic ");
    str first = ir_take_operand(&rest);
    str second = ir_take_operand(&rest);
    if (str_is(operation, "alloca") ||
        (str_is(operation, "getelementptr") && is_private(instrumenter, ir_last_word(second))))
        instrument_mark_private(instrumenter, result);
    if (STR_IS_ANY(operation, "load", "store")) {
        if (is_atomic) // the scope and the ordering follow the pointer
            second =
                str_take(second, MIN(str_find_last(second, " "), ir_find(second, " syncscope(")));
        struct ir_access access = {pointer_value(second), is_atomic ? HIPRT_ATOMIC : 0};
        if (str_starts(first, "volatile "))
            access.kind |= HIPRT_VOLATILE;
        if (flag_pointer(str_trim(line)).length)
            access.kind |= HIPRT_LITERAL;
        if (str_is(operation, "store"))
            access.kind |= HIPRT_WRITE;
        else
            access.kind |= load_flags(instrumenter, access.pointer, access.kind);
        found.size = ir_layout_of(instrumenter->module, ir_take_type(&first)).size;
        found.items[0] = access;
        found.count = 1;
    } else if (STR_IS_ANY(operation, "atomicrmw", "cmpxchg")) {
        found.size = ir_layout_of(instrumenter->module, ir_take_type(&second)).size;
        found.items[0] =
            (struct ir_access){pointer_value(first), update_kind(instrumenter, result, first)};
        found.count = 1;
    } else {
        find_in_call(line, &found);
    }
    return found;
}

static bool needs_check(const struct instrumenter *instrumenter, struct ir_access access)
{
    return access.pointer.length && !is_private(instrumenter, access.pointer);
}

// Returns the access's size, or 0 after it has defined %hiprt.sizeNUMBER.
static int64_t put_size(const struct ir_accesses *all, unsigned number, struct buffer *out)
{
    str length = all->length;
    int64_t size = (int64_t)all->size;
    bool is_fixed = !length.length || str_to_count(ir_last_word(length), &size);
    if (is_fixed && size)
        return size;
    if (!length.length)
        length = STR("i64 0");
    str type = ir_take_type(&length);
    buffer_printf(out, "  %%hiprt.size%u = %s %.*s %.*s to i64\n", number,
                  str_is(type, "i64") ? "bitcast" : "zext", STR_ARG(type),
                  STR_ARG(ir_last_word(length)));
    return 0;
}

static void put_arguments(struct ir_access access, int64_t size, unsigned number,
                          struct buffer *out)
{
    buffer_printf(out, "(ptr %.*s, ", STR_ARG(access.pointer));
    if (size)
        buffer_printf(out, "i64 %" PRId64 ", i32 %u", size, access.kind);
    else
        buffer_printf(out, "i64 %%hiprt.size%u, i32 %u", number, access.kind);
}

static void put_check(const struct instrumenter *instrumenter, const struct ir_accesses *all,
                      size_t index, unsigned number, struct buffer *out)
{
    int64_t size = put_size(all, number, out);
    bool is_inline = size && size <= HIPRT_MAX_INLINE_ACCESS && instrumenter->has_windows &&
                     number < HIPRT_INLINE_WINDOWS;
    bool is_run = is_inline && instrumenter->has_runs;
    const char *function = is_inline ? "@hiprt.access" : "@hiprt_access";
    buffer_printf(out, "  %%hiprt.p%u = notail call ptr %s", number,
                  is_run ? "@hiprt.run" : function);
    put_arguments(all->items[index], size, number, out);
    if (is_inline)
        buffer_printf(out, ", ptr %%hiprt.windows, i32 %u", number);
    if (is_run)
        buffer_puts(out, ", i64 %hiprt.thread");
    buffer_puts(out, ") nomerge");
}

void instrument_line(struct instrumenter *instrumenter, str line, struct buffer *out)
{
    struct ir_accesses found = find_accesses(instrumenter, line);
    unsigned first_number = instrumenter->count;
    // A copy's write is checked last: the runtime takes a write to have happened by its next call.
    for (size_t i = found.count; i--;) {
        if (!needs_check(instrumenter, found.items[i]))
            continue;
        put_check(instrumenter, &found, i, instrumenter->count, out);
        buffer_printf(out, "%.*s\n", STR_ARG(ir_location(line)));
        instrumenter->count++;
    }
    str rest = line;
    for (unsigned i = 0, number = instrumenter->count; number > first_number; i++) {
        if (!needs_check(instrumenter, found.items[i]))
            continue;
        str pointer = found.items[i].pointer;
        size_t at = (size_t)(pointer.data - rest.data);
        number--;
        buffer_printf(out, "%.*s%%hiprt.p%u", STR_ARG(str_take(rest, at)), number);
        rest = str_drop(rest, at + pointer.length);
    }
    buffer_printf(out, "%.*s\n", STR_ARG(rest));
    instrumenter->line++;
}

void instrument_host_line(struct instrumenter *instrumenter, str line, struct buffer *out)
{
    // An address in a segment, such as that of the stack's canary, is no plain pointer.
    struct ir_accesses found = find_accesses(instrumenter, line);
    for (size_t i = 0; i < found.count && !str_contains(line, "addrspace("); i++) {
        if (!needs_check(instrumenter, found.items[i]))
            continue;
        int64_t size = put_size(&found, instrumenter->count, out);
        buffer_puts(out, "  call void @hiprt_host_access");
        put_arguments(found.items[i], size, instrumenter->count, out);
        buffer_printf(out, ") nomerge%.*s\n", STR_ARG(ir_location(line)));
        instrumenter->count++;
    }
    instrumenter->line++;
}
