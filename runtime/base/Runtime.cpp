#include "runtime/base/Runtime.h"

#include "runtime/base/World.h"
#include "xmprt.h"

#include <algorithm>

namespace penumbra::runtime {

Runtime &Runtime::instance() {
  static auto &runtime = *new Runtime;
  return runtime;
}

void Runtime::registerFile(void (*declare)(), unsigned fileNeeds) {
  needs |= fileNeeds;
  if (!declare)
    return;
  files.push_back(declare);
  if (isRunning)
    declare();
}

void Runtime::declareFiles() const {
  for (const auto declare : std::vector(files))
    declare();
}

void Runtime::adopt(void *&slot, void *service, void (*destroy)(void *)) {
  stop(slot);
  slot = service;
  services.push_back({&slot, destroy});
}

void Runtime::stop(void *&slot) {
  const auto owned = std::find_if(services.begin(), services.end(),
                                  [&](const Owned &service) { return service.slot == &slot; });
  if (owned == services.end())
    return;
  const auto destroy = owned->destroy;
  services.erase(owned);
  destroy(slot); // the service can still be found meanwhile
  slot = nullptr;
}

void Runtime::stopAll() {
  while (!services.empty())
    stop(*services.back().slot);
}

void detail::failNotRunning() {
  if (detail::world)
    fail(nullptr, "XMP has ended: this comes after xmp_finalize or MPI_Finalize");
  fail(nullptr, "XMP has not started: link the program with xmpcc, or call xmp_init first");
}

} // namespace penumbra::runtime

void xmprt_register_v1(void (*declare)(), unsigned needs) {
  auto &runtime = penumbra::runtime::Runtime::instance();
  runtime.hasXmpFiles |= !(needs & XMPRT_NEEDS_SERIAL);
  runtime.registerFile(declare, needs);
}
