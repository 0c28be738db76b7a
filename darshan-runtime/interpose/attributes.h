/* Short names for the compiler attributes and branch hints that the runtime uses. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_ATTRIBUTES_H
#define DARSHAN_RUNTIME_INTERPOSE_ATTRIBUTES_H

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
/* Marks a rarely called function. The compiler also moves the branches that call it out of the hot code. */
#define COLD __attribute__((noinline, cold))
/* Inlines every callee that is not marked NOINLINE. With link-time optimization, this works across files. */
#define FLATTEN __attribute__((flatten))
#define EXPORTED __attribute__((visibility("default")))
/* Lets other files access a variable without an indirection through the global offset table. */
#define HIDDEN __attribute__((visibility("hidden")))

#endif
