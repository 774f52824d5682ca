#include "runtime/exchange/methods/Method.h"

#include <algorithm>

namespace penumbra::runtime {

extern const Method datatypeMethod, packMethod, rdmaMethod, sharedMethod, neighborMethod,
    shmemMethod;

const std::vector<const Method *> &methods() {
  static const auto &all = *new std::vector<const Method *>{
      &datatypeMethod, &packMethod, &rdmaMethod, &sharedMethod, &neighborMethod, &shmemMethod};
  return all;
}

MethodId methodNamed(std::string_view name) {
  const auto found = std::find_if(methods().begin(), methods().end(),
                                  [name](const Method *method) { return method->name == name; });
  return static_cast<MethodId>(found - methods().begin());
}

SharedBlock allocateBuffer(Index bytes) {
  SharedBlock buffer = allocatePrivateBlock(bytes);
  if (!buffer)
    fail(nullptr, "cannot allocate {} bytes for messages", bytes);
  return buffer;
}

int countSenders(const std::vector<PeerLink> &links) {
  return static_cast<int>(std::count_if(links.begin(), links.end(),
                                        [](const PeerLink &link) { return !link.sends.empty(); }));
}

} // namespace penumbra::runtime
