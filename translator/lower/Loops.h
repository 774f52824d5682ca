// The loop directive. Each distributed `for` keeps its variable and its step, and gets this node's
// bounds, computed just above it and above any pragmas that belong to it:
//
//   { const xmprt_owner t_axis0 = xmprt_owner_of(&site, t_desc, 0, 0);
//     { const xmprt_range i_all = xmprt_make_range(1, n, 1), i_mine = xmprt_block_part(t_axis0,
//     i_all);
//       for (int i = i_mine.xmp_first; i < i_mine.xmp_end; i++) ... } }
//
// The bounds of a loop in a device region are computed above the region, so its nests stay tight.
#pragma once

#include "translator/lower/Accesses.h"
#include "translator/lower/KernelText.h"
#include "translator/lower/LoopReductions.h"
#include "translator/optimize/Decisions.h"

namespace penumbra {

/// Call the members in the order of their declaration, and lowerLoop from the inside out.
class NestLowering {
public:
  NestLowering(Emitter &emitter, Accesses &accesses, Devices &devices, Checks *checks,
               const Nest &nest);

  void makeKernel(const Kernel &description, KernelText &text) {
    kernel = &description;
    kernelText = &text;
  }
  void makePipeline(const Pipeline &description) { pipeline = &description; }
  void extendIntoRim() { hasRim = true; }
  void shareReductions(llvm::ArrayRef<const Construct *> sharing) { reductions.share(sharing); }
  void lowerExpressions() {
    reductions.lowerTerms();
    reductions.markLocationStores();
    reductions.testExits();
    planPieces();
    planBlocks();
  }
  /// For any loop of the nest, distributed or not.
  void lowerLoop(const clang::ForStmt *loop);
  void lowerDirective(TokenRange whole);

private:
  /// The text that goes around a loop and around its body.
  struct Surroundings {
    std::string declarations, after, bodyStart, bodyEnd;
    const DeviceRegion *region = nullptr; // if the loop is in one, `declarations` go above that
    std::string onDevice;                 // and this stays above the loop
  };

  std::string local(const std::string &wanted) const;
  std::string local(const Level &level, llvm::StringRef suffix) const;
  std::string owner(unsigned axis) const;
  std::string ownersCode() const;
  /// `region` is where the test runs; null for the host.
  std::string membershipTest(unsigned axis, const DeviceRegion *region = nullptr) const;
  Strings nestTests(const DeviceRegion *region) const;
  std::string passedTo(const DeviceRegion *region, const std::string &name) const;
  std::string partField(const Level &level, llvm::StringRef field, Surroundings &around) const;
  const Level *levelOf(const clang::ForStmt *loop) const;

  bool isCyclic(const Level &level) const;
  bool isDivided(const Level &level) const;
  bool isReshaped(const Level &level) const;
  bool isMargin() const;
  bool isInnermostReshaped(const Level &level) const;

  bool hasPlainRange(const clang::ForStmt *loop) const;
  /// This node's range of each loop that runs all of one.
  llvm::DenseMap<const clang::ForStmt *, std::string> blockRanges() const;
  std::string rangeOfRows(const clang::ForStmt *loop);
  std::string runChecks(const clang::ForStmt *loop);
  std::vector<const clang::ForStmt *> collapsedLoops(const clang::ForStmt *head) const;
  const clang::ForStmt *lastCollapsedWith(const clang::ForStmt *loop) const;
  void planCollapse(const clang::ForStmt *head);
  void placeOnDevice(const clang::ForStmt *loop, Surroundings &around);
  std::string variableType(const LoopShape &shape) const;
  std::string serialEnd(const LoopShape &shape, const std::string &first) const;
  std::string serialRange(const LoopShape &shape, bool mayFail = true) const;
  std::string blockPart(const Level &level, const std::string &all) const;
  std::string takeFirstClause(const LoopShape &shape);
  void replaceBounds(const LoopShape &shape, const std::string &first, const std::string &end,
                     const std::string &orElse);
  void lowerBlockLevel(const Level &level, Surroundings &around);
  void lowerMarginLevel(const Level &level, const std::string &expanded, Surroundings &around);
  void lowerCyclicLevel(const Level &level, Surroundings &around);
  std::string finalValue(const Level &level, Surroundings &around) const;
  void lowerIterationTests(const Level &level, Surroundings &around);
  std::string independenceMark(const clang::ForStmt *loop) const;

  // LoopVariables.cpp
  void noteSerialRange(const clang::ForStmt *loop);
  std::string finalValueCode(llvm::ArrayRef<const clang::ForStmt *> path) const;
  bool hasKnownEnd(const clang::ForStmt *loop) const;
  bool isOverwritten(const LoopShape &shape) const;
  bool mayChangeUnseen(const LoopShape &shape) const;
  /// What goes before the nest, and after it.
  std::pair<std::string, std::string> finalValuesCode() const;

  // LoopKernels.cpp
  void planPieces();
  /// The range that the runtime gives the loop, or nothing.
  std::string pieceOf(const clang::ForStmt *loop) const;
  void lowerUndividedPiece(const clang::ForStmt *loop);
  void lowerKernel();

  // LoopPipelines.cpp
  void planBlocks();
  /// The block of the serial range that the pipeline gives the loop, or nothing.
  std::string blockOf(const clang::ForStmt *loop) const;
  /// Opens the loop over the blocks.
  std::string pipelineCode() const;

  Emitter &emitter;
  const Program &program;
  Accesses &accesses;
  Devices &devices;
  Checks *checks; // null without -fxmp-check
  const Nest &nest;
  const Construct &construct;
  const frontend::Loop &directive;
  std::string site, depthSuffix;
  LoopReductions reductions;
  const Kernel *kernel = nullptr;
  KernelText *kernelText = nullptr;
  const Pipeline *pipeline = nullptr;
  bool hasRim = false;
  std::string cutRange; // all of the loop that the pipeline cuts
  Strings wholeRanges;  // of the loops that may be cut
  /// OpenMP allows no code between collapsed loops, so theirs goes above the first of them.
  llvm::DenseMap<const clang::ForStmt *, const clang::ForStmt *> collapsedInto;
  llvm::DenseMap<const clang::ForStmt *, std::string> hoistedDeclarations;
  /// Of the loops whose bounds do not depend on what the nest computes.
  llvm::DenseMap<const clang::Stmt *, std::pair<LoopShape, std::string>> serialRanges;
};

} // namespace penumbra
