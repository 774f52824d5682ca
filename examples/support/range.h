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
