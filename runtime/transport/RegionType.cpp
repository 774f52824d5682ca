#include "runtime/transport/RegionType.h"

namespace penumbra::runtime {
namespace {

/// The largest count passed to MPI. Longer loops are nested.
constexpr Index largestCount = Index{1} << 30;

Datatype nestType(Region region, Index elementSize) {
  Index runBytes = elementSize;
  if (!region.loops.empty() && region.loops.back().stride == 1) {
    runBytes *= region.loops.back().count;
    region.loops.pop_back();
  }
  Datatype type = byteRunType(runBytes);
  for (auto loop = region.loops.rbegin(); loop != region.loops.rend(); ++loop)
    type = repeatedType(type, loop->count, loop->stride * elementSize);
  return type;
}

} // namespace

Datatype byteRunType(Index bytes) { return repeatedType(MPI_BYTE, bytes, 1); }

Datatype repeatedType(MPI_Datatype item, Index count, Index strideInBytes) {
  Datatype type;
  if (count > largestCount) {
    const Index groups = count / largestCount, groupStride = largestCount * strideInBytes;
    TypeSequence parts;
    parts.append(repeatedType(repeatedType(item, largestCount, strideInBytes), groups, groupStride),
                 0);
    parts.append(repeatedType(item, count % largestCount, strideInBytes), groups * groupStride);
    type = parts.join();
  } else if (item == MPI_BYTE && strideInBytes == 1) {
    MPI_Type_contiguous(static_cast<int>(count), item, type.out());
  } else if (strideInBytes == -1) {
    // Open MPI 4 takes a stride of -1 to mean "the item's extent".
    std::vector<MPI_Aint> displacements(count);
    for (Index i = 0; i < count; ++i)
      displacements[i] = -i;
    MPI_Type_create_hindexed_block(static_cast<int>(count), 1, displacements.data(), item,
                                   type.out());
  } else {
    MPI_Type_create_hvector(static_cast<int>(count), 1, strideInBytes, item, type.out());
  }
  return type;
}

void TypeSequence::append(Datatype type, Index displacement) {
  types.push_back(std::move(type));
  displacements.push_back(displacement);
}

Datatype TypeSequence::join() const {
  if (types.empty())
    return byteRunType(0);
  const std::vector<MPI_Datatype> handles(types.begin(), types.end());
  const std::vector<int> lengths(types.size(), 1);
  Datatype type;
  MPI_Type_create_struct(mpiCount(static_cast<Index>(types.size())), lengths.data(),
                         displacements.data(), handles.data(), type.out());
  return type;
}

Datatype committed(Datatype type) {
  MPI_Type_commit(type.address());
  return type;
}

Datatype regionType(const std::vector<Region> &regions, Index elementSize) {
  TypeSequence sequence;
  for (const Region &region : regions)
    sequence.append(nestType(region.merged(), elementSize), region.offset * elementSize);
  return committed(sequence.join());
}

ByteCount::ByteCount(Index bytes) : bytes(bytes) {
  if (bytes > largestCount)
    large = committed(byteRunType(bytes));
}

} // namespace penumbra::runtime
