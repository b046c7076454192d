#pragma once

// Runs `work(context)` on `count` threads at once, the caller's among them, and waits for all.
// It uses fewer if the system refuses more, so `work` must take its tasks from a shared queue.
void threads_run(int count, void (*work)(void *context), void *context);
