#include "runtime/report/Sources.h"

#include "runtime/report/WholeFile.h"

#include <sys/stat.h>

#include <filesystem>
#include <sstream>

namespace penumbra::runtime {
namespace {

bool isAsCompiled(const std::string &path) {
  struct stat source{}, executable{};
  return stat(path.c_str(), &source) == 0 && S_ISREG(source.st_mode) &&
         stat("/proc/self/exe", &executable) == 0 &&
         std::pair(source.st_mtim.tv_sec, source.st_mtim.tv_nsec) <=
             std::pair(executable.st_mtim.tv_sec, executable.st_mtim.tv_nsec);
}

std::vector<std::string> linesOf(const std::string &path) {
  const Stream stream(isAsCompiled(path) ? std::fopen(path.c_str(), "re") : nullptr);
  std::istringstream text(stream ? readText(stream.get()) : "");
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);)
    lines.push_back(line.substr(0, line.find('\r')));
  return lines;
}

} // namespace

void addSources(RunSummary &run, const std::string &folder) {
  for (const NestRecord &nest : run.nests)
    run.sources.try_emplace(nest.file);
  for (const HaloRecord &halo : run.halos)
    run.sources.try_emplace(halo.file);
  for (auto &[file, lines] : run.sources)
    lines = linesOf(std::filesystem::path(folder) / file);
}

} // namespace penumbra::runtime
