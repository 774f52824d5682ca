// What code that all ranks run calls: the tests of its accesses, and the library's functions of
// memory.
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/serial/Serial.h"
#include "runtime/tiling/Queue.h"

#include <cstring>
#include <unordered_set>

int xmprt_has_called_library = 0, xmprt_has_strips_to_retire = 0, xmprt_times_loops = 0;
xmprt_function xmprt_last_found = nullptr;

namespace penumbra::runtime::serial {
namespace {

/// fwrite and fread go through a large block in pieces of about this size.
constexpr std::size_t pieceBytes = std::size_t{2} << 20;

double timerStart = 0;

Memory &memory() { return service<Serial>().memory; }

std::unordered_set<xmprt_function> &functionsWithTests() {
  static auto &functions = *new std::unordered_set<xmprt_function>;
  return functions;
}

template <typename Transfer>
std::size_t inPieces(const void *data, std::size_t size, std::size_t count, int use,
                     Transfer transfer) {
  std::size_t bytes = 0;
  if (xmprt_is_watching == 0 || __builtin_mul_overflow(size, count, &bytes) ||
      bytes <= pieceBytes) {
    xmprt_before_use(data, bytes, use);
    return transfer(const_cast<void *>(data), size, count);
  }
  std::size_t done = 0;
  for (std::size_t wanted = 0, moved = 0; done < bytes && moved == wanted; done += moved) {
    char *piece = static_cast<char *>(const_cast<void *>(data)) + done;
    wanted = std::min(pieceBytes, bytes - done);
    xmprt_begin_turn();
    xmprt_before_use(piece, wanted, use);
    moved = transfer(piece, 1, wanted);
  }
  return done / size;
}

// memcpy and memset are nests of one loop over bytes, with the inputs `to` and `from`.

struct ByteArguments {
  char *to;
  const char *from;
  int byte;
};

void copyBytes(const void *given, const xmprt_range *box) {
  const auto &[to, from, byte] = *static_cast<const ByteArguments *>(given);
  if (from)
    std::memcpy(to + box->xmp_first, from + box->xmp_first, xmprt_length(*box));
  else
    std::memset(to + box->xmp_first, byte, xmprt_length(*box));
}

enum { To, From, Counter, One, Address, RegisterCount };
constexpr std::array<xmprt_instruction, 7> copyCode{{{XMPRT_OP_CONSTANT, One, -1, -1, 1},
                                                     {XMPRT_OP_BOXED_LOOP, Counter, 0, -1, 6},
                                                     {XMPRT_OP_ADD, Address, From, Counter, 0},
                                                     {XMPRT_OP_READ, -1, Address, One, 0},
                                                     {XMPRT_OP_ADD, Address, To, Counter, 0},
                                                     {XMPRT_OP_WRITE, -1, Address, One, 0},
                                                     {XMPRT_OP_END, -1, -1, -1, 0}}};
constexpr std::array<xmprt_instruction, 5> fillCode{{{XMPRT_OP_CONSTANT, One, -1, -1, 1},
                                                     {XMPRT_OP_BOXED_LOOP, Counter, 0, -1, 4},
                                                     {XMPRT_OP_ADD, Address, To, Counter, 0},
                                                     {XMPRT_OP_WRITE, -1, Address, One, 0},
                                                     {XMPRT_OP_END, -1, -1, -1, 0}}};
constexpr xmprt_slice copySlice{0, 2, RegisterCount, copyCode.size(), 0, copyCode.data(), nullptr};
constexpr xmprt_slice fillSlice{0, 2, RegisterCount, fillCode.size(), 0, fillCode.data(), nullptr};

struct ByteNest {
  xmprt_kernel kernel;
  xmprt_serial_nest nest;
};

int divideBytes(xmprt_site *site, ByteArguments arguments, std::size_t size) {
  if (!site->cache) {
    auto *made = new ByteNest{
        {{site->file, site->line, nullptr}, site->line, copyBytes, sizeof arguments, 0, 1, {0}},
        {}};
    made->nest = {&made->kernel, arguments.from ? &copySlice : &fillSlice, 1, 0, nullptr};
    site->cache = made;
  }
  xmprt_serial_nest &nest = static_cast<ByteNest *>(site->cache)->nest;
  const xmprt_range box = xmprt_make_range(0, static_cast<Index>(size), 1);
  const std::array<Index, 2> inputs{addressOf(arguments.to), addressOf(arguments.from)};
  const bool overlaps =
      arguments.from &&
      !bytesAt(arguments.to, size).clippedTo(bytesAt(arguments.from, size)).empty();
  return !overlaps && xmprt_is_worth_asking(&nest, static_cast<double>(size)) != 0
             ? xmprt_run_nest(&nest, &arguments, &box, inputs.data(), 0, nullptr)
             : 0;
}

} // namespace
} // namespace penumbra::runtime::serial

using namespace penumbra::runtime;
using namespace penumbra::runtime::serial;

void xmprt_observe(xmprt_index start, std::size_t size, int use) {
  if (size == XMPRT_TO_THE_END && use != XMPRT_LOADS)
    runQueue();
  if (size != 0)
    memory().observe(size == XMPRT_TO_THE_END ? memory().restOfAllocation(start)
                                              : Interval{start, start + static_cast<Index>(size)},
                     use);
}

void xmprt_observe_all() {
  const KeptErrno kept;
  memory().fetchAll();
}

void xmprt_observe_text() {
  if (xmprt_is_watching != 0 && memory().hasWrittenText())
    xmprt_observe_all();
}

void xmprt_retire_strips() {
  const KeptErrno kept;
  if (xmprt_queue.is_open != 0)
    memory().retireStrips();
}

xmprt_kernel *xmprt_start_timer(xmprt_kernel *loop) {
  if (xmprt_queue.is_open == 0)
    return nullptr;
  xmprt_times_loops = 0;
  auto &queue = service<Queue>();
  NestRecord &record = queue.recordOf(*loop);
  timerStart = queue.clockOutside();
  record.calls += loop->run ? 0 : 1;
  if (record.obstacle.empty())
    record.obstacle = loop->run ? "it is too small to gain" : "-Rxmp says what is in the way";
  return loop;
}

void xmprt_stop_timer(xmprt_kernel *loop) {
  xmprt_times_loops = 1;
  auto &queue = service<Queue>();
  NestRecord &record = queue.recordOf(*loop);
  const double seconds = queue.clockOutside() - timerStart;
  record.undividedSeconds += seconds;
  record.seconds += seconds;
}

void xmprt_register_function(xmprt_function function) { functionsWithTests().insert(function); }

int xmprt_find_function(xmprt_function function) {
  if (functionsWithTests().count(function) != 0)
    xmprt_last_found = function;
  return xmprt_last_found == function ? 1 : 0;
}

void xmprt_agree(void *variable, std::size_t size) {
  const KeptErrno kept;
  if (xmprt_queue.is_open != 0)
    broadcast(nullptr, world().entire, 0, variable, size);
}

void xmprt_before_exit(const int * /*unused*/) {
  if (xmprt_has_called_library != 0 && xmprt_is_watching != 0)
    xmprt_observe_all();
  xmprt_set_open(0);
}

void xmprt_track(xmprt_index start, std::size_t size) {
  memory().track(Interval{start, start + static_cast<Index>(size)});
}
void xmprt_untrack(xmprt_index start) { memory().untrack(start); }

void xmprt_never_divide(xmprt_index pointer) {
  if (xmprt_queue.is_open != 0)
    memory().neverDivide(pointer);
}

std::size_t xmprt_serial_fwrite(const void *data, std::size_t size, std::size_t count, void *file) {
  return inPieces(data, size, count, XMPRT_LOADS,
                  [file](void *piece, std::size_t each, std::size_t items) {
                    return std::fwrite(piece, each, items, static_cast<FILE *>(file));
                  });
}

std::size_t xmprt_serial_fread(void *data, std::size_t size, std::size_t count, void *file) {
  return inPieces(data, size, count, XMPRT_STORES,
                  [file](void *piece, std::size_t each, std::size_t items) {
                    return std::fread(piece, each, items, static_cast<FILE *>(file));
                  });
}

int xmprt_divide_copy(xmprt_site *site, void *to, const void *from, std::size_t size) {
  return divideBytes(site, {static_cast<char *>(to), static_cast<const char *>(from), 0}, size);
}

int xmprt_divide_fill(xmprt_site *site, void *to, int byte, std::size_t size) {
  return divideBytes(site, {static_cast<char *>(to), nullptr, byte}, size);
}
