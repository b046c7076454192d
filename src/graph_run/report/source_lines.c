// This uses libdw alone and not libdwfl, which may ask a debuginfod server for what a file lacks.
// clang writes no .debug_aranges, so the units are walked rather than looked up by address.
#include "graph_run/report/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/path.h"

enum {
    MAX_DIE_DEPTH = 2048,
    // The linker moves the debug information of code that it discards to address 0 or 1.
    MAX_DISCARDED_ADDRESS = 1,
};

// Sorted by address.
typedef VEC(struct stack_frame *) frame_list;

struct unit_walk {
    frame_list frames; // those in the unit
    Dwarf_Files *files;
    const char *compile_folder;
    const char *working_folder;
    struct arena *arena;
};

uint32_t source_lines_add(struct source_lines *lines, const char *object, uint64_t address)
{
    uint64_t key = (str_checksum(STR_CHECKSUM, object) + address) & INT64_MAX;
    uint32_t id = map_get_or_put(&lines->frame_ids, key, lines->frames.count);
    if (id == lines->frames.count)
        VEC_PUSH(&lines->frames, (struct stack_frame){.object = object, .address = address});
    return id;
}

static int compare_frames(const void *a, const void *b)
{
    const struct stack_frame *first = *(struct stack_frame *const *)a;
    const struct stack_frame *second = *(struct stack_frame *const *)b;
    int order = strcmp(first->object, second->object);
    if (order)
        return order;
    return COMPARE(first->address, second->address);
}

// The index of the first frame at or after an address.
static size_t lower_bound(const frame_list *frames, uint64_t address)
{
    size_t low = 0, high = frames->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (frames->items[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Those of `frames` that are in the code of a DIE. The caller frees the list.
static frame_list frames_within(Dwarf_Die *die, const frame_list *frames)
{
    frame_list found = {0};
    Dwarf_Addr base = 0, start = 0, end = 0;
    ptrdiff_t offset = dwarf_ranges(die, 0, &base, &start, &end);
    for (; offset > 0; offset = dwarf_ranges(die, offset, &base, &start, &end)) {
        if (start <= MAX_DISCARDED_ADDRESS)
            continue;
        size_t stop = lower_bound(frames, end);
        for (size_t i = lower_bound(frames, start); i < stop; i++)
            VEC_PUSH(&found, frames->items[i]);
    }
    VEC_SORT(&found, compare_frames);
    return found;
}

static bool is_library_header(const char *file)
{
    static const char *const folders[] = {"/include/hip/", "/hiprt/client/", "/include/c++/",
                                          "/lib/clang/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (str_contains(str_from(file), folders[i]))
            return true;
    return false;
}

// Lines are added from the outermost call inwards.
static void add_line(const struct unit_walk *walk, struct stack_frame *frame, const char *file,
                     int64_t line)
{
    if (!file || line <= 0 || is_library_header(file))
        return;
    if (walk->compile_folder[0] == '/')
        file = path_join(walk->arena, walk->compile_folder, file);
    str path = str_from(path_normalize(walk->arena, str_from(file)));
    path = path_below(path, str_from(walk->working_folder));
    frame->locations[1] = frame->locations[0];
    frame->locations[0] = (struct source_location){arena_copy(walk->arena, path), line};
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static void add_inlined_call(const struct unit_walk *walk, Dwarf_Die *call)
{
    const char *file = dwarf_filesrc(walk->files, number_of(call, DW_AT_call_file), NULL, NULL);
    int64_t line = (int64_t)number_of(call, DW_AT_call_line);
    frame_list frames = frames_within(call, &walk->frames);
    VEC_EACH (frame, &frames)
        add_line(walk, *frame, file, line);
    VEC_FREE(&frames);
}

static bool is_discarded_function(Dwarf_Die *die)
{
    Dwarf_Addr start = 0;
    return dwarf_tag(die) == DW_TAG_subprogram && dwarf_lowpc(die, &start) == 0 &&
           start <= MAX_DISCARDED_ADDRESS;
}

// One walk serves all frames of the unit, where dwarf_getscopes would walk it for each.
static void add_inlined_calls(const struct unit_walk *walk, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth == MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            add_inlined_call(walk, &die);
        if (!is_discarded_function(&die))
            add_inlined_calls(walk, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

// The line table keeps the rows of discarded code too, from address 0. libdw sorts them in among
// the real rows, so below this address a row may belong to either.
static Dwarf_Addr end_of_discarded_code(Dwarf_Die *unit)
{
    Dwarf_Addr base = 0, start = 0, end = 0, highest = 0;
    ptrdiff_t offset = dwarf_ranges(unit, 0, &base, &start, &end);
    for (; offset > 0; offset = dwarf_ranges(unit, offset, &base, &start, &end))
        if (start <= MAX_DISCARDED_ADDRESS)
            highest = MAX(highest, end);
    return highest;
}

static void resolve_in_unit(Dwarf_Die *unit, const frame_list *frames, struct arena *arena)
{
    struct unit_walk walk = {.arena = arena};
    // A function that several units define may be described by each of them.
    frame_list candidates = frames_within(unit, frames);
    VEC_EACH (frame, &candidates) {
        bool is_repeat = walk.frames.count && *VEC_LAST(&walk.frames) == *frame;
        if (!(*frame)->locations[0].file && !is_repeat)
            VEC_PUSH(&walk.frames, *frame);
    }
    VEC_FREE(&candidates);

    if (walk.frames.count && dwarf_getsrcfiles(unit, &walk.files, NULL) == 0) {
        Dwarf_Attribute folder;
        walk.compile_folder =
            text_or(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder)), "");
        walk.working_folder = path_absolute(arena, ".");
        add_inlined_calls(&walk, unit, 0);
        Dwarf_Addr first_reliable = end_of_discarded_code(unit);
        VEC_EACH (frame, &walk.frames) {
            if ((*frame)->address < first_reliable)
                continue;
            Dwarf_Line *row = dwarf_getsrc_die(unit, (*frame)->address);
            int line = 0;
            if (row && dwarf_lineno(row, &line) == 0)
                add_line(&walk, *frame, dwarf_linesrc(row, NULL, NULL), line);
        }
    }
    VEC_FREE(&walk.frames);
}

// `frames` all have one object.
static void resolve_in_object(const frame_list *frames, struct arena *arena)
{
    const char *object = frames->items[0]->object;
    // The C and C++ libraries are on every stack, and never hold the user's line.
    str name = path_name(str_from(object));
    if (!file_is_regular(object) || str_starts(name, "libc.so") || str_starts(name, "libstdc++"))
        return;
    int fd = open(object, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    Dwarf_CU *position = NULL;
    Dwarf_Die unit;
    while (dwarf && dwarf_get_units(dwarf, position, &position, NULL, NULL, &unit, NULL) == 0)
        resolve_in_unit(&unit, frames, arena);
    dwarf_end(dwarf);
    close(fd);
}

void source_lines_resolve(struct source_lines *lines, struct arena *arena)
{
    frame_list all = {0};
    VEC_EACH (frame, &lines->frames)
        VEC_PUSH(&all, frame);
    VEC_SORT(&all, compare_frames);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && strcmp(all.items[end]->object, all.items[first]->object) == 0)
            end++;
        resolve_in_object(&(frame_list){.items = all.items + first, .count = end - first}, arena);
    }
    VEC_FREE(&all);
}

void source_lines_free(struct source_lines *lines)
{
    VEC_FREE(&lines->frames);
    map_free(&lines->frame_ids);
}
