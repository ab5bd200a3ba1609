#include "view/solve.h"

#include "core/arithmetic.h"

enum { MOST_VISITS = 20000 };

/* Terms with distinct positive strides, smallest first. `reach` and `common` are the largest sum
 * and the greatest common divisor of the terms up to and including each. */
typedef struct search {
  int count, visits;
  struct {
    int64_t stride, most, reach, common, x;
  } term[FMI_MAX_TERMS];
} search;

void fmi_sum_add(fmi_sum *sum, int64_t stride, int64_t most) {
  sum->stride[sum->count] = stride;
  sum->most[sum->count++] = most;
}

static int64_t gcd(int64_t a, int64_t b) {
  return b ? gcd(b, a % b) : a;
}

static void insert(search *s, int64_t stride, int64_t most) {
  int at = 0;
  while (at < s->count && s->term[at].stride < stride) at++;
  if (at == s->count || s->term[at].stride != stride) {
    for (int k = s->count++; k > at; k--) s->term[k] = s->term[k - 1];
    s->term[at].stride = stride;
    s->term[at].most = 0;
  }
  s->term[at].most += most;
}

static fmi_answer descend(search *s, int k, int64_t low, int64_t high) {
  low = fmi_max(low, 0);
  if (low > high) return FMI_NO;
  if (k < 0) return low == 0 ? FMI_YES : FMI_NO;
  if (fmi_round_up(low, s->term[k].common) > high) return FMI_NO;
  int64_t stride = s->term[k].stride, below = k ? s->term[k - 1].reach : 0;
  int64_t least = fmi_ceil_div(fmi_max(low - below, 0), stride);
  for (int64_t x = fmi_min(high / stride, s->term[k].most); x >= least; x--) {
    if (++s->visits > MOST_VISITS) return FMI_UNKNOWN;
    s->term[k].x = x;
    fmi_answer answer = descend(s, k - 1, low - x * stride, high - x * stride);
    if (answer != FMI_NO) return answer;
  }
  return FMI_NO;
}

/* Shares each merged term's value out among the caller's terms of that stride. */
static void unmerge(search *s, const fmi_sum *sum, int64_t *x) {
  for (int k = 0; k < sum->count; k++) {
    x[k] = 0;
    for (int at = 0; at < s->count; at++) {
      if (s->term[at].stride != fmi_abs(sum->stride[k])) continue;
      x[k] = fmi_min(s->term[at].x, sum->most[k]);
      s->term[at].x -= x[k];
    }
    if (sum->stride[k] < 0) x[k] = sum->most[k] - x[k];
  }
}

fmi_answer fmi_solve(const fmi_sum *sum, int64_t low, int64_t high, int64_t *x) {
  search s = {0};
  for (int k = 0; k < sum->count; k++) {
    if (sum->stride[k] == 0 || sum->most[k] == 0) continue;
    insert(&s, fmi_abs(sum->stride[k]), sum->most[k]);
    if (sum->stride[k] < 0) { /* count that term down from its other end */
      low -= sum->stride[k] * sum->most[k];
      high -= sum->stride[k] * sum->most[k];
    }
  }
  for (int k = 0; k < s.count; k++) {
    s.term[k].reach = (k ? s.term[k - 1].reach : 0) + s.term[k].stride * s.term[k].most;
    s.term[k].common = gcd(s.term[k].stride, k ? s.term[k - 1].common : 0);
  }
  fmi_answer answer = descend(&s, s.count - 1, low, high);
  if (answer == FMI_YES && x) unmerge(&s, sum, x);
  return answer;
}
