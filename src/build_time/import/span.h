// A compiler's event, boiled down to what the analysis needs.
#pragma once

#include "common/base/names.h"
#include "common/base/vec.h"

enum span_kind {
    SPAN_IGNORED, // only counted

    // The front end's
    SPAN_CLASS_TEMPLATE,
    SPAN_FUNCTION_TEMPLATE,
    SPAN_HEADER,
    SPAN_HEADER_BEGIN,
    SPAN_HEADER_END,
    SPAN_IR,

    // The back end's. Of two with the same start and end, the later kind encloses the earlier.
    SPAN_PASS,
    SPAN_PASS_MANAGER,
    SPAN_FUNCTION_CODEGEN,
    SPAN_MODULE,
    SPAN_OPTIMIZER,
    SPAN_CODEGEN,
    SPAN_BACKEND,
    SPAN_FRONTEND,

    // Those that need no place in a tree
    SPAN_COMPILER,
    SPAN_LINKER,
    SPAN_PTXAS_FUNCTION,

    // Rows that sum up the spans of one name, those under the granularity too
    SPAN_TOTAL_CLASS_TEMPLATE,
    SPAN_TOTAL_FUNCTION_TEMPLATE,
    SPAN_TOTAL_HEADER,
    SPAN_TOTAL_COMPILER,
    SPAN_TOTAL_LTO,
    SPAN_TOTAL_LTO_OPTIMIZER,
    SPAN_TOTAL_OTHER,

    SPAN_PROCESS_NAME,
    SPAN_THREAD_NAME,
    SPAN_MALFORMED, // start_ns is its offset in the file
    SPAN_KIND_COUNT,
};

struct span {
    int64_t start_ns, end_ns;
    uint32_t pid, tid;
    name_id name; // of the template, header, LLVM pass, module, process or thread
    union {
        name_id function; // the symbol that a back-end span worked on, if it says
        name_id place;    // "file:line" of a template, if it says
        uint32_t count;   // of the spans that a total sums up
    };
    uint8_t kind;    // enum span_kind
    uint8_t targets; // of enum llvm_target
};

typedef VEC(struct span) span_list;

// Sorts so that a span follows all that it encloses. The order depends on nothing but the spans
// themselves, so a file whose events were shuffled gives the same trees.
void spans_sort_children_first(span_list *spans, const struct names *names);
