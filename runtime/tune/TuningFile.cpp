#include "runtime/tune/TuningFile.h"

#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view signature = "XMP tuning", versionPrefix = ", version ", version = "1";
constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

bool takePrefix(std::string_view &text, std::string_view prefix) {
  const bool isThere = text.substr(0, prefix.size()) == prefix;
  text.remove_prefix(isThere ? prefix.size() : 0);
  return isThere;
}

std::string_view takeLine(std::string_view &text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.find_last_not_of("\r ") + 1);
}

TuningFile::State stateByFirstLine(std::string_view line) {
  using State = TuningFile::State;
  if (!takePrefix(line, signature) || !takePrefix(line, versionPrefix))
    return State::Foreign;
  if (line == version)
    return State::Sound;
  return line.empty() ? State::Damaged : State::OtherVersion;
}

std::string lineOf(const Json &json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

} // namespace

TuningFile TuningFile::parse(std::string_view text) {
  TuningFile file;
  takePrefix(text, byteOrderMark);
  if (text.empty())
    return file;
  file.state = stateByFirstLine(takeLine(text));
  while (file.mayBeReplaced() && !text.empty()) {
    const std::string_view line = takeLine(text);
    if (line.empty())
      continue;
    try {
      const Json entry = Json::parse(line);
      const Json &job = entry.at("job"), &question = entry.at("question");
      file.add({job.at("program"), job.at("checksum"), job.at("host"), job.at("size")},
               {{{question.at("place"), question.at("subject"), question.at("size"),
                  question.at("candidates")},
                 entry.at("choice")}});
    } catch (const Json::exception &) {
      file.state = State::Damaged;
    }
  }
  return file;
}

std::string TuningFile::text() const {
  std::string text = std::string(signature).append(versionPrefix).append(version) + '\n';
  for (const auto &[job, choices] : jobs)
    for (const auto &[question, choice] : choices)
      text += lineOf({{"job",
                       {{"program", job.program},
                        {"checksum", job.checksum},
                        {"host", job.host},
                        {"size", job.size}}},
                      {"question",
                       {{"place", question.place},
                        {"subject", question.subject},
                        {"size", question.size},
                        {"candidates", question.candidates}}},
                      {"choice", choice}});
  return text;
}

void TuningFile::add(const TunedJob &job, const TuningChoices &choices) {
  for (const auto &[question, choice] : choices)
    jobs[job][question] = choice;
}

} // namespace penumbra::runtime
