// Each rank has two counters that only it writes, and n is the number of the exchange.
//
//   pull     ready = n; await the neighbours' ready; their edges -> my halo; [done = n; await done]
//   push     [ready = n; await the neighbours' ready;] my edges -> their halo; done = n; await done
//   mailbox  my edges -> my box n % 2; ready = n; await ready; their boxes n % 2 -> my halo
//
// A box is free again two exchanges later: its reader has by then announced the one in between.
// Fields that alternate are safe for the same reason, and go without the handshake in brackets.
#include "shared_halo.h"

#include "face.h"
#include "host.h"
#include "memory.h"
#include "messages.h"
#include "runs.h"

#include <stdlib.h>

struct counters {
  atomic_long ready;
  char apart[128 - sizeof(atomic_long)]; // processors fetch cache lines in pairs
  atomic_long done;
};

// A face towards another rank of this host.
struct link {
  int host_rank;
  struct face mine, theirs;
  size_t their_row_bytes;
  const struct counters *their_counters;
  char *outbox[2], *inbox[2];
};

// The faces that are exchanged together: all four, or one axis's if corners travel.
struct round {
  struct counters *counters;
  int count;
  struct link links[FACES];
  struct messages *others; // for other hosts and for being one's own neighbour; may be null
  bool shakes_twice;
};

struct shared_halo {
  enum halo_style style;
  int fields;
  size_t row_bytes;
  long number;
  int count;
  struct round rounds[AXES];
};

// What a rank tells its neighbour about the face between them.
struct face_layout {
  struct face face;
  size_t row_bytes;
};

static void meet_neighbors(const struct shared_halo *halo, struct round *round, const int faces[]) {
  struct face_layout mine[FACES], theirs[FACES];
  MPI_Request requests[2 * FACES];
  MPI_Status statuses[2 * FACES];
  for (int n = 0; n < round->count; n++) {
    mine[n] = (struct face_layout){round->links[n].mine, halo->row_bytes};
    MPI_Irecv(&theirs[n], sizeof *theirs, MPI_BYTE, round->links[n].host_rank, opposite(faces[n]),
              host_ranks(), &requests[2 * n]);
    MPI_Isend(&mine[n], sizeof *mine, MPI_BYTE, round->links[n].host_rank, faces[n], host_ranks(),
              &requests[2 * n + 1]);
  }
  MPI_Waitall(2 * round->count, requests, statuses);
  for (int n = 0; n < round->count; n++) {
    round->links[n].theirs = theirs[n].face;
    round->links[n].their_row_bytes = theirs[n].row_bytes;
    round->links[n].their_counters = counterpart(round->counters, round->links[n].host_rank);
  }
}

// Collective, so a rank also allocates for the faces that it lacks.
static void open_mailboxes(const struct shared_halo *halo, struct round *round, const int faces[]) {
  size_t bytes[FACES] = {0};
  for (int n = 0; n < round->count; n++)
    bytes[faces[n]] = halo->fields * round->links[n].mine.runs * round->links[n].mine.run_bytes;
  for (int turn = 0; turn < 2; turn++) {
    char *boxes[FACES];
    for (int face = 0; face < FACES; face++)
      boxes[face] = allocate_shared_field(bytes[face], 1);
    for (int n = 0; n < round->count; n++) {
      struct link *link = &round->links[n];
      link->outbox[turn] = boxes[faces[n]];
      link->inbox[turn] = counterpart(boxes[opposite(faces[n])], link->host_rank);
    }
  }
}

// Adds the round of the faces from `first` up to `end`.
static void add_round(struct shared_halo *halo, const struct tile *tile,
                      const struct halo_shape *shape, int first, int end) {
  struct round *round = &halo->rounds[halo->count++];
  round->counters = allocate_shared_field(1, sizeof *round->counters);
  int rank, faces[FACES];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  struct tile others = *tile;
  bool has_others = false;
  for (int at = 0; at < FACES; at++) {
    const struct face face = locate_face(tile, shape, at / SIDES, at % SIDES, shape->corners);
    others.neighbor[at / SIDES][at % SIDES] = MPI_PROC_NULL;
    if (at < first || at >= end || face.peer == MPI_PROC_NULL)
      continue;
    if (face.peer != rank && rank_on_host(face.peer) >= 0) {
      faces[round->count] = at;
      round->links[round->count++] =
          (struct link){.host_rank = rank_on_host(face.peer), .mine = face};
    } else {
      others.neighbor[at / SIDES][at % SIDES] = face.peer;
      has_others = true;
    }
  }
  if (has_others)
    round->others = create_messages(&others, shape, HALO_PACKED);
  meet_neighbors(halo, round, faces);
  if (halo->style == HALO_MAILBOX)
    open_mailboxes(halo, round, faces);
}

struct shared_halo *create_shared_halo(const struct tile *tile, const struct halo_shape *shape,
                                       enum halo_style style) {
  struct shared_halo *halo = calloc(1, sizeof *halo);
  if (!halo)
    abort_twin("out of memory");
  halo->style = style;
  halo->fields = shape->fields;
  halo->row_bytes = shape->stored[AXIS_X] * shape->cell_bytes;
  if (!shape->corners) {
    add_round(halo, tile, shape, 0, FACES);
    halo->rounds[0].shakes_twice = !shape->alternating;
    return halo;
  }

  add_round(halo, tile, shape, AXIS_X * SIDES, FACES);
  add_round(halo, tile, shape, 0, AXIS_X * SIDES);
  // Both rounds touch the corners, so a neighbour must have finished with them in the first before
  // anyone writes them in the second. Neighbours along y agree on whether there is a first.
  const bool copies_along_x = halo->rounds[0].count > 0 || halo->rounds[0].others;
  halo->rounds[0].shakes_twice = true;
  halo->rounds[1].shakes_twice = !shape->alternating || (style == HALO_PUSH && copies_along_x);
  return halo;
}

void destroy_shared_halo(struct shared_halo *halo) {
  for (int at = 0; at < halo->count; at++)
    if (halo->rounds[at].others)
      destroy_messages(halo->rounds[at].others);
  free(halo);
}

static void exchange_with_others(const struct round *round, void *const fields[]) {
  if (round->others)
    exchange_messages(round->others, fields);
}

static void await_done(const struct shared_halo *halo, const struct round *round) {
  for (int n = 0; n < round->count; n++)
    await_count(&round->links[n].their_counters->done, halo->number);
}

static void pull(const struct shared_halo *halo, const struct round *round, void *const fields[]) {
  announce_count(&round->counters->ready, halo->number);
  exchange_with_others(round, fields);
  for (const struct link *link = round->links; link < round->links + round->count; link++) {
    await_count(&link->their_counters->ready, halo->number);
    for (int field = 0; field < halo->fields; field++)
      copy_runs((char *)fields[field] + link->mine.ghost[field], halo->row_bytes,
                (char *)counterpart(fields[field], link->host_rank) + link->theirs.edge[field],
                link->their_row_bytes, link->mine.runs, link->mine.run_bytes);
  }
  if (round->shakes_twice) {
    announce_count(&round->counters->done, halo->number);
    await_done(halo, round);
  }
}

static void push(const struct shared_halo *halo, const struct round *round, void *const fields[]) {
  if (round->shakes_twice)
    announce_count(&round->counters->ready, halo->number);
  for (const struct link *link = round->links; link < round->links + round->count; link++) {
    if (round->shakes_twice)
      await_count(&link->their_counters->ready, halo->number);
    for (int field = 0; field < halo->fields; field++)
      copy_runs((char *)counterpart(fields[field], link->host_rank) + link->theirs.ghost[field],
                link->their_row_bytes, (char *)fields[field] + link->mine.edge[field],
                halo->row_bytes, link->mine.runs, link->mine.run_bytes);
  }
  announce_count(&round->counters->done, halo->number);
  exchange_with_others(round, fields);
  await_done(halo, round);
}

static void mail(const struct shared_halo *halo, const struct round *round, void *const fields[]) {
  const int turn = (int)(halo->number % 2);
  for (int field = 0; field < halo->fields; field++)
    for (const struct link *link = round->links; link < round->links + round->count; link++) {
      const struct face *face = &link->mine;
      copy_runs(link->outbox[turn] + field * face->runs * face->run_bytes, face->run_bytes,
                (char *)fields[field] + face->edge[field], halo->row_bytes, face->runs,
                face->run_bytes);
    }
  announce_count(&round->counters->ready, halo->number);
  exchange_with_others(round, fields);
  for (int n = 0; n < round->count; n++)
    await_count(&round->links[n].their_counters->ready, halo->number);
  for (int field = 0; field < halo->fields; field++)
    for (const struct link *link = round->links; link < round->links + round->count; link++) {
      const struct face *face = &link->mine;
      copy_runs((char *)fields[field] + face->ghost[field], halo->row_bytes,
                link->inbox[turn] + field * face->runs * face->run_bytes, face->run_bytes,
                face->runs, face->run_bytes);
    }
}

void exchange_shared_halo(struct shared_halo *halo, void *const fields[]) {
  halo->number++;
  for (int at = 0; at < halo->count; at++)
    (halo->style == HALO_PULL   ? pull
     : halo->style == HALO_PUSH ? push
                                : mail)(halo, &halo->rounds[at], fields);
}
