#include "graph_run/lower/converge.h"

#include "common/base/hash.h"

// A volatile access, or beside shared memory a call of __threadfence or its kin.
static bool is_ordered_access(const struct ir_symbol *function, str line)
{
    struct ir_call call;
    if (ir_read_call(line, &call))
        return function->marks & CONVERGE_LOCKSTEP && str_contains(call.callee, "__threadfence");
    ir_take_result(&line);
    return str_starts(line, "load volatile ") || str_starts(line, "store volatile ");
}

bool converge_has_ordered_access(const struct ir_symbol *function)
{
    VEC_EACH (line, &function->body)
        if (is_ordered_access(function, *line))
            return true;
    return false;
}

static bool is_collective_call(const struct ir_module *module, str line)
{
    struct ir_call call;
    if (!ir_read_call(line, &call))
        return false;
    const struct ir_symbol *callee = ir_module_find(module, call.callee);
    return callee ? callee->marks & CONVERGE_COLLECTIVE : str_starts(call.callee, "%");
}

// The line of the earliest label that a branch leads back to, or NO_INDEX.
static uint32_t loop_start(str line, const struct map *labels)
{
    uint32_t start = NO_INDEX;
    if (!str_starts(line, "  br "))
        return start;
    for (size_t at; (at = ir_find(line, "label ")) != STR_NOT_FOUND;) {
        line = str_drop(line, at + strlen("label "));
        uint32_t target = map_get(labels, hash_key(str_drop(ir_take_name(&line), 1)));
        start = MIN(start, target);
    }
    return start;
}

struct place {
    bool is_call, is_access;
    uint32_t stops_before; // how many earlier lines are either
    uint32_t loop_start;   // of a branch back
    uint32_t loop_end;     // of a label: the last branch back to it
};

static void survey(const struct ir_module *module, const struct ir_symbol *function,
                   struct place *places)
{
    struct map labels = {0};
    uint32_t stops = 0;
    for (uint32_t i = 0; i < function->body.count; i++) {
        str line = function->body.items[i];
        struct place *place = &places[i];
        *place = (struct place){
            .is_call = is_collective_call(module, line),
            .is_access = is_ordered_access(function, line),
            .stops_before = stops,
            .loop_start = loop_start(line, &labels),
        };
        stops += place->is_call || place->is_access;
        if (line.length && line.data[0] != ' ')
            map_put(&labels, hash_key(str_take(line, ir_find(line, ":"))), i);
        if (place->loop_start != NO_INDEX)
            places[place->loop_start].loop_end = i;
    }
    map_free(&labels);
}

// The position at which threads meet before line `i`, or NO_INDEX.
static uint32_t meeting_before(const struct place *places, uint32_t i)
{
    if (places[i].is_access)
        return i;
    if (places[i].loop_start == NO_INDEX)
        return NO_INDEX;
    const struct place *start = &places[places[i].loop_start];
    return places[start->loop_end].stops_before > start->stops_before ? start->loop_end : NO_INDEX;
}

void converge_function(const struct ir_module *module, struct ir_symbol *function,
                       struct arena *arena)
{
    struct place *places = memory_zeroed(function->body.count, sizeof *places);
    survey(module, function, places);
    ir_lines body = {0};
    for (uint32_t i = 0; i < function->body.count; i++) {
        uint32_t meeting = meeting_before(places, i);
        if (meeting != NO_INDEX)
            VEC_PUSH(&body, str_from(arena_printf(arena, "  call void @hiprt_wave_meet(i32 %u)",
                                                  meeting)));
        if (places[i].is_call)
            VEC_PUSH(&body,
                     str_from(arena_printf(arena, "  call void @hiprt_wave_enter(i32 %u)", i)));
        VEC_PUSH(&body, function->body.items[i]);
        if (places[i].is_call)
            VEC_PUSH(&body, STR("  call void @hiprt_wave_leave()"));
    }
    free(places);
    VEC_FREE(&function->body);
    function->body = body;
}
