// Something of the program's that lives as long as the graphs that hold it.
#pragma once

#include "graph_run/runtime/graph/graph.h"

// Appends a reference to each.
void user_objects_share(const user_object_list *objects, user_object_list *sharer);

// Gives up the references and frees the list. No destructor runs before `last_use` is done.
void user_objects_release(user_object_list *objects, struct ticket last_use);
