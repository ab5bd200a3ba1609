/* The `context` of a result file: the machine, the build and the run. */
#ifndef FMB_CONTEXT_H
#define FMB_CONTEXT_H

#include "machine/machine.h"

#include <jansson.h>

enum { FMB_FORMAT = 1 };

/* `has_own_kernels` is whether the program's list is another than the catalogue. `commit` takes the
 * place of the program's own, unless it is NULL. */
json_t *fmb_context_json(const fmb_machine *machine, const char *program, bool has_own_kernels,
                         const char *commit);

/* A digest or a checksum as it is stored: 16 hexadecimal digits. */
json_t *fmb_json_digest(uint64_t digest);

/* Calls `line` with a label and a text for each fact that a person would look for. Only the text
 * comes from the context. */
void fmb_context_describe(const json_t *context,
                          void (*line)(void *user, const char *label, const char *text),
                          void *user);

/* The key under which a context says why a GPU that was present was not used. */
#define FMB_UNUSED_GPU "unused_gpu"

/* The key under which a context holds FIELDMARK_TRANSPORT, if that is set. */
#define FMB_TRANSPORT_OVERRIDE "transport_override"

/* Adds the environment variables that change what a case does. */
void fmb_context_add_environment(json_t *context);

#endif
