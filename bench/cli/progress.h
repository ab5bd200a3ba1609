/* Progress on standard error. */
#ifndef FMB_PROGRESS_H
#define FMB_PROGRESS_H

/* A terminal gets one line that is rewritten; a log gets a line now and then. */
void fmb_progress_show(int done, int total, const char *name);

/* Takes the line away before something else is printed. */
void fmb_progress_hide(void);

#endif
