#ifndef FMI_FAULT_H
#define FMI_FAULT_H

#include <fieldmark/detail/slot.h>

/* Puts a bad access of queued work into words, as this thread's message. */
void fmi_fault_describe(const fm_fault *fault);

#endif
