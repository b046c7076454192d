#include "kernel_docs/page/docgen.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/threads.h"
#include "kernel_docs/extract/projects.h"
#include "kernel_docs/page/page.h"
#include "kernel_docs/page/reference_json.h"

static const char *const extensions[] = {
    [DOCGEN_MARKDOWN] = ".md", [DOCGEN_HTML] = ".html", [DOCGEN_JSON] = ".json"};

struct batch {
    struct docgen_run *run;
    const struct docgen_options *options;
    index_list order;
    atomic_size_t next;
};

// The way from the folder of `page` to `path`.
static const char *way_from(const char *page, const char *path, struct arena *arena)
{
    const char *folder = arena_copy(arena, path_folder(str_from(path_absolute(arena, page))));
    return path_relative(arena, path_absolute(arena, path), folder);
}

// A check that answers in JSON is still about the Markdown page.
static enum docgen_format format_of_page(const struct docgen_options *options)
{
    return options->keeps_text && options->mode == PUBLISH_CHECK ? DOCGEN_MARKDOWN
                                                                 : options->format;
}

static const char *page_path(const struct batch *batch, struct docgen_job *job, const char *name)
{
    const char *output = batch->options->output;
    if (output && !batch->run->has_index)
        return output;
    return path_join(
        &job->arena, output ? output : path_join(&job->arena, job->root, "docs"),
        arena_printf(&job->arena, "%s%s", name, extensions[format_of_page(batch->options)]));
}

static void fail(struct docgen_job *job, const struct error *error)
{
    job->result = PUBLISH_FAILED;
    job->failure = arena_copy(&job->arena, str_from(error->message));
}

static struct edition json_edition(const json_t *json, struct arena *arena)
{
    struct buffer text = {0};
    json_append(&text, json, JSON_INDENT(2));
    buffer_putc(&text, '\n');
    return (struct edition){str_from(buffer_finish(&text, arena)), STR("")};
}

// Writes or checks a page, or keeps its text.
static void deliver(const struct batch *batch, struct docgen_job *job, struct edition edition,
                    bool is_the_result)
{
    const struct docgen_options *options = batch->options;
    struct error error;
    uint32_t line = 0;
    job->result = PUBLISH_CURRENT;
    if (options->keeps_text && options->mode != PUBLISH_CHECK) {
        if (is_the_result)
            buffer_append(&batch->run->text, edition.file);
        return;
    }
    job->result = publish(job->page, options->output ? NULL : job->root, edition, options->mode,
                          &line, &error);
    if (job->result == PUBLISH_FAILED)
        fail(job, &error);
    if (job->result != PUBLISH_STALE)
        return;
    struct finding stale = {RULE_STALE_PAGE, SEVERITY_ERROR,
                            arena_copy(&job->arena, str_from(error.message)), job->page, line};
    ARENA_PUSH(&job->arena, &job->findings, stale);
    stale.file = way_from(path_join(&job->arena, job->root, MANIFEST_NAME), job->page, &job->arena);
    json_t *added = findings_json(&(finding_list){&stale, 1, 0});
    json_array_extend(json_object_get(job->json, "findings"), added);
    json_decref(added);
}

static void keep_findings(struct docgen_job *job, const struct reference *reference)
{
    VEC_EACH (finding, &reference->findings)
        finding_add(&job->findings, &job->arena,
                    (struct finding){finding->rule, finding->severity, NULL,
                                     path_join(&job->arena, job->root, finding->file),
                                     finding->line},
                    "%s", finding->message);
}

static void document_project(const struct batch *batch, struct docgen_job *job)
{
    const struct docgen_options *options = batch->options;
    enum docgen_format format = format_of_page(options);
    struct article article = {.is_html = format == DOCGEN_HTML};
    struct reference reference;
    struct error error;
    if (reference_read(&reference, job->root, &error)) {
        keep_findings(job, &reference);
        job->entry = index_entry_of(&reference, &job->arena);
        job->page = page_path(batch, job, job->entry.name);
        job->json = options->format == DOCGEN_JSON ? reference_json(&reference) : NULL;
        if (format != DOCGEN_JSON)
            page_write(&article, &reference, way_from(job->page, job->root, &job->arena));
        bool is_needed = format != DOCGEN_JSON || !options->keeps_text;
        job->result = PUBLISH_CURRENT;
        if (is_needed)
            deliver(batch, job,
                    format == DOCGEN_JSON ? json_edition(job->json, &article.arena)
                                          : publish_wrap(&article, job->entry.name),
                    !batch->run->has_index);
    } else {
        fail(job, &error);
    }
    article_free(&article);
    reference_free(&reference);
}

static void work(void *context)
{
    struct batch *batch = context;
    for (size_t i; (i = atomic_fetch_add(&batch->next, 1)) < batch->order.count;)
        document_project(batch, &batch->run->jobs.items[batch->order.items[i]]);
}

// The projects, and those that failed with their reasons.
static json_t *index_json(const struct docgen_run *run)
{
    json_t *index = reference_json_head(), *projects = json_array(), *skipped = json_array();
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

static void document_index(const struct batch *batch, struct docgen_job *index)
{
    const struct docgen_run *run = batch->run;
    enum docgen_format format = format_of_page(batch->options);
    struct article article = {.is_html = format == DOCGEN_HTML};
    VEC(struct index_entry) entries = {0};
    index->page = page_path(batch, index, "index");
    index->json = batch->options->format == DOCGEN_JSON ? index_json(run) : NULL;
    for (const struct docgen_job *job = run->jobs.items; job < index; job++) {
        ARENA_PUSH(&index->arena, &entries, job->entry);
        if (job->entry.name)
            VEC_LAST(&entries)->way_to_page = way_from(index->page, job->page, &index->arena);
        else
            VEC_LAST(&entries)->name = path_name(str_from(job->root)).data;
    }
    index_write(&article, entries.items, entries.count);
    index->result = PUBLISH_CURRENT;
    if (format != DOCGEN_JSON || !batch->options->keeps_text)
        deliver(batch, index,
                format == DOCGEN_JSON ? json_edition(index->json, &article.arena)
                                      : publish_wrap(&article, "Kernels"),
                true);
    article_free(&article);
}

static int compare_weights(const void *a, const void *b, void *context)
{
    const struct docgen_job *jobs = context;
    return COMPARE(jobs[*(const uint32_t *)b].weight, jobs[*(const uint32_t *)a].weight);
}

bool docgen_run(struct docgen_run *run, const char *path, const struct docgen_options *options,
                struct error *error)
{
    *run = (struct docgen_run){0};
    struct batch batch = {.run = run, .options = options};
    struct project_list projects = {0};
    if (!projects_find(&projects, path, &run->arena, error) ||
        (projects.collection && options->output &&
         !projects_check_output(&projects, options->output, &run->arena, error)))
        return false;
    run->has_index = projects.collection;
    run->project_count = projects.roots.count;
    // The largest first, as far as the length of build.toml tells.
    VEC_EACH (root, &projects.roots) {
        struct stat status = {0};
        stat(path_join(&run->arena, *root, MANIFEST_NAME), &status);
        ARENA_PUSH(&run->arena, &batch.order, (uint32_t)run->jobs.count);
        ARENA_PUSH(&run->arena, &run->jobs,
                   (struct docgen_job){.root = *root, .weight = status.st_size});
    }
    VEC_SORT_WITH(&batch.order, compare_weights, run->jobs.items);
    threads_run((int)MIN((size_t)options->threads, run->project_count), work, &batch);
    if (run->has_index) {
        ARENA_PUSH(&run->arena, &run->jobs, (struct docgen_job){.root = projects.collection});
        document_index(&batch, VEC_LAST(&run->jobs));
    }
    const json_t *json = VEC_LAST(&run->jobs)->json;
    if (options->keeps_text && json)
        buffer_append(&run->text, json_edition(json, &run->arena).file);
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
