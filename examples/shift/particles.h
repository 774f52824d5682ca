// The particle shift of the GTS fusion code, after Preissl et al. (SC 2011): each rank owns one
// domain of a torus, and after every push the particles that have left it go to their new owners.
// All shifters share the particles, the search for those that leave, and the filling of the holes.
#pragma once

#include "../support/program.h"
#include "../twin/huge_pages.h"

#include <inttypes.h>
#ifdef _OPENMP
#include <omp.h>
#endif

// How many domains a particle may cross in one step, and the directions from -REACH to REACH.
enum { REACH = 2, DIRECTIONS = 2 * REACH + 1, PHASE_VALUES = 9 };

// Untimed steps, in which each shifter first touches its buffers.
enum { WARM_UP_STEPS = 2 };

struct particle {
  double zeta; // the toroidal angle, in domains
  double phase[PHASE_VALUES];
  int64_t id, travelled; // the second in domains, whatever their number
};

// Particles, one after the other.
struct batch {
  struct particle *particles;
  int count;
};

struct domain {
  int rank, ranks, steps;
  int64_t total; // particles of all domains
  struct particle *particles;
  int *owners; // each particle's domain, kept apart so that the search reads nothing else
  int count, capacity;
  // The particles are searched in one chunk for each thread.
  int chunks, *holes, hole_count, *holes_in_chunk;
};

// Large arrays get huge pages, in all shifters alike.
static inline void *allocate(size_t count, size_t bytes) {
  void *memory = count >= HUGE_PAGE / bytes ? map_huge_pages(count * bytes) : calloc(count, bytes);
  if (!memory)
    fail("cannot allocate %zu times %zu bytes", count, bytes);
  return memory;
}

static inline uint64_t random_of(int64_t id, int step) { return checksum_term(id, step); }

// Reads PARTICLES and STEPS, and deals the particles out.
static inline struct domain make_domain(char **argv, int rank, int ranks) {
  struct domain domain = {.rank = rank, .ranks = ranks, .chunks = 1};
  domain.total = parse_count("PARTICLES", argv[1], 1, 1500000000);
  domain.steps = parse_count("STEPS", argv[2], 1, 1000000000);
#ifdef _OPENMP
  domain.chunks = omp_get_max_threads();
#endif
  domain.capacity = (int)(domain.total / ranks + domain.total / ranks / 8 + 1000);
  domain.particles = allocate(domain.capacity, sizeof *domain.particles);
  domain.owners = allocate(domain.capacity, sizeof *domain.owners);
  domain.holes = allocate(domain.capacity, sizeof *domain.holes);
  domain.holes_in_chunk = allocate(domain.chunks, sizeof *domain.holes_in_chunk);
  for (int64_t id = rank; id < domain.total; id += ranks) {
    domain.owners[domain.count] = rank;
    struct particle *particle = &domain.particles[domain.count++];
    *particle = (struct particle){.zeta = rank + 0.5, .id = id};
    for (int k = 0; k < PHASE_VALUES; k++)
      particle->phase[k] = (double)(id * PHASE_VALUES + k);
  }
  say("%" PRId64 " particles of %zu bytes, %d steps", domain.total, sizeof(struct particle),
      domain.steps);
  return domain;
}

static inline int neighbor(const struct domain *domain, int offset) {
  return (domain->rank + offset + REACH * domain->ranks) % domain->ranks;
}

// Moves 10% of the particles by one domain and 1% by two, half of them each way.
static inline void push(struct domain *domain, int step) {
#pragma omp parallel for
  for (int i = 0; i < domain->count; i++) {
    struct particle *particle = &domain->particles[i];
    const uint64_t random = random_of(particle->id, step), percent = random / 2 % 100;
    if (percent > 10)
      continue;
    const int offset = (percent == 10 ? 2 : 1) * (random % 2 ? 1 : -1);
    particle->travelled += offset;
    domain->owners[i] = neighbor(domain, offset);
    particle->zeta = domain->owners[i] + 0.5;
  }
}

// The shortest way round to the particle's domain.
static inline int offset_of(const struct domain *domain, const struct particle *particle) {
  const int offset = (int)particle->zeta - domain->rank;
  if (2 * offset > domain->ranks)
    return offset - domain->ranks;
  return 2 * offset <= -domain->ranks ? offset + domain->ranks : offset;
}

enum { LOOK_AHEAD = 16 };

// A particle spans two cache lines.
static inline void prefetch(const struct particle *particle) {
  __builtin_prefetch(particle);
  __builtin_prefetch((const char *)(particle + 1) - 1);
}

static inline void place(struct domain *domain, int position, const struct particle *particle) {
  domain->particles[position] = *particle;
  domain->owners[position] = (int)particle->zeta;
}

// Hands each particle of one chunk that has left the domain to `depart`, and notes its hole.
// `candidates`, unless null, are the only positions to look at; there are `count` of them.
__attribute__((always_inline)) static inline void
search_chunk(struct domain *domain, int chunk, const int *candidates, int count,
             void (*depart)(void *context, const struct particle *particle, int offset),
             void *context) {
  const struct domain here = *domain;
  const int first = (int)((int64_t)count * chunk / here.chunks);
  const int end = (int)((int64_t)count * (chunk + 1) / here.chunks);
  int *const holes = here.holes + first, found = 0;
  for (int k = first; k < end; k++) {
    holes[found] = candidates ? candidates[k] : k;
    found += here.owners[holes[found]] != here.rank;
  }
  for (int k = 0; k < found; k++) {
    if (k + LOOK_AHEAD < found)
      prefetch(&here.particles[holes[k + LOOK_AHEAD]]);
    depart(context, &here.particles[holes[k]], offset_of(&here, &here.particles[holes[k]]));
  }
  domain->holes_in_chunk[chunk] = found;
}

// After a search of `count` positions in all chunks. The holes stay in ascending order.
static inline void join_holes(struct domain *domain, int count) {
  domain->hole_count = 0;
  for (int chunk = 0; chunk < domain->chunks; chunk++) {
    memmove(domain->holes + domain->hole_count,
            domain->holes + (int64_t)count * chunk / domain->chunks,
            domain->holes_in_chunk[chunk] * sizeof *domain->holes);
    domain->hole_count += domain->holes_in_chunk[chunk];
  }
}

// Puts the arrivals into the holes and behind the last particle, or closes the holes that are left
// with particles from the end. Returns how many have arrived; those that found no hole are added to
// `holes`, which thus lists the positions of all.
static inline int settle(struct domain *domain, const struct batch *arrivals, int batches) {
  int *const holes = domain->holes, arrived = 0;
  for (int b = 0; b < batches; b++)
    arrived += arrivals[b].count;
  if (arrived - domain->hole_count > domain->capacity - domain->count)
    fail("the domain of rank %d has room for only %d particles", domain->rank, domain->capacity);
  while (domain->hole_count < arrived)
    holes[domain->hole_count++] = domain->count++;

  for (int b = 0, filled = 0; b < batches; filled += arrivals[b++].count) {
#pragma omp parallel for
    for (int k = 0; k < arrivals[b].count; k++) {
      if (filled + k + LOOK_AHEAD < arrived)
        prefetch(&domain->particles[holes[filled + k + LOOK_AHEAD]]);
      place(domain, holes[filled + k], &arrivals[b].particles[k]);
    }
  }

  for (int low = arrived, high = domain->hole_count - 1; low <= high;)
    if (holes[high] == --domain->count)
      high--;
    else
      place(domain, holes[low++], &domain->particles[domain->count]);
  return arrived;
}

// What the particles of one domain add to the totals.
enum { COUNTED, MISPLACED, IDENTITIES, CHECKSUM, TOTALS };

static inline void take_census(const struct domain *domain, uint64_t totals[TOTALS]) {
  memset(totals, 0, TOTALS * sizeof *totals);
  totals[COUNTED] = domain->count;
  for (int i = 0; i < domain->count; i++) {
    const struct particle *particle = &domain->particles[i];
    const int64_t home = (particle->id + particle->travelled) % domain->ranks;
    bool is_intact = (home + domain->ranks) % domain->ranks == domain->rank;
    for (int k = 0; k < PHASE_VALUES; k++)
      is_intact &= particle->phase[k] == (double)(particle->id * PHASE_VALUES + k);
    totals[MISPLACED] += !is_intact;
    totals[IDENTITIES] += checksum_term(particle->id, 0);
    totals[CHECKSUM] += checksum_term(particle->id, (double)particle->travelled);
  }
  // The sum over all domains is then 0 if each particle is there once.
  for (int64_t id = domain->rank; id < domain->total; id += domain->ranks)
    totals[IDENTITIES] -= checksum_term(id, 0);
}

static inline void say_census(const struct domain *domain, const uint64_t totals[TOTALS]) {
  if (totals[COUNTED] != (uint64_t)domain->total || totals[MISPLACED] || totals[IDENTITIES])
    fail("%" PRIu64 " of %" PRId64 " particles were found, and %" PRIu64
         " are damaged or misplaced",
         totals[COUNTED], domain->total, totals[MISPLACED]);
  say("particles accounted for: %" PRIu64, totals[COUNTED]);
  say("checksum: %016" PRIx64, totals[CHECKSUM]);
}
