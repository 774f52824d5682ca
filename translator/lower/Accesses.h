// Global arrays in expressions. `u[j][i]` becomes `u_data[j * u_stride0 + i - u_origin]`.
//
// In a `loop` nest or an array assignment those three are constants declared above it, shared by
// arrays with the same layout, and strides are literals where they can be. Elsewhere they are read
// from the descriptor. In a device region all that comes from a descriptor is such a constant.
#pragma once

#include "translator/lower/Checks.h"
#include "translator/lower/Devices.h"

namespace penumbra {

class DefaultChecks;

class Accesses {
public:
  /// `checks` is null without -fxmp-check, and `defaultChecks` with it.
  Accesses(Emitter &emitter, Devices &devices, Checks *checks, DefaultChecks *defaultChecks)
      : defaultChecks(defaultChecks), emitter(emitter), program(emitter.program), devices(devices),
        checks(checks) {}

  DefaultChecks *const defaultChecks;

  /// Says that in the body of a loop over a cyclic dimension, the variable `counter` holds the
  /// position of the iteration among this node's indices.
  void addCyclicLoop(const Nest &nest, const Level &level, std::string counter);

  /// Says that the statement is the body of a kernel, so nothing in it changes an array's pointer.
  void addKernel(const clang::Stmt *body) { kernels.insert(body); }

  void lower();

  /// The declarations that must stand above `region`, the body of a `loop` or an array assignment.
  std::string localsOf(const clang::Stmt *region) const {
    return regions.lookup(region).declarations;
  }
  /// What those declare: an index, or with an array a pointer to its elements.
  std::vector<std::pair<std::string, const GlobalArray *>>
  localNamesOf(const clang::Stmt *region) const {
    return regions.lookup(region).names;
  }

private:
  struct Layout {
    Strings strides; // without the last, which is 1
    std::string origin;
  };
  struct Region {
    std::string declarations;
    std::vector<std::pair<std::string, const GlobalArray *>> names;
    /// By array and C for its pointer. Empty where that may change.
    std::map<std::pair<const GlobalArray *, std::string>, std::string> data;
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
  std::string dataIn(const clang::Stmt *region, const Use &use);
  std::string knownPosition(const Use &use, unsigned dimension) const;
  std::string valueAt(const Use &use, const std::string &suffix, const std::string &value);
  Layout layoutOnDevice(const DeviceRegion &region, const GlobalArray &array);
  std::string extentAt(const Use &use, unsigned dimension);
  std::string openCyclicPosition(const Use &use, unsigned dimension);

  void lowerName(const Use &use, const std::string &before, const std::string &after);
  void lowerBareName(const Use &use);
  void lowerSubscripts(const Use &use, const Layout &layout, const std::string &closing);
  void dropParentheses(const Use &use);
  void lowerCheckedSubscripts(const Use &use, const std::string &opening);
  void lowerElement(const Use &use);
  void lowerRow(const Use &use);

  Emitter &emitter;
  const Program &program;
  Devices &devices;
  Checks *checks;
  /// In each device region, the array whose descriptor speaks for all with its layout.
  std::map<std::pair<const DeviceRegion *, std::string>, const GlobalArray *> models;
  llvm::DenseMap<const clang::Stmt *, Region> regions;
  llvm::DenseMap<const clang::ForStmt *, CyclicLoop> cyclicLoops;
  llvm::DenseSet<const clang::Stmt *> kernels;
};

} // namespace penumbra
