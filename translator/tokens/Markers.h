// Rewrites XMP syntax as C that Clang can parse, so that Clang finds the scopes and types of
// everything that a directive mentions. Markers carry the user's source locations.
//
//   file-scope directive    _Static_assert(sizeof(__xmp_directive((e), ...)), "");
//   reflect, barrier, ...   __xmp_directive((e), ...);
//   task, gmove, ...        if (__xmp_directive((e), ...)) ; else
//   loop                    if (({ long i, j; __xmp_directive((e), ...); 0; })) ; else
//   a[b:n:s]                a[__xmp_section((b), (n), (s))]
//   x:[j][k]                (*(__xmp_image((j), (k)), &x))
//   int x:[n][*]            int x __attribute__((annotate("xmp_coarray", n)))
//   xmp_desc_of(x)          __xmp_descriptor(x), or with no argument for a node array or template
//
// Syntax that only gcc has becomes the nearest that Clang has:
//
//   1.5f64                  1.5
//   _Complex _Float64       _Complex double
//   int f(int x) { ... }    int (*f)(int x);, for a function inside another
//
// Each `(e)` is one operand, whose `(` has the location of its first token. The stand-ins `i, j`
// are the variables of the nest that the `on` reference mentions: C has not declared them yet.
#pragma once

#include "translator/tokens/XmpSyntax.h"

namespace penumbra {

constexpr llvm::StringLiteral directiveMarker = "__xmp_directive";
constexpr llvm::StringLiteral sectionMarker = "__xmp_section";
constexpr llvm::StringLiteral descriptorMarker = "__xmp_descriptor";
constexpr llvm::StringLiteral imageMarker = "__xmp_image";
constexpr llvm::StringLiteral coarrayMarker = "xmp_coarray";

/// C to put before the main file.
inline std::string markerDeclarations(bool isC23) {
  return formatted("int {1}({0}), {2}({0}), {3}({0}); void *{4}({0});\n", isC23 ? "..." : "",
                   directiveMarker, sectionMarker, imageMarker, descriptorMarker);
}

std::vector<clang::Token> withMarkers(const Tokens &tokens, const XmpSyntax &syntax);

} // namespace penumbra
