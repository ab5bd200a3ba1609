/* A user's access pattern. For each element, the bits of the components that are read are folded
 * into s = 31 s + bits, entry by entry and column by column. Then s is added to the bits of every
 * component that is written. That is exact, and neither overflows nor depends on the types. */
#ifndef FMK_UPDATE_H
#define FMK_UPDATE_H

#include <fieldmark/element.h>

enum { FMK_MOST_COMPONENTS = 240 };

typedef struct fmk_component {
  uint8_t slot, size, row, column;
} fmk_component;

typedef struct fmk_update_args {
  int index_slot;       /* -1 to go in order */
  uint32_t read, write; /* a bit for each slot */
  int reads, writes;    /* or the same as a list, reads first */
  fmk_component component[FMK_MOST_COMPONENTS];
} fmk_update_args;

/* Loops over the entries, so each load waits for the one before. */
FM_DECLARE_ELEMENT_KERNEL(fmk_update_entries);

/* Works through the list with several loads in flight, as code written for one record would. */
FM_DECLARE_ELEMENT_KERNEL(fmk_update_components);

#endif
