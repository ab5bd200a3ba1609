/* A survey is what some stored results say of the hardware that they ran on: its parts, and figures
 * that hold the parts' measurements. One run and a whole fleet are surveyed alike. verdict.h judges
 * a survey, and docs/hardware.md explains the rules. */
#ifndef FMB_SURVEY_H
#define FMB_SURVEY_H

#include "results/stored.h"
#include "results/units.h"

typedef enum fmb_part_kind {
  FMB_NODE,
  FMB_GPU,
  FMB_CORES, /* a rank's, on the host back end */
  FMB_PORT,  /* to the network */
  FMB_LINK,
  FMB_GROUP, /* several nodes together, or a file whose node is unknown */
  FMB_PART_KINDS
} fmb_part_kind;

typedef struct fmb_part fmb_part;
struct fmb_part {
  fmb_part_kind kind;
  int number; /* its place in the survey */
  char *name;
  fmb_part *node; /* itself for a node; NULL for a group, and for a link between nodes */

  /* Of a node. The texts of any part are "" where unknown. */
  const char *cpu, *version; /* the second is fieldmark's */
  double cpu_count;
  bool is_soaked;
  int gpu_count, port_count; /* the most in any one run; the second is -1 if no run tells */
  const char *unused_gpu;    /* why a run did not use its GPU; or NULL */
  const char *listed_name;   /* as --nodes spells it; or NULL */

  /* Of a GPU. A node or a group has the model of its GPUs. */
  const char *model, *uuid;
  json_t *settings, *health; /* as in gpu_list, and the numbers of a file's health; or NULL */
  json_t *all_settings;      /* those of its runs, which it owns; `settings` is the last */

  bool has_rank; /* whether a rank ran on it, rather than only saw or expected it */

  /* Of a GPU or cores. */
  int position;   /* on its node, from 0 */
  fmb_part *port; /* NULL until a message has left the node */

  /* Of a port: whether the results name it, or it only stands for whichever one a rank uses. */
  bool is_named;
  const char *rail; /* which of its node's ports it is */

  /* Of a link. Its ends are GPUs or cores; in results of 0.1.0, nodes. */
  fmb_part *ends[2];
  const char *path; /* such as "NV18", or FMB_NETWORK */
  bool has_known_switches;

  fmb_texts faults; /* what is wrong with it apart from its speed, a phrase for each */

  /* From judging. */
  bool is_measured, is_judged, is_slow;
  bool is_explained;         /* of a link: whether it says nothing of its ends, for or against */
  bool is_slow_throughout;   /* of a node: whether it has the blame for its links */
  bool is_bad, is_undecided; /* of a node: whether a finding is on it, or too little is known */
  fmb_part *cause; /* the part whose finding covers this one; NULL if nothing is wrong with it */
};

#define FMB_NETWORK "network"
#define FMB_ONE_RAIL "one rail"
#define FMB_TWO_RAILS "two rails"

/* What a measurement falls short of. */
typedef enum fmb_basis { FMB_NOT_SHORT, FMB_PEERS, FMB_REFERENCE, FMB_LIMIT } fmb_basis;

/* One part's measurement in one case. Values are in the figure's unit. */
typedef struct fmb_measurement {
  fmb_part *part;
  double median, best; /* of the repetitions */
  int case_number, file;

  /* From judging. */
  double limit; /* 0 without one */
  fmb_basis short_of;
} fmb_measurement;

/* Measurements that should be alike: of one case, on parts of one kind. */
typedef struct fmb_figure {
  const char *name;  /* the case's, less the axes that only choose the parts */
  const char *kind;  /* what its parts have in common: traits with ", " between them */
  const char *model; /* of the GPU, if each part is one */
  fmb_unit unit;
  bool is_gpus_own;  /* whether the GPU alone decides it, and not its host or the site too */
  const char *doubt; /* why its parts may differ though all are well; or NULL */
  bool is_erratic;   /* whether the host's CPU paces it, so that it varies from run to run */
  bool is_coarse;    /* whether its parts may be of several kinds, for lack of a topology */
  double theoretical;
  fmb_measurement *at;
  int count;

  /* From judging. */
  double baseline, tolerance; /* see baseline.h */
  double reference;           /* 0 without one */
  bool has_peers, is_held_to_reference, has_limit;
} fmb_figure;

/* A case that a job skipped. */
typedef struct fmb_skip {
  fmb_part *part; /* its node, or its group of nodes */
  int case_number;
  const char *reason;
} fmb_skip;

/* It starts zeroed. */
typedef struct fmb_survey {
  fmb_part **parts;
  fmb_figure *figures;
  fmb_skip *skips;
  const char **cases; /* their names, each once */
  int part_count, figure_count, skip_count, case_count;
  fmb_texts files, dates;
  fmb_texts remarks; /* sentences on the files that change no verdict */
  fmb_texts unread;  /* sentences on what may hold results, and could not be looked at */
  json_t *part_numbers, *figure_numbers, *case_numbers, *texts;

  /* If it is set, fmb_survey_read shows it each sound result of any tool, one at a time. */
  void (*on_file)(void *user, const fmb_stored *stored);
  void *user;
} fmb_survey;

/* Adds one of fieldmark's results, of any kind. */
void fmb_survey_add(fmb_survey *survey, const fmb_stored *stored);

/* Adds files and folders. A file that is empty or damaged is a fault of its node, so `expected`
 * names the nodes whose files may be among them. It may be NULL. */
fm_status fmb_survey_read(fmb_survey *survey, const fmb_texts *paths, const fmb_texts *expected);

void fmb_survey_clear(fmb_survey *survey);

/* A copy that lasts as long as the survey. Equal texts are one pointer. */
const char *fmb_survey_text(fmb_survey *survey, const char *text);

/* These find what the survey has, or add it. A part's `node` is as given, unless it is a node. */
fmb_part *fmb_survey_part(fmb_survey *survey, fmb_part_kind kind, fmb_part *node, const char *name);
fmb_part *fmb_survey_link(fmb_survey *survey, fmb_part *a, fmb_part *b, const char *path);
int fmb_survey_case(fmb_survey *survey, const char *name);

/* Likewise, by name, kind and unit. The pointer lasts until the next figure is added. */
fmb_figure *fmb_survey_figure(fmb_survey *survey, const fmb_figure *like);

/* A name with a domain and that name without it are one node. The second gives NULL if there is
 * none. */
fmb_part *fmb_survey_node(fmb_survey *survey, const char *name);
fmb_part *fmb_survey_find_node(const fmb_survey *survey, const char *name);

/* Neither loop may add to the survey. NOLINTBEGIN(bugprone-macro-parentheses) */
#define FMB_EACH_PART(part, survey)                                                                \
  for (fmb_part **part##_at = (survey)->parts, *part;                                              \
       part##_at && part##_at < (survey)->parts + (survey)->part_count && (part = *part##_at);     \
       part##_at++)

#define FMB_EACH_FIGURE(figure, survey)                                                            \
  for (fmb_figure *figure = (survey)->figures;                                                     \
       figure && figure < (survey)->figures + (survey)->figure_count; figure++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds a fault, unless the part has the same one already. It takes the phrase. */
void fmb_part_add_fault(fmb_part *part, char *phrase);

static inline bool fmb_part_tells_health(const fmb_part *gpu) {
  return json_is_number(json_object_get(gpu->health, "hottest_celsius"));
}

static inline void fmb_measurement_mark(fmb_measurement *m, fmb_basis short_of) {
  m->short_of = short_of;
  m->part->is_slow = true;
}

static inline bool fmb_is_network_link(const fmb_part *part) {
  return part->kind == FMB_LINK && !part->node;
}

/* A value as a speed, of which more is better; and since that is its own inverse, back again. */
static inline double fmb_speed_of(fmb_unit unit, double value) {
  return unit == FMB_SECONDS ? 1 / value : value;
}

/* The share of the speed of `wanted` that a value lacks. */
static inline double fmb_shortfall(fmb_unit unit, double value, double wanted) {
  return 1 - fmb_speed_of(unit, value) / fmb_speed_of(unit, wanted);
}

#endif
