// The report as one page. It has no script and refers to no other file.
#include "runtime/report/Advice.h"
#include "runtime/report/Html.h"

#include <algorithm>
#include <numeric>

namespace penumbra::runtime {
namespace {

constexpr const char *style = R"(
:root { color-scheme: light dark; --page: #fff; --card: #f4f5f7; --ink: #1c2127; --faint: #5c6570;
  --rule: #dde0e5; --nest: #2f6fc0; --exchange: #d9822b; --undivided: #b8405e; --rest: #9aa3ad; }
@media (prefers-color-scheme: dark) { :root { --page: #16191d; --card: #21262c; --ink: #e4e7eb;
  --faint: #9aa3ad; --rule: #353c44; --nest: #5b9bea; --undivided: #e0708c; --rest: #6b7480; } }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem;
  background: var(--page); color: var(--ink); overflow-wrap: break-word; }
h1 { margin: 0; } h2 { margin: 2.2rem 0 .3rem; font-size: 1.2rem; } h3 { margin: 0; font-size: 1rem; }
p { margin: .3rem 0 .7rem; } .note, th, pre, summary { color: var(--faint); }
code, pre, summary { font: 12.5px/1.5 ui-monospace, monospace; overflow-wrap: anywhere; }
pre { margin: 0; white-space: pre-wrap; } summary { cursor: pointer; }
section { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { font-weight: 500; font-size: 13px; }
th, td { padding: .3rem .5rem; border-bottom: 1px solid var(--rule); text-align: right;
  vertical-align: baseline; white-space: nowrap; }
.text { text-align: left; white-space: normal; min-width: 9rem; } .source { width: 36%; }
.chart { width: 16%; min-width: 5rem; } article .chart { width: 28%; }
.bar { display: flex; height: .75rem; background: var(--card); position: relative; }
header .bar { height: 1.5rem; } .wide .chart { width: 55%; }
.mark { position: absolute; top: -3px; bottom: -3px; border-left: 2px solid var(--ink); }
.key { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; }
.legend { display: inline-block; margin-right: 1.4rem; }
.nest { background: var(--nest); } .exchange { background: var(--exchange); }
.undivided { background: var(--undivided); } .rest { background: var(--rest); }
.cards { display: grid; gap: .8rem; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); }
.tuners { grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); }
article { background: var(--card); padding: .9rem 1rem .4rem; border-radius: 6px; }
article table { margin-bottom: .6rem; font-size: 13.5px; } .chosen { font-weight: 700; }
)";

/// Longer lists end in a row for all the others.
constexpr std::size_t mostRows = 20;
constexpr int mostSourceLines = 16;

std::string duration(double seconds) {
  return seconds >= 999.5       ? fmt::format("{:.0f} s", seconds)
         : seconds >= 0.9995    ? fmt::format("{:.3g} s", seconds)
         : seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                                : fmt::format("{:.3g} µs", seconds * 1e6);
}

std::string amount(double bytes) {
  const char *prefix = "kMGTPE";
  if (bytes < 999.5)
    return fmt::format("{:.0f} B", bytes);
  while ((bytes /= 1000) >= 999.5 && prefix[1] != '\0')
    ++prefix;
  return fmt::format("{:.3g}\u00A0{}B", bytes, *prefix);
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string counted(std::size_t count, const char *noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// `kind` is a colour of the style sheet.
Html segment(const char *kind, double share) {
  return html(R"(<span class="{}" style="width:{:.2f}%"></span>)", kind,
              100 * std::clamp(share, 0.0, 1.0));
}

Html chart(const Html &segments) {
  return html(R"(<td class="chart"><div class="bar">{}</div></td>)", segments);
}

Html legend(const char *kind, const std::string &text) {
  return html(R"(<span class="legend"><span class="key {}"></span>{}</span>)", kind, text);
}

Html section(const char *heading, const std::string &note, const Html &body) {
  return html("<section><h2>{}</h2>\n<p class=\"note\">{}</p>\n{}</section>\n", heading, note,
              body);
}

/// Sets what stands between backquotes as code.
Html withCode(const std::string &text) {
  Html markup;
  bool isCode = false;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1, isCode = !isCode) {
    end = std::min(text.find('`', begin), text.size());
    markup += html(isCode ? "<code>{}</code>" : "{}", text.substr(begin, end - begin));
  }
  return markup;
}

/// The folder that holds all the files of the run, with its last slash.
std::string commonFolderOf(const RunSummary &run) {
  std::vector<std::string> files;
  for (const NestRecord &nest : run.nests)
    files.push_back(nest.file);
  for (const HaloRecord &halo : run.halos)
    files.push_back(halo.file);
  if (files.empty())
    return "";
  const auto [first, last] = std::minmax_element(files.begin(), files.end());
  const std::string shared(
      first->begin(),
      std::mismatch(first->begin(), first->end(), last->begin(), last->end()).first);
  return shared.substr(0, shared.rfind('/') + 1);
}

class Page {
public:
  explicit Page(const RunSummary &run) : run(run), folder(commonFolderOf(run)) {}

  Html whole() const {
    return html(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: XMP report</title><style>{}</style></head><body>
{}{}{}{}{}{}{}</body></html>
)",
                run.program, Html{style}, header(), advice(), undivided(), times(), traffic(),
                ranks(), tuners());
  }

private:
  Html header() const {
    const RankRecord &first = run.byRank.front();
    Html segments, legends;
    for (const auto &[kind, name, seconds] :
         {std::tuple("nest", run.isSerialProgram ? "Divided nests" : "Nests", first.dividedSeconds),
          std::tuple("exchange", "Exchanges", first.exchangeSeconds),
          run.isSerialProgram ? std::tuple("undivided", "Undivided", first.otherSeconds())
                              : std::tuple("rest", "The rest", first.otherSeconds())}) {
      segments += segment(kind, run.shareOf(seconds));
      legends += legend(kind, fmt::format("{} {}", name, percent(run.shareOf(seconds))));
    }
    return html(R"(<header><h1>{}</h1><p class="note">{} on {} and {}{}. The bar is rank 0's time.{}
</p><div class="bar">{}</div><p>{}</p></header>
)",
                run.program, duration(run.seconds()), counted(run.ranks, "rank"),
                counted(run.hosts, "host"), run.isSerialProgram ? ", by -fxmp-parallelize" : "",
                folder.empty() ? Html() : html(" Files are in <code>{}</code>.", folder), segments,
                legends);
  }

  Html advice() const {
    Html cards;
    int number = 0;
    for (const Advice &one : adviceFor(run))
      cards += html(R"(<article><h3>{}. {}</h3><p class="note">{}, {} of the run<br>{}</p><p>{}</p>
</article>)",
                    ++number, one.title, duration(one.seconds), percent(run.shareOf(one.seconds)),
                    place(one.place), withCode(one.text));
    return section("Most worth doing", "In order of the time that is spent there.",
                   html(R"(<div class="cards">{}</div>)", cards));
  }

  Html undivided() const {
    if (!run.isSerialProgram)
      return {};
    Html rows;
    for (const NestRecord &nest : run.costliestUndivided())
      rows += html(R"(<tr>{}<td class="text">{}</td><td>{}</td><td>{}</td>{}</tr>)",
                   sourceCell(nest, nest.endLine), nest.obstacle, duration(nest.undividedSeconds),
                   percent(run.shareOf(nest.undividedSeconds)),
                   chart(segment("undivided", run.shareOf(nest.undividedSeconds))));
    const double seconds = run.byRank.front().otherSeconds();
    return section(
        "What ran undivided",
        fmt::format("{}, or {} of the run, lay outside divided nests and exchanges. More "
                    "ranks do not shorten that.",
                    duration(seconds), percent(run.shareOf(seconds))),
        table(R"(<th class="text">Loop</th><th class="text">Why</th><th>Time</th>)"
              "<th>Share</th><th></th>",
              rows));
  }

  Html times() const {
    std::multimap<double, Html, std::greater<>> bySeconds;
    const auto add = [&](const Html &where, const std::string &what, std::int64_t calls,
                         double least, double most, const Html &segments) {
      bySeconds.emplace(
          most,
          html(
              R"(<tr>{}<td class="text">{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td>{}</tr>)",
              where, what, calls, duration(least), duration(most), percent(run.shareOf(most)),
              chart(segments)));
    };
    for (const NestRecord &nest : run.nests) {
      const bool isUndivided = nest.undividedSeconds > nest.dividedSeconds();
      add(sourceCell(nest, nest.endLine), isUndivided ? "undivided loop" : "nest", nest.calls,
          nest.leastSeconds, nest.mostSeconds,
          segment(isUndivided ? "undivided" : "nest", run.shareOf(nest.mostSeconds)));
    }
    for (const HaloRecord &halo : run.halos)
      add(sourceCell(halo, halo.line),
          fmt::format("{}{}: {} by {}", halo.directive,
                      run.isSerialProgram ? "" : " (" + halo.arrays + ")",
                      amount(static_cast<double>(halo.bytes)), methodsOf(halo)),
          halo.calls, halo.leastSeconds, halo.seconds,
          segment("exchange", run.shareOf(halo.seconds)));
    return section("Time by nest and exchange",
                   bySeconds.empty() ? "No nest ran as a kernel, and no halo was exchanged."
                                     : "The share is that of the slowest rank. Where an exchange "
                                       "takes one rank much longer, that rank waited.",
                   table(R"(<th class="text">Place</th><th class="text">What</th><th>Calls</th>)"
                         "<th>Fastest rank</th><th>Slowest rank</th><th>Share</th><th></th>",
                         firstRows(bySeconds)));
  }

  Html traffic() const {
    constexpr double fullScale = 2; // in bandwidths
    std::multimap<double, Html, std::greater<>> bySeconds;
    for (const NestRecord &nest : run.nests) {
      if (nest.bytesPerSecond() == 0)
        continue;
      const double share = run.bandwidthShareOf(nest);
      bySeconds.emplace(
          nest.seconds,
          html(R"(<tr><td class="text">{}</td><td class="text">{}</td><td>{}</td><td>{}/s</td>)"
               "<td>{}</td>{}</tr>",
               place(placeOf(nest)), nest.tiledCalls > 0 ? tilesOf(nest) : "none",
               amount(static_cast<double>(nest.bytes)), amount(nest.bytesPerSecond()),
               share > 0 ? fmt::format("{:.0f}%", 100 * share) : "",
               chart(html(R"({}<span class="mark" style="left:{}%"></span>)",
                          segment("nest", share / fullScale), 100 / fullScale))));
    }
    const std::string bandwidth =
        run.bytesPerSecond > 0 ? fmt::format("With all ranks streaming, memory gives each {}/s.",
                                             amount(run.bytesPerSecond))
                               : "There was no room to measure the memory's bandwidth.";
    return section("Memory traffic",
                   bandwidth +
                       (bySeconds.empty()
                            ? " No nest's traffic was counted."
                            : " A nest near that mark waits for memory, one beyond it works "
                              "from the caches, and one far below it is busy computing."),
                   table(R"(<th class="text">Nest</th><th class="text">Tiled calls</th>)"
                         "<th>Bytes a rank</th><th>Rate</th><th>Of bandwidth</th><th></th>",
                         firstRows(bySeconds)));
  }

  /// All of them, or else the busiest and the idlest.
  std::vector<int> ranksToShow() const {
    std::vector<int> shown(run.byRank.size());
    std::iota(shown.begin(), shown.end(), 0);
    if (shown.size() > mostRows) {
      std::sort(shown.begin(), shown.end(), [&](int a, int b) {
        return run.byRank[a].busySeconds() > run.byRank[b].busySeconds();
      });
      shown.erase(shown.begin() + mostRows / 2, shown.end() - mostRows / 2);
    }
    return shown;
  }

  Html ranks() const {
    Html rows;
    for (const int number : ranksToShow()) {
      const RankRecord &rank = run.byRank[number];
      Html segments = segment("nest", run.shareOf(rank.busySeconds()));
      segments += segment("rest", run.shareOf(rank.waitingSeconds));
      rows += html("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td>{}</tr>", number,
                   duration(rank.busySeconds()), duration(rank.waitingSeconds),
                   percent(run.shareOf(rank.waitingSeconds)), chart(segments));
    }
    return section(
        "Imbalance and waiting",
        fmt::format("The busiest rank worked {} longer than the average, which is {} of the run.{}",
                    duration(run.imbalanceSeconds()), percent(run.shareOf(run.imbalanceSeconds())),
                    run.byRank.size() > mostRows ? " These are the busiest and the idlest." : ""),
        html(R"(<div class="wide">{}</div>)",
             table(R"(<th>Rank</th><th><span class="key nest"></span>Working</th>)"
                   R"(<th><span class="key rest"></span>Waiting</th><th>Share</th><th></th>)",
                   rows)));
  }

  Html tuners() const {
    Html cards;
    std::size_t untried = 0;
    for (const TunerRecord &tuner : run.tuners)
      if (tuner.tuning == "unfinished" && tuner.tried.size() <= 1)
        ++untried;
      else
        cards += tunerCard(tuner);
    return section("What the tuner tried",
                   run.tuners.empty()
                       ? "There was nothing to choose."
                       : (cards.markup.empty()
                              ? ""
                              : "Times are for one call or step, and the choice is in bold.") +
                             (untried == 0 ? ""
                                           : fmt::format(" {} had too few calls for a trial.",
                                                         counted(untried, "tuner"))),
                   html(R"(<div class="cards tuners">{}</div>)", cards));
  }

  Html tunerCard(const TunerRecord &tuner) const {
    double slowest = 0;
    for (const TrialRecord &trial : tuner.tried)
      slowest = std::max(slowest, trial.seconds);
    Html rows;
    for (const TrialRecord &trial : tuner.tried) {
      const bool isChosen = trial.name == tuner.choice, isTimed = trial.seconds > 0;
      rows +=
          html(R"(<tr class="{}"><td class="text">{}</td><td>{}</td>{}</tr>)",
               isChosen ? "chosen" : "", trial.name, isTimed ? duration(trial.seconds) : "no time",
               chart(segment(isChosen ? "nest" : "rest", isTimed ? trial.seconds / slowest : 0)));
    }
    const Html outcome =
        tuner.tuning == "remembered"
            ? html("<p><b>{}</b>, remembered in XMP_TUNING</p>", tuner.choice)
            : html("<table>{}</table>{}", rows,
                   html(tuner.choice.empty() ? "<p>The run ended first.</p>" : ""));
    return html("<article>{}<p class=\"note\">{}: {}</p>{}</article>\n", place(tuner.place),
                tuner.subject, tuner.size, outcome);
  }

  static Html table(const char *headings, const Html &rows) {
    return rows.markup.empty() ? Html()
                               : html("<table><tr>{}</tr>\n{}</table>", Html{headings}, rows);
  }

  Html firstRows(const std::multimap<double, Html, std::greater<>> &bySeconds) const {
    Html rows;
    std::size_t count = 0;
    double otherSeconds = 0;
    for (const auto &[seconds, row] : bySeconds)
      if (++count <= mostRows)
        rows += html("{}\n", row);
      else
        otherSeconds += seconds;
    if (count > mostRows)
      rows +=
          html(R"(<tr><td class="text note" colspan="6">and {} more, with {} of the run</td></tr>)",
               count - mostRows, percent(run.shareOf(otherSeconds)));
    return rows;
  }

  Html place(const std::string &text) const {
    return html("<code>{}</code>", text.substr(text.rfind(folder, 0) == 0 ? folder.size() : 0));
  }

  /// The place and its line of source, which unfolds to the lines after it.
  template <typename Record>
  Html sourceCell(const Record &record, int endLine) const {
    Html source;
    if (const auto file = run.sources.find(record.file);
        file != run.sources.end() && record.line >= 1 &&
        record.line <= static_cast<int>(file->second.size())) {
      const std::vector<std::string> &lines = file->second;
      const std::string &first = lines[record.line - 1];
      const int last =
          std::min({endLine, record.line + mostSourceLines, static_cast<int>(lines.size())});
      std::string more;
      for (int line = record.line; line < last; ++line)
        more += lines[line] + '\n';
      source = more.empty()
                   ? html("<pre>{}</pre>",
                          first.substr(std::min(first.find_first_not_of(" \t"), first.size())))
                   : html("<details><summary>{}</summary><pre>{}</pre></details>", first, more);
    }
    return html(R"(<td class="text source">{}{}</td>)", place(placeOf(record)), source);
  }

  const RunSummary &run;
  std::string folder;
};

} // namespace

std::string reportAsHtml(const RunSummary &run) { return Page(run).whole().markup; }

} // namespace penumbra::runtime
