// Any project must give a page in each format, and its text must not be able to add markup outside
// code blocks. The input is a C++ file, a header, two Python files, part or all of build.toml and a
// README, separated by form feeds. If there is a README, the files are read again without the
// build.toml, with the README as setup.py, and the two readings are compared.
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "fuzz.h"
#include "kernel_docs/diff/changes.h"
#include "kernel_docs/page/page.h"
#include "kernel_docs/page/publish.h"
#include "kernel_docs/page/reference_json.h"
#include "scratch_folder.h"

#define MANIFEST                                                                                   \
    "[general]\nname = 'p'\nbackends = ['cuda', 'cpu']\n[torch]\nsrc = ['a.cu', 'a.h']\n"

static void check_tags(str html)
{
    for (str_next(&html, '<'); html.length; str_next(&html, '<')) {
        str tag = html;
        str_cut_prefix(&tag, "/");
        tag = str_take(tag, strcspn(tag.data, " >"));
        CHECK(STR_IS_ANY(tag, "h1", "h2", "h3", "h4", "h5", "h6", "p", "ul", "ol", "li", "a",
                         "code", "pre", "strong", "div", "table", "tr", "th", "td", "details",
                         "summary"));
    }
}

// A README is refused and left alone, or it gets the page once and keeps what is around it.
static void check_readme(const char *folder, str old, struct page_text page, struct arena *arena)
{
    const char *path = path_join(arena, folder, "README.md");
    struct error error;
    uint32_t line = 0;
    str now;
    CHECK(file_write(path, old, &error));
    enum publish_result result = publish(path, folder, page, PUBLISH_WRITE, &line, &error);
    CHECK(file_read(path, arena, &now, &error));
    if (result != PUBLISH_WRITTEN) {
        CHECK(str_equal(now, old));
        return;
    }
    CHECK(publish(path, folder, page, PUBLISH_CHECK, &line, &error) == PUBLISH_CURRENT);
    str before = str_take(old, str_find(old, "<!-- kernkit:start"));
    str after = str_drop(old, str_find_last(old, "kernkit:end -->"));
    CHECK(!str_trim(old).length || (str_equal(str_take(now, before.length), before) &&
                                    str_equal(str_drop(now, now.length - after.length), after)));
}

static void check_pages(const struct reference *reference, const char *folder, str readme)
{
    struct article html = {.is_html = true}, markdown = {0};
    struct page_links links = {.path_to_root = ".."};
    page_write(&html, reference, &links);
    check_tags(str_from(arena_copy(&html.arena, article_finish(&html))));
    page_write(&markdown, reference, &links);
    struct page_text page = publish_wrap(&markdown, "p");
    CHECK(str_find(page.part, "<!-- kernkit:end -->") ==
          str_find_last(page.part, "<!-- kernkit:end -->"));
    check_readme(folder, readme, page, &markdown.arena);
    json_t *json = reference_json(reference);
    CHECK(json_is_array(json_object_get(json, "findings")) &&
          json_is_string(json_object_get(json, "name")));
    json_decref(json);
    article_free(&html);
    article_free(&markdown);
}

static void check_extension(const struct reference *built, const char *folder, str setup,
                            struct arena *arena)
{
    struct error error;
    CHECK(remove(path_join(arena, folder, MANIFEST_NAME)) == 0);
    CHECK(file_write_below(folder, "setup.py", setup, &error));
    CHECK(file_write_below(folder, "compile_commands.json",
                           str_starts(setup, "[") ? setup : STR("[]"), &error));
    struct reference extension;
    if (reference_read(&extension, folder, (struct read_options){0}, &error)) {
        check_pages(&extension, folder, STR(""));
        interface_change_list changes = {0};
        changes_find(built, &extension, &changes, arena);
    }
    reference_free(&extension);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const files[] = {"a.cu", "a.h", "torch-ext/p/__init__.py",
                                        "torch-ext/p/layers.py"};
    struct arena arena = {0};
    struct error error;
    str rest = {size ? (const char *)data : "", size};
    const char *folder = scratch_folder(&arena);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        CHECK(file_write_below(folder, files[i], str_next(&rest, '\f'), &error));
    str manifest = str_next(&rest, '\f');
    if (!str_starts(manifest, "[general]"))
        manifest = str_from(arena_printf(&arena, MANIFEST "%.*s", STR_ARG(manifest)));
    CHECK(file_write_below(folder, MANIFEST_NAME, manifest, &error));

    struct reference reference;
    if (reference_read(&reference, folder, (struct read_options){0}, &error)) {
        check_pages(&reference, folder, rest);
        interface_change_list changes = {0};
        changes_find(&reference, &reference, &changes, &arena);
        CHECK(!changes.count);
        if (rest.length)
            check_extension(&reference, folder, rest, &arena);
    }
    reference_free(&reference);
    CHECK(folder_remove(folder, &error));
    arena_free(&arena);
    return 0;
}
