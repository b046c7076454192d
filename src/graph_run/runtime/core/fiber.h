// Fibers: stacks that one thread switches between.
#pragma once

#include <stddef.h>

enum {
    FIBER_STACK_BYTES = 256 << 10, // a GPU gives a thread at most 128 KiB
};

// A zeroed fiber represents the thread's own stack.
struct fiber {
    void *stack_pointer;
    const void *bottom;
    size_t size;
    void *sanitizer_state;
};

// Reserves address space for `count` stacks, which use memory only as they grow.
char *fiber_reserve_stacks(size_t count);

// Sets up a fiber on stack `number`. `start` must call fiber_started first, and never return.
void fiber_create(struct fiber *fiber, char *stacks, size_t number, void (*start)(void));
void fiber_started(void);

void fiber_switch(struct fiber *from, struct fiber *to);
