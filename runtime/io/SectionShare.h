// The elements of an array section that this node owns, as they lie in a file and in memory. In the
// file the whole section is dense, in row-major order. Local.
//
// MPI-IO wants a view's offsets to ascend, which a list of regions cannot promise for a cyclic
// array. So the types here nest one dimension inside the other, each built from the planner's
// Ordinals.
#pragma once

#include "runtime/base/Mpi.h"
#include "runtime/mapping/Ordinals.h"
#include "runtime/plan/ArraySection.h"

namespace penumbra::runtime {

class SectionShare {
public:
  /// Every dimension of the section is in its shape, in order.
  SectionShare(ArraySection section, Index elementSize, int rank);

  const ArraySection &section() const { return whole; }
  Index sectionBytes() const { return whole.size() * elementSize; }
  Index ownBytes() const { return bytesBefore(sectionBytes()); }
  /// How many of the section's first `offset` bytes are this node's.
  Index bytesBefore(Index offset) const;

  /// These two need a share that is not empty. The first has the extent of the whole section.
  Datatype fileType() const;
  Datatype memoryType() const;

private:
  template <class Position>
  Datatype nestedType(Position position) const;

  ArraySection whole;
  Index elementSize;
  LocalSection storage;
  std::vector<Ordinals> mine;  // by dimension
  PerDimension<Index> strides; // in the file, in bytes
};

} // namespace penumbra::runtime
