#include "runtime/report/MergeOverRanks.h"

#include "runtime/base/World.h"

namespace penumbra::runtime {
namespace {

std::string receiveText(int rank, MPI_Comm communicator) {
  MPI_Status status;
  MPI_Probe(rank, 0, communicator, &status);
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string text(length, '\0');
  MPI_Recv(text.data(), length, MPI_CHAR, rank, 0, communicator, MPI_STATUS_IGNORE);
  return text;
}

} // namespace

void mergeOverRanks(MPI_Comm communicator, const std::function<std::string()> &encode,
                    const std::function<void(const std::string &)> &add) {
  const int rank = world().rank;
  for (int distance = 1; distance < world().size; distance *= 2) {
    if ((rank & distance) != 0) {
      const std::string text = encode();
      MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank - distance, 0,
               communicator);
      return;
    }
    if (rank + distance < world().size)
      add(receiveText(rank + distance, communicator));
  }
}

} // namespace penumbra::runtime
