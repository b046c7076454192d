#include "build_time/model/trace_name.h"

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path.h"

str trace_name_uncompressed(str path)
{
    return STR_IS_ANY(path_extension(path), ".gz", ".zst", ".zstd") ? path_stem(path) : path;
}

bool trace_name_is_usual(str path)
{
    return STR_IS_ANY(path_extension(trace_name_uncompressed(path)), ".json", ".time-trace");
}

str trace_name_stem(str path)
{
    str plain = trace_name_uncompressed(path);
    return trace_name_is_usual(path) ? path_stem(plain) : plain;
}

// The length of "gfx90a", "gfx11-generic", "gfx908:xnack+" or "sm_90a" at the start of `text`.
static size_t arch_length(str text)
{
    str rest = text;
    if (str_cut_prefix(&rest, "amdgcnspirv"))
        return text.length - rest.length;
    if (!str_cut_prefix(&rest, "gfx") && !str_cut_prefix(&rest, "sm_"))
        return 0;
    if (!rest.length || !char_is_digit(rest.data[0]))
        return 0;
    while (rest.length && char_is_word(rest.data[0]) && rest.data[0] != '_')
        rest = str_drop(rest, 1);
    size_t generic = str_find(rest, "-generic");
    if (generic <= strlen("-4"))
        rest = str_drop(rest, generic + strlen("-generic"));
    while (str_cut_prefix(&rest, ":xnack") || str_cut_prefix(&rest, ":sramecc"))
        rest = str_drop(rest, 1);
    return text.length - rest.length;
}

// What clang appends to the name of a temporary file.
static bool is_random_suffix(str text)
{
    return str_starts(text, "-") && text.length == strlen("-1f2e3d");
}

// "o/m-hip-amdgcn-amd-amdhsa" -> "o/m"
static str without_triple(str stem)
{
    static const char *const offload_kinds[] = {"-hip-", "-cuda-", "-openmp-"};
    if (!str_ends(stem, "-amdhsa") && !str_ends(stem, "-nvidia-cuda"))
        return stem;
    str name = path_name(stem);
    for (size_t i = 0; i < COUNT_OF(offload_kinds); i++) {
        size_t start = str_find_last(name, offload_kinds[i]);
        if (start != STR_NOT_FOUND)
            return str_take(stem, stem.length - name.length + start);
    }
    return stem;
}

str trace_name_take_arch(str *stem)
{
    size_t name_start = stem->length - path_name(*stem).length;
    for (size_t at = stem->length; at-- > name_start;) {
        bool starts_name = at == name_start;
        if (!starts_name && stem->data[at - 1] != '-' && stem->data[at - 1] != '.')
            continue;
        str tail = str_drop(*stem, at);
        str arch = str_take(tail, arch_length(tail));
        str suffix = str_drop(tail, arch.length);
        if (!arch.length || (suffix.length && !is_random_suffix(suffix)))
            continue;
        *stem = without_triple(str_take(*stem, starts_name ? at : at - 1));
        return arch;
    }
    return STR("");
}

bool cuda_arch_parse(str name, struct cuda_arch *arch)
{
    arch->is_virtual = str_starts(name, "compute_");
    if (!arch->is_virtual && !str_starts(name, "sm_"))
        return false;
    str_next(&name, '_');
    size_t digits = 0;
    while (digits < name.length && char_is_digit(name.data[digits]))
        digits++;
    arch->suffix = str_drop(name, digits);
    return str_to_count(str_take(name, digits), &arch->number);
}

const char *recorded_path(struct arena *arena, const char *directory, const char *path)
{
    bool has_drive = path[0] && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
    if (!has_drive && path[0] != '\\')
        path = path_join(arena, directory, path);
    return path_normalize(arena, str_from(path));
}

bool is_object_file(str path)
{
    return STR_IS_ANY(path_extension(path), ".o", ".obj");
}

uint64_t object_file_key(str object_or_stem)
{
    if (is_object_file(object_or_stem))
        return hash_key(path_stem(object_or_stem));
    return hash_key(object_or_stem);
}
