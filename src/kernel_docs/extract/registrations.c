// Preprocesses each file that may register an op once for each backend, as the builder would
// compile it, and merges what the passes find. Backends that the project lacks get a pass too, so
// that their ops are shown for what they are.
#include "common/base/hash.h"
#include "kernel_docs/extract/library.h"

// What the generated registration.h offers besides the *_EXPAND openers.
static const char builders_macros[] = "#define TORCH_EXTENSION_NAME TORCH_EXTENSION_NAME\n"
                                      "#define _CONCAT(left, right) left##right\n"
                                      "#define CONCAT(left, right) _CONCAT(left, right)\n"
                                      "#define C10_CONCATENATE(left, right) _CONCAT(left, right)\n"
                                      "#define _STRINGIFY(tokens) #tokens\n"
                                      "#define STRINGIFY(tokens) _STRINGIFY(tokens)\n"
                                      "#define C10_STRINGIZE(tokens) _STRINGIFY(tokens)\n";

struct pass {
    struct reader *reader;
    const struct cxx_preprocessor *preprocessor;
    int backend;
    bool asked_for_backend;
};

static const struct cxx_file *include(void *context, const struct cxx_file *from, uint32_t line)
{
    const struct source *source = (const struct source *)from;
    const struct pass *pass = context;
    for (size_t i = 0; i < source->survey.includes.count; i++) {
        struct source *header = source->included[i];
        if (source->survey.includes.items[i].line != line)
            continue;
        if (header)
            header->is_reached = true;
        return header ? &header->file : NULL;
    }
    if (pass->preprocessor->expands_all)
        reader_lose_track(pass->reader, (struct place){from->path, line},
                          "a macro names the file of this `#include`");
    return NULL;
}

static struct cxx_value ask(void *context, str name)
{
    struct pass *pass = context;
    struct cxx_value value = backend_defines(pass->backend, name);
    pass->asked_for_backend |= value.is_known;
    return value;
}

static void put_definitions(struct buffer *prelude, const string_list *flags)
{
    for (size_t i = 0; i < flags->count; i++) {
        str value = str_from(flags->items[i]);
        if (!str_cut_prefix(&value, "-D"))
            continue;
        value = !value.length && i + 1 < flags->count ? str_from(flags->items[++i]) : value;
        bool has_value = str_contains(value, "=");
        str name = str_next(&value, '=');
        if (!strpbrk(name.data, "\n\\") && !strstr(name.data, "/*"))
            buffer_printf(prelude, "#define %.*s %s\n", STR_ARG(name),
                          has_value ? value.data : "1");
    }
}

static const struct kernel *kernel_for(const struct reader *reader, const struct source *source,
                                       int backend)
{
    if (source->kernel->backend & 1U << backend)
        return source->kernel;
    VEC_EACH (kernel, &reader->manifest->kernels)
        if (kernel->backend & 1U << backend)
            VEC_EACH (listed, &kernel->sources)
                if (strcmp(listed->path, source->file.path) == 0)
                    return kernel;
    return source->kernel;
}

// The macros that come before a file: the builder's, and those of the -D flags.
static str prelude_of(const struct kernel *kernel, const struct source *source, struct arena *arena)
{
    struct buffer prelude = {0};
    bool is_device_code = str_ends(str_from(source->file.path), ".cu") ||
                          str_ends(str_from(source->file.path), ".hip");
    buffer_puts(&prelude, builders_macros);
    put_definitions(&prelude, is_device_code ? &kernel->device_flags : &kernel->cxx_flags);
    return str_from(buffer_finish(&prelude, arena));
}

// Returns whether another backend could make a difference.
static bool run_pass(struct reader *reader, const struct source *source, int backend,
                     registration_list *found)
{
    struct arena arena = {0};
    struct cxx_preprocessor preprocessor;
    struct pass pass = {reader, &preprocessor, backend, false};
    struct source prelude = {
        .file = {MANIFEST_NAME, prelude_of(kernel_for(reader, source, backend), source, &arena)}};
    cxx_preprocessor_open(&preprocessor, &source->file, &prelude.file,
                          (struct cxx_client){&pass, include, ask, registration_is_hinted_by},
                          &arena);
    found->count = 0;
    library_scan(reader, &preprocessor, found);
    if (preprocessor.fault) {
        struct place place = {preprocessor.fault_place.file->path, preprocessor.fault_place.line};
        REPORT(reader, RULE_LIMIT, SEVERITY_ERROR, place, "%s, so the rest of `%s` is not read",
               preprocessor.fault, source->file.path);
        reader_note_gap(reader);
        reader->may_lack_defs = reader->may_lack_impls = true;
    }
    cxx_preprocessor_close(&preprocessor);
    arena_free(&arena);
    return !preprocessor.fault &&
           (pass.asked_for_backend || source->listed_for != source->kernel->backend);
}

// What all passes have found, each thing once.
struct harvest {
    registration_list registrations;
    struct map ids;
};

static void merge(struct harvest *harvest, const struct registration *found,
                  backend_set compiled_for)
{
    struct buffer key = {0};
    buffer_printf(&key, "%d %s:%u %s %s %s %s %s", found->kind, found->place.file,
                  found->place.line, found->namespace ? found->namespace : "", found->key,
                  found->function ? found->function : "", found->condition ? found->condition : "",
                  found->text);
    uint32_t id =
        map_get_or_put(&harvest->ids, hash_key(buffer_str(&key)), harvest->registrations.count);
    if (id == harvest->registrations.count)
        VEC_PUSH(&harvest->registrations, *found);
    struct registration *merged = &harvest->registrations.items[id];
    merged->is_certain = (merged->is_certain || !merged->compiled_for) &&
                         (found->is_certain || (merged->compiled_for && !compiled_for));
    merged->compiled_for |= compiled_for;
    buffer_free(&key);
}

static void scan_source(struct reader *reader, struct harvest *harvest, const struct source *source)
{
    registration_list found = {0};
    backend_set built =
        source_is_unit(source) ? source->listed_for & reader->manifest->backends : 0;
    bool differs = true;
    for (backend_set left = built | (source->listed_for & NATIVE_BACKENDS); left;
         left &= left - 1) {
        int backend = __builtin_ctz(left);
        if (differs)
            differs = run_pass(reader, source, backend, &found);
        VEC_EACH (registration, &found)
            merge(harvest, registration, built & 1U << backend);
    }
    VEC_FREE(&found);
}

static void mark_leads(struct reader *reader)
{
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (each, &reader->sources) {
            struct source *source = *each;
            bool leads = source->survey.has_wanted_word;
            for (size_t i = 0; i < source->survey.includes.count; i++)
                leads |= source->included[i] && source->included[i]->leads_to_registration;
            changed |= leads != source->leads_to_registration;
            source->leads_to_registration = leads;
        }
    }
}

void registrations_find(struct reader *reader)
{
    struct harvest harvest = {0};
    mark_leads(reader);
    VEC_EACH (source, &reader->sources)
        if ((*source)->leads_to_registration && source_is_unit(*source))
            scan_source(reader, &harvest, *source);
    // What a header registers when nothing includes it is in no build.
    VEC_EACH (source, &reader->sources)
        if ((*source)->survey.has_wanted_word && !source_is_unit(*source) && !(*source)->is_reached)
            scan_source(reader, &harvest, *source);
    helpers_inline(reader, &harvest.registrations);
    VEC_FREE(&harvest.registrations);
    map_free(&harvest.ids);
}
