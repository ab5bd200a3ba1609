/* What the build puts into the program: its suites and plots, and how it was built. */
#ifndef FMB_RESOURCES_H
#define FMB_RESOURCES_H

typedef struct fmb_resource {
  const char *name, *text;
} fmb_resource;

/* By file name, such as "quick.suite". A zeroed one ends the list. */
extern const fmb_resource fmb_resources[];

/* Keys and values for a result's context, likewise. */
extern const fmb_resource fmb_build_facts[];

/* NULL if there is none. */
const char *fmb_resource_text(const char *name);

#endif
