// What is compiled: the kernels of build.toml, and the functions that a GPU is asked to run.
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "kernel_docs/page/sections.h"

enum {
    MAX_UNFOLDED = 8,
    // GitHub stops rendering a page of about half a megabyte.
    MAX_LINKED_SOURCES = 100,
    MAX_NAMED_IN_FOLDER = 20,
    MAX_ENTRY_POINTS = 150,
};

static int compare_by_folder(const void *a, const void *b)
{
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    int order = str_compare(path_folder(str_from(left)), path_folder(str_from(right)));
    return order ? order : strcmp(left, right);
}

// Sorted, each once, and without those that leave the project.
static string_list paths_of(const struct page *page, const struct kernel *kernel)
{
    string_list all = {0}, paths = {0};
    VEC_EACH (source, &kernel->sources)
        if (source->path[0] != '/' && !str_starts(str_from(source->path), "../"))
            ARENA_PUSH(page->arena, &all, source->path);
    VEC_SORT(&all, compare_by_folder);
    VEC_EACH (path, &all)
        if (path == all.items || strcmp(*path, path[-1]) != 0)
            ARENA_PUSH(page->arena, &paths, *path);
    return paths;
}

static void write_folders(const struct page *page, const string_list *paths)
{
    for (size_t i = 0; i < paths->count;) {
        str folder = path_folder(str_from(paths->items[i]));
        string_list names = {0};
        for (; i < paths->count && str_equal(path_folder(str_from(paths->items[i])), folder); i++)
            ARENA_PUSH(page->arena, &names, path_name(str_from(paths->items[i])).data);
        article_item(
            page->article, "%s: %s",
            page_link(page, (struct place){arena_printf(page->arena, "%.*s/", STR_ARG(folder)), 0},
                      NULL),
            names.count > MAX_NAMED_IN_FOLDER
                ? quantity_of(page->arena, (int64_t)names.count, "file")
                : page_codes(page, &names));
    }
}

static void write_sources(const struct page *page, const struct kernel *kernel)
{
    string_list paths = paths_of(page, kernel), links = {0};
    for (size_t i = 0; i < paths.count && paths.count <= MAX_LINKED_SOURCES; i++)
        ARENA_PUSH(page->arena, &links, page_link(page, (struct place){paths.items[i], 0}, NULL));
    if (paths.count <= MAX_UNFOLDED) {
        page_fact(page, "Sources", prose_join(page->arena, &links, ", "));
        return;
    }
    article_fold(page->article, quantity_of(page->arena, (int64_t)paths.count, "source"));
    VEC_EACH (link, &links)
        article_item(page->article, "%s", *link);
    if (!links.count)
        write_folders(page, &paths);
    article_end_fold(page->article);
}

static const char *flags_of(const struct page *page, const string_list *flags)
{
    return flags->count ? article_code(page->article, prose_join(page->arena, flags, " ")) : NULL;
}

static void write_kernel(const struct page *page, const struct kernel *kernel)
{
    page_fact(page, "Backend",
              kernel->backend ? backend_titles(kernel->backend, page->arena) : "unknown");
    if (kernel->backend == BACKEND(CUDA))
        page_fact(page, "CUDA capabilities",
                  kernel->cuda_capabilities.count
                      ? prose_join(page->arena, &kernel->cuda_capabilities, ", ")
                      : "all that the builder supports");
    if (kernel->backend == BACKEND(ROCM))
        page_fact(page, "ROCm architectures",
                  kernel->rocm_archs.count ? prose_join(page->arena, &kernel->rocm_archs, ", ")
                                           : "all that the builder supports");
    page_fact(page, "CUDA versions",
              kernel->cuda_minver ? arena_printf(page->arena, "%s or later", kernel->cuda_minver)
                                  : NULL);
    page_fact(page, "Depends on", page_codes(page, &kernel->depends));
    page_fact(page, "C++ flags", flags_of(page, &kernel->cxx_flags));
    page_fact(page,
              kernel->backend == BACKEND(ROCM)  ? "HIP flags"
              : kernel->backend == BACKEND(XPU) ? "SYCL flags"
                                                : "CUDA flags",
              flags_of(page, &kernel->device_flags));
    page_fact(page, "Include folders", page_codes(page, &kernel->includes));
    write_sources(page, kernel);
}

static void write_kernels(const struct page *page)
{
    const struct manifest *manifest = &page->reference->manifest;
    VEC_EACH (kernel, &manifest->kernels) {
        article_heading(page->article, 3, kernel, article_code(page->article, kernel->name));
        write_kernel(page, kernel);
    }
    if (manifest->binding.sources.count) {
        article_heading(page->article, 3, &manifest->binding, "The binding");
        article_paragraph(page->article, "Every backend compiles these.");
        page_fact(page, "C++ flags", flags_of(page, &manifest->binding.cxx_flags));
        page_fact(page, "Include folders", page_codes(page, &manifest->binding.includes));
        write_sources(page, &manifest->binding);
    }
}

static void list_kernels(const struct page *page, string_list *links)
{
    VEC_EACH (kernel, &page->reference->manifest.kernels)
        ARENA_PUSH(page->arena, links, page_link_to_name(page, kernel->name, kernel));
}

static bool has_kernels(const struct reference *reference)
{
    return reference->manifest.kernels.count || reference->manifest.binding.sources.count;
}

static void write_entry_points(const struct page *page)
{
    const struct entry_point *points = page->reference->entry_points.items;
    size_t count = page->reference->entry_points.count, i = 0;
    if (count > 2 * (size_t)MAX_UNFOLDED)
        article_fold(page->article, quantity_of(page->arena, (int64_t)count, "function"));
    ARTICLE_ROW(page->article, "File", "Kind", "Functions");
    while (i < MIN(count, MAX_ENTRY_POINTS)) {
        const struct entry_point *first = &points[i];
        string_list names = {0};
        for (; i < count && points[i].place.file == first->place.file &&
               points[i].kind == first->kind;
             i++)
            ARENA_PUSH(
                page->arena, &names,
                page_link(page, points[i].place, article_code(page->article, points[i].name)));
        ARTICLE_ROW(page->article, article_code(page->article, first->place.file),
                    article_code(page->article, first->kind),
                    prose_join(page->arena, &names, ", "));
    }
    if (i < count)
        article_paragraph(page->article, "And %zu more, which `kernkit docs --format json` lists.",
                          count - i);
    if (count > 2 * (size_t)MAX_UNFOLDED)
        article_end_fold(page->article);
}

static bool has_entry_points(const struct reference *reference)
{
    return reference->entry_points.count;
}

const struct section section_kernels = {"Kernels", has_kernels, write_kernels, list_kernels};
const struct section section_entry_points = {"Device entry points", has_entry_points,
                                             write_entry_points, NULL};
