#include "results/build_id.h"

#include "engine/hash.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

enum { BLOCK_BYTES = 1 << 16 };

/* Those that are loaded later, such as MPI's plug-ins, depend on the run and not on the build. */
static int objects_at_start;

static int count_object(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)object, (void)size, (void)unused;
  objects_at_start++;
  return 0;
}

__attribute__((constructor)) static void count_objects(void) {
  dl_iterate_phdr(count_object, NULL);
}

static size_t round_up(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/* The linker's own digest of an object is an ELF note: a header, its owner's name and the bytes. */
static bool add_note(const struct dl_phdr_info *object, const ElfW(Phdr) * segment,
                     uint64_t *digest) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  const char *notes = (const char *)(object->dlpi_addr + segment->p_vaddr);
  const size_t alignment = segment->p_align == 8 ? 8 : 4;
  ElfW(Nhdr) note;
  for (size_t at = 0; at + sizeof note <= segment->p_memsz;) {
    memcpy(&note, notes + at, sizeof note);
    const char *owner = notes + at + sizeof note;
    const size_t content = round_up(at + sizeof note + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
        strcmp(owner, ELF_NOTE_GNU) == 0) {
      *digest = fmv_hash_bytes(notes + content, note.n_descsz, *digest);
      return true;
    }
    at = round_up(content + note.n_descsz, alignment);
  }
  return false;
}

static void add_file(const char *path, uint64_t *digest) {
  char block[BLOCK_BYTES];
  FILE *in = fopen(path, "rb");
  if (!in) return;
  for (size_t bytes; (bytes = fread(block, 1, sizeof block, in)) > 0;)
    *digest = fmv_hash_bytes(block, bytes, *digest);
  fclose(in);
}

typedef struct walk {
  int objects_left;
  uint64_t digest;
} walk;

/* Not every linker writes a build ID. The vDSO belongs to the operating system's kernel. */
static int add_object(struct dl_phdr_info *object, size_t size, void *user) {
  (void)size;
  walk *w = user;
  if (w->objects_left-- == 0) return 1;
  if (object->dlpi_addr && object->dlpi_addr == getauxval(AT_SYSINFO_EHDR)) return 0;
  for (int k = 0; k < object->dlpi_phnum; k++)
    if (object->dlpi_phdr[k].p_type == PT_NOTE &&
        add_note(object, &object->dlpi_phdr[k], &w->digest))
      return 0;
  add_file(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &w->digest);
  return 0;
}

uint64_t fmb_build_id(void) {
  walk w = {.objects_left = objects_at_start};
  dl_iterate_phdr(add_object, &w);
  return w.digest;
}
