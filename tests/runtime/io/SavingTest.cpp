// What global I/O leaves on the disk: under awkward names, after failures, and in place of old
// files.
#include "tests/runtime/io/Disk.h"
#include "xmp_io.h"

#include <sys/fsuid.h>

namespace penumbra::runtime {
namespace {

namespace fs = std::filesystem;

class Saving : public Disk {
protected:
  static xmp_file_t *start(const std::string &name, const std::string &text,
                           const char *mode = "w") {
    xmp_file_t *file = xmp_fopen_all(name.c_str(), mode);
    xmp_fwrite_all(file, text.data(), 1, text.size());
    return file;
  }

  static bool save(const std::string &name, const std::string &text, const char *mode = "w") {
    return xmp_fclose_all(start(name, text, mode)) == 0;
  }

  /// Each way to write 16 KiB from the last rank. A collective one returns the same on all ranks.
  void forEachWrite(const std::function<void(const std::function<bool(xmp_file_t *)> &)> &check) {
    constexpr int count = 4096;
    const std::vector<int> values = counting<int>({count}, 0);
    const IntArray onLast("a", random, {count}, lastRank(), values);
    xmp_range_t *all = xmp_allocate_range(1);
    xmp_set_range(all, 1, 0, count, 1);
    const bool isLast = lastRank().contains(world().rank);
    for (const auto local : {xmp_fwrite, xmp_fwrite_shared})
      check([&](xmp_file_t *file) {
        return isLast && local(file, values.data(), sizeof(int), count) >= 0;
      });
    check([&](xmp_file_t *file) {
      return xmp_fwrite_all(file, values.data(), sizeof(int), isLast ? count : 1) >= 0;
    });
    check([&](xmp_file_t *file) {
      return xmp_fwrite_darray_all(file, onLast.descriptor(), all) >= 0;
    });
    xmp_free_range(all);
  }
};

TEST_F(Saving, AnyNameOfFopenWorks) {
  for (const std::string &name : awkwardNames()) {
    EXPECT_TRUE(save(name, "first") && save(name, "new") && save(name, "er", "a")) << name;
    EXPECT_EQ(read(name), "newer");
  }
  EXPECT_EQ(listing().size(), awkwardNames().size());
}

TEST_F(Saving, AFailedWriteReachesEveryNodeAndLeavesTheOldFile) {
  write("state", "old");
  for (const char *mode : {"w", "a"})
    forEachWrite([&](const auto &writes) {
      xmp_file_t *file = xmp_fopen_all("state", mode);
      {
        const SizeLimitOnLastRank limit(1024);
        EXPECT_FALSE(writes(file));
      }
      EXPECT_NE(xmp_file_sync_all(file), 0);
      EXPECT_EQ(xmp_fclose_all(file), 2);
      EXPECT_EQ(read("state"), "old");
      EXPECT_EQ(listing(), Names{"state"});
    });
}

TEST_F(Saving, DevicesAreWrittenInPlace) {
  forEachWrite([&](const auto &writes) {
    xmp_file_t *file = xmp_fopen_all("/dev/full", "w");
    EXPECT_FALSE(writes(file));
    EXPECT_EQ(xmp_fclose_all(file), 2);
  });
  EXPECT_TRUE(save("/dev/null", "text"));
  EXPECT_TRUE(fs::is_character_file("/dev/null"));
}

TEST_F(Saving, ARefusedWriteLeavesTheOldFile) {
  write("state", "old");
  xmp_file_t *file = start("state", "header");
  EXPECT_LT(xmp_fwrite_darray_all(file, nullptr, nullptr), 0);
  EXPECT_EQ(xmp_fclose_all(file), 2);
  EXPECT_EQ(read("state"), "old");
}

TEST_F(Saving, OnlyClosingReplacesAnOldFile) {
  write("state", "the old one");
  write("state.xmp-partial", "left by a job that was killed");
  write("state.partial", "the user's");
  xmp_file_t *file = start("state", "new");
  EXPECT_EQ(xmp_file_sync_all(file), 0);
  EXPECT_EQ(read("state"), "the old one");
  fs::current_path("/");
  EXPECT_EQ(xmp_fclose_all(file), 0);
  fs::current_path(directory);
  EXPECT_EQ(read("state"), "new");
  EXPECT_EQ(listing(), (Names{"state", "state.partial"}));
}

TEST_F(Saving, ANewFileCanBeReadFromItsFirstSync) {
  xmp_file_t *file = start("history", "one");
  EXPECT_EQ(listing(), Names{"history.xmp-partial"});
  EXPECT_EQ(xmp_file_sync_all(file), 0);
  xmp_fwrite_all(file, " two", 1, 4);
  EXPECT_EQ(read("history"), "one two");
  EXPECT_EQ(xmp_fclose_all(file), 0);
  EXPECT_EQ(listing(), Names{"history"});
}

TEST_F(Saving, OfTwoWritersTheLaterOneWins) {
  xmp_file_t *earlier = start("state", "earlier"), *later = start("state", "later");
  EXPECT_EQ(xmp_fclose_all(earlier), 2);
  EXPECT_EQ(xmp_fclose_all(later), 0);
  EXPECT_EQ(read("state"), "later");
}

TEST_F(Saving, AllNodesMustNameOneFile) {
  EXPECT_EQ(save(std::to_string(world().rank), "text"), world().size == 1);
}

TEST_F(Saving, LinksAndPermissionsStay) {
  once([] {
    fs::create_directory("runs");
    fs::create_symlink("runs/latest", "link");
    fs::create_symlink("state", "runs/latest"); // which does not exist yet
    fs::create_symlink("loop", "loop");
  });
  EXPECT_TRUE(save("link", "first"));
  constexpr fs::perms unusual{0660};
  once([&] { fs::permissions("runs/state", unusual); });
  EXPECT_TRUE(save("link", "second"));
  EXPECT_EQ(read("runs/state"), "second");
  EXPECT_EQ(fs::status("runs/state").permissions(), unusual);
  EXPECT_TRUE(fs::is_symlink("link") && fs::is_symlink("runs/latest"));
  EXPECT_FALSE(save("loop", "text"));
}

TEST_F(Saving, OnlyTheFileNeedsToBeWritable) {
  write("state", "the old one");
  write("protected", "old");
  once([] {
    fs::permissions("state", fs::perms{0666});
    fs::permissions("protected", fs::perms{0444});
    fs::permissions(".", fs::perms{0555});
  });
  const int user = setfsuid(65534); // root may write anywhere; others are not changed by this
  xmp_file_t *file = start("state", "new");
  EXPECT_EQ(read("state"), "the old one");
  EXPECT_EQ(xmp_fclose_all(file), 0);
  EXPECT_EQ(read("state"), "new");
  EXPECT_FALSE(save("protected", "new"));
  EXPECT_FALSE(save("absent", "new"));
  setfsuid(user);
  once([] { fs::permissions(".", fs::perms{0755}); });
}

} // namespace
} // namespace penumbra::runtime
