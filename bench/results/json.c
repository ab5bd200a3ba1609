/* A result file's text as JSON, or a message that says what keeps it from being that. */
#include "results/readers.h"

#include <string.h>

/* Google Benchmark writes numbers that JSON lacks. They become null. */
static char *without_bare_numbers(const char *text) {
  static const char *const words[] = {"NaN", "Infinity", "inf"};
  char *mended = fmb_must(malloc(strlen(text) / 3 * 4 + 4)), *end = mended;
  for (bool is_quoted = false; *text;) {
    const char *word = text + (*text == '-');
    size_t length = 0;
    for (size_t k = 0;
         !is_quoted && !length && (*word | ' ') >= 'i' && k < sizeof words / sizeof *words; k++)
      if (strncasecmp(word, words[k], strlen(words[k])) == 0) length = strlen(words[k]);
    if (length) {
      end = stpcpy(end, "null");
      text = word + length;
      continue;
    }
    is_quoted ^= *text == '"';
    if (*text == '\\' && text[1]) *end++ = *text++;
    *end++ = *text++;
  }
  *end = '\0';
  return mended;
}

typedef struct span {
  const char *at;
  int length;
} span;

/* Finds the key of the text that holds the byte at `end`, and the last "name" before it. */
static void find_place(const char *text, const char *end, span *key, span *name) {
  for (const char *at = text; (at = strchr(at, '"')) && at < end; at++) {
    span string = {++at, 0};
    for (; at < end && *at != '"'; at++) at += *at == '\\';
    if (at >= end) return;
    string.length = (int)(at - string.at);
    if (at[1 + strspn(at + 1, " \t\r\n")] == ':')
      *key = string;
    else if (key->length == (int)strlen("name") && strncmp(key->at, "name", strlen("name")) == 0)
      *name = string;
  }
}

static fm_status not_utf8(const char *path, const char *text, const json_error_t *error) {
  enum { MOST_SHOWN = 80 };
  span key = {"", 0}, name = {"", 0};
  const char *byte = text + error->position;
  find_place(text, byte, &key, &name);
  return FMB_MALFORMED(
      "%s:%d: the text of \"%.*s\"%s%.*s is not valid UTF-8 (byte 0x%02x); have the program write "
      "UTF-8 or, if it is Latin-1, convert the file with iconv -f latin1 -t utf-8",
      path, error->line, key.length < MOST_SHOWN ? key.length : MOST_SHOWN, key.at,
      name.length ? " in " : "", name.length < MOST_SHOWN ? name.length : MOST_SHOWN, name.at,
      (unsigned char)*byte);
}

fm_status fmb_json_parse(const char *path, const char *text, json_t **root) {
  if (!text[strspn(text, " \t\r\n")]) return FMB_MALFORMED("%s is empty", path);
  json_error_t error;
  char *mended = without_bare_numbers(text);
  fm_status status = FM_OK;
  *root = json_loads(mended, JSON_DECODE_INT_AS_REAL, &error);
  if (!*root && json_error_code(&error) == json_error_invalid_utf8)
    status = not_utf8(path, mended, &error);
  else if (!*root)
    status = FMB_MALFORMED("%s:%d: it is not valid JSON: %s", path, error.line, error.text);
  free(mended);
  return status;
}
