/* Iterates over the ELF objects of the process, and tracks which of them are new. */
#ifndef DARSHAN_RUNTIME_INTERPOSE_LOADED_OBJECTS_H
#define DARSHAN_RUNTIME_INTERPOSE_LOADED_OBJECTS_H

#include "darshan-runtime/interpose/elf-object.h"

/* Returns true to stop the iteration. No object is loaded or unloaded while it runs. */
typedef bool drt_object_visitor(const struct drt_elf_object *object, void *context);

/* Both functions visit in load order, and return whether `visit` stopped the iteration. */
bool drt_visit_objects(drt_object_visitor *visit, void *context);
bool drt_visit_new_objects(drt_object_visitor *visit, void *context);

/* If `initializer` is an address in an object that was loaded since the last successful call, selects all
 * such objects for drt_visit_new_objects and returns true. The selection can include some older objects.
 *
 * The caller is then running that object's initialization. All new objects are therefore relocated, and
 * either the process has one thread or this thread holds dlopen's lock. */
bool drt_select_new_objects(const void *initializer);

/* Returns libdarshan.so itself. */
const struct drt_elf_object *drt_get_runtime_object(void);

#endif
