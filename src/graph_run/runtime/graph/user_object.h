// User objects: resources of the program that live as long as the graphs that retain them.
#pragma once

#include "graph_run/runtime/graph/graph.h"

// Retains each object, and appends it to `sharer`.
void user_objects_share(const user_object_list *objects, user_object_list *sharer);

// Releases the references and frees the list. No destructor runs before `last_use` is done.
void user_objects_release(user_object_list *objects, struct queue_ticket last_use);
