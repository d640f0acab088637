/* Counts a program's BLAS calls. The loader's audit interface (rtld-audit(7)) hands it every
 * binding, of dlopen and dlsym too, which LD_PRELOAD would miss. The counts are in a shared file,
 * so threads, child processes and a crash lose none. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct { float re, im; } complex_float;
/* As a result it also passes on a float or a double, which come in the same registers. */
typedef struct { double re, im; } complex_double;
typedef struct { const char *name; int function; } Symbol;
typedef struct { _Atomic uint64_t key, count; int64_t function, words[WORDS]; } Slot;

/* The slot after the last counts what could not be noted: calls in `count`, libraries in `key`. */
static Slot *slots;
static void *_Atomic originals[FUNCTIONS][COPIES];
static __thread int depth; /* a library's calls of itself are not the program's */

static void note(int function, const int64_t *words, size_t bytes) {
  uint64_t key = function + 1;
  for (size_t i = 0; i <= bytes / 8; i++) {
    key *= 0x9E3779B97F4A7C15u;
    key ^= key >> 29;
    key += i < bytes / 8 ? words[i] : 0;
  }
  key |= 1;
  for (uint64_t tries = 0; tries < 256; tries++) {
    Slot *slot = &slots[((key >> 1) + tries) % SLOTS];
    uint64_t found = 0;
    if (atomic_compare_exchange_strong(&slot->key, &found, key) || found == key) {
      if (!slot->count) slot->function = function, memcpy(slot->words, words, bytes);
      slot->count++;
      return;
    }
  }
  slots[SLOTS].count++;
}

static int class_of(double re, double im) { return im ? 3 : re == 0 ? 0 : re == 1 ? 1 : 2 + (re != -1); }

static int class_of_half(uint16_t bits) {
  return !(bits & 0x7FFF) ? 0 : bits == 0x3C00 ? 1 : 2 + (bits != 0xBC00);
}

static int64_t least_offset(const int64_t *offsets, int64_t count) {
  int64_t least = count ? offsets[0] : 0;
  while (count--) least = offsets[count] < least ? offsets[count] : least;
  return least;
}

static int64_t mean_stride(const int64_t *offsets, int64_t count) {
  int64_t least = least_offset(offsets, count), most = least;
  for (int64_t i = 0; i < count; i++) most = offsets[i] > most ? offsets[i] : most;
  return count > 1 ? (most - least) / (count - 1) : 0;
}

#define WRAPPER(function, copy, type, parameters, arguments, ...) \
  static type wrapper_##function##_##copy parameters { \
    if (!depth++) { \
      int64_t words[] = {__VA_ARGS__}; \
      note(function, words, sizeof words); \
    } \
    type result = ((type(*) parameters)originals[function][copy])arguments; \
    depth--; \
    return result; \
  }

/* GENERATED */

static int compare(const void *name, const void *symbol) {
  return strcmp(name, ((const Symbol *)symbol)->name);
}

static const Symbol *find(const char *name) {
  return bsearch(name, symbols, sizeof symbols / sizeof *symbols, sizeof *symbols, compare);
}

unsigned la_version(unsigned version) {
  const char *path = getenv("BLASGATE_RECORD");
  int file = path ? open(path, O_RDWR) : -1;
  slots = mmap(0, (SLOTS + 1) * sizeof *slots, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return slots == MAP_FAILED ? 0 : version < LAV_CURRENT ? version : LAV_CURRENT;
}

#if defined __x86_64__
enum { ADDRESS = R_X86_64_GLOB_DAT, CALL = R_X86_64_JUMP_SLOT };
#elif defined __aarch64__
enum { ADDRESS = R_AARCH64_GLOB_DAT, CALL = R_AARCH64_JUMP_SLOT };
#else
#error "calls can be recorded on x86-64 and on 64-bit Arm"
#endif

/* The loader shows only the relocations of calls. Code that is built with -fno-plt, as
 * conda-forge's is, asks for addresses in their place, so those of BLAS are turned into calls. */
static void reveal_bindings(const struct link_map *map) {
  uintptr_t entries[DT_RELASZ + 1] = {0};
  for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag; entry++) {
    if (entry->d_tag < 0 || entry->d_tag > DT_RELASZ) continue;
    int is_relative = entry->d_tag != DT_RELASZ && entry->d_un.d_ptr < map->l_addr;
    entries[entry->d_tag] = entry->d_un.d_ptr + (is_relative ? map->l_addr : 0);
  }
  const Elf64_Rela *relocation = (void *)entries[DT_RELA];
  const Elf64_Sym *table = (void *)entries[DT_SYMTAB];
  for (size_t left = entries[DT_RELASZ] / sizeof *relocation; left--; relocation++) {
    uint64_t symbol = ELF64_R_SYM(relocation->r_info), call = ELF64_R_INFO(symbol, CALL);
    if (ELF64_R_TYPE(relocation->r_info) != ADDRESS || !table[symbol].st_name) continue;
    if (!find((char *)entries[DT_STRTAB] + table[symbol].st_name)) continue;
    int memory = open("/proc/self/mem", O_RDWR); /* which writes to read-only pages too */
    if (pwrite(memory, &call, 8, (uintptr_t)&relocation->r_info) != 8) slots[SLOTS].key++;
    close(memory);
  }
}

unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
  reveal_bindings(map);
  return LA_FLG_BINDTO | LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to,
                       unsigned *flags, const char *name) {
  const Symbol *ours = symbol->st_value ? find(name) : 0;
  for (int copy = 0; ours && copy < COPIES; copy++) {
    void *found = 0, *original = (void *)symbol->st_value;
    atomic_compare_exchange_strong(&originals[ours->function][copy], &found, original);
    if (!found || found == original) return (uintptr_t)wrappers[ours->function][copy];
  }
  if (ours) slots[SLOTS].key++;
  return symbol->st_value;
}
