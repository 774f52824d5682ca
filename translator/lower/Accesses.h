// Global arrays in expressions. `u[j][i]` becomes `u_data[j * u_stride0 + i - u_origin]`.
//
// In a `loop` nest or an array assignment those three are constants declared above it, shared by
// arrays with the same layout, and strides are literals where they can be. Elsewhere they are read
// from the descriptor.
#pragma once

#include "translator/lower/Checks.h"

namespace penumbra {

class Accesses {
public:
  /// `checks` is null without -fxmp-check.
  Accesses(Emitter &emitter, Checks *checks)
      : emitter(emitter), program(emitter.program), checks(checks) {}

  /// Says that in the body of a loop over a cyclic dimension, the variable `counter` holds the
  /// position of the iteration among this node's indices.
  void addCyclicLoop(const Nest &nest, const Level &level, std::string counter);

  void lower();

  /// The declarations that must stand above `region`, the body of a `loop` or an array assignment.
  std::string localsOf(const clang::Stmt *region) const {
    return regions.lookup(region).declarations;
  }

private:
  struct Layout {
    Strings strides; // without the last, which is 1
    std::string origin;
  };
  struct Region {
    std::string declarations;
    llvm::DenseMap<const GlobalArray *, std::string> data; // empty where the pointer may change
    llvm::StringMap<Layout> layouts;
  };
  struct CyclicLoop {
    const Nest *nest = nullptr;
    const Level *level = nullptr;
    std::string counter;
  };

  const clang::Stmt *outermostRegion(const Use &use) const;
  Layout layoutFromDescriptor(const GlobalArray &array);
  Layout layoutIn(const clang::Stmt *region, const GlobalArray &array);
  std::string dataIn(const clang::Stmt *region, const GlobalArray &array);
  std::string knownPosition(const Use &use, unsigned dimension) const;

  void lowerName(const Use &use, const std::string &before, const std::string &after);
  void lowerBareName(const Use &use);
  void lowerSubscripts(const Use &use, const Layout &layout, const std::string &closing);
  void dropParentheses(const Use &use);
  void lowerCheckedSubscripts(const Use &use, const std::string &opening);
  void lowerElement(const Use &use);
  void lowerRow(const Use &use);

  Emitter &emitter;
  const Program &program;
  Checks *checks;
  llvm::DenseMap<const clang::Stmt *, Region> regions;
  llvm::DenseMap<const clang::ForStmt *, CyclicLoop> cyclicLoops;
};

} // namespace penumbra
