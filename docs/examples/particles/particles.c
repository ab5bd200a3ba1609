/* Particles fall for a second in AoSoA, on a GPU if there is one, and end up in an array of
 * structs. */
#include <fieldmark/fieldmark.h>

#include <stdio.h>

enum { POSITION, VELOCITY, COUNT = 100000, STEPS = 64 };

FM_ELEMENT_KERNEL(fall, float, it, dt, FM_UPDATES(POSITION, float, FM_ROWS(3)),
                  FM_UPDATES(VELOCITY, float, FM_ROWS(3))) {
  const float gravity[3] = {0, 0, -8};
  for (int c = 0; c < 3; c++) {
    const float velocity = FM_IN1(float, it, VELOCITY, it.index, c);
    FM_OUT1(float, it, POSITION, it.index, c) += *dt * (velocity + *dt * gravity[c] / 2);
    FM_OUT1(float, it, VELOCITY, it.index, c) = velocity + *dt * gravity[c];
  }
}

#ifndef __CUDACC__

static struct particle { float position[3], velocity[3]; } particles[COUNT];

static const fm_entry entries[] = {{.name = "position", .type = FM_F32, .rows = 3},
                                   {.name = "velocity", .type = FM_F32, .rows = 3}};

static fm_status simulate(fm_context *ctx, fm_field **fast, fm_field **structs) {
  fm_field_options tiled = FM_FIELD_OPTIONS, plain = FM_FIELD_OPTIONS;
  tiled.layout = FM_LAYOUT_AOSOA;
  plain.space = FM_SPACE_HOST;
  FM_TRY(fm_field_create(ctx, entries, 2, &tiled, fast));
  FM_TRY(fm_field_resize(*fast, COUNT));
  FM_TRY(fm_field_fill(*fast, (const void *[]){(float[]){0, 0, 10}, (float[]){1, 0, 0}}));
  for (int step = 0; step < STEPS; step++)
    FM_TRY(fm_field_launch(&fall, *fast, &(float){1.0F / STEPS}, sizeof(float)));
  FM_TRY(fm_field_wrap(ctx, entries, 2, &plain, particles, COUNT, structs));
  return fm_field_copy(*structs, *fast);
}

int main(void) {
  fm_context *ctx = NULL;
  fm_field *fast = NULL, *structs = NULL;
  fm_status status = fm_context_create(NULL, &ctx);
  if (status == FM_OK) status = simulate(ctx, &fast, &structs);
  const float *last = particles[COUNT - 1].position;
  if (status == FM_OK)
    printf("The last particle is at (%g, %g, %g).\n", last[0], last[1], last[2]);
  else
    fprintf(stderr, "%s\n", fm_error_message());
  fm_field_destroy(structs);
  fm_field_destroy(fast);
  fm_context_destroy(ctx);
  return status != FM_OK;
}

#endif
