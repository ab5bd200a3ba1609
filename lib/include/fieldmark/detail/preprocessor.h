/* Loops and choices over the arguments of a macro. */
#ifndef FIELDMARK_DETAIL_PREPROCESSOR_H
#define FIELDMARK_DETAIL_PREPROCESSOR_H

#define FM_JOIN(a, b) FM_JOIN_NOW(a, b)
#define FM_JOIN_NOW(a, b) a##b
#define FM_UNPACK(...) __VA_ARGS__
#define FM_NOTHING(...)
#define FM_SECOND(...) FM_SECOND_NOW(__VA_ARGS__)
#define FM_SECOND_NOW(first, second, ...) second

/* 1 if the argument is in parentheses, and otherwise 0. */
#define FM_IS_LIST(x) FM_SECOND(FM_FOUND_LIST x, 0, ~)
#define FM_FOUND_LIST(...) ~, 1

/* `DO list` for each argument that is a list, out of the first 40. The rest are padding. */
#define FM_EACH(DO, ...) FM_EACH_40(DO, __VA_ARGS__, FM_PADDING, FM_PADDING, FM_PADDING, FM_PADDING)
#define FM_PADDING ~, ~, ~, ~, ~, ~, ~, ~, ~, ~
#define FM_IF_LIST(DO, x) FM_JOIN(FM_IF_LIST_, FM_IS_LIST(x))(DO, x)
#define FM_IF_LIST_1(DO, list) DO list
#define FM_IF_LIST_0(DO, other)
#define FM_EIGHT(DO, a, b, c, d, e, f, g, h, ...)                                                  \
  FM_IF_LIST(DO, a)                                                                                \
  FM_IF_LIST(DO, b)                                                                                \
  FM_IF_LIST(DO, c)                                                                                \
  FM_IF_LIST(DO, d) FM_IF_LIST(DO, e) FM_IF_LIST(DO, f) FM_IF_LIST(DO, g) FM_IF_LIST(DO, h)
#define FM_AFTER_EIGHT(a, b, c, d, e, f, g, h, ...) __VA_ARGS__
#define FM_EACH_8(DO, ...) FM_EIGHT(DO, __VA_ARGS__)
#define FM_EACH_16(DO, ...) FM_EIGHT(DO, __VA_ARGS__) FM_EACH_8(DO, FM_AFTER_EIGHT(__VA_ARGS__))
#define FM_EACH_24(DO, ...) FM_EIGHT(DO, __VA_ARGS__) FM_EACH_16(DO, FM_AFTER_EIGHT(__VA_ARGS__))
#define FM_EACH_32(DO, ...) FM_EIGHT(DO, __VA_ARGS__) FM_EACH_24(DO, FM_AFTER_EIGHT(__VA_ARGS__))
#define FM_EACH_40(DO, ...) FM_EIGHT(DO, __VA_ARGS__) FM_EACH_32(DO, FM_AFTER_EIGHT(__VA_ARGS__))

#endif
