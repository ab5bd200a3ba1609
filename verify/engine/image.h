/* An image is a host copy of a block. */
#ifndef FMV_IMAGE_H
#define FMV_IMAGE_H

#include "engine/arena.h"

void fmv_image_paint(char *image, int64_t bytes, uint8_t poison);

/* The offset of the first byte that is not the poison, or `bytes`. */
int64_t fmv_image_first_stain(const char *image, int64_t bytes, uint8_t poison);

/* Copies a block to its image, or back, and waits until that is done. */
fm_status fmv_image_download(fmv_arena *arena, const fmv_block *block, char *image);
fm_status fmv_image_upload(fmv_arena *arena, const fmv_block *block, const char *image);

/* Likewise from host memory to any of the device's. */
fm_status fmv_image_send(fmv_arena *arena, void *device, const void *host, int64_t bytes);

#endif
