// Brings parts of device arrays to a dense host buffer, and others back from one, so that whatever
// moves host memory can move them. Halos, gmove and data clauses all use it. Local.
//
//   send      arrays --launch--> scratch --download--> outgoing       (the launch also makes the
//   receive   incoming --upload--> scratch --launch--> arrays          copies within the device)
//
// A direction that is one contiguous run needs no launch. Only the listed bytes cross.
#pragma once

#include "runtime/device/DeviceCopy.h"
#include "runtime/report/HaloRecord.h"

#include <optional>

namespace penumbra::runtime {

class Staging {
public:
  /// The device's address for each array; null for one that is absent.
  using Arrays = std::vector<std::byte *>;

  explicit Staging(const Device &device) : device(device) {}

  // All parts are added before the first transfer.

  /// The pieces' targets count from the part's place in the outgoing buffer, which is returned.
  Index addOutgoing(int array, Pieces pieces, Index elementSize);
  /// Likewise for the sources and the incoming buffer. `operation` assigns or adds.
  Index addIncoming(int array, Pieces pieces, ElementOperation operation);
  /// An addition is made by `receive`, before the incoming ones.
  void addLocal(int target, int source, const Pieces &pieces, ElementOperation operation);
  /// An assignment whose targets may be among all the sources. It takes a launch more.
  void addOverlapping(int target, int source, Pieces pieces, Index elementSize);

  Index outgoingBytes() const { return outgoing.bytes; }
  Index incomingBytes() const { return incoming.bytes; }
  Index localBytes() const { return bytesWithin; }
  const DeviceRecord &record() const { return totals; }

  /// An absent array gives zeros and takes nothing.
  void send(const Arrays &arrays, std::byte *buffer);
  void receive(const Arrays &arrays, const std::byte *buffer);

  const Device &device;

private:
  struct Part {
    int array = 0;
    Pieces pieces;
    ElementOperation operation;
    Interval place; ///< in the buffer
  };
  struct Direction {
    std::vector<Part> parts;
    Index bytes = 0;
    std::optional<Index> run; ///< where in its array the only part lies, if in one piece

    Index add(Part part, Region Piece::*inBuffer);
  };
  struct Overlapping {
    int target = 0, source = 0;
    Pieces pieces;
    Index elementSize = 1;
  };

  void compile();
  const Arrays &withScratch(const Arrays &arrays, Index bytes);

  Direction outgoing, incoming;
  std::vector<Overlapping> overlapping;
  Index bytesWithin = 0, bytesToSend = 0; // the latter of the scratch buffer
  bool isCompiled = false;
  DeviceCopy beforeDownload, afterDownload, afterUpload;
  Arrays addresses; // the scratch buffer's, then the arrays'
  DeviceRecord totals;
};

} // namespace penumbra::runtime
