/* A timed case has nine rows by default, and only the first has its ranks' times. A fleet's files
 * hold a gigabyte of the others, which is much quicker to cut out of the text than to parse. */
#include "results/readers.h"

#include <string.h>

/* The first place of a text within a line; NULL if it has none. */
static const char *find_in_line(const char *line, size_t length, const char *text) {
  return memmem(line, length, text, strlen(text));
}

/* Writes the member "run_name" of a row that has its ranks' times, and otherwise "". */
static void note_case(const char *row, size_t length, char *member, size_t room) {
  static const char key[] = "\"run_name\":\"";
  const char *start = find_in_line(row, length, key);
  *member = '\0';
  if (!start || !find_in_line(row, length, "\"rank_times\":")) return;
  const size_t member_length = strlen(key) + strcspn(start + strlen(key), "\"\n") + 1;
  if (member_length < room) snprintf(member, room, "%.*s", (int)member_length, start);
}

/* Only a whole row on a line of its own, as fieldmark writes it, is cut, and only if it says that
 * it is right. Its line stays, empty, so that a message has the file's own line numbers. */
void fmb_json_cut_repeats(char *text) {
  char current[1024] = "", *end = text, *comma = NULL; /* the last follows the latest kept row */
  for (const char *line = text; *line;) {
    const size_t length = strcspn(line, "\n"), whole = length + (line[length] == '\n');
    const bool has_comma = length && line[length - 1] == ',';
    const bool is_row = *line == '{' && line[length - 1 - has_comma] == '}';
    const bool is_repeat = is_row && comma && *current && find_in_line(line, length, current) &&
                           find_in_line(line, length, "\"verified\":1,") &&
                           !find_in_line(line, length, "\"rank_times\":");
    if (is_repeat) {
      if (!has_comma) *comma = ' ';
      if (whole > length) *end++ = '\n';
    } else {
      note_case(line, is_row ? length : 0, current, sizeof current);
      memmove(end, line, whole);
      comma = has_comma ? end + length - 1 : NULL;
      end += whole;
    }
    line += whole;
  }
  *end = '\0';
}
