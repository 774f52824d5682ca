#include "runtime/tune/Tuning.h"

#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/report/Report.h"
#include "runtime/transport/Messaging.h"
#include "runtime/tune/RememberedTuning.h"

namespace penumbra::runtime {

/// A non-blocking all-reduce of the timings. MPI's own advances even while a rank sits in the
/// program's MPI calls, but it needs a communicator, which a subset could get only by blocking.
class Tuning::Vote final : public Operation {
public:
  Vote(const Site *site, const NodeSet &members, Tuner::Timings timings)
      : agreed(std::move(timings)) {
    if (members.size() == world().size)
      MPI_Iallreduce(MPI_IN_PLACE, agreed.data(), static_cast<int>(agreed.size()), MPI_DOUBLE,
                     MPI_MAX, messageCommunicator(), request.out());
    else
      reduction =
          startAllReduce(site, members, agreed.data(), agreed.size(), XMPRT_DOUBLE, XMPRT_MAX);
  }

  bool progress() override {
    if (reduction && reduction->progress())
      std::exchange(reduction, nullptr)->finish();
    return !reduction && hasCompleted(request);
  }

  Tuner::Timings agreed;

private:
  Request request;
  std::shared_ptr<Operation> reduction;
};

Tuning::Tuning(TuningQuestion asked, NodeSet members, std::vector<int> neighbors, bool async)
    : question(std::move(asked)), logic(static_cast<int>(question.candidates.size()),
                                        async ? Tuner::Start::Apart : Tuner::Start::Together),
      members(std::move(members)), neighbors(std::move(neighbors)), async(async),
      isTimed(!this->neighbors.empty()) {
  recall();
}

Tuning::Tuning(TuningQuestion asked, Tuner::Pace pace, NodeSet members)
    : question(std::move(asked)),
      logic(static_cast<int>(question.candidates.size()), Tuner::Start::Together, pace),
      members(std::move(members)) {
  recall();
}

Tuning::~Tuning() {
  if (!reportWanted())
    return;
  const std::vector<std::string> &names = question.candidates;
  const std::optional<int> choice = logic.choice();
  TunerRecord record{
      question.place, question.subject, question.size, state(), choice ? names[*choice] : "", {}};
  for (int k = 0; k < static_cast<int>(names.size()); ++k)
    if (trialsByCandidate[k] > 0)
      record.tried.push_back({names[k], "", trialsByCandidate[k], logic.agreedSeconds(k)});
  addToReport(std::move(record));
}

void Tuning::recall() {
  if (const std::optional<int> choice = recallChoice(question)) {
    logic.adopt(*choice);
    isRemembered = true;
  }
}

const char *Tuning::state() const {
  return isRemembered ? "remembered" : logic.choice() ? "settled" : "unfinished";
}

int Tuning::beginCall(const Site *site, double secondsSoFar) {
  if (step.timed && isTimed)
    logic.record(step.candidate, {secondsSoFar - secondsBefore, now() - began});
  secondsBefore = secondsSoFar;
  if (logic.needsAgreedTimings()) {
    waitForOperation(site, *vote);
    logic.count(std::exchange(vote, nullptr)->agreed);
    if (const std::optional<int> winner = logic.choice())
      rememberChoice(question, *winner);
  }
  if (const std::optional<int> winner = logic.choice()) {
    step = {};
    return *winner;
  }
  step = logic.step();
  ++trialsByCandidate[step.candidate];
  if (step.startsVote) {
    vote = std::make_shared<Vote>(site, members, logic.timings());
    addBackground(site, vote);
  } else if (vote) {
    progressPending();
  }
  return step.candidate;
}

void Tuning::beginExchange(const Site *site) {
  if (step.timed && !async)
    meetNeighbors(site);
  began = now();
}

void Tuning::meetNeighbors(const Site *site) const {
  std::vector<Request> requests(2 * neighbors.size());
  for (std::size_t k = 0; k < neighbors.size(); ++k) {
    MPI_Irecv(nullptr, 0, MPI_BYTE, neighbors[k], ArrivalTag, messageCommunicator(),
              requests[2 * k].out());
    MPI_Isend(nullptr, 0, MPI_BYTE, neighbors[k], ArrivalTag, messageCommunicator(),
              requests[2 * k + 1].out());
  }
  for (std::size_t k = 0; k < requests.size(); ++k)
    waitUntil(site, [&] { return hasCompleted(requests[k]); }, [&] { return neighbors[k / 2]; });
}

} // namespace penumbra::runtime
