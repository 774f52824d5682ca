// Redirects the calls that the program makes of the system's libraries.
//
// An executable or shared library calls another's functions through a table of addresses, which the
// loader fills in. Writing to that table changes the calls of that one file. So a library such as
// zlib or HDF5 is reached, which the linker's --wrap cannot do, while MPI is left alone, which
// defining `open` ourselves cannot do. A program's own function named `read` is no import at all.
#pragma once

#include <functional>
#include <string_view>

namespace penumbra::runtime {

struct Import {
  std::string_view function; // it and `library` stay valid
  /// The path of the library that makes the calls; empty for the executable.
  std::string_view library;
  /// Whether that is the executable, or a library that xmpcc has translated.
  bool isOfProgram = false;
};

/// Visits the executable and the libraries that it uses, directly or not, except the system's: the
/// C library, the allocator, MPI, OpenMP, a sanitizer and this runtime. Each import of a function
/// of those gets the address that `replacementFor` returns, unless that is null.
void redirectImports(const std::function<void *(const Import &)> &replacementFor);

} // namespace penumbra::runtime
