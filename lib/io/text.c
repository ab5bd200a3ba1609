#include "io/text.h"

#include "core/arithmetic.h"
#include "core/list.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Deflate cannot shrink anything by more than MOST_RATIO. */
enum { BUFFER_BYTES = 1 << 20, MOST_RATIO = 1032, MOST_RESPELLED = 1200 };

static fm_status refill(fmi_text *t) {
  size_t kept = (size_t)(t->end - t->next);
  if (kept == BUFFER_BYTES)
    return FM_FAIL(FM_ERROR_FORMAT, "the line is longer than %d bytes", BUFFER_BYTES - 2);
  memmove(t->buffer, t->next, kept);
  int got = gzread(t->file, t->buffer + kept, (unsigned)(BUFFER_BYTES - kept)), code;
  gzerror(t->file, &code);
  if (code == Z_ERRNO) return FM_FAIL(FM_ERROR_IO, "%s", strerror(errno));
  if (code != Z_OK)
    return FM_FAIL(FM_ERROR_FORMAT, "its compressed data is %s",
                   code == Z_BUF_ERROR ? "truncated" : "corrupt");
  t->next = t->buffer;
  t->end = t->buffer + kept + got;
  *t->end = '\0';
  t->has_ended = got == 0;
  return FM_OK;
}

fm_status fmi_text_open(const char *path, fmi_text *t) {
  struct stat info;
  *t = (fmi_text){.file = gzopen(path, "rbe"), .most_bytes = FMI_MAX_SPAN};
  if (!t->file) return FM_FAIL(FM_ERROR_IO, "%s", strerror(errno));
  t->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  t->next = t->end = t->buffer = fmi_calloc(BUFFER_BYTES + 1, 1);
  if (!t->locale || !t->buffer) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  gzbuffer(t->file, BUFFER_BYTES / 4);
  FM_TRY(refill(t));
  if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
    t->most_bytes =
        fmi_min(info.st_size, FMI_MAX_SPAN / MOST_RATIO) * (gzdirect(t->file) ? 1 : MOST_RATIO);
  if (strncmp(t->next, "\xef\xbb\xbf", 3) == 0) t->next += 3;
  if (strncmp(t->next, "\xff\xfe", 2) == 0 || strncmp(t->next, "\xfe\xff", 2) == 0)
    return FM_FAIL(FM_ERROR_FORMAT, "it is in UTF-16; save it as UTF-8");
  return FM_OK;
}

void fmi_text_close(fmi_text *t) {
  if (t->file) gzclose(t->file);
  if (t->locale) freelocale(t->locale);
  free(t->buffer);
}

fm_status fmi_text_line(fmi_text *t, char **line) {
  char *end;
  t->line++;
  /* One more byte is needed to tell CR from CRLF. */
  while ((end = t->next + strcspn(t->next, "\r\n")) + 1 >= t->end && !t->has_ended)
    FM_TRY(refill(t));
  if (end < t->end && !*end)
    return FM_FAIL(FM_ERROR_FORMAT, "it holds a zero byte, so it is not text");
  *line = t->next < t->end ? t->next : NULL;
  t->line -= !*line;
  t->next = end == t->end ? end : end + 1 + (end[0] == '\r' && end[1] == '\n');
  *end = '\0';
  return FM_OK;
}

FM_INLINE bool is_blank(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1a';
}
FM_INLINE bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

char *fmi_text_word(char **line) {
  char *word = *line, *end;
  while (is_blank(*word)) word++;
  for (end = word; *end && !is_blank(*end);) end++;
  *line = end + (*end != '\0');
  *end = '\0';
  return *word ? word : NULL;
}

bool fmi_text_count(const char *word, int64_t *count) {
  word += *word == '+';
  for (*count = 0; is_digit(*word) && *count < INT64_MAX / 10; word++) {
    *count = *count * 10 + (*word - '0');
    if (!word[1]) return true;
  }
  return false;
}

/* Fortran writes D or Q for E, and leaves the letter out before three digits. Such a number is
 * spelt again, for the C library. */
bool fmi_text_number(const fmi_text *text, const char *word, double *number) {
  char *end, respelled[MOST_RESPELLED];
  errno = 0;
  *number = strtod_l(word, &end, text->locale);
  if (end == word || strpbrk(word, "xX")) return false;
  if (*end && strchr("dDqQ+-", *end)) {
    const char *exponent = *end == '+' || *end == '-' ? end : end + 1;
    if (snprintf(respelled, sizeof respelled, "%.*se%s", (int)(end - word), word, exponent) >=
        (int)sizeof respelled)
      return false;
    errno = 0;
    *number = strtod_l(respelled, &end, text->locale);
  }
  const bool overflows = errno == ERANGE && isinf(*number);
  return !*end && !overflows;
}
