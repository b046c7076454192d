// The rules of the advice, and the helpers that they share. A rule is a static struct advice_rule
// in its own file, with a function that is declared here and listed in advice.c.
#pragma once

#include "build_time/advice/advice.h"
#include "build_time/model/scenario.h"
#include "common/report/prose.h"

struct advisor {
    const struct profile *profile;
    const struct workload *workload; // or null
    struct arena *arena;
    int64_t wall_ns; // with nothing changed
    name_id *family_locations;
    VEC(struct advice) found;
};

// A clean build to try a change on.
struct scenario advisor_scenario(const struct advisor *advisor);

// Runs the scenario, frees it, and fills in the two savings and the units. Returns whether the
// savings are large enough to report.
bool advisor_estimate(const struct advisor *advisor, struct scenario *scenario,
                      struct advice *advice);

// A cheap test before advisor_estimate, for a change that saves at most this much compile time.
bool advisor_may_matter(const struct advisor *advisor, int64_t max_saving_ns);

// What ptxas takes in a unit when it is not traced, for one of its architectures.
int64_t unit_ptxas_ns(const struct profile *profile, const struct unit *unit,
                      const struct arch_times *entry);

// Equal for units with the same compiler and flags, and for all that have no recorded command.
uint64_t unit_command_key(const struct profile *profile, const struct unit *unit);
// Equal for units that go into one program or library. 0 if that cannot be told.
uint64_t unit_target_key(const struct profile *profile, const struct unit *unit);
// The step of the first link or archive that takes the unit's object, or NO_INDEX.
uint32_t unit_consumer(const struct profile *profile, const struct unit *unit);
bool unit_defines_main(const struct profile *profile, const struct unit *unit);

// For prose: a shortened C++ name; a path; a unit's label; "12.3 s (4.5% of the compile time)".
const char *advisor_code(const struct advisor *advisor, name_id name);
const char *advisor_path(const struct advisor *advisor, str path);
const char *advisor_label(const struct advisor *advisor, struct path_label label);
const char *advisor_cost(const struct advisor *advisor, int64_t duration_ns);

// " at `file:line`", or "" for null.
const char *advisor_at(const struct advisor *advisor, const char *location);

// " at `file:line`" if the traces say where the family's costliest member is defined, or "".
const char *advisor_family_location(const struct advisor *advisor, uint32_t family);

// Sets the advice's file and line to that place, if there is one.
void advisor_locate_family(const struct advisor *advisor, uint32_t family, struct advice *advice);

// Whether a template family is defined in a system header, which the project cannot change.
bool advisor_is_library_family(const struct advisor *advisor, uint32_t family);

// For each template family, whether it is a kernel that no other encloses. The caller frees it.
bool *advisor_outermost_kernels(const struct advisor *advisor);

// Whether a template family is compiled to machine code in device passes only.
bool advisor_is_kernel(const struct advisor *advisor, uint32_t family);

// Sets the item's file and line from a "file:line", which may be null.
void advisor_set_place(const struct advisor *advisor, struct advice *advice, const char *location);

// For one header that the project includes itself. Returns whether it gave advice.
bool advise_on_precompiling(struct advisor *advisor, uint32_t header);

void advise_on_code_growth(struct advisor *advisor);
void advise_on_duplicate_kernels(struct advisor *advisor);
void advise_on_kernel_axes(struct advisor *advisor);
void advise_on_unlaunched_kernels(struct advisor *advisor);
void advise_on_unity(struct advisor *advisor);
void advise_on_headers(struct advisor *advisor);
void advise_on_includes(struct advisor *advisor);
void advise_on_repeats(struct advisor *advisor);
void advise_on_recursion(struct advisor *advisor);
void advise_on_device_code(struct advisor *advisor);
void advise_on_jobs(struct advisor *advisor);
void advise_on_long_poles(struct advisor *advisor);
void advise_on_archs(struct advisor *advisor);
void advise_on_flags(struct advisor *advisor);
void advise_on_ptx(struct advisor *advisor);
void advise_on_idle_device_work(struct advisor *advisor);
void advise_on_nvcc(struct advisor *advisor);
