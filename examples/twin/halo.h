// Hand-written halo exchange between tiles: what `reflect` is measured against.
//
// Corners travel by exchanging along x and then along y. No one way of moving the cells is the
// fastest everywhere, so there are several, and comparisons take the best.
#pragma once

#include "tile.h"

enum halo_style {
  HALO_PACKED,   // one packed message per neighbour for all the fields
  HALO_DATATYPE, // one message per neighbour, described by a derived datatype
  HALO_IN_PLACE, // one message per field, contiguous where possible so that MPI copies it once
  HALO_PULL,     // the fields are in shared windows, and a rank copies its neighbours' edges
  HALO_PUSH,     // the same, but it copies into their halos
  HALO_MAILBOX,  // the fields are private, and edges are packed into a shared window
  HALO_STYLES
};

static inline bool uses_shared_window(enum halo_style style) { return style >= HALO_PULL; }

extern const char *const halo_style_names[HALO_STYLES];

// The style that TWIN_HALO names; HALO_PACKED without it.
enum halo_style chosen_halo_style(void);

enum { HALO_MAX_FIELDS = 10 };

// All fields of one exchange are arrays [stored[AXIS_Y]][stored[AXIS_X]] of equal cells.
struct halo_shape {
  size_t cell_bytes;
  int stored[AXES];
  int first[AXES]; // the subscript of the tile's first cell
  int depth[AXES];
  bool corners; // with them, faces span all stored rows and columns
  int fields;
  // Vertices and faces on a cut are computed by both neighbours, and are not sent.
  bool staggered[HALO_MAX_FIELDS][AXES];
  // A promise that saves a handshake: successive exchanges are of different fields, and after each
  // the program only reads those fields, and touches no other halo, until the next.
  bool alternating;
};

// Collective. A field that can be exchanged in the given style; see memory.h.
void *allocate_halo_field(enum halo_style style, size_t count, size_t element_bytes);

// Collective.
struct halo *create_halo(const struct tile *tile, const struct halo_shape *shape,
                         enum halo_style style);
void destroy_halo(struct halo *halo);

// Collective among neighbours. The addresses may change between calls, as swapped buffers do.
void exchange_halo(struct halo *halo, void *const fields[]);
