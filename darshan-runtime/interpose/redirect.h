/* Changes where a library's functions lead, by editing its dynamic symbol table in memory. The loader then
 * binds each later reference, including lazy ones and dlsym, by its own rules of scope and version. The
 * references that the new objects have bound already are rewritten.
 *
 * These functions may be called only after drt_select_new_objects has returned true. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_REDIRECT_H
#define DARSHAN_RUNTIME_INTERPOSE_REDIRECT_H

#include "darshan-runtime/interpose/elf-object.h"

/* Makes the symbol table of `library` writable. Returns false if that is refused; the library is then
 * unchanged, and drt_end_redirection is not called. */
bool drt_begin_redirection(const struct drt_elf_object *library);
/* Makes the default version of the function `name` lead to `replacement`. Returns false if the library does
 * not define that function. */
bool drt_redirect_function(const struct drt_elf_object *library, const char *name, void *replacement);
/* Hides the definition `symbol` from the loader. Its references lead to the definition that they would have
 * been bound to without it, or to null. */
void drt_hide_function(const struct drt_elf_object *library, Elf64_Sym *symbol);
void drt_end_redirection(const struct drt_elf_object *library);

#endif
