#include "face.h"

struct face locate_face(const struct tile *tile, const struct halo_shape *shape, enum axis axis,
                        enum side side, bool whole) {
  const enum axis other = axis == AXIS_Y ? AXIS_X : AXIS_Y;
  const int depth = shape->depth[axis], count = tile->range[axis].count;
  struct face face = {.peer = depth > 0 ? tile->neighbor[axis][side] : MPI_PROC_NULL};
  if (face.peer == MPI_PROC_NULL)
    return face;
  if (count < depth)
    abort_twin("a tile %d cells wide cannot fill a halo of %d; use fewer ranks", count, depth);

  size_t extent[AXES];
  extent[axis] = depth;
  extent[other] = whole ? shape->stored[other] : tile->range[other].count;
  face.runs = extent[AXIS_Y];
  face.run_bytes = extent[AXIS_X] * shape->cell_bytes;
  if (extent[AXIS_X] == (size_t)shape->stored[AXIS_X]) {
    face.run_bytes *= face.runs;
    face.runs = 1;
  }

  const size_t stride[AXES] = {shape->stored[AXIS_X] * shape->cell_bytes, shape->cell_bytes};
  const size_t start = whole ? 0 : shape->first[other] * stride[other];
  const int first = shape->first[axis], end = first + count;
  for (int field = 0; field < shape->fields; field++) {
    const int shared = shape->staggered[field][axis];
    face.edge[field] = start + stride[axis] * (side == SIDE_BELOW ? first + shared : end - depth);
    face.ghost[field] = start + stride[axis] * (side == SIDE_BELOW ? first - depth : end + shared);
  }
  return face;
}
