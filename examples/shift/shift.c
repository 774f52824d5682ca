// The particle shift by coarrays. While it searches, each thread collects the particles that leave
// in small batches; for a full batch it reserves slots in the receiver's queue, and puts it there.
// The receiver takes no part until the one synchronisation of the step.
#include "../support/annotated.h"
#include "particles.h"

enum { BATCH = 256, QUEUE = 1 << 19 };

// Steps take two queues in turn, so that one can fill while its owner still empties the other.
static struct particle queue[2][QUEUE]:[*];
static int tail[2]:[*];
static xmp_lock_t guard:[*];

static const char usage[] =
    "usage: shift PARTICLES STEPS [--locks] [--queue SLOTS]\n"
    "  --locks  reserve slots under a lock, and not by an atomic addition\n"
    "  --queue  use only so many slots of each queue";

static bool uses_locks;
static int queue_slots = QUEUE;

struct outbox {
  const struct domain *domain;
  int turn, counts[DIRECTIONS];
  struct particle batches[DIRECTIONS][BATCH];
};

static int reserve(int turn, int image, int count) {
  if (!uses_locks)
    return xmp_atomic_fetch_add(tail[turn]:[image], count);
  int first;
  // A lock belongs to the image, so its threads take turns to ask for it.
#pragma omp critical
  {
#pragma xmp lock (guard:[image])
    first = tail[turn]:[image];
    tail[turn]:[image] = first + count;
#pragma xmp unlock (guard:[image])
  }
  return first;
}

static void send_batch(struct outbox *outbox, int direction) {
  const int image = neighbor(outbox->domain, direction - REACH), count = outbox->counts[direction];
  const int first = reserve(outbox->turn, image, count);
  if (first + count > queue_slots)
    fail("the queue of image %d is full: it has %d slots", image, queue_slots);
  queue[outbox->turn][first:count]:[image] = outbox->batches[direction][0:count];
  outbox->counts[direction] = 0;
}

static inline void depart(void *context, const struct particle *particle, int offset) {
  struct outbox *outbox = context;
  const int direction = offset + REACH;
  outbox->batches[direction][outbox->counts[direction]++] = *particle;
  if (outbox->counts[direction] == BATCH)
    send_batch(outbox, direction);
}

static void sync_with_neighbors(const struct domain *domain) {
  int neighbors[DIRECTIONS], count = 0;
  for (int offset = -REACH; offset <= REACH && count < domain->ranks; offset++)
    neighbors[count++] = neighbor(domain, offset);
  xmp_sync_images(count, neighbors, NULL);
}

static void shift(struct domain *domain, struct outbox outboxes[], int turn) {
#pragma omp parallel for
  for (int chunk = 0; chunk < domain->chunks; chunk++) {
    struct outbox *outbox = &outboxes[chunk];
    outbox->domain = domain;
    outbox->turn = turn;
    search_chunk(domain, chunk, NULL, domain->count, depart, outbox);
    for (int direction = 0; direction < DIRECTIONS; direction++)
      if (outbox->counts[direction] > 0)
        send_batch(outbox, direction);
  }
  join_holes(domain, domain->count);
  sync_with_neighbors(domain);
  settle(domain, &(struct batch){queue[turn], tail[turn]}, 1);
  tail[turn] = 0;
}

static void read_options(int argc, char **argv) {
  if (argc < 3)
    fail("expected the numbers of particles and of steps\n%s", usage);
  for (int at = 3; at < argc; at++)
    if (strcmp(argv[at], "--locks") == 0)
      uses_locks = true;
    else if (strcmp(argv[at], "--queue") == 0 && at + 1 < argc)
      queue_slots = parse_count("--queue", argv[++at], 1, QUEUE);
    else
      fail("unexpected '%s'\n%s", argv[at], usage);
}

int main(int argc, char **argv) {
  start_program("shift", xmpc_this_image());
  if (explained_usage(argc, argv, usage))
    return 0;
  read_options(argc, argv);
  struct domain domain = make_domain(argv, xmpc_this_image(), xmp_num_images());
  struct outbox *outboxes = allocate(domain.chunks, sizeof *outboxes);

  double start = 0;
  for (int step = -WARM_UP_STEPS; step < domain.steps; step++) {
    if (step == 0)
      start = start_timing();
    push(&domain, step);
    begin_exchange();
    shift(&domain, outboxes, step & 1);
    end_exchange();
  }
  finish_timing(start);

  uint64_t totals[TOTALS];
  take_census(&domain, totals);
#pragma xmp reduction(+:totals)
  say_census(&domain, totals);
  return 0;
}
