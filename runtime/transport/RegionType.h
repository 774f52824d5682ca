// Regions as MPI derived datatypes, for transfers that leave the packing to MPI. Local.
//
// Every type here is made of MPI_BYTE, so any two of the same size match. Counts and sizes may
// exceed an `int`.
#pragma once

#include "runtime/base/Mpi.h"
#include "runtime/mapping/Region.h"

#include <vector>

namespace penumbra::runtime {

/// A committed type of which one item, at the start of the storage, is the regions in their order.
Datatype regionType(const std::vector<Region> &regions, Index elementSize);

/// The parts that regionType is made of. Their results are not committed.
Datatype byteRunType(Index bytes);
Datatype repeatedType(MPI_Datatype item, Index count, Index strideInBytes);

/// Collects types at byte displacements into one.
class TypeSequence {
public:
  void append(Datatype type, Index displacement);
  Datatype join() const;

private:
  std::vector<Datatype> types;
  std::vector<MPI_Aint> displacements;
};

Datatype committed(Datatype type);

/// A run of bytes as the count and type of an MPI call.
class ByteCount {
public:
  explicit ByteCount(Index bytes);

  int count() const { return large.empty() ? static_cast<int>(bytes) : 1; }
  MPI_Datatype type() const { return large.empty() ? MPI_BYTE : large.get(); }

private:
  Index bytes;
  Datatype large;
};

} // namespace penumbra::runtime
