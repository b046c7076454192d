// Builtins that are implemented in IR: those that the optimiser should see through, those whose
// memory accesses the checks should see, and those whose types C cannot pass.
//
// Parameters are named %a, %b and so on. $R is the result type, $S its size, and $A the type of %a.
// A semicolon ends a line, and a line may be a declaration.
#include "graph_run/lower/builtins.h"

#define INDEX(first) "%i = add i32 %a, " #first "; %n = call i32 @hiprt_lane_index(i32 %i);"
#define WIDE_INDEX(first) INDEX(first) "%r = zext i32 %n to i64; ret i64 %r"
#define FIXED_INDEX(place) "%n = call i32 @hiprt_lane_index(i32 " #place "); ret i32 %n"
#define IN_GRID(first, addend)                                                                     \
    INDEX(first)                                                                                   \
    "%j = add i32 %a, 6; %size = call i32 @hiprt_lane_index(i32 %j); %p = mul i32 %n, %size;"      \
    "%t = call i32 @hiprt_lane_index(i32 %a); %s = add i32 %p, " addend ";"                        \
    "%r = zext i32 %s to i64; ret i64 %r"

#define BALLOT                                                                                     \
    "declare i64 @hiprt_wave_ballot(i32); %w = zext i1 %vote to i32;"                              \
    "%m = call i64 @hiprt_wave_ballot(i32 %w); %x = zext i64 %m to i128;"                          \
    "%r = trunc i128 %x to $R; ret $R %r"

// %c is one of LLVM's predicates for integers, which start at 32.
#define COMPARE_BY_CODE                                                                            \
    "%p0 = icmp eq $A %a, %b; %p1 = icmp ne $A %a, %b; %p2 = icmp ugt $A %a, %b;"                  \
    "%p3 = icmp uge $A %a, %b; %p4 = icmp ult $A %a, %b; %p5 = icmp ule $A %a, %b;"                \
    "%p6 = icmp sgt $A %a, %b; %p7 = icmp sge $A %a, %b; %p8 = icmp slt $A %a, %b;"                \
    "%v0 = icmp sle $A %a, %b;" PICK(32, 0, 1) PICK(33, 1, 2) PICK(34, 2, 3) PICK(35, 3, 4)        \
        PICK(36, 4, 5) PICK(37, 5, 6) PICK(38, 6, 7) PICK(39, 7, 8)                                \
            PICK(40, 8, 9) "%vote = or i1 %v9, false;"
#define PICK(code, this, next)                                                                     \
    "%is" #this " = icmp eq i32 %c, " #code "; %v" #next                                           \
                " = select i1 %is" #this ", i1 %p" #this ", i1 %v" #this ";"

#define ATOMIC_LOOP(new_value)                                                                     \
    "br label %again; again:; %old = load atomic $R, ptr %a monotonic, align $S;" new_value        \
    "%pair = cmpxchg ptr %a, $R %old, $R %new seq_cst seq_cst;"                                    \
    "%done = extractvalue {$R, i1} %pair, 1; br i1 %done, label %end, label %again;"               \
    "end:; ret $R %old"
#define ATOMIC(operation) "%r = atomicrmw " operation " ptr %a, $R %b seq_cst; ret $R %r"

#define DOT(count, bits, extend)                                                                   \
    "%x = bitcast $A %a to <" count " x " bits ">; %y = bitcast $A %b to <" count " x " bits ">;"  \
    "%u = " extend " <" count " x " bits "> %x to <" count " x i64>;"                              \
    "%v = " extend " <" count " x " bits "> %y to <" count " x i64>;"                              \
    "%p = mul <" count " x i64> %u, %v;"                                                           \
    "declare i64 @llvm.vector.reduce.add.v" count "i64(<" count " x i64>);"                        \
    "%s = call i64 @llvm.vector.reduce.add.v" count "i64(<" count " x i64> %p);"                   \
    "%w = " extend " i32 %c to i64; %t = add i64 %s, %w; %plain = trunc i64 %t to i32;"            \
    "declare i32 @hiprt_pure_saturate_" extend "(i64);"                                            \
    "%held = call i32 @hiprt_pure_saturate_" extend "(i64 %t);"                                    \
    "%r = select i1 %d, i32 %held, i32 %plain; ret i32 %r"
#define HALF_DOT                                                                                   \
    "%x = fpext <2 x half> %a to <2 x float>; %y = fpext <2 x half> %b to <2 x float>;"            \
    "%p = fmul <2 x float> %x, %y; %p0 = extractelement <2 x float> %p, i32 0;"                    \
    "%p1 = extractelement <2 x float> %p, i32 1; %s = fadd float %p0, %p1;"                        \
    "%t = fadd float %s, %c; %over = fcmp ogt float %t, 1.0; %above = fcmp ogt float %t, 0.0;"     \
    "%u = select i1 %over, float 1.0, float %t; %held = select i1 %above, float %u, float 0.0;"    \
    "%r = select i1 %d, float %held, float %t; ret float %r"

#define TO_HALF(direction)                                                                         \
    "declare float @hiprt_pure_round_to_half(float, i32);"                                         \
    "%x = call float @hiprt_pure_round_to_half(float %a, i32 " direction ");"                      \
    "%r = fptrunc float %x to half; ret half %r"

#define FENCE "fence acq_rel; ret void"
#define NOTHING "ret void"

// A name that ends with a dot matches all overloads of an intrinsic.
static const struct {
    const char *name, *body;
} bodies[] = {
    {"__ockl_get_local_id", WIDE_INDEX(0)},
    {"__ockl_get_group_id", WIDE_INDEX(3)},
    {"__ockl_get_local_size", WIDE_INDEX(6)},
    {"__ockl_get_num_groups", WIDE_INDEX(9)},
    {"__ockl_get_global_id", IN_GRID(3, "%t")},
    {"__ockl_get_global_size", IN_GRID(9, "0")},
    {"llvm.amdgcn.workitem.id.x", FIXED_INDEX(0)},
    {"llvm.amdgcn.workitem.id.y", FIXED_INDEX(1)},
    {"llvm.amdgcn.workitem.id.z", FIXED_INDEX(2)},
    {"llvm.amdgcn.workgroup.id.x", FIXED_INDEX(3)},
    {"llvm.amdgcn.workgroup.id.y", FIXED_INDEX(4)},
    {"llvm.amdgcn.workgroup.id.z", FIXED_INDEX(5)},

    {"llvm.amdgcn.ballot.", "%vote = or i1 %a, false;" BALLOT},
    {"llvm.amdgcn.icmp.", COMPARE_BY_CODE BALLOT},

    {"__atomic_work_item_fence", "%wide = icmp ugt i32 %c, 1; br i1 %wide, label %full, label %end;"
                                 "full:; fence seq_cst; br label %end; end:;" FENCE},
    {"llvm.amdgcn.s.waitcnt", FENCE},
    {"llvm.amdgcn.sched.barrier", NOTHING},
    {"llvm.amdgcn.sched.group.barrier", NOTHING},
    {"llvm.amdgcn.iglp.opt", NOTHING},
    {"llvm.amdgcn.s.setprio", NOTHING},
    {"llvm.amdgcn.s.nop", NOTHING},

    {"llvm.amdgcn.atomic.inc.", ATOMIC_LOOP("%wraps = icmp uge $R %old, %b; %next = add $R %old, 1;"
                                            "%new = select i1 %wraps, $R 0, $R %next;")},
    {"llvm.amdgcn.atomic.dec.",
     ATOMIC_LOOP("%next = sub $R %old, 1; %wraps = icmp uge $R %next, %b;"
                 "%new = select i1 %wraps, $R %b, $R %next;")},
    {"llvm.amdgcn.global.atomic.fadd.", ATOMIC("fadd")},
    {"llvm.amdgcn.flat.atomic.fadd.", ATOMIC("fadd")},
    {"llvm.amdgcn.ds.fadd.", ATOMIC("fadd")},
    {"__ockl_atomic_add_noret_f32", "%r = atomicrmw fadd ptr %a, float %b seq_cst; ret void"},

    {"llvm.canonicalize.", "ret $R %a"},
    {"llvm.amdgcn.rcp.", "%r = fdiv $R 1.0, %a; ret $R %r"},
    {"__llvm_amdgcn_rcp_f16", "%r = fdiv half 1.0, %a; ret half %r"},
    {"__llvm_amdgcn_rcp_2f16", "%r = fdiv $R <half 1.0, half 1.0>, %a; ret $R %r"},
    {"__ocml_cvtrtn_f16_f32", TO_HALF("-1")},
    {"__ocml_cvtrtz_f16_f32", TO_HALF("0")},
    {"__ocml_cvtrtp_f16_f32", TO_HALF("1")},

    {"__ockl_sdot2", DOT("2", "i16", "sext")},
    {"__ockl_udot2", DOT("2", "i16", "zext")},
    {"__ockl_sdot4", DOT("4", "i8", "sext")},
    {"__ockl_udot4", DOT("4", "i8", "zext")},
    {"__ockl_sdot8", DOT("8", "i4", "sext")},
    {"__ockl_udot8", DOT("8", "i4", "zext")},
    {"llvm.amdgcn.sdot4", DOT("4", "i8", "sext")},
    {"llvm.amdgcn.udot4", DOT("4", "i8", "zext")},
    {"__ockl_fdot2", HALF_DOT},
    {"llvm.amdgcn.fdot2", HALF_DOT},
};

const char *builtin_body(str name)
{
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        bool is_prefix = str_ends(str_from(bodies[i].name), ".");
        if (str_is(name, bodies[i].name) || (is_prefix && str_starts(name, bodies[i].name)))
            return bodies[i].body;
    }
    return NULL;
}
