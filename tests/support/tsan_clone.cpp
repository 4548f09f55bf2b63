// QProcess starts a child that shares this process's memory. ThreadSanitizer takes every clone for a fork, resets its
// own state in the child, and then aborts in the parent. So under it the child gets a copy of the memory.

#ifdef __SANITIZE_THREAD__

#include <sched.h>

extern "C" int __interceptor_clone(int (*body)(void*), void* stack, int flags, void* argument, int* parent, void* tls,
                                   int* child);

extern "C" [[gnu::visibility("default")]] int cloneAsFork(int (*body)(void*), void* stack, int flags, void* argument,
                                                          int* parent, void* tls, int* child) __asm__("clone");

int cloneAsFork(int (*body)(void*), void* stack, int flags, void* argument, int* parent, void* tls, int* child) {
    return __interceptor_clone(body, stack, flags & ~(CLONE_VM | CLONE_VFORK), argument, parent, tls, child);
}

#endif
