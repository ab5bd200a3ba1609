/* The trend of a noisy sequence: pieces that are level or drift, with a step between each two. */
#ifndef FMB_TREND_H
#define FMB_TREND_H

/* A drift needs this many values. Fewer cannot tell one from a step or two. */
enum { FMB_LEAST_DRIFT_VALUES = 5 };

typedef struct fmb_sequence {
  const double *x, *y; /* x rises */
  int count;
} fmb_sequence;

/* It is level up to the value `from`, linear from there to `to`, and level again after that. In a
 * piece without a drift, both are `first`. */
typedef struct fmb_piece {
  int first, last, from, to;
  double levels[2]; /* at `from` and at `to` */
  double squares;   /* of the values' distances from it */
} fmb_piece;

typedef struct fmb_noise {
  double deviation; /* of one value */
  double degrees;   /* of freedom of that estimate */
} fmb_noise;

/* From the differences of neighbours, on which a few steps and a drift have no effect. It needs
 * three values. */
fmb_noise fmb_sequence_noise(fmb_sequence sequence);

/* The slope of the least-squares line through the values from `first` on. */
double fmb_sequence_slope(fmb_sequence sequence, int first);

/* Splits the two or more values from `first` on where a rise fits them best. It returns the first
 * value after it, and gives the two means. */
int fmb_sequence_split(fmb_sequence sequence, int first, double levels[2]);

/* Fits pieces by penalised least squares, and returns how many. Each step and each drift has to
 * take `penalty` off the squares. `pieces` has room for one for each value. */
int fmb_trend_fit(fmb_sequence sequence, double penalty, fmb_piece *pieces);

#endif
