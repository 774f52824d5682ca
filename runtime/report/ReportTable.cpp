#include "runtime/report/ReportText.h"

#include <algorithm>
#include <fmt/core.h>

namespace penumbra::runtime {
namespace {

constexpr double microsecondsPerSecond = 1e6;

template <typename Record>
std::string trialsOf(const Record &record) {
  if (record.tuning == "remembered")
    return "    remembered in XMP_TUNING\n";
  std::string text;
  for (const TrialRecord &trial : record.tried) {
    text += text.empty() ? "" : ", ";
    text += trial.seconds > 0
                ? fmt::format("{} {:.2f} us", trial.name, trial.seconds * microsecondsPerSecond)
                : trial.name;
  }
  return text.empty()
             ? ""
             : fmt::format("    tried: {}{}\n", text,
                           record.tuning == "unfinished" ? " (too few calls to finish)" : "");
}

std::string detailsOf(const HaloRecord &record) {
  std::string text = fmt::format("    {} ({})\n", record.directive, record.arrays);
  if (const DeviceRecord &device = record.device; device.launches + device.transfers > 0)
    text +=
        fmt::format("    device: {} launches, {} transfers, {} bytes from it, {} bytes to it\n",
                    device.launches, device.transfers, device.bytesToHost, device.bytesToDevice);
  return text + trialsOf(record) + fmt::format("    pin with: {}\n", record.setting);
}

std::string loopsOf(const RunSummary &run) {
  std::string text;
  for (const ChainRecord &chain : run.chains)
    text += fmt::format("{}  time loop, {} steps: {}\n", placeOf(chain), chain.calls, chain.way) +
            trialsOf(chain);
  for (const NestRecord &nest : run.nests) {
    text += fmt::format("{}  nest, {} calls, {:.6f} s, {} bytes", placeOf(nest), nest.calls,
                        nest.seconds, nest.bytes);
    if (nest.dividedCalls > 0)
      text += fmt::format("; {} divided", nest.dividedCalls);
    if (!nest.obstacle.empty())
      text += fmt::format("; {} undivided: {}", nest.calls - nest.dividedCalls, nest.obstacle);
    if (nest.tiledCalls > 0)
      text += "; " + tilesOf(nest);
    text += '\n';
  }
  return text;
}

std::string totalsOf(const RunSummary &run) {
  const auto [least, most] =
      std::minmax_element(run.byRank.begin(), run.byRank.end(), [](const auto &a, const auto &b) {
        return a.waitingSeconds < b.waitingSeconds;
      });
  std::string text =
      fmt::format("The run took {:.6f} s, of which ranks waited {:.6f} to {:.6f} s.\n",
                  run.seconds(), least->waitingSeconds, most->waitingSeconds);
  if (!run.isSerialProgram)
    return text;
  const double undivided = run.byRank.front().otherSeconds();
  text += fmt::format("Undivided: {:.1f}% of the run, {:.6f} s\n", 100 * run.shareOf(undivided),
                      undivided);
  for (const NestRecord &nest : run.costliestUndivided())
    text += fmt::format("  {:5.1f}%  {}  {}\n", 100 * run.shareOf(nest.undividedSeconds),
                        placeOf(nest), nest.obstacle);
  return text;
}

} // namespace

std::string methodsOf(const HaloRecord &record) {
  const bool mixed =
      !record.methodBetweenHosts.empty() && record.methodBetweenHosts != record.method;
  return mixed ? record.method + '+' + record.methodBetweenHosts : record.method;
}

std::string tilesOf(const NestRecord &nest) {
  return fmt::format("{} in tiles of {} row{}{}, {} steps deep", nest.tiledCalls, nest.tileRows,
                     nest.tileRows == 1 ? "" : "s",
                     nest.tileColumns > 0 ? fmt::format(" by {} columns", nest.tileColumns) : "",
                     nest.tileSteps);
}

std::string reportAsTable(const RunSummary &run) {
  std::string text = fmt::format("XMP report: {} rank{} on {} host{}\n", run.ranks,
                                 run.ranks == 1 ? "" : "s", run.hosts, run.hosts == 1 ? "" : "s");
  if (run.halos.empty())
    return text + "No reflect or reduce_shadow ran.\n" + loopsOf(run) + totalsOf(run);
  const std::string heading = "directive";
  std::size_t width = heading.size();
  for (const HaloRecord &record : run.halos)
    width = std::max(width, placeOf(record).size());
  const auto addRow = [&](const std::string &place, const auto &...cells) {
    text += fmt::format("{:<{}}", place, width);
    text += fmt::format("  {:<15} {:>9} {:>10} {:>14} {:>14} {:>7} {:>10}\n", cells...);
  };
  addRow(heading, "method", "calls", "messages", "bytes", "between hosts", "threads", "seconds");
  for (const HaloRecord &record : run.halos) {
    addRow(placeOf(record), methodsOf(record), record.calls, record.messages, record.bytes,
           record.bytesBetweenHosts, record.threads, fmt::format("{:.6f}", record.seconds));
    text += detailsOf(record);
  }
  return text + loopsOf(run) + totalsOf(run);
}

} // namespace penumbra::runtime
