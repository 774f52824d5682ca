// A fixture that runs each test in an empty directory, which all ranks share. Methods are
// collective.
#pragma once

#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "tests/runtime/gmove/TestArray.h"

#include <filesystem>
#include <fstream>
#include <set>
#include <sys/resource.h>
#include <unistd.h>

namespace penumbra::runtime {

class Disk : public testing::Test {
protected:
  using Names = std::set<std::string>;

  void SetUp() override {
    int id = getpid();
    broadcast(&testSite, world().entire, 0, &id, sizeof id);
    directory = testing::TempDir() + "xmp-disk-" + std::to_string(id);
    once([&] { std::filesystem::create_directory(directory); });
    std::filesystem::current_path(directory);
  }

  void TearDown() override {
    once([] {
      for (const auto &entry : std::filesystem::directory_iterator("."))
        std::filesystem::remove_all(entry.path().filename());
    });
    std::filesystem::current_path(origin);
    once([&] { std::filesystem::remove(directory); });
  }

  static void once(const std::function<void()> &action) {
    barrier(&testSite, world().entire);
    if (world().rank == 0)
      action();
    barrier(&testSite, world().entire);
  }

  static void write(const std::string &name, const std::string &text) {
    once([&] { std::ofstream(name) << text; });
  }

  static std::string read(const std::string &name) {
    barrier(&testSite, world().entire);
    std::ifstream file(name);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    barrier(&testSite, world().entire);
    return text;
  }

  static Names listing(const std::string &path = ".") {
    barrier(&testSite, world().entire);
    Names names;
    for (const auto &entry : std::filesystem::directory_iterator(path))
      names.insert(entry.path().filename());
    barrier(&testSite, world().entire);
    return names;
  }

  /// The last has the greatest length that Linux allows a path.
  static std::vector<std::string> awkwardNames() {
    std::string deep;
    for (int level = 0; level < 16; ++level)
      deep += std::string(250, 'd') + "/";
    once([&] { std::filesystem::create_directories(deep); });
    return {"u",
            "12:00:00",
            "ufs:x",
            " année %s ",
            std::string(255, 'n'),
            deep + std::string(4095 - deep.size(), 'n')};
  }

  static Interval lastRank() { return {world().size - 1, world().size}; }

  Random random{1};
  std::filesystem::path origin = std::filesystem::current_path(), directory;
};

class SizeLimitOnLastRank {
public:
  explicit SizeLimitOnLastRank(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit lower{bytes, usual.rlim_max};
    if (world().rank == world().size - 1)
      setrlimit(RLIMIT_FSIZE, &lower);
  }
  SizeLimitOnLastRank(const SizeLimitOnLastRank &) = delete;
  SizeLimitOnLastRank &operator=(const SizeLimitOnLastRank &) = delete;
  ~SizeLimitOnLastRank() { setrlimit(RLIMIT_FSIZE, &usual); }

private:
  rlimit usual{};
};

} // namespace penumbra::runtime
