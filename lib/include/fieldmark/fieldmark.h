/* All of libfieldmark. */
#ifndef FIELDMARK_FIELDMARK_H
#define FIELDMARK_FIELDMARK_H

#include <fieldmark/buffer.h>
#include <fieldmark/collection.h>
#include <fieldmark/context.h>
#include <fieldmark/copy.h>
#include <fieldmark/decomposition.h>
#include <fieldmark/dlpack.h>
#include <fieldmark/element.h>
#include <fieldmark/field.h>
#include <fieldmark/gather.h>
#include <fieldmark/memory.h>
#include <fieldmark/npy.h>
#include <fieldmark/reduce.h>
#include <fieldmark/scalar.h>
#include <fieldmark/view.h>

#endif
