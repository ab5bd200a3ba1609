/* Prints the device that a context with the default options takes. */
#include <fieldmark/context.h>

#include <stdio.h>

int main(void) {
  fm_context *ctx;
  if (fm_context_create(NULL, &ctx) != FM_OK) {
    fprintf(stderr, "%s\n", fm_error_message());
    return 1;
  }
  printf("{\"device\": %d}\n", fm_context_device(ctx));
  fm_context_destroy(ctx);
  return 0;
}
