#include "shim/response.h"

#include <sys/stat.h>

#include "common/base/argv.h"
#include "common/base/file.h"

// The last two are for all files of a command together, which may name each other.
enum {
    DEPTH_LIMIT = 8,
    FILE_LIMIT = 2000,
    SIZE_LIMIT = 64 << 20,
};

struct expansion {
    struct arena *arena;
    string_list *words;
    int depth, files;
    size_t bytes;
};

static void expand(struct expansion *expansion, const string_list *words, size_t first);

static bool expand_file(struct expansion *expansion, const char *path)
{
    str content;
    struct stat status;
    struct error ignored;
    // Reading a pipe would take its words from the compiler.
    if (expansion->depth == DEPTH_LIMIT || expansion->files == FILE_LIMIT ||
        stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        expansion->bytes + (size_t)status.st_size > SIZE_LIMIT ||
        !file_read(path, expansion->arena, &content, &ignored))
        return false;
    string_list words = {0};
    argv_split_file(content, expansion->arena, &words);
    expansion->files++;
    expansion->bytes += content.length;
    expansion->depth++;
    expand(expansion, &words, 0);
    expansion->depth--;
    VEC_FREE(&words);
    return true;
}

static void expand(struct expansion *expansion, const string_list *words, size_t first)
{
    for (size_t i = first; i < words->count; i++) {
        str word = str_from(words->items[i]);
        if (STR_IS_ANY(word, "--options-file", "-optf") && i + 1 < words->count) {
            word = str_from(words->items[++i]);
        } else if (!str_cut_prefix(&word, "--options-file=") && !str_cut_prefix(&word, "-optf=")) {
            if (!str_starts(word, "@") || !expand_file(expansion, word.data + 1))
                VEC_PUSH(expansion->words, word.data);
            continue;
        }
        while (word.length)
            expand_file(expansion, arena_copy(expansion->arena, str_next(&word, ',')));
    }
}

void response_expand(const string_list *command, struct arena *arena, string_list *words)
{
    expand(&(struct expansion){.arena = arena, .words = words}, command, 1);
}
