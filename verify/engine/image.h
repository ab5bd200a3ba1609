/* An image is a host copy of a block. */
#ifndef FMV_IMAGE_H
#define FMV_IMAGE_H

#include <stdint.h>

void fmv_image_paint(char *image, int64_t bytes, uint8_t poison);

/* The offset of the first byte that is not the poison, or `bytes`. */
int64_t fmv_image_first_stain(const char *image, int64_t bytes, uint8_t poison);

#endif
