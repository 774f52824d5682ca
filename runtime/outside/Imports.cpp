#include "runtime/outside/Imports.h"

#include "runtime/base/Failure.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace penumbra::runtime {
namespace {

/// An entry of a file's table of addresses.
struct Slot {
  const char *name;
  bool isVersioned; // as is all that was linked against the C library
  void **address;
};

/// The executable or a shared library, as the loader has mapped it.
class LoadedFile {
public:
  explicit LoadedFile(const dl_phdr_info &info)
      : path(info.dlpi_name), base(info.dlpi_addr),
        segments(info.dlpi_phdr, info.dlpi_phdr + info.dlpi_phnum) {}

  bool contains(const void *address) const {
    return std::any_of(segments.begin(), segments.end(), [&](const Elf64_Phdr &segment) {
      return segment.p_type == PT_LOAD &&
             reinterpret_cast<Elf64_Addr>(address) - base - segment.p_vaddr < segment.p_memsz;
    });
  }

  std::vector<Slot> slots() const {
    const auto *symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto *names = table<char>(DT_STRTAB);
    const auto *versions = table<Elf64_Versym>(DT_VERSYM);
    std::vector<Slot> found;
    for (const auto &[start, size] : {std::pair(DT_RELA, DT_RELASZ), {DT_JMPREL, DT_PLTRELSZ}}) {
      const auto *relocations = table<Elf64_Rela>(start);
      for (std::size_t i = 0, count = entry(size) / sizeof(Elf64_Rela); i < count; ++i)
        if (const auto symbol = ELF64_R_SYM(relocations[i].r_info);
            symbol != STN_UNDEF && symbols[symbol].st_shndx == SHN_UNDEF)
          found.push_back({names + symbols[symbol].st_name,
                           versions && versions[symbol] > VER_NDX_GLOBAL,
                           reinterpret_cast<void **>(base + relocations[i].r_offset)});
    }
    return found;
  }

  /// Of the pages that the loader has made read-only after filling them in.
  void protectTables(int protection) const {
    const Elf64_Phdr *sealed = segment(PT_GNU_RELRO);
    if (!sealed)
      return;
    const Elf64_Addr pageMask = ~static_cast<Elf64_Addr>(getpagesize() - 1);
    const Elf64_Addr begin = (base + sealed->p_vaddr) & pageMask;
    const Elf64_Addr end = (base + sealed->p_vaddr + sealed->p_memsz) & pageMask;
    if (mprotect(reinterpret_cast<void *>(begin), end - begin, protection) != 0)
      fail(nullptr, "cannot redirect the calls of '{}': {}", path, std::strerror(errno));
  }

  const char *path;
  bool isOfSystem = false;

private:
  const Elf64_Phdr *segment(Elf64_Word type) const {
    const auto found = std::find_if(segments.begin(), segments.end(),
                                    [&](const Elf64_Phdr &some) { return some.p_type == type; });
    return found == segments.end() ? nullptr : &*found;
  }

  /// Of the dynamic section; 0 if absent.
  Elf64_Xword entry(Elf64_Sxword tag) const {
    if (const Elf64_Phdr *dynamic = segment(PT_DYNAMIC))
      for (auto *some = reinterpret_cast<const Elf64_Dyn *>(base + dynamic->p_vaddr);
           some->d_tag != DT_NULL; ++some)
        if (some->d_tag == tag)
          return some->d_un.d_val;
    return 0;
  }

  /// The loader adds the base to these entries, unless the section is read-only.
  template <typename Element>
  const Element *table(Elf64_Sxword tag) const {
    const Elf64_Addr place = entry(tag);
    return reinterpret_cast<const Element *>(place != 0 && place < base ? base + place : place);
  }

  Elf64_Addr base;
  std::vector<Elf64_Phdr> segments;
};

class Redirection {
public:
  explicit Redirection(const std::function<void *(const Import &)> &replacementFor)
      : replacementFor(replacementFor) {
    dl_iterate_phdr(
        [](dl_phdr_info *info, std::size_t, void *list) {
          static_cast<std::vector<LoadedFile> *>(list)->emplace_back(*info);
          return 0;
        },
        &files);
    for (const char *landmark : {"gnu_get_libc_version", "malloc", "PMPI_Init", "GOMP_parallel",
                                 "__asan_init", "__ubsan_handle_add_overflow", "xmprt_register_v1"})
      if (LoadedFile *file = fileDefining(landmark); file && file != &executable())
        file->isOfSystem = true;
  }

  void run() {
    if (fileDefining("__interceptor_fopen") == &executable())
      fail(nullptr, "a sanitizer inside the executable hides its calls from -fxmp-parallelize; "
                    "link with -shared-libsan");
    bypassExecutable();
    reached = {&executable()};
    for (std::size_t next = 0; next < reached.size(); ++next)
      redirect(*reached[next]);
    dlerror(); // the failed look-ups are none of the program's business
  }

private:
  LoadedFile &executable() { return files.front(); }

  LoadedFile *fileContaining(const void *address) {
    const auto found = std::find_if(files.begin(), files.end(),
                                    [&](const LoadedFile &file) { return file.contains(address); });
    return address && found != files.end() ? &*found : nullptr;
  }
  LoadedFile *fileDefining(const char *name) { return fileContaining(dlsym(RTLD_DEFAULT, name)); }

  bool isOfCLibrary(const Slot &slot) const {
    return slot.isVersioned && dlsym(cLibrary, slot.name);
  }

  /// An executable that is not position-independent and takes the address of fclose makes its own
  /// table's entry the address of fclose for all. The replacements must still reach the real one.
  void bypassExecutable() {
    const LoadedFile &runtime = *fileContaining(reinterpret_cast<void *>(&redirectImports));
    const std::vector<Slot> imported = executable().slots();
    runtime.protectTables(PROT_READ | PROT_WRITE);
    for (const Slot &slot : runtime.slots())
      if (executable().contains(*slot.address) && isOfCLibrary(slot) &&
          std::any_of(imported.begin(), imported.end(),
                      [&](const Slot &same) { return std::strcmp(same.name, slot.name) == 0; }))
        *slot.address = dlsym(cLibrary, slot.name);
    runtime.protectTables(PROT_READ);
  }

  void redirect(const LoadedFile &file) {
    const std::vector<Slot> slots = file.slots();
    const bool isExecutable = &file == &executable();
    const bool isTranslated = std::any_of(slots.begin(), slots.end(), [](const Slot &slot) {
      return std::string_view(slot.name).rfind("xmprt_register_", 0) == 0;
    });
    file.protectTables(PROT_READ | PROT_WRITE);
    for (const Slot &slot : slots) {
      const LoadedFile *definer = fileDefining(slot.name);
      if (isOfCLibrary(slot) || (definer && definer->isOfSystem)) {
        if (void *replacement = replacementFor(
                {slot.name, isExecutable ? "" : file.path, isExecutable || isTranslated}))
          *slot.address = replacement;
      } else if (definer && std::find(reached.begin(), reached.end(), definer) == reached.end()) {
        reached.push_back(definer);
      }
    }
    file.protectTables(PROT_READ);
  }

  const std::function<void *(const Import &)> &replacementFor;
  void *cLibrary = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  std::vector<LoadedFile> files;
  std::vector<const LoadedFile *> reached;
};

} // namespace

void redirectImports(const std::function<void *(const Import &)> &replacementFor) {
  Redirection(replacementFor).run();
}

} // namespace penumbra::runtime
