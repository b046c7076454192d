// A builtin is implemented by the first of these that exists: a body in IR, a portable LLVM
// intrinsic, a function that the runtime exports under its name, or the same function for a wider
// type.
#include "graph_run/lower/builtins.h"

#include "common/base/hash.h"

enum {
    MAX_PARAMETERS = 16
};

struct ir_signature {
    str result, parameters[MAX_PARAMETERS];
    size_t count;
};

static struct ir_signature signature_of(const struct ir_symbol *declaration)
{
    struct ir_signature signature = {.result = declaration->type, .parameters = {STR("")}};
    for (str rest = declaration->contents; rest.length && signature.count < MAX_PARAMETERS;) {
        str parameter = ir_take_operand(&rest);
        str type = ir_take_type(&parameter);
        if (type.length)
            signature.parameters[signature.count++] = type;
    }
    return signature;
}

// "TYPE %a, TYPE %b", where `suffix` follows each name.
static void put_parameters(struct buffer *out, const struct ir_signature *signature,
                           const char *suffix)
{
    for (size_t i = 0; i < signature->count; i++) {
        if (i)
            buffer_puts(out, ", ");
        buffer_append(out, signature->parameters[i]);
        if (STR_IS_ANY(signature->parameters[i], "i1", "i8", "i16"))
            buffer_puts(out, " zeroext");
        buffer_printf(out, " %%%c%s", (char)('a' + i), suffix);
    }
}

void builtins_declare(struct builtins *builtins, str line)
{
    str rest = line, before, name;
    if (!ir_next_global(&rest, &before, &name))
        return;
    if (map_get(&builtins->declared, hash_key(name)) != MAP_ABSENT)
        return;
    map_put(&builtins->declared, hash_key(name), 0);
    buffer_printf(&builtins->text, "%.*s\n", STR_ARG(line));
}

const char *builtins_refusal(struct builtins *builtins, const char *what)
{
    const char *name = arena_printf(builtins->arena, "@refused.%u", builtins->refusal_count);
    builtins->refusal_count++;
    ir_put_string(&builtins->text, name, str_from(what));
    builtins_declare(builtins, STR("declare void @hiprt_lane_refuse(ptr)"));
    return arena_printf(builtins->arena, "notail call void @hiprt_lane_refuse(ptr %s)", name);
}

// --- Finding a function to call

// The runtime's export for a builtin, or null. For example, __ocml_sin_f32 maps to
// hiprt_pure_ocml_sin_f32, and llvm.amdgcn.s.barrier to hiprt_block_amdgcn_s_barrier.
static const char *runtime_function(const struct builtins *builtins, str name)
{
    static const char *const prefixes[] = {LOWER_PURE, LOWER_LANE, LOWER_WAVE, LOWER_BLOCK};
    if (!str_cut_prefix(&name, "__") && !str_cut_prefix(&name, "llvm."))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char *symbol = arena_printf(builtins->arena, "%s%.*s", prefixes[i], STR_ARG(name));
        for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot, '.'))
            *dot = '_';
        if (map_get(builtins->options->runtime_symbols, hash_key(str_from(symbol))) != MAP_ABSENT)
            return symbol;
    }
    // Later versions of LLVM added the type to the names of some intrinsics.
    if (!str_cut_suffix(&name, ".i32"))
        return NULL;
    const char *untyped = arena_printf(builtins->arena, "__%.*s", STR_ARG(name));
    return runtime_function(builtins, str_from(untyped));
}

// The LLVM intrinsic for an OCML function that is exact and has a CPU instruction, or null.
static const char *portable_intrinsic(struct arena *arena, str name)
{
    str type = str_drop(name, name.length - MIN(name.length, 3));
    if (!str_cut_prefix(&name, "__ocml_") ||
        !(str_cut_suffix(&name, "_f32") || str_cut_suffix(&name, "_f64")))
        return NULL;
    if (STR_IS_ANY(name, "fmin", "fmax"))
        return arena_printf(arena, "llvm.%.3snum.%.*s", name.data + 1, STR_ARG(type));
    str_cut_prefix(&name, "native_");
    if (!STR_IS_ANY(name, "sqrt", "fabs", "fma", "floor", "ceil", "trunc", "rint", "nearbyint",
                    "round", "copysign"))
        return NULL;
    return arena_printf(arena, "llvm.%.*s.%.*s", STR_ARG(name), STR_ARG(type));
}

static const char *function_for(const struct builtins *builtins, str name)
{
    const char *intrinsic = portable_intrinsic(builtins->arena, name);
    if (intrinsic)
        return intrinsic;
    return runtime_function(builtins, name);
}

// --- Bodies

static void put_call(struct builtins *builtins, struct buffer *out, const char *callee,
                     const struct ir_signature *signature, const char *suffix)
{
    struct buffer call = {0};
    buffer_printf(&call, "%.*s @%s(", STR_ARG(signature->result), callee);
    put_parameters(&call, signature, suffix);
    const char *text = buffer_finish(&call, builtins->arena);
    builtins_declare(builtins, str_from(arena_printf(builtins->arena, "declare %s)", text)));
    if (!str_is(signature->result, "void"))
        buffer_printf(out, "%%result%s = ", suffix);
    // No tail call, because the runtime finds the source line from the return address.
    buffer_printf(out, "notail call %s)\n", text);
}

static void put_return(struct buffer *out, str type, const char *value)
{
    buffer_printf(out, "ret %.*s %s\n", STR_ARG(type), str_is(type, "void") ? "" : value);
}

static void put_ir_body(struct builtins *builtins, struct buffer *out, str body,
                        const struct ir_signature *signature)
{
    while (body.length) {
        str line = str_trim(str_next(&body, ';'));
        if (str_starts(line, "declare ")) {
            builtins_declare(builtins, line);
            continue;
        }
        buffer_append(out, str_next(&line, '$'));
        while (line.length) {
            str piece = str_next(&line, '$');
            if (str_starts(piece, "S"))
                buffer_putc(out, str_is(signature->result, "i64") ? '8' : '4');
            else if (str_starts(piece, "R"))
                buffer_append(out, signature->result);
            else
                buffer_append(out, signature->parameters[0]);
            buffer_append(out, str_drop(piece, 1));
        }
        buffer_putc(out, '\n');
    }
}

static str element_of(str type)
{
    if (str_cut_prefix(&type, "<2 x "))
        return str_next(&type, '>');
    return type;
}

// The instruction that converts a callee's result, a double or an i32, to `type`.
static const char *narrowing_to(str type)
{
    if (str_is(type, "half"))
        return "fptrunc";
    if (str_is(type, "i32"))
        return "bitcast";
    return "trunc";
}

// Computes element `index` of a half-precision function as %outINDEX, by calling `callee`, its
// version for doubles.
static void put_half_element(struct builtins *builtins, struct buffer *out, const char *callee,
                             const struct ir_signature *signature, int index)
{
    str result = element_of(signature->result);
    struct ir_signature wide = {.result = STR("i32"), .count = signature->count};
    if (str_is(result, "half"))
        wide.result = STR("double");
    for (size_t i = 0; i < signature->count; i++) {
        str type = signature->parameters[i];
        str element = element_of(type);
        char name = (char)('a' + i);
        buffer_printf(out, "%%%c.in%d = ", name, index);
        if (str_starts(type, "<"))
            buffer_printf(out, "extractelement %.*s %%%c, i32 %d\n", STR_ARG(type), name, index);
        else
            buffer_printf(out, "freeze %.*s %%%c\n", STR_ARG(type), name);
        const char *conversion = "bitcast";
        wide.parameters[i] = element;
        if (str_is(element, "half")) {
            conversion = "fpext";
            wide.parameters[i] = STR("double");
        }
        buffer_printf(out, "%%%c%d = %s %.*s %%%c.in%d to %.*s\n", name, index, conversion,
                      STR_ARG(element), name, index, STR_ARG(wide.parameters[i]));
    }
    put_call(builtins, out, callee, &wide, index ? "1" : "0");
    buffer_printf(out, "%%out%d = %s %.*s %%result%d to %.*s\n", index, narrowing_to(result),
                  STR_ARG(wide.result), index, STR_ARG(result));
}

static bool put_half_body(struct builtins *builtins, struct buffer *out, str name,
                          const struct ir_signature *signature)
{
    bool is_pair = str_cut_suffix(&name, "_2f16");
    if (!is_pair && !str_cut_suffix(&name, "_f16"))
        return false;
    const char *wide_name = arena_printf(builtins->arena, "%.*s_f64", STR_ARG(name));
    const char *callee = function_for(builtins, str_from(wide_name));
    if (!callee || str_contains(name, "_rt"))
        return false;
    str type = signature->result;
    if (!is_pair) {
        put_half_element(builtins, out, callee, signature, 0);
        put_return(out, type, "%out0");
        return true;
    }
    str element = element_of(type);
    for (int index = 0; index < 2; index++) {
        put_half_element(builtins, out, callee, signature, index);
        buffer_printf(out, "%%pair%d = insertelement %.*s %s, %.*s %%out%d, i32 %d\n", index,
                      STR_ARG(type), index ? "%pair0" : "poison", STR_ARG(element), index, index);
    }
    put_return(out, type, "%pair1");
    return true;
}

static const char *describe_unsupported(struct arena *arena, str name)
{
    static const struct {
        const char *part, *kind;
    } kinds[] = {
        {".mfma.", "the matrix instruction"}, {".smfmac.", "the matrix instruction"},
        {".wmma.", "the matrix instruction"}, {".swmmac.", "the matrix instruction"},
        {"image", "the texture function"},    {"grid_sync", "the barrier across devices"},
    };
    const char *kind = "the device function";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_contains(name, kinds[i].part))
            kind = kinds[i].kind;
    return arena_printf(arena, "%s `%.*s`", kind, STR_ARG(name));
}

void builtin_define(struct builtins *builtins, const struct ir_symbol *declaration, str new_name)
{
    str name = ir_bare_name(declaration->name);
    struct ir_signature signature = signature_of(declaration);
    const char *body = builtin_body(name);
    const char *callee = function_for(builtins, name);
    struct buffer out = {0};
    buffer_printf(&out, "define internal %.*s %.*s(", STR_ARG(signature.result), STR_ARG(new_name));
    put_parameters(&out, &signature, "");
    buffer_puts(&out, ") alwaysinline nounwind {\n");
    if (body) {
        put_ir_body(builtins, &out, str_from(body), &signature);
    } else if (callee) {
        put_call(builtins, &out, callee, &signature, "");
        put_return(&out, signature.result, "%result");
    } else if (!put_half_body(builtins, &out, name, &signature)) {
        buffer_printf(&out, "%s\nunreachable\n",
                      builtins_refusal(builtins, describe_unsupported(builtins->arena, name)));
    }
    buffer_printf(&builtins->text, "%.*s}\n", STR_ARG(buffer_str(&out)));
    buffer_free(&out);
}

bool builtin_is_portable(const struct ir_symbol *declaration)
{
    str name = ir_bare_name(declaration->name);
    return str_starts(name, "llvm.") && !str_starts(name, "llvm.amdgcn.") && !builtin_body(name) &&
           !STR_IS_ANY(name, "llvm.trap", "llvm.debugtrap", "llvm.readcyclecounter",
                       "llvm.readsteadycounter");
}

bool builtin_is_collective(const struct builtins *builtins, const struct ir_symbol *declaration)
{
    str name = ir_bare_name(declaration->name);
    const char *implementation = builtin_body(name);
    if (!implementation)
        implementation = runtime_function(builtins, name);
    return implementation && strstr(implementation, LOWER_WAVE);
}

bool builtin_is_reserved(const struct ir_symbol *declaration)
{
    return ir_name_starts(declaration, "__") || ir_name_starts(declaration, "llvm.");
}
