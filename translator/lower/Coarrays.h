// The local view as C. A coarray stays the user's own object, and gains a descriptor. A coindexed
// reference is the local lvalue, whose place in the coarray says which bytes of the image are
// meant.
#pragma once

#include "translator/lower/Emitter.h"

namespace penumbra {

/// Coarrays.cpp
void lowerCoarrayDeclarations(Emitter &emitter);
/// Lowers `node` if it is a put, a get, an atomic operation or a sync call. Children come first.
void lowerCoarrayExpression(Emitter &emitter, const clang::Stmt *node);

/// The address of the coarray's xmprt_coarray.
std::string descriptorOf(const Coarray &coarray);

/// An lvalue as the runtime's calls take it.
struct ImagePlace {
  std::string coarray = "0", image = "XMPRT_OWN_IMAGE", lvalue;
};
/// Takes the image selector, if there is one, out of the user's text.
ImagePlace takePlace(Emitter &emitter, const clang::Expr *lvalue);

std::string loadCode(const std::string &site, const ImagePlace &place);
/// `operation` is `=`, `+=` or the like.
std::string storeCode(const std::string &site, const ImagePlace &place, llvm::StringRef operation,
                      const std::string &value);

/// The xmprt_range variable of each triplet.
using SectionRanges = llvm::DenseMap<const clang::Expr *, std::string>;
/// A pointer to the xmprt_side of a regular section or a struct. `place` is its first element.
std::string sideValue(Emitter &emitter, const clang::Expr *operand, const ImagePlace &place,
                      const SectionRanges &ranges);
std::string transferCode(const std::string &site, const std::string &target,
                         const std::string &source);

/// Images.cpp
bool isLocalViewDirective(const Construct &construct);
void lowerLocalViewDirective(Emitter &emitter, const Construct &construct);
void lowerImageCall(Emitter &emitter, const clang::CallExpr *call);

} // namespace penumbra
