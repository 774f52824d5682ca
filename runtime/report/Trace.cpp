// A rank appends its spans to an anonymous temporary file. At the end rank 0 takes them from one
// rank after the other, a batch at a time, so no memory grows with the length of the run.
#include "runtime/report/Trace.h"

#include "runtime/base/Progress.h"
#include "runtime/base/World.h"
#include "runtime/report/WholeFile.h"
#include "xmprt.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

namespace penumbra::runtime {
namespace {

constexpr const char *traceName = "trace.log";
constexpr const char *partialName = "trace.log.partial";
constexpr std::size_t batchBytes = 1 << 20;

struct Span {
  const Site *site;
  const char *directive;
  double start, end;
};

class Trace {
public:
  Trace() {
    MPI_Barrier(world().communicator); // the tracks share their origin
    origin = now();
  }

  ~Trace() {
    int traced = spans != nullptr;
    MPI_Allreduce(MPI_IN_PLACE, &traced, 1, MPI_INT, MPI_MAX, world().communicator);
    if (!traced)
      return;
    const Communicator channel = duplicateEntire();
    if (world().rank == 0)
      writeFile(channel);
    else
      sendTrack(channel);
  }

  void record(const Span &span) {
    if (!spans)
      spans.reset(std::tmpfile());
    if (!spans || std::fwrite(&span, sizeof span, 1, spans.get()) != 1)
      fail(span.site, "cannot keep the trace in a temporary file: {}", std::strerror(errno));
  }

private:
  /// The members of an event that depend only on its directive.
  const std::string &describe(const Span &span) {
    std::string &text = described[{span.site, span.directive}];
    if (text.empty()) {
      const nlohmann::json event = {
          {"name", span.directive},
          {"cat", "xmp"},
          {"ph", "X"},
          {"pid", 0},
          {"tid", world().rank},
          {"args", {{"file", span.site->file}, {"line", span.site->line}}}};
      text = event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
      text.pop_back();
    }
    return text;
  }

  /// Passes this rank's events to `take` in batches. Each event is preceded by a comma.
  template <typename Take>
  void forEachBatch(Take take) {
    std::string batch = fmt::format(
        ",\n{{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":0,\"tid\":{0},\"args\":{{\"name\":"
        "\"rank {0}\"}}}}",
        world().rank);
    if (spans)
      std::rewind(spans.get());
    for (Span span{}; spans && std::fread(&span, sizeof span, 1, spans.get()) == 1;) {
      if (batch.size() >= batchBytes)
        take(std::exchange(batch, {}));
      batch += fmt::format(",\n{},\"ts\":{:.3f},\"dur\":{:.3f}}}", describe(span),
                           (span.start - origin) * 1e6, (span.end - span.start) * 1e6);
    }
    take(batch);
  }

  void sendTrack(MPI_Comm channel) {
    const auto send = [&](const std::string &text) {
      MPI_Ssend(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, 0, channel);
    };
    forEachBatch(send);
    send({});
  }

  static std::string receiveBatch(MPI_Comm channel, int rank) {
    MPI_Status status;
    int length = 0;
    MPI_Probe(rank, 0, channel, &status);
    MPI_Get_count(&status, MPI_CHAR, &length);
    std::string batch(length, '\0');
    MPI_Recv(batch.data(), length, MPI_CHAR, rank, 0, channel, MPI_STATUS_IGNORE);
    return batch;
  }

  void writeFile(MPI_Comm channel) {
    Stream file(std::fopen(partialName, "w"));
    const auto require = [](bool succeeded) {
      if (succeeded)
        return;
      const std::string cause = std::strerror(errno);
      std::remove(partialName);
      fail(nullptr, "cannot write {}: {}", traceName, cause);
    };
    require(file != nullptr);
    const auto write = [&](const std::string &text) {
      require(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
      return !text.empty();
    };
    write("{\"traceEvents\":[\n"
          R"({"name":"process_name","ph":"M","pid":0,"args":{"name":"XcalableMP"}})");
    forEachBatch(write);
    for (int rank = 1; rank < world().size; ++rank)
      while (write(receiveBatch(channel, rank))) {
      }
    write("\n]}\n");
    require(std::fclose(file.release()) == 0 && std::rename(partialName, traceName) == 0);
  }

  double origin = 0;
  Stream spans;
  std::map<std::pair<const Site *, const char *>, std::string> described;
};

} // namespace

void startTrace() { startService<Trace>(); }

} // namespace penumbra::runtime

using namespace penumbra::runtime;

xmprt_span xmprt_begin_span(const xmprt_site *site, const char *directive) {
  return {site, directive, now()};
}

void xmprt_end_span(const xmprt_span *span) {
  if (auto *trace = findService<Trace>())
    trace->record({span->site, span->directive, span->start, now()});
}
