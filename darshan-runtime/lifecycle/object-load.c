/* Examines each group of objects that the loader adds to the process, at start-up and in dlopen.
 *
 * The start-up code of every shared object and program calls __gmon_start__, if any object defines it. That
 * happens after the whole group has been relocated, and before its constructors run. A wrapper of dlopen
 * would be too late for those constructors, and would change the search path, which depends on dlopen's
 * caller. */
#include "darshan-runtime/interpose/libraries.h"
#include "darshan-runtime/interpose/loaded-objects.h"
#include "darshan-runtime/interpose/namesakes.h"
#include "darshan-runtime/interpose/redirect.h"
#include "darshan-runtime/interpose/wrap.h"
#include "darshan-runtime/libc/threads.h"
#include "darshan-runtime/process/sandbox.h"
#include "darshan-runtime/process/startup.h"

#include <errno.h>

DECLARE_REAL(void, __gmon_start__, (void));
EXPORTED void drt_wrap___gmon_start__(void) __asm__("__gmon_start__");

/* A program that is built for gprof exports its own __gmon_start__, which would take precedence. */
static bool redirect_program_hook(const struct drt_elf_object *program, void *context)
{
    void *hook = drt_elf_find_address(program, "__gmon_start__");
    (void)context;
    if (hook && drt_begin_redirection(program)) {
        drt_symbol___gmon_start__.address = hook;
        drt_redirect_function(program, "__gmon_start__", drt_wrap___gmon_start__);
        drt_end_redirection(program);
    }
    return true;
}

static void examine_new_objects(const void *initializer)
{
    static bool has_examined_program;
    if (!drt_select_new_objects(initializer))
        return;
    int saved_errno = errno;
    drt_resolve_libc_symbols();
    if (!has_examined_program) {
        has_examined_program = true;
        drt_visit_objects(redirect_program_hook, NULL);
    }
    drt_update_thread_functions();
    drt_hide_conflicting_exports();
    /* The initialization can be deferred until MPI_Init, which must then be attached already. */
    if (drt_init_runtime() || !(drt_is_disabled() || drt_has_stopped))
        drt_recognize_new_libraries();
    errno = saved_errno;
}

/* An object that does not depend on libc can be initialized before libc has set the program's name. */
void drt_wrap___gmon_start__(void)
{
    if (program_invocation_name && *program_invocation_name)
        examine_new_objects(__builtin_return_address(0));
    if (REAL_IS_RESOLVED(__gmon_start__))
        REAL(__gmon_start__)();
}

/* The __gmon_start__ of a program that is built for gprof calls this function. */
WRAPPER(void, __monstartup, (unsigned long start, unsigned long end))
{
    examine_new_objects(__builtin_return_address(0));
    REAL(__monstartup)(start, end);
}

/* The start-up code of some architectures does not call __gmon_start__. */
__attribute__((constructor)) static void examine_initial_objects(void)
{
    examine_new_objects(examine_initial_objects);
}
