/* A case's steps and drifts, and which of them make the latest run worse. Costs are taken by their
 * logarithms, so that noise and changes are both relative. */
#include "compare/events.h"
#include "compare/trend.h"

#include <math.h>

enum {
  LEAST_TESTED = 4,   /* points from which their own scatter is the noise */
  LEAST_SETTLED = 10, /* points from which a change within that noise is taken for noise */
  NEWS_POINTS = 3,    /* of its own case, for which a step is current once it stands out */
  RECENT_POINTS = 10, /* within which it has to come to stand out */
  SPIKE_POINTS = 100, /* over which earlier spikes are counted */
  LEAST_TYPICAL = 5,  /* cases from which their noise says something of each other's */
  ENOUGH_DEGREES = 6, /* of freedom, up to which a case borrows from that */
  LEAST_SPIKES = 2    /* that make one more slow point doubtful */
};

/* No timing repeats more closely than this. It keeps rounding from making pieces. */
static const double LEAST_NOISE = 2e-4;

/* The points at which a case has a cost. */
typedef struct curve {
  const fmb_track *track;
  const fmb_reading **readings;
  fmb_sequence values; /* their points, and their logarithms less the first's */
  fmb_rule rule;
  const fmb_search *search;
  fmb_piece *pieces;
  int piece_count;
} curve;

/* What the runs within the points say of a point's noise. Lone runs have only their repetitions. */
static fmb_noise noise_within(const curve *c) {
  const int count = c->values.count;
  double squares = 0, degrees = 0, spreads = 0;
  for (int k = 0; k < count; k++) {
    const fmb_reading *reading = c->readings[k];
    squares += reading->runs.squares / reading->runs.count;
    degrees += reading->runs.count - 1;
    spreads += (double)reading->spread * reading->spread;
  }
  if (degrees > 0) return (fmb_noise){sqrt(squares / degrees), degrees};
  return (fmb_noise){sqrt(spreads / count), 0};
}

/* How much the cases differ in their change at the reading that is `age` before their last. */
static fmb_noise scatter_of_changes(const fmb_series *series, int age) {
  /* The median distance between two normal values, in standard deviations of one. */
  const double median_distance = 0.954;
  double *changes = fmb_must(calloc((size_t)series->track_count + 1, sizeof *changes));
  int count = 0;
  for (const fmb_track *t = series->tracks; t < series->tracks + series->track_count; t++) {
    const int k = t->count - 1 - age;
    if (k > 0 && t->at[k].cost > 0 && t->at[k - 1].cost > 0)
      changes[count++] = log(t->at[k].cost / t->at[k - 1].cost);
  }
  fmb_noise noise = {0};
  if (count >= LEAST_TYPICAL) {
    const double common = fmb_median(changes, count);
    for (int k = 0; k < count; k++) changes[k] = fabs(changes[k] - common);
    /* A median is worth about a third of its values. */
    noise = (fmb_noise){fmb_median(changes, count) / median_distance, count / 3.0};
  }
  free(changes);
  return noise;
}

/* That scatter is noise only if most cases kept their speed. One that is wider than timings usually
 * have is believed only if the point before had much the same. */
fmb_noise fmb_typical_noise(const fmb_series *series) {
  const double widest_usual = 0.2, most_growth = 3;
  const fmb_noise latest = scatter_of_changes(series, 0), earlier = scatter_of_changes(series, 1);
  const bool has_most_changed =
      latest.deviation > fmax(widest_usual, most_growth * earlier.deviation);
  return has_most_changed ? earlier : latest;
}

/* A short history says little of a case's own noise, so that is pooled with the other cases'. */
static fmb_noise noise_of(const curve *c) {
  const fmb_noise typical = c->search->typical, own = c->values.count >= LEAST_TESTED
                                                          ? fmb_sequence_noise(c->values)
                                                          : noise_within(c);
  const double borrowed = fmin(typical.degrees, ENOUGH_DEGREES - own.degrees);
  if (borrowed <= 0) return own;
  const double squares = own.degrees * own.deviation * own.deviation +
                         borrowed * typical.deviation * typical.deviation;
  return (fmb_noise){sqrt(squares / (own.degrees + borrowed)), own.degrees + borrowed};
}

/* What a step or a drift has to take off the squares: the square of Student's bound, corrected for
 * all the places at which one could be. Where nothing tells the noise, a step only has to exceed
 * the spread of the repetitions. */
static double penalty_of(const curve *c) {
  const fmb_noise noise = noise_of(c);
  const double alpha = c->search->alpha / (c->values.count - 1);
  const double bound = noise.degrees > 0 ? fmb_student_bound(alpha, noise.degrees) : 1;
  return pow(bound * fmax(noise.deviation, LEAST_NOISE), 2);
}

static void fit(curve *c) {
  c->pieces = fmb_must(calloc((size_t)c->values.count, sizeof *c->pieces));
  c->piece_count = fmb_trend_fit(c->values, penalty_of(c), c->pieces);
}

static bool is_past(const curve *c, double rise) {
  return fabs(expm1(rise)) > c->rule.threshold;
}

static bool is_slower(const curve *c, double rise) {
  return rise > 0 && is_past(c, rise);
}

static double rise_of(const fmb_piece *piece) {
  return piece->levels[1] - piece->levels[0];
}

static double slope_of(const curve *c, const fmb_piece *piece) {
  const double *x = c->values.x;
  return piece->from < piece->to ? rise_of(piece) / (x[piece->to] - x[piece->from]) : 0;
}

static double step_before(const fmb_piece *piece) {
  return piece->levels[0] - piece[-1].levels[1];
}

static bool is_lone(const fmb_piece *piece) {
  return piece->first == piece->last;
}

static fmb_event *add_change(fmb_search *search, const curve *c, fmb_event_kind kind, int before,
                             int after, const double levels[2]) {
  fmb_event *event =
      fmb_search_add(search, kind, c->track, c->readings[before], c->readings[after]);
  for (int k = 0; k < 2; k++) event->costs[k] = c->readings[0]->cost * exp(levels[k]);
  event->change = expm1(levels[1] - levels[0]);
  if (event->change > 0) event->waiver = c->rule.waiver;
  return event;
}

/* Whether the history had shown a step near this one before its last few points came. */
static bool was_known(const curve *c, const fmb_piece *piece) {
  curve earlier = *c;
  earlier.values.count -= NEWS_POINTS; /* at least two are left, as the step lies before them */
  fit(&earlier);
  bool is_known = false;
  for (int k = 1; k < earlier.piece_count; k++)
    is_known |= abs(earlier.pieces[k].first - piece->first) <= NEWS_POINTS &&
                step_before(&earlier.pieces[k]) > step_before(piece) / 2;
  free(earlier.pieces);
  return is_known;
}

static bool is_news(const curve *c, const fmb_piece *piece) {
  const int age = c->values.count - piece->first;
  return age <= NEWS_POINTS || (age <= RECENT_POINTS && !was_known(c, piece));
}

static double latest_level(const curve *c) {
  return c->pieces[c->piece_count - 1].levels[1];
}

/* Whether the step into a piece is news, and the latest level still has it. The return from one
 * lucky point is no slowdown. */
static bool is_current_step(const curve *c, const fmb_piece *piece) {
  double old_level = piece[-1].levels[1];
  if (piece - c->pieces >= 2 && is_lone(piece - 1))
    old_level = fmax(old_level, piece[-2].levels[1]);
  return is_slower(c, latest_level(c) - old_level) && is_news(c, piece);
}

/* Recent lone points that rose at least half as far, and fell back at once. */
static int spikes_like(const curve *c, double rise) {
  int spikes = 0;
  for (const fmb_piece *p = c->pieces + 1; p < c->pieces + c->piece_count - 1; p++)
    spikes += is_lone(p) && p->first >= c->values.count - SPIKE_POINTS &&
              step_before(p) > rise / 2 && -step_before(p + 1) > rise / 2;
  return spikes;
}

static void add_step(fmb_search *search, const curve *c, const fmb_piece *piece) {
  const double rise = step_before(piece);
  fmb_event *event = add_change(search, c, FMB_STEP, piece->first - 1, piece->first,
                                (double[]){piece[-1].levels[1], piece->levels[0]});
  for (int k = piece->first; k <= piece->last; k++) event->runs_after += c->readings[k]->runs.count;
  if (rise < 0 || !is_current_step(c, piece)) return;
  event->is_doubtful = piece->first == c->values.count - 1 && spikes_like(c, rise) >= LEAST_SPIKES;
  event->is_current = !event->is_doubtful;
}

/* Noise moves the fitted end of a drift back by a few points, so the latest points decide: those
 * since that end, and at least as many as the drift takes to cross the threshold. */
static bool goes_on(const curve *c, const fmb_piece *piece) {
  const double slope = slope_of(c, piece);
  const int count = c->values.count;
  if (piece->last < count - 1) return false;
  if (piece->to >= count - NEWS_POINTS) return true;
  const double crossing = log1p(c->rule.threshold) / slope;
  const int first = (int)fmax(piece->from, fmin(piece->to, count - 1 - crossing));
  return fmb_sequence_slope(c->values, first) > slope / 2;
}

/* A ramp, a step within the threshold, or several of those that add up. */
typedef struct move {
  int from, to;
  double levels[2];
  const fmb_piece *piece; /* of the last of them; NULL for no move */
  bool ends_in_ramp;
} move;

static double size_of(const move *m) {
  return m->levels[1] - m->levels[0];
}

/* Ends a move, and adds it as a drift if it is past the threshold. */
static void end_move(fmb_search *search, const curve *c, move *m) {
  if (m->piece && is_past(c, size_of(m))) {
    fmb_event *event = add_change(search, c, FMB_DRIFT, m->from, m->to, m->levels);
    event->rate = expm1(size_of(m) / (c->values.x[m->to] - c->values.x[m->from]));
    event->is_current = size_of(m) > 0 && is_slower(c, latest_level(c) - m->levels[0]) &&
                        (m->ends_in_ramp ? goes_on(c, m->piece) : is_news(c, m->piece));
  }
  *m = (move){0};
}

/* A move goes on to each new extreme, until the level turns back by half the threshold. After a
 * long rest it goes on only if it is both worth keeping and not yet a drift. */
static void follow(fmb_search *search, const curve *c, move *m, move next) {
  const double threshold = log1p(c->rule.threshold), so_far = fabs(size_of(m));
  const double progress = (next.levels[1] - m->levels[1]) * (size_of(m) > 0 ? 1 : -1);
  const bool has_rested = next.from - m->to > RECENT_POINTS;
  if (has_rested && (so_far < threshold / 10 || is_past(c, size_of(m)))) end_move(search, c, m);
  if (m->piece && progress < -fmin(so_far, threshold / 2)) {
    next.levels[0] = m->levels[1];
    if (!has_rested) next.from = m->to;
    end_move(search, c, m);
  }
  if (!m->piece)
    *m = next;
  else if (progress > 0)
    *m = (move){m->from, next.to, {m->levels[0], next.levels[1]}, next.piece, next.ends_in_ramp};
}

static void add_steps_and_drifts(fmb_search *search, const curve *c) {
  move m = {0};
  for (const fmb_piece *p = c->pieces; p < c->pieces + c->piece_count; p++) {
    if (p > c->pieces && is_past(c, step_before(p))) {
      end_move(search, c, &m);
      add_step(search, c, p);
    } else if (p > c->pieces) {
      follow(search, c, &m,
             (move){p->first - 1, p->first, {p[-1].levels[1], p->levels[0]}, p, false});
    }
    if (p->from < p->to)
      follow(search, c, &m, (move){p->from, p->to, {p->levels[0], p->levels[1]}, p, true});
  }
  end_move(search, c, &m);
}

/* A few points say so little of the noise that even a large step may not stand out from it. */
static void add_doubt(fmb_search *search, const curve *c) {
  const fmb_piece *piece = &c->pieces[c->piece_count - 1];
  if (c->values.count >= LEAST_SETTLED) return;
  if (is_lone(piece) || piece->from < piece->to) return;
  double levels[2];
  const int first = fmb_sequence_split(c->values, piece->first, levels);
  if (!is_slower(c, levels[1] - levels[0])) return;
  fmb_event *event = add_change(search, c, FMB_STEP, first - 1, first, levels);
  for (int k = first; k <= piece->last; k++) event->runs_after += c->readings[k]->runs.count;
  event->is_doubtful = true;
}

void fmb_search_changes(fmb_search *search, const fmb_track *track, fmb_rule rule) {
  const size_t most = (size_t)track->count;
  double *x = fmb_must(calloc(most, sizeof *x)), *y = fmb_must(calloc(most, sizeof *y));
  curve c = {.track = track,
             .readings = fmb_must(calloc(most, sizeof(fmb_reading *))),
             .values = {x, y, 0},
             .rule = rule,
             .search = search};
  for (const fmb_reading *reading = track->at; reading < track->at + track->count; reading++) {
    if (!(reading->cost > 0)) continue;
    const int k = c.values.count++;
    c.readings[k] = reading;
    x[k] = reading->point;
    y[k] = log(reading->cost / c.readings[0]->cost);
  }
  if (c.values.count > 1) {
    fit(&c);
    add_steps_and_drifts(search, &c);
    add_doubt(search, &c);
  }
  free(c.pieces);
  free(c.readings);
  free(x);
  free(y);
}
