// The two hand-written MPI shifters of the GTS paper and one on shared windows, on the particles of
// shift.c.
//
// Single-stage:  every particle goes straight to its new domain, in one message for each direction.
// Multi-stage:   particles go to the next domain, again and again until none is left to move.
// Shared-window: as single-stage, but a rank of the same host is sent only the count, and takes the
//                particles from the sender's buffer. Two buffers take turns, so it sends no answer.
//
// Each thread packs messages of its own while it searches, so threads share no buffer.
#include "../twin/host.h"
#include "../twin/twin.h"
#include "particles.h"

static const char usage[] =
    "usage: shift_mpi PARTICLES STEPS single-stage|multi-stage|shared-window";

// The messages of one chunk.
struct mail {
  int reach, capacity;
  struct batch out[DIRECTIONS];
};

struct shifter {
  struct domain *domain;
  int messages; // DIRECTIONS for each chunk
  struct mail *mail;
  struct batch *in;
  MPI_Request *receives, *sends;
  MPI_Status *statuses;
  MPI_Datatype type;
  int *candidates;
  struct window_route *routes; // for each message; null without shared windows
};

struct window_route {
  int sender, receiver; // ranks on this host, or negative
  struct particle *spare;
};

// The offset that message `m` travels, or 0 if it is not sent. A short ring has fewer directions.
static int offset_of_message(const struct shifter *shifter, int m) {
  const int offset = m % DIRECTIONS - REACH, ranks = shifter->domain->ranks;
  return abs(offset) <= shifter->mail->reach && 2 * offset <= ranks && 2 * offset > -ranks ? offset
                                                                                           : 0;
}

static struct shifter make_shifter(struct domain *domain, int reach, bool shares) {
  const int messages = domain->chunks * DIRECTIONS;
  const int capacity = domain->capacity / domain->chunks / 4 + 1000;
  struct shifter shifter = {domain,
                            messages,
                            allocate(domain->chunks, sizeof(struct mail)),
                            allocate(messages, sizeof(struct batch)),
                            allocate(messages, sizeof(MPI_Request)),
                            allocate(messages, sizeof(MPI_Request)),
                            allocate(messages, sizeof(MPI_Status)),
                            MPI_DATATYPE_NULL,
                            allocate(domain->capacity, sizeof(int)),
                            shares ? allocate(messages, sizeof(struct window_route)) : NULL};
  for (int m = 0; m < messages; m++) {
    struct mail *mail = &shifter.mail[m / DIRECTIONS];
    mail->reach = reach;
    mail->capacity = capacity;
    const int offset = offset_of_message(&shifter, m);
    if (offset == 0)
      continue;
    mail->out[m % DIRECTIONS].particles =
        (shares ? allocate_shared_field : allocate_field)(capacity, sizeof(struct particle));
    shifter.in[m].particles = allocate_field(capacity, sizeof(struct particle));
    if (shares)
      shifter.routes[m] = (struct window_route){
          rank_on_host(neighbor(domain, -offset)), rank_on_host(neighbor(domain, offset)),
          allocate_shared_field(capacity, sizeof(struct particle))};
  }
  MPI_Type_contiguous(sizeof(struct particle), MPI_BYTE, &shifter.type);
  MPI_Type_commit(&shifter.type);
  return shifter;
}

static inline void depart(void *context, const struct particle *particle, int offset) {
  struct mail *mail = context;
  offset = offset > mail->reach ? mail->reach : offset < -mail->reach ? -mail->reach : offset;
  struct batch *out = &mail->out[offset + REACH];
  if (out->count == mail->capacity)
    fail("a send buffer is full: it has %d slots", mail->capacity);
  out->particles[out->count++] = *particle;
}

// Returns how many particles leave.
static int pack(struct shifter *shifter, const int *candidates, int count) {
  struct domain *domain = shifter->domain;
#pragma omp parallel for
  for (int chunk = 0; chunk < domain->chunks; chunk++) {
    struct mail mail = shifter->mail[chunk]; // a copy, clear of the other threads' cache lines
    for (int direction = 0; direction < DIRECTIONS; direction++)
      mail.out[direction].count = 0;
    search_chunk(domain, chunk, candidates, count, depart, &mail);
    shifter->mail[chunk] = mail;
  }
  join_holes(domain, count);
  return domain->hole_count;
}

static bool comes_by_window(const struct shifter *shifter, int m) {
  return shifter->routes && shifter->routes[m].spare && shifter->routes[m].sender >= 0;
}

static bool goes_by_window(const struct shifter *shifter, int m) {
  return shifter->routes && shifter->routes[m].spare && shifter->routes[m].receiver >= 0;
}

static struct batch *outbox(const struct shifter *shifter, int m) {
  return &shifter->mail[m / DIRECTIONS].out[m % DIRECTIONS];
}

static void post_receives(struct shifter *shifter) {
  for (int m = 0; m < shifter->messages; m++) {
    const int offset = offset_of_message(shifter, m);
    const int from = offset ? neighbor(shifter->domain, -offset) : MPI_PROC_NULL;
    if (comes_by_window(shifter, m))
      MPI_Irecv(&shifter->in[m].count, 1, MPI_INT, from, m, MPI_COMM_WORLD, &shifter->receives[m]);
    else
      MPI_Irecv(shifter->in[m].particles, offset ? shifter->mail->capacity : 0, shifter->type, from,
                m, MPI_COMM_WORLD, &shifter->receives[m]);
  }
}

// Returns how many particles arrive.
static int exchange(struct shifter *shifter) {
  atomic_thread_fence(memory_order_release);
  for (int m = 0; m < shifter->messages; m++) {
    const int offset = offset_of_message(shifter, m);
    const int to = offset ? neighbor(shifter->domain, offset) : MPI_PROC_NULL;
    const struct batch *out = outbox(shifter, m);
    if (goes_by_window(shifter, m))
      MPI_Isend(&out->count, 1, MPI_INT, to, m, MPI_COMM_WORLD, &shifter->sends[m]);
    else
      MPI_Isend(out->particles, out->count, shifter->type, to, m, MPI_COMM_WORLD,
                &shifter->sends[m]);
  }
  MPI_Waitall(shifter->messages, shifter->receives, shifter->statuses);
  atomic_thread_fence(memory_order_acquire);
  for (int m = 0; m < shifter->messages; m++)
    if (comes_by_window(shifter, m))
      shifter->in[m].particles =
          counterpart(outbox(shifter, m)->particles, shifter->routes[m].sender);
    else
      MPI_Get_count(&shifter->statuses[m], shifter->type, &shifter->in[m].count);
  const int arrived = settle(shifter->domain, shifter->in, shifter->messages);
  MPI_Waitall(shifter->messages, shifter->sends, shifter->statuses);
  for (int m = 0; shifter->routes && m < shifter->messages; m++) {
    struct particle *sent = outbox(shifter, m)->particles;
    outbox(shifter, m)->particles = shifter->routes[m].spare;
    shifter->routes[m].spare = sent;
  }
  return arrived;
}

static void shift_in_one_stage(struct shifter *shifter) {
  post_receives(shifter);
  pack(shifter, NULL, shifter->domain->count);
  exchange(shifter);
}

// After the first stage, only the particles that have just arrived can have further to go.
static void shift_in_stages(struct shifter *shifter) {
  pack(shifter, NULL, shifter->domain->count);
  for (int moving = 1; moving > 0;) {
    post_receives(shifter);
    const int arrived = exchange(shifter);
    memcpy(shifter->candidates, shifter->domain->holes, arrived * sizeof(int));
    moving = pack(shifter, shifter->candidates, arrived);
    reduce_in_place(&moving, 1, MPI_INT, MPI_MAX);
  }
}

int main(int argc, char **argv) {
  start_twin("shift_mpi", &argc, &argv);
  if (explained_usage(argc, argv, usage))
    return MPI_Finalize();
  const bool in_stages = argc == 4 && strcmp(argv[3], "multi-stage") == 0;
  const bool shares = argc == 4 && strcmp(argv[3], "shared-window") == 0;
  if (argc != 4 || (!in_stages && !shares && strcmp(argv[3], "single-stage") != 0))
    fail("expected the numbers of particles and of steps, and a shifter\n%s", usage);
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  struct domain domain = make_domain(argv, program_rank, ranks);
  struct shifter shifter = make_shifter(&domain, in_stages ? 1 : REACH, shares);

  double start = 0;
  for (int step = -WARM_UP_STEPS; step < domain.steps; step++) {
    if (step == 0)
      start = start_timing();
    push(&domain, step);
    begin_exchange();
    (in_stages ? shift_in_stages : shift_in_one_stage)(&shifter);
    end_exchange();
  }
  finish_timing(start);

  uint64_t totals[TOTALS];
  take_census(&domain, totals);
  reduce_in_place(totals, TOTALS, MPI_UINT64_T, MPI_SUM);
  say_census(&domain, totals);
  MPI_Type_free(&shifter.type);
  MPI_Finalize();
  return 0;
}
