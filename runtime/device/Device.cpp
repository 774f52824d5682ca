#include "runtime/device/Device.h"

#include "runtime/base/Failure.h"

#include <vector>

namespace penumbra::runtime {
namespace {

using Block = DeviceMemory::Block;

// Device memory outlives a run of XMP, and is left to the end of the process.
std::vector<Block> &givenUp = *new std::vector<Block>;
std::vector<DeviceMemory> &scratches = *new std::vector<DeviceMemory>;

void releaseGivenUp(const Device &device) {
  const int number = device.number();
  const auto here = std::partition(givenUp.begin(), givenUp.end(), [&](const Block &block) {
    return block.device != &device || block.number != number;
  });
  std::for_each(here, givenUp.end(), [&](const Block &block) { device.release(block.data); });
  givenUp.erase(here, givenUp.end());
}

DeviceMemory &scratchOn(const Device &device) {
  for (DeviceMemory &scratch : scratches)
    if (scratch.isOn(device))
      return scratch;
  return scratches.emplace_back(device, Index{1} << 16);
}

} // namespace

std::byte *Resident::addressOn(const Device &device, const void *host) const {
  if (bytes.empty())
    return nullptr;
  void *first = static_cast<std::byte *>(const_cast<void *>(host)) + bytes.begin;
  if (void *address = device.mapped(first, bytes.size()))
    return static_cast<std::byte *>(address) - bytes.begin;
  if (!mayBeAbsent)
    fail(nullptr, "'{}' is not present on the device", name);
  return nullptr;
}

DeviceMemory::DeviceMemory(const Device &device, Index bytes) : block{&device, device.number()} {
  const auto fitting = std::find_if(givenUp.begin(), givenUp.end(), [&](const Block &old) {
    return old.device == &device && old.number == block.number && old.bytes >= bytes &&
           old.bytes <= 4 * bytes;
  });
  if (fitting != givenUp.end()) {
    block = *fitting;
    givenUp.erase(fitting);
    return;
  }
  releaseGivenUp(device);
  block.data = static_cast<std::byte *>(device.allocate(bytes));
  block.bytes = bytes;
  if (!block.data)
    fail(nullptr, "cannot allocate {} bytes on the device", bytes);
}

DeviceMemory::~DeviceMemory() {
  if (block.data)
    givenUp.push_back(block);
}

bool DeviceMemory::isOn(const Device &device) const {
  return block.device == &device && block.number == device.number();
}

std::byte *deviceScratch(const Device &device, Index bytes) {
  DeviceMemory &scratch = scratchOn(device);
  if (scratch.size() < bytes)
    scratch = DeviceMemory(device, bytes);
  return scratch.data();
}

void trimDeviceScratch(const Device &device) {
  constexpr Index mostBytesToKeep = Index{64} << 20;
  if (DeviceMemory &scratch = scratchOn(device); scratch.size() > mostBytesToKeep) {
    scratch = DeviceMemory(device, 1);
    releaseGivenUp(device);
  }
}

} // namespace penumbra::runtime

void xmprt_wait_for_device(const xmprt_device *device) { device->wait(); }

void xmprt_require_device(const xmprt_site *site, const xmprt_device *device, int number) {
  if (device && device->number() != number)
    penumbra::runtime::fail(
        site,
        "a section of a global array moves only to and from the default device, "
        "which is {}, not {}; call omp_set_default_device",
        device->number(), number);
}
