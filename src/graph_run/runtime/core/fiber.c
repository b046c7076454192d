#include "graph_run/runtime/core/fiber.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "common/base/memory.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/common_interface_defs.h>
#define USES_ASAN
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define USES_TSAN
#endif

enum {
    GUARD_BYTES = 4096,
    MAX_GUARDS = 8192, // each guard page is a mapping, and Linux limits those
    SAVED_REGISTERS = 6,
};

void fiber_swap_stacks(void **saved, void *next);

__asm__(".text\n"
        ".hidden fiber_swap_stacks\n"
        ".globl fiber_swap_stacks\n"
        ".type fiber_swap_stacks, @function\n"
        "fiber_swap_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".size fiber_swap_stacks, . - fiber_swap_stacks\n");

char *fiber_reserve_stacks(size_t count)
{
    char *stacks = mmap(NULL, count * FIBER_STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED)
        memory_exhausted();
    madvise(stacks, count * FIBER_STACK_BYTES, MADV_NOHUGEPAGE);
    return stacks;
}

void fiber_create(struct fiber *fiber, char *stacks, size_t number, void (*start)(void))
{
    static atomic_uint guard_count;
    char *bottom = stacks + number * FIBER_STACK_BYTES;
    if (guard_count++ < MAX_GUARDS)
        mprotect(bottom, GUARD_BYTES, PROT_NONE);
    // Stagger the stack tops. At equal offsets they would all fall into the same few cache sets.
    uintptr_t *top = (uintptr_t *)(bottom + FIBER_STACK_BYTES - number % 128 * 320);
    *--top = 0; // where `start` would return to
    *--top = (uintptr_t)start;
    *fiber = (struct fiber){top - SAVED_REGISTERS, bottom, FIBER_STACK_BYTES, NULL};
#ifdef USES_TSAN
    fiber->sanitizer_state = __tsan_create_fiber(0);
#endif
}

#ifdef USES_ASAN
static _Thread_local struct fiber *previous;
#endif

void fiber_started(void)
{
#ifdef USES_ASAN
    __sanitizer_finish_switch_fiber(NULL, &previous->bottom, &previous->size);
#endif
}

void fiber_switch(struct fiber *from, struct fiber *to)
{
    void *next = to->stack_pointer;
#ifdef USES_ASAN
    previous = from;
    __sanitizer_start_switch_fiber(&from->sanitizer_state, to->bottom, to->size);
#elif defined(USES_TSAN)
    from->sanitizer_state = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->sanitizer_state, 0);
#endif
    fiber_swap_stacks(&from->stack_pointer, next);
#ifdef USES_ASAN
    __sanitizer_finish_switch_fiber(from->sanitizer_state, &previous->bottom, &previous->size);
#endif
}
