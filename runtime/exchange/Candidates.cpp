#include "runtime/exchange/Candidates.h"

#include "runtime/exchange/methods/Method.h"

#include <algorithm>

namespace penumbra::runtime {
namespace {

/// These need the peer's help after the start.
constexpr Options blockingOptions{Option::StagedCorners, Option::DirectCopy, Option::DirectPuts,
                                  Option::Barriers};

// A direct copy saves one pass over the data. It pays with a second flag, and with whole cache
// lines that change hands for the sake of short runs.
constexpr Index leastBytesToTryDirect = Index{4} << 10;
constexpr Index leastBytesToExpectDirect = Index{16} << 10;
constexpr Index leastRunToExpectDirect = 256;
constexpr Index leastBytesToTryStreaming = Index{16} << 10;
/// Mailboxes make four times their message resident, which long runs can do without.
constexpr Index mostBytesToBufferLongRuns = Index{2} << 20;

Choice plain(std::string_view method, Options options = {}) {
  return {methodNamed(method), methodNamed(method), options};
}

/// The variants of one method that are worth a try, the likeliest first.
std::vector<Choice> variantsOf(MethodId method, const ExchangeTraits &traits) {
  const Options options = methods()[method]->options;
  std::vector<Choice> variants{{method, method, {}}};
  const auto offer = [&](Option option, bool worthwhile) {
    if (worthwhile && options.has(option))
      variants.push_back({method, method, {option}});
  };
  const bool longRuns = traits.bytes >= traits.runs * leastRunToExpectDirect;
  if (options.has(Option::DirectCopy) && longRuns && traits.bytes > mostBytesToBufferLongRuns)
    return {{method, method, {Option::DirectCopy}}};
  offer(Option::InPlace, traits.hasLongFaces || traits.onDevice);
  offer(Option::Split, traits.crossesHosts && !traits.hasLongFaces && !traits.onDevice &&
                           traits.bytes > eagerMessageBytes);
  offer(Option::DirectPuts, longRuns);
  offer(Option::DirectCopy, traits.bytes >= leastBytesToTryDirect);
  if (options.has(Option::DirectCopy) && longRuns && traits.bytes >= leastBytesToExpectDirect)
    std::reverse(variants.begin(), variants.end());
  offer(Option::Streaming, traits.bytes >= leastBytesToTryStreaming);
  return variants;
}

std::vector<Choice> messageChoices(const ExchangeTraits &traits) {
  std::vector<Choice> choices = variantsOf(methodNamed("pack"), traits);
  std::reverse(choices.begin(), choices.end());
  choices.push_back(plain("datatype"));
  // Without RDMA hardware a flush waits for the target, which an asynchronous start should not.
  if (traits.hasOneSided && !traits.async)
    choices.push_back(plain("rdma"));
  if (!traits.async)
    choices.push_back(plain("neighbor"));
  return choices;
}

/// Varies one route at a time.
std::vector<Choice> mixedChoices(const std::vector<Choice> &within,
                                 const std::vector<Choice> &beyond) {
  const auto mix = [](const Choice &near, const Choice &far) {
    return Choice{near.method, far.method, near.options | far.options};
  };
  std::vector<Choice> choices;
  for (const Choice &far : beyond)
    choices.push_back(mix(within.front(), far));
  for (const Choice &near : within)
    choices.push_back(mix(near, beyond.front()));
  return choices;
}

std::vector<Choice> choicesBeforePins(const ExchangeTraits &traits,
                                      const ExchangeSettings &settings) {
  const MethodId method = settings.method.value_or(methodNamed("shared"));
  std::vector<Choice> choices = variantsOf(method, traits);
  if (!methods()[method]->withinHostOnly) {
    choices.push_back({method, method, {Option::LateReceives, Option::OrderedUnpack}});
    return choices;
  }
  if (traits.crossesHosts) {
    const std::vector<Choice> beyond =
        settings.betweenHosts ? variantsOf(*settings.betweenHosts, traits) : messageChoices(traits);
    return traits.sharesMemory ? mixedChoices(choices, beyond) : beyond;
  }
  if (!settings.method) {
    choices.push_back(plain(
        "pack", traits.hasLongFaces || traits.onDevice ? Options{Option::InPlace} : Options()));
    choices.push_back(plain("datatype"));
  }
  return choices;
}

/// Applies the pins, then drops whatever has no effect, so that equal choices compare equal.
Choice settled(Choice choice, const ExchangeTraits &traits, const ExchangeSettings &settings) {
  for (MethodId *method : {&choice.method, &choice.betweenHosts})
    if (std::count(traits.unfitMethods.begin(), traits.unfitMethods.end(), *method) != 0)
      *method = methodNamed("pack");
  Options options = choice.options.without(settings.pinned) | settings.values;
  if (options.has(Option::Barriers))
    options = (options | Options{Option::DirectPuts}.without(settings.pinned))
                  .without({Option::StagedCorners});
  choice.options = options & choice.relevantOptions();
  if (traits.async)
    choice.options = choice.options.without(blockingOptions);
  if (traits.onDevice)
    choice.options = choice.options.without({Option::StagedCorners});
  choice.threads = settings.threads;
  return choice;
}

} // namespace

void ExchangeTraits::addSends(const Stage &stage, Index elementSize) {
  for (const Transfer &transfer : stage.sends)
    for (const Piece &piece : transfer.pieces) {
      const Region source = piece.source.merged();
      const bool dense = !source.loops.empty() && source.loops.back().stride == 1;
      bytes += source.size() * elementSize;
      runs += source.size() / (dense ? source.loops.back().count : 1);
      hasLongFaces = hasLongFaces || isWorthOwnMessage(piece, elementSize);
    }
}

std::vector<Choice> candidatesFor(const ExchangeTraits &traits, const ExchangeSettings &settings) {
  std::vector<Choice> choices = choicesBeforePins(traits, settings);
  if (traits.hasCorners) {
    Choice staged = choices.front();
    staged.options = staged.options | Options{Option::StagedCorners};
    choices.push_back(staged);
  }
  if (traits.alone)
    choices.resize(1);
  std::vector<Choice> distinct;
  for (const Choice &choice : choices) {
    const Choice candidate = settled(choice, traits, settings);
    if (std::find(distinct.begin(), distinct.end(), candidate) == distinct.end())
      distinct.push_back(candidate);
  }
  return distinct;
}

} // namespace penumbra::runtime
