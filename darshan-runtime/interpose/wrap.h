/* Macros that define wrappers, so that one source serves LD_PRELOAD, dynamic linking and `ld --wrap`:
 *
 *     WRAPPER(int, fsync, (int fd)) { ... REAL(fsync)(fd) ... }
 *
 * A wrapper gets its symbol name from an assembler label. It is therefore not affected by what libc's headers
 * attach to the same C name: inline definitions, redirections and nonnull attributes. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_WRAP_H
#define DARSHAN_RUNTIME_INTERPOSE_WRAP_H

#include "darshan-runtime/interpose/attributes.h"
#include "darshan-runtime/interpose/symbols.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define UNPARENTHESIZE(...) __VA_ARGS__

#ifdef DRT_STATIC

#define DRT_SYMBOL_PREFIX "__wrap_"
/* Wrappers are weak, because a program may define its own __wrap_ function, for example as a mock. */
#define DRT_WRAPPER_LINKAGE __attribute__((weak))
/* libc/namesake-guard.c replaces the weak symbol, and reaches the wrapper through this alias. */
#define DRT_DECLARE_ALIAS(type, name, parameters) \
    type drt_unguarded_##name parameters __attribute__((alias("__wrap_" #name)));
#define DECLARE_LAZY_REAL(type, name, parameters) \
    extern type drt_real_##name parameters __asm__("__real_" #name)
#define DECLARE_REAL DECLARE_LAZY_REAL
#define DEFINE_LAZY_WRAPPER DEFINE_WRAPPER
#define REAL(name) drt_real_##name
#define REAL_IS_RESOLVED(name) true

#else

#define DRT_SYMBOL_PREFIX ""
#define DRT_WRAPPER_LINKAGE
#define DRT_DECLARE_ALIAS(type, name, parameters)
#define DECLARE_TABLE_ENTRY(table, alignment, type, name, parameters) \
    typedef type drt_type_##name parameters; \
    _Static_assert(sizeof #name <= sizeof(struct table) - sizeof(void *), #name " is too long for " #table); \
    static struct table drt_symbol_##name \
        __attribute__((section(#table "s"), used, aligned(alignment))) = {NULL, #name}
/* Declares a function of libc. */
#define DECLARE_REAL(type, name, parameters) DECLARE_TABLE_ENTRY(drt_symbol, 32, type, name, parameters)
/* Declares a function of another library, which may be absent or loaded later. See libraries.h. */
#define DECLARE_LAZY_REAL(type, name, parameters) \
    DECLARE_TABLE_ENTRY(drt_lazy_symbol, 16, type, name, parameters)
/* The wrapper is not exported. Its entry is written in assembly, because an address would need a relocation.
 */
#define DEFINE_LAZY_WRAPPER(type, name, parameters) \
    __asm__(".pushsection drt_lazy_wrappers, \"a\"; .balign 16; 0: .long drt_wrap_" #name " - 0b;" \
            ".asciz \"" #name "\"; .org 0b + 48; .popsection"); \
    HIDDEN __attribute__((used)) type drt_wrap_##name parameters; \
    type drt_wrap_##name parameters
#define REAL(name) \
    ((drt_type_##name *)(likely(drt_symbol_##name.address) \
                             ? drt_symbol_##name.address \
                             : drt_resolve_symbol(&drt_symbol_##name.address)))
#define REAL_IS_RESOLVED(name) (drt_symbol_##name.address != NULL)

#endif

/* Defines a wrapper without declaring REAL(name), for one that forwards to another function, like printf. */
#define DEFINE_WRAPPER(type, name, parameters) \
    EXPORTED DRT_WRAPPER_LINKAGE type drt_wrap_##name parameters __asm__(DRT_SYMBOL_PREFIX #name); \
    DRT_DECLARE_ALIAS(type, name, parameters) \
    type drt_wrap_##name parameters

#define WRAPPER(type, name, parameters) \
    DECLARE_REAL(type, name, parameters); \
    DEFINE_WRAPPER(type, name, parameters)
#define LAZY_WRAPPER(type, name, parameters) \
    DECLARE_LAZY_REAL(type, name, parameters); \
    DEFINE_LAZY_WRAPPER(type, name, parameters)

/* Defines the wrapper of a variadic function whose last named parameter is `format`. It forwards to the
 * wrapper of `va_list_name`. */
#define VARIADIC_WRAPPER(name, va_list_name, parameters, arguments) \
    DEFINE_WRAPPER(int, name, (UNPARENTHESIZE parameters, ...)) \
    { \
        va_list list; \
        va_start(list, format); \
        int result = drt_wrap_##va_list_name(UNPARENTHESIZE arguments, list); \
        va_end(list); \
        return result; \
    }

#endif
