/* The CPU's model. */
#ifndef FMB_CPU_H
#define FMB_CPU_H

/* That of the first core in a file like /proc/cpuinfo, to be freed; NULL if it tells none. */
char *fmb_cpu_model(const char *cpuinfo);

#endif
