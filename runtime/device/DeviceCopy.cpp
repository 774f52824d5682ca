#include "runtime/device/DeviceCopy.h"

#include "runtime/base/Failure.h"

#include <cstdint>

namespace penumbra::runtime {
namespace {

constexpr std::size_t mostBindings = 8;
constexpr int longestWord = 8;

struct Word {
  xmprt_box_operation operation;
  int bytes;
};

Word wordToAdd(ElementOperation addition) {
  const xmprt_type type = addition.targetType;
  const auto bytes = static_cast<int>(addition.targetSize);
  if (type == XMPRT_FLOAT_COMPLEX || type == XMPRT_DOUBLE_COMPLEX)
    return {XMPRT_ADD_FLOATS, bytes / 2};
  if (bytes > longestWord)
    fail(nullptr, "a device cannot add numbers of {} bytes", bytes);
  if (type == XMPRT_FLOAT || type == XMPRT_DOUBLE)
    return {XMPRT_ADD_FLOATS, bytes};
  return {type == XMPRT_BOOL ? XMPRT_ADD_BOOLS : XMPRT_ADD_INTEGERS, bytes};
}

/// The longest that is aligned in every cell.
Word wordToAssign(const std::byte *target, const std::byte *source, Index cellBytes,
                  const std::vector<Sweep> &loops) {
  std::uintptr_t bits = longestWord | cellBytes | reinterpret_cast<std::uintptr_t>(target) |
                        reinterpret_cast<std::uintptr_t>(source);
  for (const Sweep &loop : loops)
    bits |= loop.targetStride | loop.sourceStride;
  return {XMPRT_ASSIGN_WORDS, 1 << __builtin_ctzll(bits)};
}

/// A nest that is too deep for a box becomes several. Returns `start` plus the words added.
Index appendBoxes(std::vector<xmprt_box> &boxes, Index start, std::byte *target,
                  const std::byte *source, Word word, std::vector<Sweep> loops) {
  if (loops.size() > XMPRT_BOX_RANK) {
    const Sweep outer = loops.back();
    loops.pop_back();
    for (Index i = 0; i < outer.count; ++i)
      start = appendBoxes(boxes, start, target + i * outer.targetStride,
                          source + i * outer.sourceStride, word, loops);
    return start;
  }
  xmprt_box &box = boxes.emplace_back();
  box.start = start;
  box.target = reinterpret_cast<char *>(target);
  box.source = reinterpret_cast<const char *>(source);
  box.operation = word.operation;
  box.word = word.bytes;
  Index words = 1;
  for (const Sweep &loop : loops) {
    box.counts[box.rank] = loop.count;
    box.target_strides[box.rank] = loop.targetStride;
    box.source_strides[box.rank++] = loop.sourceStride;
    words *= loop.count;
  }
  return start + words;
}

} // namespace

void DeviceCopy::add(const Pieces &pieces, ElementOperation operation, Place target, Place source) {
  const Copy copy = Copy::between(pieces, operation);
  for (const Nest &nest : copy.nests()) {
    Step step{{target.index, target.offset + nest.targetOffset},
              {source.index, source.offset + nest.sourceOffset},
              nest.loopsOutward(),
              nest.tile.cellBytes,
              operation,
              {}};
    step.written = {step.target.offset, step.target.offset + step.cellBytes};
    for (const Sweep &loop : step.loops)
      step.written.end += (loop.count - 1) * loop.targetStride;
    if (operation.kind == ElementOperation::Kind::Add)
      for (const Step &earlier : steps)
        if (earlier.target.index == target.index &&
            !earlier.written.clippedTo(step.written).empty())
          step.launch = std::max(step.launch, earlier.launch + 1);
    launchCount = std::max(launchCount, step.launch + 1);
    steps.push_back(std::move(step));
  }
}

DeviceCopy::Binding DeviceCopy::bind(const Device &device,
                                     const std::vector<std::byte *> &addresses) const {
  Binding binding{addresses, {}, {}};
  std::vector<xmprt_box> boxes;
  for (int number = 0; number < launchCount; ++number) {
    Launch launch{static_cast<int>(boxes.size())};
    for (const Step &step : steps) {
      if (step.launch != number || !addresses[step.target.index] || !addresses[step.source.index])
        continue;
      std::byte *target = addresses[step.target.index] + step.target.offset;
      const std::byte *source = addresses[step.source.index] + step.source.offset;
      const Word word = step.operation.kind == ElementOperation::Kind::Add
                            ? wordToAdd(step.operation)
                            : wordToAssign(target, source, step.cellBytes, step.loops);
      std::vector<Sweep> loops = step.loops;
      if (step.cellBytes > word.bytes)
        loops.insert(loops.begin(), {step.cellBytes / word.bytes, word.bytes, word.bytes});
      launch.words = appendBoxes(boxes, launch.words, target, source, word, std::move(loops));
    }
    launch.count = static_cast<int>(boxes.size()) - launch.first;
    if (launch.count > 0)
      binding.launches.push_back(launch);
  }
  const auto bytes = static_cast<Index>(boxes.size() * sizeof(xmprt_box));
  binding.boxes = DeviceMemory(device, std::max<Index>(bytes, 1));
  if (bytes > 0)
    device.upload(binding.boxes.data(), boxes.data(), bytes);
  return binding;
}

int DeviceCopy::run(const Device &device, const std::vector<std::byte *> &addresses) {
  if (steps.empty())
    return 0;
  const auto found = std::find_if(bindings.begin(), bindings.end(), [&](const Binding &binding) {
    return binding.addresses == addresses && binding.boxes.isOn(device);
  });
  if (found != bindings.end()) {
    std::rotate(bindings.begin(), found, found + 1);
  } else {
    if (bindings.size() == mostBindings)
      bindings.pop_back();
    bindings.insert(bindings.begin(), bind(device, addresses));
  }
  const Binding &binding = bindings.front();
  const auto *boxes = reinterpret_cast<const xmprt_box *>(binding.boxes.data());
  for (const Launch &launch : binding.launches)
    device.copy(boxes + launch.first, launch.count, launch.words);
  return static_cast<int>(binding.launches.size());
}

} // namespace penumbra::runtime
