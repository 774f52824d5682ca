// The text of an XMP_TUNING file. Pure.
//
//   XMP tuning, version 1
//   {"job":{"program":"heat",...},"question":{"place":"heat.c:41",...},"choice":"shared-direct"}
//
// Each entry is a line, so damage to one costs no other. A choice is the name of a candidate, and
// holds only for the same job and the same question. Only UTF-8 comes back as it went.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace penumbra::runtime {

/// What must be the same for one run's choices to suit another.
struct TunedJob {
  std::string program, checksum; ///< of the executable
  std::string host;              ///< of rank 0
  std::string size;              ///< its ranks, hosts and threads

  auto tied() const { return std::tie(program, checksum, host, size); }
  bool operator<(const TunedJob &other) const { return tied() < other.tied(); }
};

/// What a tuner is to decide. It must be equal on all ranks that decide together, since they look
/// it up without a message.
struct TuningQuestion {
  std::string place;                   ///< "file:line"
  std::string subject;                 ///< "exchange", "tiles", "pipeline" or "halo depth"
  std::string size;                    ///< whatever else the answer depends on
  std::vector<std::string> candidates; ///< the name of each

  auto tied() const { return std::tie(place, subject, size, candidates); }
  bool operator<(const TuningQuestion &other) const { return tied() < other.tied(); }
};

using TuningChoices = std::map<TuningQuestion, std::string>;

struct TuningFile {
  enum class State {
    Sound,
    Damaged, ///< `jobs` has the entries that could still be read
    OtherVersion,
    Foreign ///< not a tuning file
  };

  /// So many bytes are enough to tell the last two states.
  static constexpr std::size_t headBytes = 64;

  /// An empty text is a sound file.
  static TuningFile parse(std::string_view text);
  std::string text() const;

  bool mayBeReplaced() const { return state == State::Sound || state == State::Damaged; }
  /// These choices take the place of earlier ones for the same questions.
  void add(const TunedJob &job, const TuningChoices &choices);

  State state = State::Sound;
  std::map<TunedJob, TuningChoices> jobs;
};

} // namespace penumbra::runtime
