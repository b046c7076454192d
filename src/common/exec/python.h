// Python holds its output back when that is not a terminal, and loses it if it then aborts.
#pragma once

#include <stdbool.h>

#include "common/base/vec.h"

#define PYTHON_UNBUFFERED "PYTHONUNBUFFERED"

// Whether a command runs Python, as far as its words and the first line of its program say.
bool python_is_meant(const string_list *command);
