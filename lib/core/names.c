#include <fieldmark/type.h>

#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *fm_version(void) {
  return VERSION(FM_VERSION_MAJOR, FM_VERSION_MINOR, FM_VERSION_PATCH);
}

const char *fm_type_name(fm_type type) {
#define NAME(constant, name, T, kind) [constant] = #name,
  static const char *const names[] = {FM_EACH_TYPE(NAME)};
  return fm_type_is_valid(type) ? names[type] : "invalid";
}
