#include "translator/driver/CompilerFlags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

namespace penumbra::driver {
namespace {

struct Family {
  Role role;
  Form form;
  std::vector<llvm::StringRef> names;
};

// The first match counts, so a name stands before any other that it starts with.
const std::vector<Family> families = {
    // The translator learns of the others, such as -march and -funsigned-char, from their macros.
    {Role::Language,
     Form::Exact,
     {"-ansi", "-nostdinc", "-trigraphs", "-w", "-Werror", "-Wno-error", "-fshort-enums",
      "-fno-short-enums", "-fno-pack-struct", "-mms-bitfields", "-mno-ms-bitfields",
      "-fms-extensions", "-fno-ms-extensions", "-fgnu89-inline", "-ffreestanding", "-fno-asm"}},
    {Role::Language, Form::Prefix, {"-std=", "--std=", "-fpack-struct", "-fno-builtin"}},
    {Role::General, Form::Separate, {"--sysroot", "-isysroot", "-target"}},

    {Role::General, Form::Separate, {"-Xpreprocessor"}},
    {Role::General, Form::Separate, {"-include-pch"}},
    {Role::Preprocessor,
     Form::JoinedOrSeparate,
     {"-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-iprefix",
      "-iwithprefixbefore", "-iwithprefix"}},

    {Role::Dependency, Form::Exact, {"-M", "-MM", "-MD", "-MMD", "-MP", "-MG"}},
    {Role::Dependency, Form::JoinedOrSeparate, {"-MF", "-MT", "-MQ"}},

    {Role::SideOutput,
     Form::Exact,
     {"-v", "-H", "--coverage", "-coverage", "-ftest-coverage", "-fprofile-arcs", "-gsplit-dwarf",
      "-fstack-usage"}},
    {Role::SideOutput,
     Form::Prefix,
     {"-save-temps", "-fprofile-generate", "-fprofile-use", "-fdump-", "-fopt-info"}},
    {Role::SideOutput, Form::Separate, {"-aux-info", "-MJ", "-dumpdir", "-dumpbase"}},

    {Role::Linker,
     Form::Exact,
     {"-shared", "-r", "-s", "-rdynamic", "-pie", "-no-pie", "-nostdlib", "-nostartfiles",
      "-nodefaultlibs"}},
    {Role::Linker, Form::Prefix, {"-Wl,", "-static", "-shared-", "-fuse-ld="}},
    {Role::Linker, Form::Separate, {"-Xlinker", "-e", "-u", "-rpath"}},
    {Role::Linker, Form::JoinedOrSeparate, {"-l", "-L", "-T", "-z"}},

    {Role::Translator, Form::Prefix, {"-Wxmp", "-Wno-xmp", "-Werror=xmp", "-Wno-error=xmp"}},

    {Role::Query, Form::Exact, {"-dumpversion", "-dumpfullversion", "-dumpmachine", "-dumpspecs"}},
    {Role::Query, Form::Prefix, {"-print-", "--print-", "--help="}},

    {Role::General,
     Form::Separate,
     {"--param", "-B", "-Xassembler", "-Xclang", "-Xopenmp-target", "-mllvm", "-specs", "-arch"}},
};

} // namespace

CompilerFlag classifyFlag(llvm::StringRef word) {
  for (const Family &family : families) {
    const bool mayGoOn = family.form == Form::Prefix || family.form == Form::JoinedOrSeparate;
    for (llvm::StringRef name : family.names)
      if (mayGoOn ? word.starts_with(name) : word == name)
        return {name, family.form, family.role};
  }
  return {word, Form::Exact, Role::General};
}

bool isSourceName(llvm::StringRef path) {
  return llvm::is_contained({".c", ".i", ".h", ".s", ".S", ".sx", ".cc", ".cpp", ".cxx", ".C",
                             ".ii", ".f", ".F", ".f90", ".F90"},
                            llvm::sys::path::extension(path));
}

} // namespace penumbra::driver
