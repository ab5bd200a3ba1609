#include <fieldmark/type.h>

#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *fm_version(void) {
  return VERSION(FM_VERSION_MAJOR, FM_VERSION_MINOR, FM_VERSION_PATCH);
}

const char *fm_type_name(fm_type type) {
  static const char *const names[] = {"f32", "f64", "i8",  "i16", "i32",
                                      "i64", "u8",  "u16", "u32", "u64"};
  return fm_type_is_valid(type) ? names[type - FM_F32] : "invalid";
}
