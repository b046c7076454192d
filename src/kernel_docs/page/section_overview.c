// What the project is, what it needs, and how to load it.
#include "kernel_docs/page/sections.h"

static const char *version_range(const struct page *page, const char *least, const char *most)
{
    if (least && most)
        return arena_printf(page->arena, "%s to %s", least, most);
    return least  ? arena_printf(page->arena, "%s or later", least)
           : most ? arena_printf(page->arena, "up to %s", most)
                  : NULL;
}

static void write_facts(const struct page *page)
{
    static const char *const frameworks[] = {[FRAMEWORK_TORCH] = "PyTorch",
                                             [FRAMEWORK_TORCH_NOARCH] =
                                                 "PyTorch, with nothing compiled ahead of time",
                                             [FRAMEWORK_TVM_FFI] = "tvm-ffi"};
    const struct manifest *manifest = &page->reference->manifest;
    struct article *article = page->article;
    page_fact(page, "Backends", backend_titles(manifest->backends, page->arena));
    page_fact(page, "Version", manifest->version);
    page_fact(page, "License", manifest->license);
    page_fact(page, "Framework", frameworks[manifest->framework]);
    page_fact(page, "PyTorch versions",
              version_range(page, manifest->torch_minver, manifest->torch_maxver));
    page_fact(page, "Stable ABI of PyTorch", prose_join(page->arena, &manifest->stable_abi, ", "));
    page_fact(page, "CUDA versions",
              version_range(page, manifest->cuda_minver, manifest->cuda_maxver));
    page_fact(page, "CUDA capabilities",
              prose_join(page->arena, &manifest->binding.cuda_capabilities, ", "));
    page_fact(page, "ROCm architectures",
              prose_join(page->arena, &manifest->binding.rocm_archs, ", "));
    page_fact(page, "Python dependencies",
              prose_join(page->arena, &manifest->python_depends, ", "));
    page_fact(page, "Kernel dependencies",
              prose_join(page->arena, &manifest->kernel_depends, ", "));
    page_fact(page, "Upstream",
              manifest->upstream ? article_web_link(article, NULL, manifest->upstream) : NULL);
    page_fact(page, "Source",
              manifest->source ? article_web_link(article, NULL, manifest->source) : NULL);
}

static void write_loading(const struct page *page)
{
    const struct manifest *manifest = &page->reference->manifest;
    struct buffer code = {0};
    const char *variable = char_is_digit(manifest->package[0]) ? "kernel" : manifest->package;
    buffer_printf(&code, "from kernels import get_kernel\n\n%s = get_kernel(\"%s\", ", variable,
                  manifest->repo_id ? manifest->repo_id
                                    : arena_printf(page->arena, "OWNER/%s", manifest->name));
    if (manifest->version && !manifest->branch)
        buffer_printf(&code, "version=%s)", manifest->version);
    else
        buffer_printf(&code, "revision=\"%s\")", manifest->branch ? manifest->branch : "main");
    article_paragraph(page->article, "Load it from the Hub with the `kernels` package%s:",
                      manifest->repo_id
                          ? ""
                          : ". `build.toml` names no repository, so put in the one that has it");
    article_code_block(page->article, "python", buffer_finish(&code, page->arena));
}

static void write_overview(const struct page *page)
{
    write_facts(page);
    write_loading(page);
    if (page->reference->gaps.count)
        article_paragraph(page->article, "%s Not all of the project could be read:",
                          article_strong(page->article, "This page may be incomplete."));
    VEC_EACH (gap, &page->reference->gaps)
        article_item(page->article, "%s: %s",
                     page_link(page, (struct place){gap->file, (uint32_t)gap->line}, NULL),
                     gap->message);
}

static bool always(const struct reference *reference)
{
    (void)reference;
    return true;
}

const struct section section_overview = {"Overview", always, write_overview, NULL};
