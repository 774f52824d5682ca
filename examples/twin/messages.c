#include "messages.h"

#include "face.h"
#include "memory.h"
#include "runs.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>

enum { MAX_BINDINGS = 4 };

// The datatypes that cover all fields at one set of addresses.
struct binding {
  void *fields[HALO_MAX_FIELDS];
  MPI_Datatype edges[FACES], ghosts[FACES];
};

struct messages {
  enum halo_style style;
  int rank, fields;
  size_t row_bytes;
  bool x_before_y;
  struct face faces[FACES]; // at axis * SIDES + side
  int bindings;
  struct binding binding[MAX_BINDINGS];
};

static bool is_remote(const struct messages *halo, int face) {
  return halo->faces[face].peer != MPI_PROC_NULL && halo->faces[face].peer != halo->rank;
}

static void prepare_messages(const struct messages *halo, struct face *face) {
  const size_t bytes = halo->fields * face->runs * face->run_bytes;
  if (bytes > INT_MAX)
    abort_twin("a message of %zu bytes is too long; use more ranks", bytes);
  MPI_Type_create_hvector((int)face->runs, (int)face->run_bytes, (MPI_Aint)halo->row_bytes,
                          MPI_BYTE, &face->type);
  MPI_Type_commit(&face->type);
  if (halo->style == HALO_PACKED) {
    face->outbox = allocate_field(bytes, 1);
    face->inbox = allocate_field(bytes, 1);
  }
}

struct messages *create_messages(const struct tile *tile, const struct halo_shape *shape,
                                 enum halo_style style) {
  struct messages *halo = calloc(1, sizeof *halo);
  if (!halo)
    abort_twin("out of memory");
  MPI_Comm_rank(MPI_COMM_WORLD, &halo->rank);
  halo->style = style;
  halo->fields = shape->fields;
  halo->row_bytes = shape->stored[AXIS_X] * shape->cell_bytes;

  // Whole rows are contiguous, and cost no second round of messages if x is not divided.
  const bool x_is_local = tile->neighbor[AXIS_X][SIDE_BELOW] == halo->rank;
  halo->x_before_y = shape->corners || (style == HALO_IN_PLACE && x_is_local);
  for (int face = 0; face < FACES; face++) {
    const enum axis axis = face / SIDES;
    const bool whole = axis == AXIS_Y ? halo->x_before_y : shape->corners;
    halo->faces[face] = locate_face(tile, shape, axis, face % SIDES, whole);
    if (is_remote(halo, face))
      prepare_messages(halo, &halo->faces[face]);
  }
  return halo;
}

static void release_bindings(struct messages *halo) {
  for (; halo->bindings > 0; halo->bindings--)
    for (int face = 0; face < FACES; face++)
      if (is_remote(halo, face)) {
        MPI_Type_free(&halo->binding[halo->bindings - 1].edges[face]);
        MPI_Type_free(&halo->binding[halo->bindings - 1].ghosts[face]);
      }
}

void destroy_messages(struct messages *halo) {
  release_bindings(halo);
  for (int face = 0; face < FACES; face++)
    if (is_remote(halo, face))
      MPI_Type_free(&halo->faces[face].type);
  free(halo);
}

static MPI_Datatype join_fields(const struct messages *halo, void *const fields[],
                                const size_t offsets[], MPI_Datatype part) {
  MPI_Aint addresses[HALO_MAX_FIELDS];
  for (int field = 0; field < halo->fields; field++)
    MPI_Get_address((char *)fields[field] + offsets[field], &addresses[field]);
  MPI_Datatype whole;
  MPI_Type_create_hindexed_block(halo->fields, 1, addresses, part, &whole);
  MPI_Type_commit(&whole);
  return whole;
}

static const struct binding *bind_fields(struct messages *halo, void *const fields[]) {
  const size_t key_bytes = halo->fields * sizeof(void *);
  for (int known = 0; known < halo->bindings; known++)
    if (memcmp((void *)halo->binding[known].fields, (const void *)fields, key_bytes) == 0)
      return &halo->binding[known];

  if (halo->bindings == MAX_BINDINGS)
    release_bindings(halo);
  struct binding *binding = &halo->binding[halo->bindings++];
  memcpy((void *)binding->fields, (const void *)fields, key_bytes);
  for (int at = 0; at < FACES; at++)
    if (is_remote(halo, at)) {
      const struct face *face = &halo->faces[at];
      binding->edges[at] = join_fields(halo, fields, face->edge, face->type);
      binding->ghosts[at] = join_fields(halo, fields, face->ghost, face->type);
    }
  return binding;
}

// The messages of one round. A message's tag is the face that it leaves by.
struct round {
  int receives, sends;
  MPI_Request receive[FACES * HALO_MAX_FIELDS], send[FACES * HALO_MAX_FIELDS];
  int face_of_receive[FACES * HALO_MAX_FIELDS];
};

static void post_receives(struct messages *halo, void *const fields[], int at,
                          struct round *round) {
  const struct face *face = &halo->faces[at];
  const int messages = halo->style == HALO_IN_PLACE ? halo->fields : 1;
  for (int message = 0; message < messages; message++) {
    round->face_of_receive[round->receives] = at;
    MPI_Request *request = &round->receive[round->receives++];
    if (halo->style == HALO_PACKED)
      MPI_Irecv(face->inbox, (int)(halo->fields * face->runs * face->run_bytes), MPI_BYTE,
                face->peer, opposite(at), MPI_COMM_WORLD, request);
    else if (halo->style == HALO_DATATYPE)
      MPI_Irecv(MPI_BOTTOM, 1, bind_fields(halo, fields)->ghosts[at], face->peer, opposite(at),
                MPI_COMM_WORLD, request);
    else
      MPI_Irecv((char *)fields[message] + face->ghost[message], 1, face->type, face->peer,
                opposite(at), MPI_COMM_WORLD, request);
  }
}

static void post_sends(struct messages *halo, void *const fields[], int at, struct round *round) {
  const struct face *face = &halo->faces[at];
  if (halo->style == HALO_PACKED) {
    const size_t bytes = face->runs * face->run_bytes;
    for (int field = 0; field < halo->fields; field++)
      copy_runs(face->outbox + field * bytes, face->run_bytes,
                (char *)fields[field] + face->edge[field], halo->row_bytes, face->runs,
                face->run_bytes);
    MPI_Isend(face->outbox, (int)(halo->fields * bytes), MPI_BYTE, face->peer, at, MPI_COMM_WORLD,
              &round->send[round->sends++]);
  } else if (halo->style == HALO_DATATYPE) {
    MPI_Isend(MPI_BOTTOM, 1, bind_fields(halo, fields)->edges[at], face->peer, at, MPI_COMM_WORLD,
              &round->send[round->sends++]);
  } else {
    for (int field = 0; field < halo->fields; field++)
      MPI_Isend((char *)fields[field] + face->edge[field], 1, face->type, face->peer, at,
                MPI_COMM_WORLD, &round->send[round->sends++]);
  }
}

static void wrap_around(const struct messages *halo, void *const fields[], int at) {
  const struct face *face = &halo->faces[at];
  for (int field = 0; field < halo->fields; field++)
    copy_runs((char *)fields[field] + face->ghost[field], halo->row_bytes,
              (char *)fields[field] + halo->faces[opposite(at)].edge[field], halo->row_bytes,
              face->runs, face->run_bytes);
}

static void unpack_on_arrival(const struct messages *halo, void *const fields[],
                              struct round *round) {
  for (int left = round->receives; left > 0; left--) {
    int arrived;
    MPI_Waitany(round->receives, round->receive, &arrived, MPI_STATUS_IGNORE);
    const struct face *face = &halo->faces[round->face_of_receive[arrived]];
    for (int field = 0; field < halo->fields; field++)
      copy_runs((char *)fields[field] + face->ghost[field], halo->row_bytes,
                face->inbox + field * face->runs * face->run_bytes, face->run_bytes, face->runs,
                face->run_bytes);
  }
}

static void wait_for_all(int count, MPI_Request requests[]) {
  MPI_Status statuses[FACES * HALO_MAX_FIELDS];
  if (count > 0)
    MPI_Waitall(count, requests, statuses);
}

static void exchange_faces(struct messages *halo, void *const fields[], int first, int end) {
  struct round round;
  round.receives = round.sends = 0;
  for (int face = first; face < end; face++)
    if (is_remote(halo, face))
      post_receives(halo, fields, face, &round);
  for (int face = first; face < end; face++)
    if (is_remote(halo, face))
      post_sends(halo, fields, face, &round);
  for (int face = first; face < end; face++)
    if (halo->faces[face].peer == halo->rank)
      wrap_around(halo, fields, face);
  if (halo->style == HALO_PACKED)
    unpack_on_arrival(halo, fields, &round);
  else
    wait_for_all(round.receives, round.receive);
  wait_for_all(round.sends, round.send);
}

void exchange_messages(struct messages *halo, void *const fields[]) {
  if (halo->x_before_y) {
    exchange_faces(halo, fields, AXIS_X * SIDES, FACES);
    exchange_faces(halo, fields, 0, AXIS_X * SIDES);
  } else {
    exchange_faces(halo, fields, 0, FACES);
  }
}
