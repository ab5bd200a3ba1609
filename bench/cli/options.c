#include "cli/options.h"

#include "alloc.h"
#include "cli/suggest.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

enum {
  LIST = 1 << FMB_LIST,
  INFO = 1 << FMB_INFO,
  VERIFY = 1 << FMB_VERIFY,
  BENCH = 1 << FMB_BENCH,
  RUN = 1 << FMB_RUN,
  REPORT = 1 << FMB_REPORT
};
enum {
  SELECTS = VERIFY | BENCH,
  RUNS = SELECTS | RUN,
  ANY = (1 << FMB_COMMANDS) - 1,
  FIRST_CODE = 256
};

static const struct command {
  const char *name, *operands, *summary, *example;
} commands[FMB_COMMANDS] = {
    {"list", "[PATTERN...]", "Lists kernels, and with a pattern their axes", "list 'field.*'"},
    {"info", "", "Describes the machine, the build and the ranks", "info --json"},
    {"verify", "[PATTERN...]", "Checks kernels against their references, at awkward sizes",
     "verify 'view.*' --set type=f32 --out verify.json"},
    {"bench", "[PATTERN...]", "Times and verifies cases; by default the suite quick",
     "bench field.copy --set record=f64+3f32 --set from=all --set to=all --out run.json"},
    {"run", "KERNEL", "Runs one case once and checks it, as a profiler needs",
     "run view.copy --set shape=300x200 --set order=10 --dump arrays"},
    {"report", "FILE.json...", "Draws results as one HTML page", "report run.json --out report"}};

typedef enum kind { FLAG, TEXT, TEXTS, NUMBER } kind;

#define AT(member) offsetof(fmb_options, member)

static const struct option_info {
  const char *name, *value;
  unsigned commands;
  kind kind;
  size_t offset;
  int64_t least, most;
  const char *help;
} infos[] = {
    {"set", "AXIS=V,V...", RUNS, TEXTS, AT(settings),
     .help = "sets an axis of the kernels that have it"},
    {"suite", "NAME|FILE", SELECTS, TEXT, AT(suite),
     .help = "takes the cases from a suite; patterns filter it"},
    {"device", "N", RUNS | INFO, NUMBER, AT(device), 0, 1 << 16,
     "uses this GPU instead of one chosen by rank"},
    {"require-gpus", "N", RUNS, NUMBER, AT(require_gpus), 0, 1 << 30,
     "exits 3 unless N distinct GPUs take part"},
    {"strict", NULL, RUNS, FLAG, AT(strict), .help = "makes a skipped case a finding"},
    {"timeout", "SECONDS", RUNS, NUMBER, AT(timeout), 1, 1 << 30,
     "ends the run if one case takes longer"},
    {"seed", "N", RUNS, NUMBER, AT(seed), 0, INT64_MAX, "seeds the inputs (default 1)"},
    {"no-guards", NULL, VERIFY | RUN, FLAG, AT(no_guards),
     .help = "leaves out guard bands, which hide overruns from a sanitizer"},
    {"large", NULL, VERIFY, FLAG, AT(large), .help = "adds cases past 4 GiB"},
    {"self-test", NULL, VERIFY, FLAG, AT(self_test),
     .help = "plants faults, and shows that each is caught"},
    {"repetitions", "N", BENCH, NUMBER, AT(repetitions), 1, 10000,
     "repeats each timing N times (default 5)"},
    {"dry-run", NULL, SELECTS, FLAG, AT(dry_run), .help = "lists the cases without running them"},
    {"load", "NAME=F.npy", RUN, TEXTS, AT(loads), .help = "takes an input from a file"},
    {"dump", "DIR", RUN, TEXT, AT(dump),
     .help = "writes every array as in.NAME.npy or out.NAME.npy"},
    {"out", "F.json", SELECTS, TEXT, AT(out), .help = "stores the results"},
    {"out", "DIR", REPORT, TEXT, AT(out), .help = "where index.html and its plots go"},
    {"csv", "F.csv", BENCH, TEXT, AT(csv), .help = "stores one line for each case"},
    {"junit", "F.xml", VERIFY, TEXT, AT(junit), .help = "stores the results for a CI server"},
    {"json", NULL, LIST | INFO, FLAG, AT(json), .help = "prints JSON"},
    {"help", NULL, ANY, FLAG, AT(help), .help = "prints this"}};

enum { INFOS = sizeof infos / sizeof *infos };

static fm_status store(const struct option_info *info, const char *value, fmb_options *options) {
  void *member = (char *)options + info->offset;
  FM_REQUIRE(info->kind == FLAG || *value, "--%s needs %s", info->name, info->value);
  if (info->kind == FLAG) *(bool *)member = true;
  if (info->kind == TEXT) *(const char **)member = value;
  if (info->kind == TEXTS)
    *FMB_GROW(((fmb_texts *)member)->at, ((fmb_texts *)member)->count) = value;
  if (info->kind != NUMBER) return FM_OK;
  char *end;
  errno = 0;
  long long number = strtoll(value, &end, 10);
  FM_REQUIRE(!*end && !errno && number >= info->least && number <= info->most,
             "--%s is '%s'; it takes a whole number from %lld to %lld", info->name, value,
             (long long)info->least, (long long)info->most);
  *(int64_t *)member = number;
  return FM_OK;
}

static fm_status parse_options(int argc, char **argv, fmb_options *options) {
  struct option known[INFOS + 1] = {{0}};
  for (int k = 0, used = 0; k < INFOS; k++)
    if (infos[k].commands >> options->command & 1)
      known[used++] = (struct option){
          infos[k].name, infos[k].value ? required_argument : no_argument, NULL, FIRST_CODE + k};
  optind = 0;
  for (int code; (code = getopt_long(argc, argv, "-:h", known, NULL)) != -1;) {
    FM_REQUIRE(code != ':', "%s needs %s", argv[optind - 1], infos[optopt - FIRST_CODE].value);
    FM_REQUIRE(code != '?' || optopt == 0 || optopt >= FIRST_CODE,
               "%s has no option -%c; see '%s --help'", argv[0], optopt, argv[0]);
    FM_REQUIRE(code != '?', "%s has no option %s; see '%s --help'", argv[0], argv[optind - 1],
               argv[0]);
    if (code == 1) *FMB_GROW(options->operands.at, options->operands.count) = optarg;
    if (code == 'h') options->help = true;
    if (code >= FIRST_CODE) FM_TRY(store(&infos[code - FIRST_CODE], optarg, options));
  }
  while (optind < argc) *FMB_GROW(options->operands.at, options->operands.count) = argv[optind++];
  FM_REQUIRE(*commands[options->command].operands || !options->operands.count, "%s takes no '%s'",
             argv[0], *options->operands.at);
  return FM_OK;
}

fm_status fmb_options_parse(int argc, char **argv, fmb_options *options) {
  *options = (fmb_options){.program = argc ? argv[0] : "fieldmark",
                           .command = FMB_COMMANDS,
                           .device = -1,
                           .seed = 1,
                           .repetitions = 5};
  FM_REQUIRE(argc > 1, "no command was given; see --help");
  options->help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
  options->version = !strcmp(argv[1], "--version");
  if (options->version || (options->help && argc == 2)) return FM_OK;
  int first = 1 + options->help;
  const char *names[FMB_COMMANDS];
  for (int k = 0; k < FMB_COMMANDS; k++)
    if (strcmp(names[k] = commands[k].name, argv[first]) == 0) options->command = (fmb_command_id)k;
  if (options->command == FMB_COMMANDS)
    return fmb_unknown("command", argv[first], names, FMB_COMMANDS);
  return parse_options(argc - first, argv + first, options);
}

void fmb_options_clear(fmb_options *options) {
  free(options->operands.at);
  free(options->settings.at);
  free(options->loads.at);
}

void fmb_options_help(const fmb_options *options, FILE *out) {
  if (options->command == FMB_COMMANDS) {
    fputs("Usage: fieldmark COMMAND [OPTION...]\n\n", out);
    for (const struct command *c = commands; c < commands + FMB_COMMANDS; c++)
      fprintf(out, "  %-8s %s\n", c->name, c->summary);
    fputs("\nEach command has its own --help, and those that run kernels also work under mpirun.\n"
          "Exit codes: 0 all is well; 1 a finding; 2 bad usage or input; 3 could not run.\n",
          out);
    return;
  }
  const struct command *c = &commands[options->command];
  fprintf(out, "Usage: fieldmark %s %s%s[OPTION...]\n%s.\n\n", c->name, c->operands,
          *c->operands ? " " : "", c->summary);
  for (const struct option_info *info = infos; info < infos + INFOS; info++)
    if (info->commands >> options->command & 1)
      fprintf(out, "  --%s %-*s %s\n", info->name, 18 - (int)strlen(info->name),
              info->value ? info->value : "", info->help);
  fprintf(out, "\nExample: fieldmark %s\n", c->example);
}
