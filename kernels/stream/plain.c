#include "stream/stream.h"

enum { OUT, A, B };

FM_ELEMENT_KERNEL(fmk_stream_element, fmk_stream_job, it, job) {
#define APPLY(T, W, WIDEN, NARROW)                                                                 \
  FM_OUT(T, it, OUT, it.index) = NARROW(FMK_STREAM_VALUE(                                          \
      job->op, W, WIDEN(FM_IN(T, it, A, it.index)), WIDEN(FM_IN(T, it, B, it.index))))
  FMK_STREAM_DISPATCH(job->type, APPLY);
}
