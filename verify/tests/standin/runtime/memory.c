#include "memory.h"

#include "devices.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Of addresses for the program. As many follow for the second mappings. */
#define RANGE_BYTES ((size_t)1 << 38)

enum { MOST_BLOCKS = 1 << 15, JUNK = 0xa5, JUNK_BYTES = 16 << 10 };

static char *range;
static size_t range_used;
static fms_block *blocks[MOST_BLOCKS]; /* in order of address */
static int block_count;

static _Thread_local struct {
  const char *name; /* NULL while the thread is the host */
  int device;
  fms_block *opened;
} kernel;

static size_t in_pages(size_t bytes) {
  const size_t page = (size_t)getpagesize();
  return (bytes + page - 1) / page * page;
}

bool fms_is_managed(const void *address) {
  return range && (uintptr_t)address - (uintptr_t)range < RANGE_BYTES;
}

/* How many blocks start at an address or below it. */
static int count_up_to(const void *address) {
  int low = 0, high = block_count;
  while (low < high) {
    const int middle = (low + high) / 2;
    if ((uintptr_t)blocks[middle]->data <= (uintptr_t)address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

fms_block *fms_block_at(const void *address) {
  const int count = count_up_to(address);
  if (count == 0) return NULL;
  fms_block *last = blocks[count - 1];
  return (uintptr_t)address - (uintptr_t)last->data < in_pages(last->bytes) ? last : NULL;
}

const fms_block *fms_block_for(const char *what, const void *address, size_t bytes) {
  if (!fms_is_managed(address)) return NULL;
  const fms_block *block = fms_block_at(address);
  if (!block) fms_fault("%s touched memory that is freed or unmapped, or lies past a block", what);
  if ((size_t)((const char *)address - block->data) + bytes > block->bytes)
    fms_fault("%s runs past the end of a block of %zu bytes", what, block->bytes);
  return block;
}

void *fms_backing(const void *address) {
  return (char *)address + (fms_is_managed(address) ? RANGE_BYTES : 0);
}

/* Peer access does not extend to pools, nor to what IPC has mapped. */
bool fms_reaches(int device, const fms_block *block) {
  if (block->kind == FMS_PINNED || block->device == device) return true;
  return block->kind == FMS_PLAIN && fms_has_enabled_peer(device, block->device);
}

static void protect(fms_block *block, bool is_open) {
  if (mprotect(block->data, block->bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
    fms_fault("cannot change the rights to a block");
}

/* The access is tried again on return. Outside the range, it then ends the process as usual. */
static void on_bad_access(int number, siginfo_t *info, void *context) {
  (void)context;
  if (!fms_is_managed(info->si_addr)) {
    signal(number, SIG_DFL);
    return;
  }
  fms_block *block = fms_block_at(info->si_addr);
  const char *who = kernel.name ? kernel.name : "the host";
  if (!block) fms_fault("%s touched memory that is freed or unmapped, or lies past a block", who);
  if (!kernel.name) fms_fault("the host touched memory of device %d", block->device);
  if (!fms_reaches(kernel.device, block))
    fms_fault("%s on device %d touched memory of device %d without peer access", who, kernel.device,
              block->device);
  protect(block, true);
  block->next_open = kernel.opened;
  kernel.opened = block;
}

/* It is called often, since MPI and cmocka put handlers of their own in its place. */
static void watch_accesses(void) {
  const struct sigaction action = {.sa_sigaction = on_bad_access, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
}

void fms_kernel_begin(const char *name, int device) {
  watch_accesses();
  kernel.name = name;
  kernel.device = device;
}

void fms_kernel_end(void) {
  for (; kernel.opened; kernel.opened = kernel.opened->next_open) protect(kernel.opened, false);
  kernel.name = NULL;
}

bool fms_is_in_kernel(void) {
  return kernel.name;
}

static char *reserve(char *at, size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
  char *reserved = mmap(at, bytes, PROT_NONE, flags, -1, 0);
  if (reserved == MAP_FAILED) fms_fault("cannot reserve %zu bytes of addresses", bytes);
  return reserved;
}

static void map(char *at, size_t bytes, int rights, int file) {
  if (mmap(at, bytes, rights, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
    fms_fault("cannot map %zu bytes", bytes);
}

/* A test may limit the size of files, as for a full disk. A device's memory is none. */
static int new_file(size_t bytes) {
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  const bool is_limited = limit.rlim_cur < bytes;
  if (is_limited) setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
  const int file = memfd_create("stand-in", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, (off_t)bytes) != 0) fms_fault("cannot make %zu bytes", bytes);
  if (is_limited) setrlimit(RLIMIT_FSIZE, &limit);
  return file;
}

/* A page that belongs to no block follows each. */
fms_block *fms_block_create(fms_kind kind, size_t bytes, int file) {
  if (!range) range = reserve(NULL, 2 * RANGE_BYTES);
  watch_accesses();
  const size_t span = in_pages(bytes) + in_pages(1);
  if (block_count == MOST_BLOCKS || span > RANGE_BYTES - range_used)
    fms_fault("the stand-in has run out of blocks or addresses");
  const bool is_new = file < 0;
  if (is_new) file = new_file(bytes);
  fms_block *block = blocks[block_count++] = fms_new(sizeof *block);
  *block = (fms_block){.data = range + range_used,
                       .bytes = bytes,
                       .kind = kind,
                       .device = fms_current_device(),
                       .file = file};
  range_used += span;
  map(block->data, bytes, kind == FMS_PINNED ? PROT_READ | PROT_WRITE : PROT_NONE, file);
  map(fms_backing(block->data), bytes, PROT_READ | PROT_WRITE, file);
  if (is_new) memset(fms_backing(block->data), JUNK, bytes < JUNK_BYTES ? bytes : JUNK_BYTES);
  if (kind == FMS_POOLED || kind == FMS_PINNED) {
    close(file);
    block->file = -1;
  }
  return block;
}

void fms_block_destroy(fms_block *block) {
  const int after = count_up_to(block->data);
  memmove(&blocks[after - 1], &blocks[after], (size_t)(block_count - after) * sizeof(fms_block *));
  block_count--;
  reserve(block->data, block->bytes);
  reserve(fms_backing(block->data), block->bytes);
  if (block->file >= 0) close(block->file);
  free(block);
}

size_t fms_bytes_in_use(int device) {
  size_t bytes = 0;
  for (int k = 0; k < block_count; k++) {
    const fms_block *block = blocks[k];
    const bool is_own = block->kind == FMS_PLAIN || block->kind == FMS_POOLED;
    if (is_own && block->device == device && !block->is_freed) bytes += block->bytes;
  }
  return bytes;
}

__attribute__((destructor)) static void check_at_exit(void) {
  for (int k = 0; k < block_count; k++) {
    const fms_block *block = blocks[k];
    if (!block->is_freed)
      fms_fault("%zu bytes of %s memory were never freed", block->bytes,
                block->kind == FMS_PINNED ? "pinned" : "device");
  }
}
