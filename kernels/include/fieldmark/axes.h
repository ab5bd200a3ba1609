/* The axes of the catalogue's grid and sparse families, for kernels of one's own too.
 * docs/kernels.md says what they mean. `exchanges` is whether `verify` should try more than one
 * transport. */
#ifndef FIELDMARK_AXES_H
#define FIELDMARK_AXES_H

#include <fieldmark/case.h>

/* Only `auto` and `staged` work on every machine, so `verify` takes the others when asked. */
#define FM_TRANSPORT_AXIS(exchanges)                                                               \
  {                                                                                                \
    .name = "transport", .default_value = "auto", .choices = "auto,staged,direct,ipc,nccl",        \
    .awkward = (exchanges) ? "auto,staged" : "auto"                                                \
  }

#define FM_SPLIT_AXIS(axis, split)                                                                 \
  {                                                                                                \
    .name = (axis), .kind = FM_AXIS_SHAPE, .default_value = (split),                               \
    .choices = "auto,slabs,pencils,boxes", .awkward = "all,3x1x2"                                  \
  }

#define FM_PATCHES_AXIS(axis)                                                                      \
  { .name = (axis), .kind = FM_AXIS_COUNT, .default_value = "1", .awkward = "1,6" }

#define FM_GRID_LAYOUT_AXIS(axis)                                                                  \
  { .name = (axis), .kind = FM_AXIS_LAYOUT, .default_value = "soa", .awkward = "all,aosoa2" }

#define FM_PLACEMENT_AXIS                                                                          \
  {                                                                                                \
    .name = "placement", .default_value = "packed", .choices = "packed,spread",                    \
    .awkward = "packed"                                                                            \
  }

#define FM_SCALING_AXIS                                                                            \
  {                                                                                                \
    .name = "scaling", .default_value = "strong", .choices = "strong,weak,cubic",                  \
    .awkward = "strong,weak"                                                                       \
  }

#define FM_STEPS_AXIS(steps)                                                                       \
  { .name = "steps", .kind = FM_AXIS_COUNT, .default_value = (steps), .awkward = "1,2,5" }

/* For a sparse grid or a matrix. With `weak`, each rank adds a copy of it. */
#define FM_REPEAT_AXIS                                                                             \
  { .name = "scaling", .hidden_at_default = 1, .default_value = "strong", .choices = "strong,weak" }

#define FM_FUSE_AXIS(is_hidden)                                                                    \
  {                                                                                                \
    .name = "fuse", .kind = FM_AXIS_COUNT, .hidden_at_default = (is_hidden), .default_value = "1", \
    .awkward = "1,2,auto", .choices = "auto"                                                       \
  }

#define FM_FLOAT_TYPES "f32,f64,f16,bf16"

/* Awkward shapes of any dimensions, and of three. */
#define FM_ANY_SHAPES "13x10x37,3x1x2,1x67x9,45x131,2x3,1031,3"
#define FM_SOLID_SHAPES "13x10x37,3x1x2,1x67x9,9x35x140"

/* `shapes` and `types` are the awkward values beside those defaults. */
#define FM_GRID_AXES(shape, shapes, type, types, exchanges)                                        \
  {.name = "shape", .kind = FM_AXIS_SHAPE, .default_value = (shape), .awkward = (shapes)},         \
      {.name = "type", .kind = FM_AXIS_TYPE, .default_value = (type), .awkward = (types)},         \
      FM_SPLIT_AXIS("split", "auto"), FM_PATCHES_AXIS("patches"),                                  \
      {.name = "boundary", .default_value = "periodic", .choices = "periodic,fixed"},              \
      FM_TRANSPORT_AXIS(exchanges),                                                                \
      {.name = "overlap", .default_value = "on", .choices = "on,off"}, FM_PLACEMENT_AXIS,          \
      FM_SCALING_AXIS

#define FM_SPARSE_DOMAINS "box,shell,porous"

#define FM_SPARSE_AXES(shape, type, exchanges)                                                     \
  {.name = "shape",                                                                                \
   .kind = FM_AXIS_SHAPE,                                                                          \
   .default_value = (shape),                                                                       \
   .awkward = "27x18x37,3x1x9,45x70,700"},                                                         \
      {.name = "type", .kind = FM_AXIS_TYPE, .default_value = (type), .awkward = FM_FLOAT_TYPES},  \
      {.name = "domain",                                                                           \
       .kind = FM_AXIS_FILE,                                                                       \
       .default_value = "box",                                                                     \
       .choices = FM_SPARSE_DOMAINS},                                                              \
      {.name = "inner", .kind = FM_AXIS_COUNT, .default_value = "200", .awkward = "4"},            \
      {.name = "outer", .kind = FM_AXIS_COUNT, .default_value = "208", .awkward = "14"},           \
      {.name = "fill", .kind = FM_AXIS_COUNT, .default_value = "30", .awkward = "30"},             \
      {.name = "block",                                                                            \
       .kind = FM_AXIS_COUNT,                                                                      \
       .default_value = "auto",                                                                    \
       .choices = "auto",                                                                          \
       .awkward = "auto,2,16"},                                                                    \
      {.name = "layout",                                                                           \
       .kind = FM_AXIS_LAYOUT,                                                                     \
       .default_value = "soa",                                                                     \
       .awkward = "soa,aos,aosoa"},                                                                \
      FM_PATCHES_AXIS("patches"),                                                                  \
      {.name = "boundary", .default_value = "fixed", .choices = "fixed,periodic"},                 \
      FM_TRANSPORT_AXIS(exchanges)

#endif
