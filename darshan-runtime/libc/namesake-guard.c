/* Protects a program's own `getline` or `read` in a static link with the fixed --wrap options. `darshan cc`
 * selects the options for each link, and does not use this object.
 *
 * The object precedes libdarshan.a, so its indirect functions replace the weak wrappers. When the program
 * starts, each resolves to the wrapper if the real function is libc's, and otherwise to the real function. */
#include <stdbool.h>
#include <stdint.h>

extern char __executable_start[], _etext[];
void __libc_start_main(void);
/* Before glibc 2.34, libpthread.a defines some of the wrapped functions, and precedes libc.a. */
void __pthread_initialize_minimal(void) __attribute__((weak));

static inline bool is_at_or_after(uintptr_t function, uintptr_t marker)
{
    return marker >= (uintptr_t)__executable_start && function >= marker;
}

/* The linker places the members of libc's archives after the program's code, and the markers are in the first
 * members. A function outside the executable is assumed to be in the shared libc. */
static inline bool is_in_libc(uintptr_t function)
{
    return function < (uintptr_t)__executable_start || function >= (uintptr_t)_etext ||
           is_at_or_after(function, (uintptr_t)__libc_start_main) ||
           is_at_or_after(function, (uintptr_t)__pthread_initialize_minimal);
}

#define GUARD(name) \
    void __real_##name(void), drt_unguarded_##name(void); \
    __attribute__((used)) static void (*resolve_##name(void))(void) \
    { \
        return is_in_libc((uintptr_t)__real_##name) ? drt_unguarded_##name : __real_##name; \
    } \
    __asm__(".weak __wrap_" #name "; .type __wrap_" #name ", %gnu_indirect_function;" \
            ".set __wrap_" #name ", resolve_" #name);

#ifdef GUARDED_FUNCTIONS
GUARDED_FUNCTIONS
#endif
