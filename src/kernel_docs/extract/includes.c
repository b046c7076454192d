// Which listed file each #include reads, and which would read a file that is not listed.
#include "common/base/hash.h"
#include "common/base/path.h"
#include "kernel_docs/extract/reader.h"

struct found {
    struct source *source;
    const char *unlisted; // the first file that would have done, had it been listed
};

struct search {
    struct reader *reader;
    string_list all_folders;
    struct map answer_ids; // thousands of generated files ask the same
    VEC(struct found) answers;
};

static bool try_folder(struct reader *reader, str folder, str name, struct found *found)
{
    struct arena scratch = {0};
    const char *path = path_normalize(
        &scratch,
        str_from(path_join(&scratch, arena_copy(&scratch, folder), arena_copy(&scratch, name))));
    found->source = source_at(reader, path);
    if (!found->source && !found->unlisted &&
        project_file_kind(&reader->files, str_from(path)) == FILE_REGULAR)
        found->unlisted = arena_copy(reader->arena, str_from(path));
    arena_free(&scratch);
    return found->source;
}

static struct found look_for(struct search *search, const struct source *from,
                             const struct cxx_include *include)
{
    struct found found = {0};
    if (include->is_quoted &&
        try_folder(search->reader, path_folder(str_from(from->file.path)), include->name, &found))
        return found;
    VEC_EACH (folder, &from->kernel->includes)
        if (try_folder(search->reader, str_from(*folder), include->name, &found))
            return found;
    if (found.unlisted && source_is_unit(from))
        return found;
    // A header is compiled with the folders of whoever includes it.
    struct found elsewhere = {.unlisted = ""};
    VEC_EACH (folder, &search->all_folders)
        if (try_folder(search->reader, str_from(*folder), include->name, &elsewhere))
            return elsewhere;
    return found;
}

static struct found resolve(struct search *search, const struct source *from,
                            const struct cxx_include *include)
{
    uint64_t folder = include->is_quoted ? hash_key(path_folder(str_from(from->file.path))) : 0;
    uint64_t key = (hash_key(include->name) + 3 * folder + (uintptr_t)from->kernel +
                    2 * (uint64_t)source_is_unit(from)) >>
                   1;
    uint32_t id = map_get_or_put(&search->answer_ids, key, search->answers.count);
    if (id == search->answers.count)
        VEC_PUSH(&search->answers, look_for(search, from, include));
    return search->answers.items[id];
}

static void add_folders(struct search *search, const struct kernel *kernel)
{
    VEC_EACH (folder, &kernel->includes) {
        bool is_new = true;
        VEC_EACH (known, &search->all_folders)
            is_new &= strcmp(*known, *folder) != 0;
        if (is_new)
            VEC_PUSH(&search->all_folders, *folder);
    }
}

// Finds the builds that surely compile each file.
static void spread_certainty(struct reader *reader)
{
    VEC(struct source *) changed = {0};
    VEC_EACH (source, &reader->sources) {
        (*source)->compiled_for =
            source_is_unit(*source) ? (*source)->listed_for & reader->manifest->backends : 0;
        VEC_PUSH(&changed, *source);
    }
    while (changed.count) {
        const struct source *source = changed.items[--changed.count];
        for (size_t i = 0; i < source->survey.includes.count; i++) {
            struct source *header = source->included[i];
            backend_set reached =
                source->compiled_for & source->survey.includes.items[i].chance.certain;
            if (header && reached & ~header->compiled_for) {
                header->compiled_for |= reached;
                VEC_PUSH(&changed, header);
            }
        }
    }
    VEC_FREE(&changed);
}

static void check_includes(struct search *search, const struct source *source)
{
    struct reader *reader = search->reader;
    VEC_EACH (include, &source->survey.includes) {
        struct found found = resolve(search, source, include);
        // The builder writes its own registration.h.
        if (found.source || !found.unlisted || str_is(include->name, "registration.h") ||
            !(include->chance.possible & source->listed_for & reader->manifest->backends))
            continue;
        bool is_certain = include->chance.certain & source->compiled_for;
        struct place place = {source->file.path, include->line};
        REPORT(reader, RULE_UNLISTED_INCLUDE, is_certain ? SEVERITY_ERROR : SEVERITY_WARNING, place,
               "`%s` is in no `src` of build.toml, so the builder will not have it%s",
               found.unlisted, is_certain ? "" : " if this line is compiled");
    }
}

void includes_resolve(struct reader *reader)
{
    struct search search = {.reader = reader};
    VEC_PUSH(&search.all_folders, framework_folder(reader->manifest->framework));
    add_folders(&search, &reader->manifest->binding);
    VEC_EACH (kernel, &reader->manifest->kernels)
        add_folders(&search, kernel);
    VEC_EACH (each, &reader->sources) {
        struct source *source = *each;
        source->included =
            ARENA_ARRAY(reader->arena, struct source *, source->survey.includes.count);
        for (size_t i = 0; i < source->survey.includes.count; i++)
            source->included[i] =
                resolve(&search, source, &source->survey.includes.items[i]).source;
    }
    spread_certainty(reader);
    VEC_EACH (source, &reader->sources)
        check_includes(&search, *source);
    VEC_FREE(&search.all_folders);
    VEC_FREE(&search.answers);
    map_free(&search.answer_ids);
}
