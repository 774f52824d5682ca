#include "translator/Dialect.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace penumbra {
namespace {

using llvm::StringRef;

constexpr StringRef clangHeaders = PENUMBRA_CLANG_RESOURCE_DIR "/include";

/// A flag that Clang needs if the back end predefines the macro, with this value if one is given.
/// The macros tell the outcome of the user's flags and of the compiler's defaults alike, whatever
/// that compiler calls them. Where two flags conflict, the later one wins.
struct ImpliedFlag {
  const char *flag, *macro, *value = nullptr;
};

constexpr ImpliedFlag impliedFlags[] = {
    {"--target=x86_64-linux-gnu", "__x86_64__"},
    {"--target=i686-linux-gnu", "__i386__"},
    {"--target=aarch64-linux-gnu", "__aarch64__"},
    {"--target=arm-linux-gnueabihf", "__arm__"},
    {"--target=powerpc64-linux-gnu", "__powerpc64__"},
    {"--target=powerpc64le-linux-gnu", "_CALL_ELF", "2"},
    {"--target=riscv64-linux-gnu", "__riscv_xlen", "64"},
    {"--target=s390x-linux-gnu", "__s390x__"},
    {"--target=loongarch64-linux-gnu", "__loongarch64"},
    {"-fsigned-char", "__CHAR_BIT__"},
    {"-funsigned-char", "__CHAR_UNSIGNED__"},
    {"-fshort-wchar", "__SIZEOF_WCHAR_T__", "2"},
    {"-mabi=ieeelongdouble", "__LONG_DOUBLE_IEEE128__"},
    {"-mavx", "__AVX__"},
    {"-mavx2", "__AVX2__"},
    {"-mavx512f", "__AVX512F__"},
    {"-march=armv8-a+sve", "__ARM_FEATURE_SVE"},
    {"-march=armv8-a+sve2", "__ARM_FEATURE_SVE2"},
    {"-maltivec", "__ALTIVEC__"},
    {"-std=gnu23", "__STDC_VERSION__", "202311L"},
};

bool isX86(const BackEnd &backEnd) {
  return backEnd.macro("__x86_64__") || backEnd.macro("__i386__");
}

/// 0 for another compiler.
int gccVersion(const BackEnd &backEnd) {
  int version = 0;
  return backEnd.isClang ||
                 StringRef(backEnd.macro("__GNUC__").value_or("")).getAsInteger(10, version)
             ? 0
             : version;
}

bool isFile(const llvm::Twine &path) { return llvm::sys::fs::is_regular_file(path); }

bool holdsCLibrary(StringRef folder) { return isFile(folder + "/features.h"); }

/// Compilers put such folders first, as Clang does for offloading. They suit that compiler alone.
bool wrapsCLibrary(StringRef folder) {
  return !holdsCLibrary(folder) && (isFile(folder + "/stdio.h") || isFile(folder + "/math.h"));
}

class VisibleFiles : public llvm::vfs::ProxyFileSystem {
public:
  VisibleFiles(const clang::CompilerInstance &compiler, const BackEnd &backEnd)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), compiler(compiler), backEnd(backEnd) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    if (isHidden(path.str()))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(path);
  }
  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    if (isHidden(path.str()))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::status(path);
  }

private:
  bool isHidden(StringRef path) {
    // Clang has headers for all targets, and __has_include must not find <arm_neon.h> on x86.
    if (StringRef name = path; name.consume_front(clangHeaders))
      return !backEnd.ownIncludeDirs.empty() && compiler.hasPreprocessor() &&
             compiler.getPreprocessor().isParsingIfOrElifDirective() &&
             llvm::none_of(backEnd.ownIncludeDirs,
                           [&](StringRef folder) { return isFile(folder + name); });
    // Clang's <stdatomic.h> and others defer to the next header of their name, and could not read
    // another compiler's.
    return llvm::any_of(backEnd.ownIncludeDirs, [&](StringRef folder) {
      return path.starts_with(folder) && isFile(clangHeaders + path.substr(folder.size())) &&
             !holdsCLibrary(folder);
    });
  }

  const clang::CompilerInstance &compiler;
  const BackEnd &backEnd;
};

} // namespace

std::vector<std::string> clangArguments(const TranslationRequest &request) {
  const BackEnd &backEnd = request.backEnd;
  std::vector<std::string> arguments = {"clang", "-fsyntax-only", "-resource-dir",
                                        PENUMBRA_CLANG_RESOURCE_DIR};
  for (const auto &[flag, macro, value] : impliedFlags)
    if (const auto defined = backEnd.macro(macro); defined && (!value || defined == value))
      arguments.emplace_back(flag);
  if (const auto digits = backEnd.macro("__LDBL_MANT_DIG__"); isX86(backEnd) && digits != "64")
    arguments.emplace_back(digits == "53" ? "-mlong-double-64" : "-mlong-double-128");
  // The last gcc for which glibc declares _Float128 and its kin, and so the newest that Clang can
  // pass for. Clang's usual 4.2 would get neither those types nor CMPLX.
  if (gccVersion(backEnd) > 0)
    arguments.emplace_back("-fgnuc-version=6.5");

  if (!backEnd.ownIncludeDirs.empty())
    arguments.emplace_back("-nostdlibinc");
  for (const bool wraps : {false, true})
    for (const std::string &folder : backEnd.ownIncludeDirs)
      if (wrapsCLibrary(folder) == wraps)
        arguments.insert(arguments.end(), {"-idirafter", folder});
  llvm::copy_if(request.flags, std::back_inserter(arguments),
                [](StringRef flag) { return !flag.starts_with("-W"); });
  for (const std::string &folder : backEnd.systemIncludeDirs)
    arguments.insert(arguments.end(), {"-isystem", folder});
  // Clang, unlike gcc, would refuse a variable of one of these names.
  arguments.insert(arguments.end(), {"-fno-builtin-index", "-fno-builtin-rindex"});
  // Warnings about the C are the back end's business.
  arguments.insert(arguments.end(), {"-Wno-everything", "-ferror-limit=0", "-fbracket-depth=1024",
                                     "-x", "c", "--", request.path});
  return arguments;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>
visibleFiles(const clang::CompilerInstance &compiler, const BackEnd &backEnd) {
  return new VisibleFiles(compiler, backEnd);
}

// Clang takes any other unknown built-in for a function that returns an int and may do anything.
// The macros are never printed expanded, so they need only have the right type and operands.
std::string extensionDeclarations(const BackEnd &backEnd) {
  if (backEnd.isClang)
    return "";
  return R"(
typedef float _Float32;
typedef double _Float64, _Float32x;
typedef long double _Float64x;
#if defined __x86_64__ || defined __i386__
typedef long double __float80;
typedef __float128 _Float128;
#elif __LDBL_MANT_DIG__ == 113
typedef long double _Float128;
#endif
int __xmp_unknown_value(int, ...) __attribute__((__const__));
#define __builtin_shuffle(vector, ...) (__xmp_unknown_value(0, __VA_ARGS__), (vector))
#define __builtin_assoc_barrier(value) (value)
#define __builtin_speculation_safe_value(value, ...) (value)
#define __builtin_has_attribute(...) __xmp_unknown_value(0)
#define __malloc__(...) __malloc__
)";
}

bool hasDraftOfC23(const BackEnd &backEnd) {
  return gccVersion(backEnd) > 0 && gccVersion(backEnd) < 13;
}

} // namespace penumbra
