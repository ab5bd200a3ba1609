#ifndef FMK_INTEGRATE_H
#define FMK_INTEGRATE_H

#include <fieldmark/element.h>

enum { FMK_MASS, FMK_POSITION, FMK_VELOCITY, FMK_FORCE, FMK_INERTIA };

/* Its argument is dt, as a float. */
FM_DECLARE_ELEMENT_KERNEL(fmk_integrate);

#endif
