#include <fieldmark/main.h>

int main(int argc, char **argv) {
  int count;
  const fm_checked_kernel *list = fm_catalogue(&count);
  return fm_main(argc, argv, list, count);
}
