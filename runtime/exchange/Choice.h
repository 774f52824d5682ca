// A way to run an exchange: a method and its options. Plain values, equal on all ranks.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace penumbra::runtime {

/// A position in methods(), the registry.
using MethodId = int;

/// An either-or option, named after the value that is not its default.
enum class Option : unsigned char {
  StagedCorners, ///< one axis after the other, instead of diagonal messages
  InPlace,       ///< long contiguous pieces travel unpacked, as messages of their own
  OneMessage,    ///< limits InPlace to whole messages, so that each end can decide for itself
  Split,         ///< several short messages to a neighbour, instead of one long
  LateReceives,  ///< posted after the sends
  OrderedUnpack, ///< once all messages are in, instead of as each arrives
  DirectCopy,    ///< from edge to halo, instead of through a shared mailbox
  Streaming,     ///< a shared mailbox is written past the caches
  DirectPuts,    ///< from edge to halo, instead of packed
  Barriers       ///< around direct puts, instead of flags between neighbours
};

class Options {
public:
  constexpr Options() = default;
  constexpr Options(std::initializer_list<Option> options) {
    for (const Option option : options)
      bits |= 1U << static_cast<unsigned>(option);
  }

  bool has(Option option) const { return (*this & Options{option}) != Options(); }
  Options operator|(Options other) const { return Options(bits | other.bits); }
  Options operator&(Options other) const { return Options(bits & other.bits); }
  Options without(Options other) const { return Options(bits & ~other.bits); }
  bool operator==(Options other) const { return bits == other.bits; }
  bool operator!=(Options other) const { return bits != other.bits; }

private:
  explicit Options(unsigned bits) : bits(bits) {}

  unsigned bits = 0;
};

struct Choice {
  MethodId method = 0;
  /// For the links that `method` cannot serve. Equal to it if there are none.
  MethodId betweenHosts = 0;
  Options options;
  int threads = 0; ///< for copying; 0 leaves it to the measured threshold

  bool operator==(const Choice &other) const {
    return method == other.method && betweenHosts == other.betweenHosts &&
           options == other.options && threads == other.threads;
  }

  /// The options that its methods read.
  Options relevantOptions() const;
  /// Such as "shared-direct+pack".
  std::string name() const;
  /// The environment that pins it: "XMP_REFLECT_METHOD=... XMP_REFLECT_OPTIONS=...".
  std::string setting() const;
};

/// What the user has pinned. Trivially copyable.
struct ExchangeSettings {
  std::optional<MethodId> method, betweenHosts;
  Options pinned;
  Options values; ///< of the pinned options
  int threads = 0;

  /// From the three variables. Fails on a mistake, listing what is valid.
  static ExchangeSettings fromEnvironment();
  /// `key=value,...`, as in XMP_REFLECT_OPTIONS.
  void parseOptions(std::string_view text);
};

} // namespace penumbra::runtime
