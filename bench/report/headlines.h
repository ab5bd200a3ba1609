/* The few figures that stand for a node's memory, arithmetic and links. */
#ifndef FMB_HEADLINES_H
#define FMB_HEADLINES_H

#include "hardware/survey.h"

typedef enum fmb_headline {
  FMB_MEMORY,
  FMB_ARITHMETIC,
  FMB_HOST_LINK,
  FMB_LINKS_WITHIN,
  FMB_LINKS_BETWEEN,
  FMB_HEADLINES
} fmb_headline;

extern const char *const fmb_headline_titles[FMB_HEADLINES];

/* Whether a figure is of the sort that may stand for it. */
bool fmb_headline_suits(fmb_headline headline, const fmb_figure *figure);

/* The one that does, with the others of its name that suit; NULL if there is none. */
const fmb_figure *fmb_headline_figure(const fmb_survey *survey, fmb_headline headline);

#endif
