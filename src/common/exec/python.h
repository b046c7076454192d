// Python buffers its output when that is not a terminal, and loses it if it then aborts.
#pragma once

#include <stdbool.h>

#include "common/base/vec.h"

#define PYTHON_UNBUFFERED "PYTHONUNBUFFERED"

// Whether a command runs Python, judging by its arguments and its program's shebang line.
bool python_is_run_by(const string_list *command);
