#pragma once

// Runs `work(context)` on `count` threads at once, the caller's among them, and waits for all.
// It makes do with fewer when the system refuses more, so `work` must share out its own tasks.
void threads_run(int count, void (*work)(void *context), void *context);
