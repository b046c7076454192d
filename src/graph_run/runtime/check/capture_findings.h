// The rules about stream capture. Each is about the present call.
#pragma once

#include "graph_run/runtime/graph/capture.h"

void report_illegal_capture(const struct capture *capture, const char *deed);
void report_unjoined_capture(const struct capture *capture, const struct node *last);
void report_empty_capture(const struct capture *capture);
