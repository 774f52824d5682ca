#include "runtime/tune/RememberedTuning.h"

#include "runtime/base/Progress.h"
#include "runtime/base/Settings.h"
#include "runtime/base/Threads.h"
#include "runtime/base/World.h"
#include "runtime/mapping/Index.h"
#include "runtime/report/MergeOverRanks.h"
#include "runtime/report/ReportText.h"
#include "runtime/report/WholeFile.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <thread>

namespace penumbra::runtime {
namespace {

namespace fs = std::filesystem;

/// A job that was suspended while it held the lock must not keep this one from ending.
constexpr double secondsToWaitForLock = 30;

std::string checksumOfExecutable() {
  constexpr std::size_t blockBytes = 1 << 20;
  std::size_t hash = 0;
  if (const Stream stream{std::fopen("/proc/self/exe", "re")})
    for (std::string block; !(block = readText(stream.get(), blockBytes)).empty();)
      hash = hashCombine(hash, std::hash<std::string>()(block));
  return fmt::format("{:016x}", hash);
}

TunedJob thisJob() {
  utsname system{};
  uname(&system);
  return {validUtf8(program_invocation_short_name), checksumOfExecutable(),
          validUtf8(system.nodename),
          fmt::format("ranks={} hosts={} threads={}", world().size, world().hostCount,
                      availableThreads())};
}

TuningQuestion withStoredPlace(TuningQuestion question) {
  question.place = validUtf8(question.place);
  return question;
}

/// Does not wait for the writer of a pipe.
Stream openStream(const fs::path &path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE);
  return Stream(descriptor < 0 ? nullptr : fdopen(descriptor, "r"));
}

/// Reads little of a file that is something else, which may be huge.
TuningFile readTuningFile(std::FILE *stream) {
  if (struct stat status{}; fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode))
    return {TuningFile::State::Foreign, {}};
  std::string text = readText(stream, TuningFile::headBytes);
  if (TuningFile::parse(text).mayBeReplaced())
    text += readText(stream);
  // What could not be read must not be replaced.
  return std::ferror(stream) ? TuningFile{TuningFile::State::Foreign, {}} : TuningFile::parse(text);
}

bool isStillAt(const fs::path &path, std::FILE *stream) {
  struct stat opened{}, named{};
  return fstat(fileno(stream), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// Creates the file if need be. The last holder of the lock has put another file in its place, so
/// a lock counts only on the file that has the name now. Null, with errno set, if that fails.
Stream openLocked(const fs::path &path) {
  for (const double began = now(); now() - began < secondsToWaitForLock;) {
    Stream stream = openStream(path, O_RDWR | O_CREAT);
    if (!stream)
      return nullptr;
    if (flock(fileno(stream.get()), LOCK_EX | LOCK_NB) == 0) {
      if (isStillAt(path, stream.get()))
        return stream;
    } else if (errno != EWOULDBLOCK) {
      return nullptr;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  errno = EBUSY;
  return nullptr;
}

/// Names what differs in the closest of the file's jobs.
const char *differenceFrom(const TunedJob &job, const TuningFile &file) {
  const char *difference = "another program or build";
  for (const auto &[other, choices] : file.jobs) {
    if (other.program != job.program || other.checksum != job.checksum)
      continue;
    if (other.host == job.host)
      return "another number of ranks, hosts or threads";
    difference = "another host";
  }
  return difference;
}

/// The ranks pass choices in the file's own form, under a job with no name.
std::string encode(const TuningChoices &choices) {
  TuningFile file;
  file.add({}, choices);
  return file.text();
}

TuningChoices decode(const std::string &text) { return TuningFile::parse(text).jobs[{}]; }

} // namespace

class RememberedTuning {
public:
  explicit RememberedTuning(std::string setting) : name(std::move(setting)) {
    std::string text = world().rank == 0 ? encode(load()) : "";
    broadcastText(world().communicator, text);
    loaded = decode(text);
  }
  RememberedTuning(const RememberedTuning &) = delete;
  RememberedTuning &operator=(const RememberedTuning &) = delete;

  ~RememberedTuning() {
    const bool allSuited = holdsOnAll(communicator, !hasUnsuitedPlace());
    mergeOverRanks(
        communicator, [&] { return encode(added); },
        [&](const std::string &text) { added.merge(decode(text)); });
    if (world().rank != 0)
      return;
    if (maySave && !added.empty())
      save();
    if (!allSuited)
      warnOnce("has choices for another problem size or other settings, which were ignored");
  }

  std::optional<int> recall(const TuningQuestion &question) {
    const std::vector<std::string> &names = question.candidates;
    const auto entry = loaded.find(question);
    const auto chosen =
        entry == loaded.end() ? names.end() : std::find(names.begin(), names.end(), entry->second);
    wasAnswered[{question.place, question.subject}] |= chosen != names.end();
    return chosen == names.end() ? std::nullopt : std::optional<int>(chosen - names.begin());
  }

  void remember(const TuningQuestion &question, int candidate) {
    added[question] = question.candidates[candidate];
  }

private:
  TuningChoices load() {
    job = thisJob();
    std::error_code ignored;
    path = fs::absolute(name, ignored);
    const Stream stream = openStream(path, O_RDONLY);
    if (!stream) {
      maySave = errno == ENOENT && access(path.parent_path().c_str(), W_OK) == 0;
      if (!maySave)
        warnOnce(fmt::format("is ignored: {}", std::strerror(errno)));
      return {};
    }
    TuningFile file = readTuningFile(stream.get());
    maySave = accepts(file);
    if (file.state == TuningFile::State::Damaged) {
      warnOnce("is damaged, and is ignored");
      return {};
    }
    if (!file.jobs.empty() && file.jobs.count(job) == 0)
      warnOnce(fmt::format("has choices for {}, which are ignored", differenceFrom(job, file)));
    return file.jobs[job];
  }

  void save() {
    if (const Stream stream = openLocked(path)) {
      TuningFile file = readTuningFile(stream.get());
      file.add(job, added);
      if (!accepts(file) || replaceFile(path, file.text()))
        return;
    }
    warnOnce(fmt::format("cannot take this run's choices: {}", std::strerror(errno)));
  }

  bool accepts(const TuningFile &file) {
    if (!file.mayBeReplaced())
      warnOnce(file.state == TuningFile::State::Foreign
                   ? "is not a tuning file, and is left alone"
                   : "is of another version, and is left alone");
    return file.mayBeReplaced();
  }

  /// Whether the file has choices for a place, of which none answered a question from there.
  bool hasUnsuitedPlace() const {
    return std::any_of(loaded.begin(), loaded.end(), [&](const auto &entry) {
      const auto asked = wasAnswered.find({entry.first.place, entry.first.subject});
      return asked != wasAnswered.end() && !asked->second;
    });
  }

  void warnOnce(std::string_view trouble) {
    if (!std::exchange(hasWarned, true))
      warn(nullptr, fmt::format("XMP_TUNING: '{}' {}", name, trouble));
  }

  std::string name;
  Communicator communicator = duplicateEntire();
  TuningChoices loaded, added;
  std::map<std::pair<std::string, std::string>, bool> wasAnswered; // by place and subject

  // On rank 0.
  TunedJob job;
  fs::path path; // absolute, since the program may change directory
  bool maySave = false, hasWarned = false;
};

void startRememberedTuning() {
  if (const std::optional<std::string> setting = textSetting("XMP_TUNING"))
    startService<RememberedTuning>(*setting);
}

std::optional<int> recallChoice(const TuningQuestion &question) {
  auto *remembered = findService<RememberedTuning>();
  return remembered ? remembered->recall(withStoredPlace(question)) : std::nullopt;
}

void rememberChoice(const TuningQuestion &question, int candidate) {
  if (auto *remembered = findService<RememberedTuning>())
    remembered->remember(withStoredPlace(question), candidate);
}

} // namespace penumbra::runtime
