// A rank's share of one axis of a mesh.
#pragma once

struct range {
  int first, count;
};

// XcalableMP's `block`: equal shares, rounded up, so that the last ones may be short or empty.
static inline struct range block_range(int extent, int parts, int part) {
  const int width = (extent + parts - 1) / parts;
  const int first = part * width < extent ? part * width : extent;
  return (struct range){first, first + width < extent ? width : extent - first};
}

// The points of a share that are not the first or the last of the axis, as subscripts of an array
// in which the share starts at 1.
static inline struct range inside_the_boundary(struct range share, int extent) {
  const int first = share.first == 0 ? 2 : 1;
  const int last = share.first + share.count == extent ? share.count - 1 : share.count;
  return (struct range){first, last < first ? 0 : last - first + 1};
}
