#include "kernel_docs/page/docgen.h"

#include <malloc.h>
#include <stdatomic.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/threads.h"
#include "kernel_docs/extract/projects.h"
#include "kernel_docs/page/reference_json.h"
#include "kernel_docs/page/source_page.h"

enum {
    KEPT_BYTES = 64 << 20,
    MAX_HEAP_BLOCK_SIZE = 16 << 20,
};

static const char *const extensions[] = {
    [DOCGEN_MARKDOWN] = ".md", [DOCGEN_HTML] = ".html", [DOCGEN_JSON] = ".json"};

struct docgen_batch {
    struct docgen_run *run;
    const struct docgen_options *options;
    const char *index_page; // if the pages link to it
    index_list order;
    atomic_size_t next;
};

// `path`, relative to the folder of `page`.
static const char *relative_to_page(const char *page, const char *path, struct arena *arena)
{
    const char *folder = arena_copy(arena, path_folder(str_from(path_absolute(arena, page))));
    return path_relative(arena, path_absolute(arena, path), folder);
}

// With --check, JSON on stdout is only the report: the page that is checked is the Markdown one.
static enum docgen_format format_of_page(const struct docgen_options *options)
{
    if (options->returns_text && options->mode == PUBLISH_CHECK)
        return DOCGEN_MARKDOWN;
    return options->format;
}

static const char *page_path(const struct docgen_batch *batch, struct docgen_job *job,
                             const char *name)
{
    const char *output = batch->options->output;
    if (output && !batch->run->has_index)
        return output;
    const char *folder = output;
    if (!folder)
        folder = path_join(&job->arena, job->root, "docs");
    const char *extension = extensions[format_of_page(batch->options)];
    return path_join(&job->arena, folder, arena_printf(&job->arena, "%s%s", name, extension));
}

static void fail(struct docgen_job *job, const struct error *error)
{
    job->result = PUBLISH_FAILED;
    job->failure = arena_copy(&job->arena, str_from(error->message));
}

static struct page_text json_page(const json_t *json, struct arena *arena)
{
    struct buffer text = {0};
    json_append(&text, json, JSON_INDENT(2));
    buffer_putc(&text, '\n');
    return (struct page_text){str_from(buffer_finish(&text, arena)), STR("")};
}

static void add_stale_finding(struct docgen_job *job, const char *page, const char *message,
                              uint32_t line)
{
    struct finding stale = {RULE_STALE_PAGE, SEVERITY_ERROR,
                            arena_copy(&job->arena, str_from(message)), page, line};
    ARENA_PUSH(&job->arena, &job->findings, stale);
    // In JSON, paths are relative to the project.
    stale.file =
        relative_to_page(path_join(&job->arena, job->root, MANIFEST_NAME), page, &job->arena);
    json_t *added = findings_json(&(finding_list){&stale, 1, 0});
    json_array_extend(json_object_get(job->json, "findings"), added);
    json_decref(added);
}

// Writes or checks the job's page. If the caller wants the text instead, only the main page, which
// is the index or the single project's, is kept.
static void output_page(const struct docgen_batch *batch, struct docgen_job *job,
                        struct article *article, const char *title, bool is_main_page)
{
    const struct docgen_options *options = batch->options;
    bool is_json = format_of_page(options) == DOCGEN_JSON;
    job->result = PUBLISH_CURRENT;
    if (options->returns_text && options->mode != PUBLISH_CHECK) {
        // docgen_run adds JSON at the end.
        if (is_main_page && !is_json)
            buffer_append(&batch->run->text, publish_wrap(article, title).file);
        return;
    }
    struct page_text text;
    if (is_json)
        text = json_page(job->json, &article->arena);
    else
        text = publish_wrap(article, title);
    // A path that the user gave may be anywhere.
    const char *root = options->output ? NULL : job->root;
    struct error error;
    uint32_t line = 0;
    job->result = publish(job->page, root, text, options->mode, &line, &error);
    if (job->result == PUBLISH_FAILED)
        fail(job, &error);
    else if (job->result == PUBLISH_STALE)
        add_stale_finding(job, job->page, error.message, line);
}

static void copy_findings(struct docgen_job *job, const struct reference *reference)
{
    VEC_EACH (finding, &reference->findings)
        finding_add(&job->findings, &job->arena,
                    (struct finding){finding->rule, finding->severity, NULL,
                                     path_join(&job->arena, job->root, finding->file),
                                     finding->line},
                    "%s", finding->message);
}

// An HTML page that is a file, and has no repository to link to, gets the numbered source beside
// it.
static struct page_links links_of(const struct docgen_batch *batch, struct docgen_job *job)
{
    struct arena *arena = &job->arena;
    struct page_links links = {.web = job->web,
                               .path_to_root = relative_to_page(job->page, job->root, arena)};
    bool is_file = file_descriptor_named(job->page) < 0 &&
                   (file_is_regular(job->page) || !file_exists(job->page));
    if (batch->options->format == DOCGEN_HTML && !batch->options->returns_text && is_file)
        links.site_folder =
            arena_printf(arena, "%.*s.source", STR_ARG(path_stem(path_name(str_from(job->page)))));
    if (batch->index_page)
        links.path_to_index = relative_to_page(job->page, batch->index_page, arena);
    return links;
}

static void output_source(const struct docgen_batch *batch, struct docgen_job *job,
                          const char *site_folder, const char *file)
{
    struct arena arena = {0};
    const char *path = path_join(&arena, arena_copy(&arena, path_folder(str_from(job->page))),
                                 arena_printf(&arena, "%s/%s.html", site_folder, file));
    struct source_page page = {job->entry.name, file,
                               .path_to_page = relative_to_page(path, job->page, &arena)};
    if (batch->index_page)
        page.path_to_index = relative_to_page(path, batch->index_page, &arena);
    struct error error;
    uint32_t line = 0;
    enum publish_result result = PUBLISH_FAILED;
    const struct project_files files = {.root = job->root};
    if (project_file_read(&files, file, &arena, &page.text, &error))
        result = publish(path, batch->options->output ? NULL : job->root,
                         source_page_write(&page, &arena), batch->options->mode, &line, &error);
    else
        error_wrap(&error, "%s %s", path_join(&arena, job->root, file), error.message);
    if (result == PUBLISH_FAILED)
        fail(job, &error);
    else if (result == PUBLISH_STALE)
        add_stale_finding(job, arena_copy(&job->arena, str_from(path)), error.message, line);
    if (result != PUBLISH_CURRENT)
        job->result = result;
    arena_free(&arena);
}

static void document_project(const struct docgen_batch *batch, struct docgen_job *job)
{
    const struct docgen_options *options = batch->options;
    enum docgen_format format = format_of_page(options);
    struct article article = {.is_html = format == DOCGEN_HTML};
    struct reference reference;
    struct error error;
    if (reference_read(&reference, job->root, (struct read_options){0}, &error)) {
        copy_findings(job, &reference);
        job->entry = index_entry_of(&reference, &job->arena);
        job->page = page_path(batch, job, job->entry.name);
        if (options->format == DOCGEN_JSON)
            job->json = reference_json(&reference);
        struct page_links links = links_of(batch, job);
        if (format != DOCGEN_JSON)
            page_write(&article, &reference, &links);
        output_page(batch, job, &article, job->entry.name, !batch->run->has_index);
        VEC_EACH (file, &links.linked)
            if (job->result == PUBLISH_CURRENT || job->result == PUBLISH_WRITTEN)
                output_source(batch, job, links.site_folder, *file);
        map_free(&links.linked_ids);
    } else {
        fail(job, &error);
    }
    article_free(&article);
    reference_free(&reference);
}

static void worker(void *context)
{
    struct docgen_batch *batch = context;
    for (;;) {
        size_t i = atomic_fetch_add(&batch->next, 1);
        if (i >= batch->order.count)
            return;
        document_project(batch, &batch->run->jobs.items[batch->order.items[i]]);
    }
}

// The projects, and those that failed with their reasons.
static json_t *index_json(const struct docgen_run *run)
{
    json_t *index = reference_json_head();
    json_t *projects = json_array();
    json_t *skipped = json_array();
    for (const struct docgen_job *job = run->jobs.items; job < run->jobs.items + run->project_count;
         job++) {
        if (job->json)
            json_array_append(projects, job->json);
        else
            json_array_append_new(skipped,
                                  json_pack("{so so}", "path", json_text_or_null(job->root),
                                            "reason", json_text_or_null(job->failure)));
    }
    json_object_update_new(
        index, json_pack("{so so s[]}", "projects", projects, "skipped", skipped, "findings"));
    return index;
}

static void document_index(const struct docgen_batch *batch, struct docgen_job *index)
{
    const struct docgen_run *run = batch->run;
    enum docgen_format format = format_of_page(batch->options);
    struct article article = {.is_html = format == DOCGEN_HTML};
    VEC(struct index_entry) entries = {0};
    index->page = page_path(batch, index, "index");
    if (batch->options->format == DOCGEN_JSON)
        index->json = index_json(run);
    for (const struct docgen_job *job = run->jobs.items; job < index; job++) {
        ARENA_PUSH(&index->arena, &entries, job->entry);
        if (job->entry.name)
            VEC_LAST(&entries)->path_to_page =
                relative_to_page(index->page, job->page, &index->arena);
        else
            VEC_LAST(&entries)->name = path_name(str_from(job->root)).data;
    }
    index_write(&article, entries.items, entries.count);
    output_page(batch, index, &article, "Kernels", true);
    article_free(&article);
}

static int costliest_first(const void *a, const void *b, void *context)
{
    const struct docgen_job *jobs = context;
    return COMPARE(jobs[*(const uint32_t *)b].cost, jobs[*(const uint32_t *)a].cost);
}

// Whether a folder above the pages has the settings of a site's generator, such as MkDocs.
static bool is_source_of_site(const char *output, struct arena *arena)
{
    static const char *const settings[] = {
        "mkdocs.yml",           "mkdocs.yaml",         "conf.py",
        "_config.yml",          "book.toml",           "_toctree.yml",
        "docusaurus.config.js", "docusaurus.config.ts"};
    for (const char *folder = output; folder[1];
         folder = arena_copy(arena, path_folder(str_from(folder)))) {
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            if (file_exists(path_join(arena, folder, settings[i])))
                return true;
        if (file_exists(path_join(arena, folder, ".git")))
            break;
    }
    return false;
}

// Markdown in the repository keeps relative links, which its host follows to the line, and which
// are the same in every clone. They would be dead on a site that is made from it.
static bool choose_web_folders(struct docgen_run *run, const char *folder,
                               const struct docgen_options *options, struct error *error)
{
    struct arena *arena = &run->arena;
    const char *absolute = path_absolute(arena, folder);
    if (options->source_url)
        VEC_EACH (job, &run->jobs)
            job->web = web_folder_below(
                options->source_url,
                path_relative(arena, path_absolute(arena, job->root), absolute), arena);
    const char *output = text_or(options->output, path_join(arena, folder, "docs"));
    output = path_resolve(arena, path_absolute(arena, output));
    bool is_site = options->format == DOCGEN_HTML || is_source_of_site(output, arena);
    if (options->source_url || options->format == DOCGEN_JSON || (!is_site && !options->output))
        return true;
    struct repository shared;
    if (!repository_find(&shared, folder, options->output, arena, error))
        return false;
    VEC_EACH (job, &run->jobs) {
        struct repository own = shared;
        if (run->has_index && file_exists(path_join(arena, job->root, ".git")) &&
            !repository_find(&own, job->root, options->output, arena, error))
            return false;
        if (own.top && (is_site || !path_is_within(output, own.top)))
            job->web = repository_web_folder(&own, job->root, arena);
    }
    return true;
}

bool docgen_run(struct docgen_run *run, const char *path, const struct docgen_options *options,
                struct error *error)
{
    *run = (struct docgen_run){0};
    struct docgen_batch batch = {.run = run, .options = options};
    struct project_list projects = {0};
    if (!projects_find(&projects, path, &run->arena, error))
        return false;
    if (projects.collection && options->output &&
        !projects_check_output(&projects, options->output, &run->arena, error))
        return false;
    run->has_index = projects.collection;
    run->project_count = projects.roots.count;
    // Start the largest projects first.
    VEC_EACH (root, &projects.roots) {
        int64_t cost = run->has_index && options->threads > 1 ? projects_guess_cost(*root) : 0;
        ARENA_PUSH(&run->arena, &batch.order, (uint32_t)run->jobs.count);
        ARENA_PUSH(&run->arena, &run->jobs, (struct docgen_job){.root = *root, .cost = cost});
    }
    if (!choose_web_folders(run, text_or(projects.collection, projects.roots.items[0]), options,
                            error))
        return false;
    struct docgen_job index = {.root = projects.collection};
    // A Markdown page inside its project must be the same when that project is documented alone.
    if (run->has_index && (options->output || options->format == DOCGEN_HTML))
        batch.index_page = page_path(&batch, &index, "index");
    VEC_SORT_WITH(&batch.order, costliest_first, run->jobs.items);
    // Each project reuses the memory of the last, instead of returning it and faulting it in again.
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    mallopt(M_MMAP_THRESHOLD, MAX_HEAP_BLOCK_SIZE);
    threads_run((int)MIN((size_t)options->threads, run->project_count), worker, &batch);
    if (run->has_index) {
        ARENA_PUSH(&run->arena, &run->jobs, index);
        document_index(&batch, VEC_LAST(&run->jobs));
    }
    const json_t *json = VEC_LAST(&run->jobs)->json;
    if (options->returns_text && json)
        buffer_append(&run->text, json_page(json, &run->arena).file);
    return true;
}

void docgen_free(struct docgen_run *run)
{
    VEC_EACH (job, &run->jobs) {
        json_decref(job->json);
        arena_free(&job->arena);
    }
    buffer_free(&run->text);
    arena_free(&run->arena);
}
