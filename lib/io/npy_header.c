#include "io/npy_header.h"

#include "core/arithmetic.h"
#include "core/list.h"
#include "view/view.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MALFORMED(...) FM_FAIL(FM_ERROR_FORMAT, __VA_ARGS__)

enum { MAGIC_BYTES = 6, MOST_HEADER = 1 << 20, DATA_ALIGNMENT = 64, MOST_WORD = 40 };

static void skip_space(const char **at) {
  *at += strspn(*at, " \t\r\n");
}

static bool take(const char **at, const char *text) {
  skip_space(at);
  if (strncmp(*at, text, strlen(text)) != 0) return false;
  *at += strlen(text);
  return true;
}

static fm_status unexpected(const char *at, const char *wanted) {
  int printable = 0;
  while (printable < 20 && at[printable] >= ' ' && at[printable] <= '~') printable++;
  return MALFORMED("the header needs %s where it has \"%.*s\"", wanted, printable, at);
}

static fm_status take_string(const char **at, char word[MOST_WORD]) {
  skip_space(at);
  const char *end = **at == '\'' || **at == '"' ? strchr(*at + 1, **at) : NULL;
  if (!end || end - *at > MOST_WORD) return unexpected(*at, "a short quoted string");
  size_t length = 0;
  for (const char *c = *at + 1; c < end; c++)
    word[length++] = (char)(*c >= ' ' && *c <= '~' ? *c : '?');
  word[length] = '\0';
  *at = end + 1;
  return FM_OK;
}

/* NumPy has no bf16. ml_dtypes, and so JAX, writes it as two raw bytes: the kind 'V'. */
static char kind_of(fm_type type) {
  if (type == FM_BF16) return 'V';
  return (char)(fm_type_is_float(type) ? 'f' : fm_type_is_unsigned(type) ? 'u' : 'i');
}

static bool has_complex(fm_type type) {
  return type == FM_F32 || type == FM_F64;
}

typedef struct type_code {
  char text[8];
} type_code;

/* A kind and a size, such as "f4" or "c16". */
static type_code code_of(fm_type type, bool is_complex) {
  type_code code;
  snprintf(code.text, sizeof code.text, "%c%d", is_complex ? 'c' : kind_of(type),
           (is_complex ? 2 : 1) * fm_type_size(type));
  return code;
}

static const char *name_of_kind(char kind) {
  switch (kind) {
  case 'O': return "an object array";
  case 'c':
  case 'G': return "a half or extended complex number";
  case 'g':
  case 'f': return "a float of other than 16, 32 or 64 bits";
  case 'V': return "raw bytes";
  case 'S':
  case 'U': return "a string";
  case 'M':
  case 'm': return "a date or time";
  default: return "not a number";
  }
}

/* NumPy writes a kind and a size, and also reads C's types by a letter, and all by their names. */
static const char *with_size(const char *code) {
  static const char *const spellings[][2] = {
      {"f", "f4"},      {"d", "f8"},     {"?", "u1"},         {"b1", "u1"},
      {"b", "i1"},      {"B", "u1"},     {"h", "i2"},         {"H", "u2"},
      {"i", "i4"},      {"I", "u4"},     {"l", "i8"},         {"L", "u8"},
      {"q", "i8"},      {"Q", "u8"},     {"n", "i8"},         {"N", "u8"},
      {"p", "i8"},      {"P", "u8"},     {"float32", "f4"},   {"float64", "f8"},
      {"bool", "u1"},   {"int8", "i1"},  {"uint8", "u1"},     {"int16", "i2"},
      {"uint16", "u2"}, {"int32", "i4"}, {"uint32", "u4"},    {"int64", "i8"},
      {"uint64", "u8"}, {"e", "f2"},     {"float16", "f2"},   {"bfloat16", "V2"},
      {"F", "c8"},      {"D", "c16"},    {"complex64", "c8"}, {"complex128", "c16"}};
  for (size_t k = 0; k < sizeof spellings / sizeof *spellings; k++)
    if (strcmp(code, spellings[k][0]) == 0) return spellings[k][1];
  return code;
}

static fm_status take_type(const char **at, fmi_npy_header *header) {
  const char *supported = "f16, bf16, f32, f64, complex, bool and 8- to 64-bit integers are";
  if (take(at, "["))
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "its type is a structured record, which is not supported; %s", supported);
  char word[MOST_WORD] = "";
  FM_TRY(take_string(at, word));
  const char *code = with_size(word + (word[0] && strchr("<>|=", word[0])));
  header->big_endian = word[0] == '>' || (word[0] != '<' && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  header->is_complex = code[0] == 'c';
  for (header->type = FM_F32; fm_type_is_valid(header->type); header->type++) {
    if (header->is_complex && !has_complex(header->type)) continue;
    if (strcmp(code, code_of(header->type, header->is_complex).text) == 0) return FM_OK;
  }
  return FM_FAIL(FM_ERROR_UNSUPPORTED, "its type '%s' is %s, which is not supported; %s", word,
                 name_of_kind(code[0]), supported);
}

static fm_status take_shape(const char **at, fmi_npy_header *header) {
  if (!take(at, "(")) return unexpected(*at, "a shape in parentheses");
  for (header->ndim = 0; !take(at, ")"); header->ndim++) {
    if (**at < '0' || **at > '9') return unexpected(*at, "an extent");
    if (header->ndim == FM_MAX_DIMS)
      return FM_FAIL(FM_ERROR_UNSUPPORTED, "it has more than %d dimensions", FM_MAX_DIMS);
    char *end;
    header->extent[header->ndim] = strtoll(*at, &end, 10);
    *at = end + (*end == 'L'); /* as Python 2 wrote long integers */
    if (!take(at, ",") && **at != ')') return unexpected(*at, "',' or ')'");
  }
  return FM_OK;
}

static fm_status take_order(const char **at, fmi_npy_header *header) {
  header->fortran_order = take(at, "True");
  return header->fortran_order || take(at, "False") ? FM_OK : unexpected(*at, "True or False");
}

static fm_status add_axis_of_parts(fmi_npy_header *header) {
  if (header->ndim == FM_MAX_DIMS)
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "it has more than %d dimensions, with the two parts of its complex numbers",
                   FM_MAX_DIMS);
  header->extent[header->ndim++] = 2;
  return FM_OK;
}

static fm_status parse(const char *at, fmi_npy_header *header) {
  static const struct {
    const char *key;
    fm_status (*take)(const char **at, fmi_npy_header *header);
  } fields[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};
  enum { FIELDS = sizeof fields / sizeof *fields };
  bool seen[FIELDS] = {false};
  if (!take(&at, "{")) return unexpected(at, "'{'");
  while (!take(&at, "}")) {
    char key[MOST_WORD];
    FM_TRY(take_string(&at, key));
    if (!take(&at, ":")) return unexpected(at, "':'");
    int k = 0;
    while (k < FIELDS && strcmp(key, fields[k].key) != 0) k++;
    if (k == FIELDS) return MALFORMED("the header has the unknown key '%s'", key);
    FM_TRY(fields[k].take(&at, header));
    seen[k] = true;
    if (!take(&at, ",") && *at != '}') return unexpected(at, "',' or '}'");
  }
  for (int k = 0; k < FIELDS; k++)
    if (!seen[k]) return MALFORMED("the header lacks '%s'", fields[k].key);
  return header->is_complex ? add_axis_of_parts(header) : FM_OK;
}

static fm_status read_exactly(FILE *file, void *data, size_t bytes) {
  if (fread(data, 1, bytes, file) == bytes) return FM_OK;
  return ferror(file) ? FM_FAIL(FM_ERROR_IO, "%s", strerror(errno))
                      : MALFORMED("it is truncated within its header");
}

fm_status fmi_npy_header_read(FILE *file, fmi_npy_header *header) {
  unsigned char start[MAGIC_BYTES + 2] = {0}, length[4] = {0};
  size_t got = fread(start, 1, MAGIC_BYTES, file);
  if (got == 0 && !ferror(file)) return MALFORMED("it is empty");
  if (memcmp(start, "PK", 2) == 0)
    return MALFORMED("it is a zip archive (.npz); save one array with numpy.save");
  if (memcmp(start, MAGIC, got) != 0)
    return MALFORMED("it is not a .npy file: it does not start with \\x93NUMPY");
  FM_TRY(read_exactly(file, start + MAGIC_BYTES, 2));
  *header = (fmi_npy_header){.version = start[MAGIC_BYTES]};
  if (header->version < 1 || header->version > 3 || start[MAGIC_BYTES + 1] != 0)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, "it has version %d.%d; 1.0, 2.0 and 3.0 are supported",
                   header->version, start[MAGIC_BYTES + 1]);
  FM_TRY(read_exactly(file, length, header->version == 1 ? 2 : 4));
  size_t bytes = 0;
  for (int k = 3; k >= 0; k--) bytes = bytes << 8 | length[k];
  if (bytes > MOST_HEADER)
    return MALFORMED("its header claims %zu bytes; the limit is %d", bytes, MOST_HEADER);
  char *text = fmi_calloc(bytes + 1, 1);
  fm_status status = text ? read_exactly(file, text, bytes) : FM_ERROR_MEMORY;
  if (status == FM_OK) status = parse(text, header);
  free(text);
  return status;
}

fm_status fmi_npy_header_describe(const fm_view *array, bool as_complex, fmi_npy_header *header) {
  const bool has_pairs = array->ndim > 0 && array->extent[array->ndim - 1] == 2;
  FM_REQUIRE(!as_complex || (has_pairs && has_complex(array->type)),
             "the array is %s, but complex numbers need a last axis of two f32 or f64",
             fmi_view_text(array).text);
  header->type = array->type;
  header->is_complex = as_complex;
  header->ndim = array->ndim;
  memcpy(header->extent, array->extent, sizeof array->extent);
  return FM_OK;
}

static char byte_order_of(const fmi_npy_header *header) {
  if (fm_type_size(header->type) == 1) return '|';
  return header->big_endian ? '>' : '<';
}

bool fmi_npy_header_write(FILE *file, const fmi_npy_header *header) {
  char text[128 + 24 * FM_MAX_DIMS];
  const int ndim = header->ndim - header->is_complex, length_bytes = header->version == 1 ? 2 : 4;
  int used = sprintf(text, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                     byte_order_of(header), code_of(header->type, header->is_complex).text,
                     header->fortran_order ? "True" : "False");
  for (int axis = 0; axis < ndim; axis++)
    used += sprintf(text + used, "%s%" PRId64, axis ? ", " : "", header->extent[axis]);
  used += sprintf(text + used, "%s), }", ndim == 1 ? "," : "");
  int prefix = MAGIC_BYTES + 2 + length_bytes,
      length = (int)fmi_round_up(prefix + used + 1, DATA_ALIGNMENT) - prefix;
  unsigned char start[MAGIC_BYTES + 6] = MAGIC;
  start[MAGIC_BYTES] = (unsigned char)header->version;
  start[MAGIC_BYTES + 2] = (unsigned char)length;
  start[MAGIC_BYTES + 3] = (unsigned char)(length >> 8);
  return fwrite(start, (size_t)prefix, 1, file) == 1 &&
         fprintf(file, "%-*s\n", length - 1, text) == length;
}
