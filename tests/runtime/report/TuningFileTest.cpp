#include "runtime/tune/TuningFile.h"

#include "runtime/report/ReportText.h"

#include <gtest/gtest.h>

namespace penumbra::runtime {
namespace {

using State = TuningFile::State;

const TunedJob job{"heat", "00ff", "node1", "ranks=2"};

TuningQuestion questionAt(const std::string &place) {
  return {place, "exchange", "[64][64]", {"pack", "shared"}};
}

std::string textWith(const TuningChoices &choices) {
  TuningFile file;
  file.add(job, choices);
  return file.text();
}

TEST(TuningFile, NamesComeBackAsTheyWent) {
  for (const std::string place : {"a \"b\"\\\n<é>.c:3", "\xff.c:3"}) {
    TuningFile file = TuningFile::parse(textWith({{questionAt(place), "shared"}}));
    EXPECT_EQ(file.state, State::Sound);
    EXPECT_EQ(file.jobs[job][questionAt(validUtf8(place))], "shared");
  }
}

TEST(TuningFile, SurvivesAnEditorOfWindows) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : textWith({{questionAt("a.c:1"), "pack"}}) + '\n')
    text += letter == '\n' ? "\r\n" : std::string{letter};
  TuningFile file = TuningFile::parse(text);
  EXPECT_EQ(file.state, State::Sound);
  EXPECT_EQ(file.jobs[job][questionAt("a.c:1")], "pack");
}

TEST(TuningFile, DamageCostsOnlyItsOwnLine) {
  const std::string sound = textWith({{questionAt("a.c:1"), "pack"}});
  for (const char *line : {"{\"job\":{\"prog", "[]", "7", R"({"job":1,"question":2,"choice":3})"}) {
    const TuningFile file = TuningFile::parse(sound + line);
    EXPECT_EQ(file.state, State::Damaged) << line;
    EXPECT_EQ(file.text(), sound) << line;
  }
}

TEST(TuningFile, OnlyItsOwnKindAndVersionMayBeReplaced) {
  EXPECT_EQ(TuningFile::parse("").state, State::Sound);
  EXPECT_EQ(TuningFile::parse("XMP tuning, version 12\n").state, State::OtherVersion);
  for (const char *text : {"int main() {}\n", "{}", "\n", "XMP tuning notes\n"})
    EXPECT_EQ(TuningFile::parse(text).state, State::Foreign) << text;
}

} // namespace
} // namespace penumbra::runtime
