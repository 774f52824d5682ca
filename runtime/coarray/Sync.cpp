// The sync calls, and the translation of image numbers.
//
// Two images synchronise by counting: each stores in the other's block how often it has named it,
// and waits until its own block shows as many. xmp_sync_all is a dissemination barrier on counts of
// its own, whose lowest bit passes on the news that some image has stopped.
#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/coarray/Images.h"
#include "runtime/collectives/Collectives.h"

namespace penumbra::runtime {
namespace {

class Counts {
public:
  /// These two return whether no partner has stopped.
  bool syncWith(const Site *site, const std::vector<int> &ranks, bool mayHaveStopped) {
    for (const int rank : ranks)
      all.signal(rank, control::syncs(world().rank), ++peers[rank].syncs);
    bool allCame = true;
    for (const int rank : ranks)
      allCame &= all.await(site, rank, mayHaveStopped, [this, rank] {
        return all.load(control::syncs(rank)) >= peers[rank].syncs;
      });
    return allCame;
  }

  // An image is at most one barrier ahead of another, so two words in turn keep the bits apart.
  bool barrier(const Site *site, const NodeSet &set, int position, bool mayHaveStopped) {
    bool someStopped = false;
    for (int distance = 1; distance < set.size(); distance *= 2) {
      const int to = set[(position + distance) % set.size()];
      const int from = set[(position - distance + set.size()) % set.size()];
      const Flag sent = ++peers[to].barriersSent, due = ++peers[from].barriersSeen;
      const Index word = control::barriers(from, due);
      all.signal(to, control::barriers(world().rank, sent), 2 * sent + (someStopped ? 1 : 0));
      someStopped |=
          !all.await(site, from, mayHaveStopped, [&] { return all.load(word) / 2 >= due; }) ||
          all.load(word) % 2 != 0;
    }
    return !someStopped;
  }

  /// The ranks of the images that a call names; all of `set` for null.
  const std::vector<int> &ranksOf(const Site *site, const NodeSet &set, int count,
                                  const int *named) {
    partners.clear();
    ++calls;
    for (int i = 0; i < count; ++i) {
      const int image = named ? named[i] : i;
      if (image < 0 || image >= set.size())
        fail(site, "image {} does not exist; the images are 0 to {}", image, set.size() - 1);
      if (std::exchange(peers[set[image]].lastNamedIn, calls) == calls)
        fail(site, "image {} is named twice", image);
      partners.push_back(set[image]);
    }
    return partners;
  }

private:
  struct Peer {
    Flag syncs = 0, barriersSent = 0, barriersSeen = 0, lastNamedIn = 0;
  };

  Images &all = images(nullptr);
  std::vector<Peer> peers = std::vector<Peer>(world().size);
  std::vector<int> partners;
  Flag calls = 0;
};

const NodeSet &imagesOf(const Site *site, const xmprt_nodes *nodes) {
  if (!nodes)
    return executingSet();
  const NodeSet &set = static_cast<const Nodes *>(nodes)->set;
  if (!set.contains(world().rank))
    fail(site, "this node is not in '{}', which the 'image' directive names", nodes->object.name);
  return set;
}

void setStatus(const Site *site, int *status, bool allCame) {
  if (status)
    *status = allCame ? XMP_STAT_SUCCESS : XMP_STAT_STOPPED_IMAGE;
  else if (!allCame)
    fail(site, "an image has ended without coming here");
}

void syncImages(const Site *site, const NodeSet &set, int count, const int *named, int *status) {
  Images &all = images(site);
  const std::vector<int> &ranks = localService<Counts>().ranksOf(site, set, count, named);
  all.fence();
  const bool allCame = localService<Counts>().syncWith(site, ranks, status != nullptr);
  all.refresh();
  setStatus(site, status, allCame);
}

/// The rank of each of the nodes that `index` numbers from 1.
template <typename Translate>
void translateImages(int number, const int *index, int *result, xmp_desc_t descriptor,
                     Translate translate) {
  const Site *site = takeCallerSite();
  const Nodes *nodes = descriptorAs<Nodes>(descriptor);
  if (!nodes)
    fail(site, "the last argument must be the descriptor of a node array");
  if (number < 0)
    fail(site, "the number of images is {}", number);
  for (int i = 0; i < number; ++i) {
    if (index[i] < 1 || index[i] > nodes->set.size())
      fail(site, "index {} is outside '{}', whose nodes count from 1 to {} here", index[i],
           nodes->object.name, nodes->set.size());
    result[i] = 1 + translate(nodes->set[index[i] - 1]);
  }
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

// The first two also serve files that xmpcc has not translated, in programs without coarrays.
void xmprt_complete_accesses() {
  static_assert(XMP_STAT_SUCCESS == 0, "xmprt_sync_memory cannot see that name");
  if (imagesStarted())
    images(nullptr).syncMemory();
}

void xmprt_sync_all(const xmprt_site *site, xmprt_nodes *nodes, int *status) {
  const NodeSet &set = imagesOf(site, nodes);
  if (!imagesStarted()) {
    barrier(site, set);
    return setStatus(site, status, true);
  }
  Images &all = images(site);
  all.fence();
  const bool allCame =
      localService<Counts>().barrier(site, set, set.positionOf(world().rank), status != nullptr);
  all.refresh();
  setStatus(site, status, allCame);
}

void xmprt_sync_image(const xmprt_site *site, xmprt_nodes *nodes, int image, int *status) {
  syncImages(site, imagesOf(site, nodes), 1, &image, status);
}

void xmprt_sync_images(const xmprt_site *site, xmprt_nodes *nodes, int count, const int *images,
                       int *status) {
  if (count < 0 || (count > 0 && !images))
    fail(site, "xmp_sync_images is given {} images{}", count,
         count < 0 ? "" : " at a null pointer");
  syncImages(site, imagesOf(site, nodes), count, images, status);
}

void xmprt_sync_images_all(const xmprt_site *site, xmprt_nodes *nodes, int *status) {
  const NodeSet &set = imagesOf(site, nodes);
  syncImages(site, set, set.size(), nullptr, status);
}

void xmp_sync_memory(int *status) { xmprt_sync_memory(nullptr, nullptr, status); }
void xmp_sync_all(int *status) { xmprt_sync_all(nullptr, nullptr, status); }
void xmp_sync_image(int image, int *status) { xmprt_sync_image(nullptr, nullptr, image, status); }
void xmp_sync_images(int num, const int *image_set, int *status) {
  xmprt_sync_images(nullptr, nullptr, num, image_set, status);
}
void xmp_sync_images_all(int *status) { xmprt_sync_images_all(nullptr, nullptr, status); }

void xmp_get_primary_image_index(int number, const int index[], int pri_index[], xmp_desc_t nodes) {
  translateImages(number, index, pri_index, nodes, [](int rank) { return rank; });
}

void xmp_get_image_index(int number, const int index[], int cur_index[], xmp_desc_t nodes) {
  static_assert(NodeSet::absent == -1);
  translateImages(number, index, cur_index, nodes,
                  [](int rank) { return executingSet().positionOf(rank); });
}
