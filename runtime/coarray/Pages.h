// The pages in which the linker has put the coarrays, and how they become shared.
//
// A coarray keeps the address that it was linked at, so `extern`, `&x` in an initialiser and a
// debugger all work. At start-up its pages are copied into a block that other images can reach,
// and that part of the block is mapped a second time, over the pages:
//
//   the program's data   ... [pages of a.c] ... [pages of b.c] ...
//                                   |            /
//   the image's block    [control][pages of a.c][pages of b.c]
//
// Nothing here is collective.
#pragma once

#include "runtime/mapping/Index.h"
#include "xmprt/coarrays.h"

#include <cstddef>
#include <vector>

namespace penumbra::runtime {

struct PageRun {
  std::byte *first;
  Index bytes;
  Index offset; ///< in the block
};

/// Every coarray of the files that have been loaded.
const std::vector<xmprt_coarray *> &registeredCoarrays();

/// Gives each coarray that can be written its offset, from `start` on, and returns the runs in that
/// order. Equal programs get equal offsets, wherever they were loaded.
std::vector<PageRun> layOutCoarrays(Index start);

/// Whether the page at `block` belongs to a mapping that can be made a second time.
bool canMapTwice(std::byte *block);

/// Whether something else can be mapped over the run. Not so if the program's data is in hugetlb
/// pages, which cannot be split.
bool canReplace(const PageRun &run);

/// Keeps the contents. `block` is zeroed and starts on a page.
void moveIntoBlock(const PageRun &run, std::byte *block);

} // namespace penumbra::runtime
