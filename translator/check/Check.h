// Gives every directive, name and section its meaning, and reports each mistake that can be seen
// without running the program. Each check throws a Mistake at the first one in its construct.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

void checkProgram(Program &program, Diagnostics &diagnostics);

/// One directive under check, with what the families of checks have in common.
class DirectiveChecker {
public:
  DirectiveChecker(Program &program, Construct &construct, Diagnostics &diagnostics)
      : program(program), construct(construct), diagnostics(diagnostics) {}

  // Mappings.cpp
  void check(const frontend::Nodes &nodes);
  void check(const frontend::Template &declared);
  void check(const frontend::Distribute &distribute);
  void check(const frontend::TemplateFix &fix);
  void check(const frontend::StaticDesc &hint);
  // Alignments.cpp
  void check(const frontend::Align &align);
  void check(const frontend::Shadow &shadow);
  // Loops.cpp
  void check(const frontend::Loop &loop);
  // Communication.cpp
  void check(const frontend::Reflect &reflect);
  void check(const frontend::Reduction &reduction);
  void check(const frontend::Bcast &bcast);
  void check(const frontend::Barrier &barrier);
  void check(const frontend::WaitAsync &wait);
  void check(const frontend::Gmove &gmove);
  // Images.cpp
  void check(const frontend::CoarrayList &) {} // findCoarrays has done it
  void check(const frontend::CoarrayOn &mapping);
  void check(const frontend::Image &image);
  void check(const frontend::Signal &signal);
  void check(const frontend::Lock &lock);
  // Check.cpp
  void check(const frontend::Declarations &declarations);
  void check(const frontend::Task &task);
  void check(const frontend::Tasks &tasks);
  void check(const frontend::Array &array);

private:
  template <typename Place>
  TokenIndex at(const Place &place) const {
    return construct.parsed->token(place);
  }

  // References.cpp
  /// Requires an integer, and returns its value if that is constant. `absent` stands in for none.
  Constant integer(frontend::Expr span);
  Constant integer(const std::optional<frontend::Expr> &span, Constant absent = std::nullopt);
  IndexSpace &space(const frontend::Name &name);
  IndexSpace &requireTemplate(const frontend::Name &name);
  IndexSpace &requireNodes(const frontend::Name &name);
  const IndexSpace &reference(const frontend::Reference &reference);
  void reference(const std::optional<frontend::Reference> &reference);
  void subscript(const IndexSpace &space, unsigned axis, frontend::Notation notation,
                 const frontend::Subscript &subscript);
  GlobalArray &globalArray(const frontend::ArrayName &name);

  IndexSpace &declare(const frontend::Name &name, bool isTemplate, size_t rank);
  void extents(const frontend::Dimensions<frontend::TemplateExtent> &extents, IndexSpace &target);
  void formats(const frontend::Dimensions<frontend::Format> &formats, IndexSpace &target,
               const IndexSpace &onto);
  void map(frontend::Expr span, Constant nodes);
  void placeOnTemplate(const frontend::Align &align, GlobalArray &array);

  const Selection &variable(const frontend::Variable &variable, bool isReduced);
  void reduced(const frontend::Reduced &item);
  void reshape(const frontend::Reshape &reshape, const Nest &nest);

  Program &program;
  Construct &construct;
  Diagnostics &diagnostics;
};

/// Placement.cpp: where a directive may stand, and what may jump past it.
void checkPlacement(const Program &program, const Construct &construct);
void checkJumps(const Program &program, Diagnostics &diagnostics);
void checkOpenMPClauses(const Program &program, Diagnostics &diagnostics);

/// Uses.cpp
void findDescriptorQueries(Program &program, Diagnostics &diagnostics);
void findUses(Program &program, Diagnostics &diagnostics);
void checkStructsWithAlignedMembers(const Program &program, Diagnostics &diagnostics);

/// RowPointers.cpp
void checkRowPointers(const Program &program, Diagnostics &diagnostics);

/// Coarrays.cpp: the first before the directives are checked, the second after.
void findCoarrays(Program &program, Diagnostics &diagnostics);
void checkCoarrayUses(const Program &program, Diagnostics &diagnostics);

/// Images.cpp: the sync calls and the atomic operations.
void checkImageCalls(Program &program, Diagnostics &diagnostics);

/// Sections.cpp
void findArrayAssignments(Program &program, Diagnostics &diagnostics);

} // namespace penumbra
