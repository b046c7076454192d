#include "build_time/import/vocabulary.h"

#include "build_time/model/profile.h"
#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

// What an event's argument holds.
enum argument {
    ARGUMENT_UNUSED,
    ARGUMENT_TEMPLATE,
    ARGUMENT_COUNT,
    ARGUMENT_PATH,
    ARGUMENT_NVCC_TEMPLATE, // "family [full name]"
    ARGUMENT_PASS,          // the legacy pass manager names the pass here
    ARGUMENT_FUNCTION,
    ARGUMENT_IR_UNIT, // a function, "(functions, of a cycle)", a loop or a module
    ARGUMENT_LABEL,   // args.name, not args.detail
    ARGUMENT_LABEL_FUNCTION,
};

struct meaning {
    const char *name;
    enum span_kind kind;
    enum argument argument;
};

static const struct meaning known_events[] = {
    // clang and lld
    {"ExecuteCompiler", SPAN_COMPILER, ARGUMENT_UNUSED},
    {"ExecuteLinker", SPAN_LINKER, ARGUMENT_UNUSED},
    {"Frontend", SPAN_FRONTEND, ARGUMENT_PATH},
    {"Source", SPAN_HEADER, ARGUMENT_PATH},
    {"InstantiateClass", SPAN_CLASS_TEMPLATE, ARGUMENT_TEMPLATE},
    {"InstantiateFunction", SPAN_FUNCTION_TEMPLATE, ARGUMENT_TEMPLATE},
    {"CodeGen Function", SPAN_IR, ARGUMENT_UNUSED},
    {"Backend", SPAN_BACKEND, ARGUMENT_UNUSED},
    {"Optimizer", SPAN_OPTIMIZER, ARGUMENT_UNUSED},
    {"PerFunctionPasses", SPAN_OPTIMIZER, ARGUMENT_UNUSED},
    {"PerModulePasses", SPAN_OPTIMIZER, ARGUMENT_UNUSED},
    {"CodeGenPasses", SPAN_CODEGEN, ARGUMENT_UNUSED},
    {"OptModule", SPAN_MODULE, ARGUMENT_PATH},
    {"OptFunction", SPAN_FUNCTION_CODEGEN, ARGUMENT_FUNCTION},
    {"RunPass", SPAN_PASS, ARGUMENT_PASS},
    {"RunLoopPass", SPAN_PASS, ARGUMENT_PASS},
    {"Link", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"LTO", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"ICF", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"opt", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"codegen", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"markLive", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"PerformPendingInstantiations", SPAN_IGNORED, ARGUMENT_UNUSED},
    {"Total ExecuteCompiler", SPAN_TOTAL_COMPILER, ARGUMENT_UNUSED},
    {"Total LTO", SPAN_TOTAL_LTO, ARGUMENT_UNUSED},
    {"Total opt", SPAN_TOTAL_LTO_OPTIMIZER, ARGUMENT_UNUSED},
    {"Total Source", SPAN_TOTAL_HEADER, ARGUMENT_COUNT},
    {"Total InstantiateClass", SPAN_TOTAL_CLASS_TEMPLATE, ARGUMENT_COUNT},
    {"Total InstantiateFunction", SPAN_TOTAL_FUNCTION_TEMPLATE, ARGUMENT_COUNT},

    // nvcc
    {"CUDA C++ Front-End", SPAN_FRONTEND, ARGUMENT_PATH},
    {"Processing Header File", SPAN_HEADER, ARGUMENT_PATH},
    {"Instantiating Template Class", SPAN_CLASS_TEMPLATE, ARGUMENT_NVCC_TEMPLATE},
    {"Instantiating Template Function", SPAN_FUNCTION_TEMPLATE, ARGUMENT_NVCC_TEMPLATE},
    {"Generating NVVM IR", SPAN_IR, ARGUMENT_UNUSED},
    {"LibNVVM", SPAN_BACKEND, ARGUMENT_UNUSED},
    {"NVVM Optimizer", SPAN_OPTIMIZER, ARGUMENT_UNUSED},
    {"NVVM CodeGen", SPAN_CODEGEN, ARGUMENT_UNUSED},
    {"Total PTXAS Time", SPAN_IGNORED, ARGUMENT_UNUSED}, // a real span, despite its name
    {"Optimizing compilation unit", SPAN_PTXAS_FUNCTION, ARGUMENT_LABEL_FUNCTION},

    {"process_name", SPAN_PROCESS_NAME, ARGUMENT_LABEL},
    {"thread_name", SPAN_THREAD_NAME, ARGUMENT_LABEL},
};

// Any other name is taken for an LLVM pass, and backend.c drops it if it turns out to lie in the
// front end. These are only a short cut, past the commonest of those.
static const char *const frontend_prefixes[] = {"Parse", "Evaluate", "is", "CheckConstraint"};

static const struct {
    const char *word;
    enum llvm_target target;
} target_words[] = {
    {"AMDGPU", TARGET_AMDGPU}, {"NVPTX", TARGET_NVPTX}, {"NVVM", TARGET_NVPTX},
    {"X86", TARGET_CPU},       {"AArch64", TARGET_CPU}, {"PowerPC", TARGET_CPU},
};

// An event name or a pass name. A few hundred of them make up millions of events.
struct term {
    str text;
    name_id id;
    uint8_t kind, argument, targets;
};

enum {
    TERM_CACHE_BITS = 11,
};

// Leaves room for the sums of times to stay within 64 bits.
#define LATEST_TIME_NS (INT64_C(1) << 61)

struct vocabulary {
    struct names *names;
    struct term terms[1 << TERM_CACHE_BITS];
    // Runs of passes work on one function, whose name is often kilobytes long. Unlike the
    // interned one, this copy is in the cache.
    struct buffer last_function;
    name_id last_function_id;
    // Paths as written, to their normalized names; and those with a line, to both in one name.
    struct map paths, places;
};

struct vocabulary *vocabulary_create(struct names *names)
{
    struct vocabulary *vocabulary = memory_zeroed(1, sizeof *vocabulary);
    vocabulary->names = names;
    for (size_t i = 0; i < COUNT_OF(vocabulary->terms); i++)
        vocabulary->terms[i].text = STR("");
    return vocabulary;
}

void vocabulary_destroy(struct vocabulary *vocabulary)
{
    buffer_free(&vocabulary->last_function);
    map_free(&vocabulary->paths);
    map_free(&vocabulary->places);
    free(vocabulary);
}

static struct meaning meaning_of(str name)
{
    for (size_t i = 0; i < COUNT_OF(known_events); i++)
        if (str_is(name, known_events[i].name))
            return known_events[i];
    if (str_starts(name, "Total "))
        return (struct meaning){.kind = SPAN_TOTAL_OTHER, .argument = ARGUMENT_COUNT};
    for (size_t i = 0; i < COUNT_OF(frontend_prefixes); i++)
        if (str_starts(name, frontend_prefixes[i]))
            return (struct meaning){.kind = SPAN_IGNORED};

    // Passes are named after their C++ class; lld's and nvcc's steps are phrases.
    str class_name = str_take(name, str_find(name, "<"));
    if (!name.length || str_contains(class_name, " "))
        return (struct meaning){.kind = SPAN_IGNORED};
    bool manages = str_ends(class_name, "PassManager") || str_ends(class_name, "Adaptor") ||
                   STR_IS_ANY(class_name, "DevirtSCCRepeatedPass", "ModuleInlinerWrapperPass");
    bool on_functions = str_starts(name, "PassManager<") && str_ends(name, "Function>");
    return (struct meaning){.kind = manages ? SPAN_PASS_MANAGER : SPAN_PASS,
                            .argument = on_functions ? ARGUMENT_FUNCTION : ARGUMENT_IR_UNIT};
}

static void learn_term(struct vocabulary *vocabulary, struct term *term, str text)
{
    struct meaning meaning = meaning_of(text);
    name_id id = names_intern(vocabulary->names, text);
    *term = (struct term){names_text(vocabulary->names, id), id, (uint8_t)meaning.kind,
                          (uint8_t)meaning.argument, 0};
    for (size_t i = 0; i < COUNT_OF(target_words); i++)
        if (str_contains(text, target_words[i].word))
            term->targets |= (uint8_t)target_words[i].target;
}

static size_t term_slot(str text)
{
    uint64_t head = 0, middle = 0, tail = 0;
    if (text.length >= sizeof head) {
        memcpy(&head, text.data, sizeof head);
        memcpy(&middle, text.data + (text.length - sizeof middle) / 2, sizeof middle);
        memcpy(&tail, text.data + text.length - sizeof tail, sizeof tail);
    } else {
        for (size_t i = 0; i < text.length; i++)
            head = head << 8 | (uint8_t)text.data[i];
    }
    uint64_t mixed = head * UINT64_C(0x9e3779b97f4a7c15) + middle * UINT64_C(0xc2b2ae3d27d4eb4f) +
                     (tail + text.length) * UINT64_C(0x165667b19e3779f9);
    return (size_t)(mixed >> (64 - TERM_CACHE_BITS));
}

// A text may sit in either of two neighbouring slots, so that two common ones cannot keep
// evicting each other.
static inline const struct term *find_term(struct vocabulary *vocabulary, str text)
{
    size_t slot = term_slot(text);
    struct term *first = &vocabulary->terms[slot], *second = &vocabulary->terms[slot ^ 1];
    if (str_equal(first->text, text))
        return first;
    if (str_equal(second->text, text))
        return second;
    if (first->id)
        *second = *first;
    learn_term(vocabulary, first, text);
    return first;
}

static name_id intern_function(struct vocabulary *vocabulary, str symbol)
{
    if (!str_equal(symbol, buffer_str(&vocabulary->last_function))) {
        vocabulary->last_function_id = names_intern(vocabulary->names, symbol);
        vocabulary->last_function.length = 0;
        buffer_append(&vocabulary->last_function, symbol);
    }
    return vocabulary->last_function_id;
}

static name_id intern_path(struct vocabulary *vocabulary, str path)
{
    uint64_t key = hash_key(path);
    name_id id = path.length ? map_get(&vocabulary->paths, key) : NAME_NONE;
    if (id == MAP_ABSENT) {
        struct arena arena = {0};
        id = names_intern(vocabulary->names, str_from(path_normalize(&arena, path)));
        map_put(&vocabulary->paths, key, id);
        arena_free(&arena);
    }
    return id;
}

static name_id intern_place(struct vocabulary *vocabulary, const struct trace_event *event)
{
    name_id path = intern_path(vocabulary, event->file);
    uint32_t line = (uint32_t)MIN(MAX(event->line, 0), INT32_MAX);
    name_id id = map_get(&vocabulary->places, map_pair(path, line));
    if (id == MAP_ABSENT) {
        struct buffer text = {0};
        buffer_printf(&text, "%s:%u", names_text(vocabulary->names, path).data, line);
        id = names_intern(vocabulary->names, buffer_str(&text));
        map_put(&vocabulary->places, map_pair(path, line), id);
        buffer_free(&text);
    }
    return id;
}

// The first function of "(f, g)", which is a cycle in the call graph.
static str first_of_cycle(str unit)
{
    str members = {unit.data + 1, unit.length - 1};
    str first = str_next(&members, ',');
    str_cut_suffix(&first, ")");
    return first;
}

// Modules are "[module]" or a file name, and loops are phrases or dotted labels. None of those
// starts like a mangled name, and only a C function is a single word.
static str function_in(str unit)
{
    if (str_starts(unit, "("))
        return first_of_cycle(unit);
    if (str_starts(unit, "_Z") || str_starts(unit, "?") || str_starts(unit, "_GLOBAL_"))
        return unit;
    for (size_t i = 0; i < unit.length; i++)
        if (!char_is_word(unit.data[i]))
            return STR("");
    return unit;
}

// The family that nvcc puts first has no template arguments, but a lambda in it has brackets.
static str nvcc_template_name(str detail)
{
    for (str rest = detail; str_ends(rest, "]");) {
        size_t open = str_find(rest, " [");
        if (open == STR_NOT_FOUND)
            break;
        bool is_lambda = str_ends(str_take(rest, open), "lambda");
        rest = str_drop(rest, open + 2);
        if (!is_lambda)
            return str_take(rest, rest.length - 1);
    }
    return detail;
}

static void read_argument(struct vocabulary *vocabulary, enum argument argument,
                          const struct trace_event *event, struct span *span)
{
    const struct term *pass = NULL;
    str function;
    switch (argument) {
    case ARGUMENT_UNUSED:
        break;
    case ARGUMENT_COUNT:
        span->count = (uint32_t)MIN(MAX(event->count, 0), UINT32_MAX);
        break;
    case ARGUMENT_TEMPLATE:
        span->name = names_intern(vocabulary->names, event->detail);
        span->place = event->file.length ? intern_place(vocabulary, event) : NAME_NONE;
        break;
    case ARGUMENT_PATH:
        span->name = intern_path(vocabulary, event->detail);
        break;
    case ARGUMENT_NVCC_TEMPLATE:
        span->name = names_intern(vocabulary->names, nvcc_template_name(event->detail));
        break;
    case ARGUMENT_PASS:
        pass = find_term(vocabulary, event->detail);
        span->name = pass->id;
        span->targets = pass->targets;
        break;
    case ARGUMENT_FUNCTION:
        span->function = intern_function(vocabulary, event->detail);
        break;
    case ARGUMENT_IR_UNIT:
        function = function_in(event->detail);
        span->function = function.length ? intern_function(vocabulary, function) : NAME_NONE;
        break;
    case ARGUMENT_LABEL:
        span->name = names_intern(vocabulary->names, event->label);
        break;
    case ARGUMENT_LABEL_FUNCTION:
        span->function = intern_function(vocabulary, event->label);
        break;
    }
}

static void read_times(const struct trace_event *event, int64_t duration_ns, struct span *span)
{
    bool usable = event->start_ns > -LATEST_TIME_NS && event->start_ns < LATEST_TIME_NS &&
                  duration_ns >= 0 && duration_ns <= MAX_DURATION_NS;
    span->start_ns = usable ? event->start_ns : (int64_t)event->offset;
    span->end_ns = usable ? event->start_ns + duration_ns : 0;
    span->kind = usable ? span->kind : SPAN_MALFORMED;
}

bool vocabulary_convert(struct vocabulary *vocabulary, const struct trace_event *event,
                        struct span *span)
{
    const struct term *term = find_term(vocabulary, event->name);
    *span = (struct span){.pid = (uint32_t)event->pid,
                          .tid = (uint32_t)event->tid,
                          .name = term->id,
                          .kind = term->kind,
                          .targets = term->targets};
    bool is_metadata = term->kind == SPAN_PROCESS_NAME || term->kind == SPAN_THREAD_NAME;

    if (event->phase == 'X' && !is_metadata) {
        read_times(event, event->duration_ns, span);
    } else if (term->kind == SPAN_HEADER && (event->phase == 'b' || event->phase == 'e')) {
        span->kind = event->phase == 'b' ? SPAN_HEADER_BEGIN : SPAN_HEADER_END;
        read_times(event, 0, span);
    } else if (event->phase != 'M' || !is_metadata) {
        return false;
    }
    read_argument(vocabulary, term->argument, event, span);
    return true;
}
