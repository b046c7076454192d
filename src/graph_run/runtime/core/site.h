// Places in the program, as return addresses. kernkit finds their source lines afterwards.
// Safe across threads. Without a journal every site is NO_SITE, and costs nothing.
#pragma once

#include "common/base/buffer.h"
#include "graph_run/runtime/core/hip.h"

typedef uint32_t site_id;

#define NO_SITE ((site_id)0)

// Where the present call came from. A deep site has the callers' callers too, which is slower, but
// finds the program's own line behind a helper of HIP's headers.
site_id site_of_call(bool is_deep);

// The same for a return address on this thread's stack: alone, and deep.
site_id site_at(void *return_address);
site_id site_above(void *return_address);

// Appends the site's record for the journal, unless it was given before.
void site_put_record(site_id id, struct buffer *out);
