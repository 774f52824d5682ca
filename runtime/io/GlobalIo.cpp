// The C interface of global I/O. A request that cannot be met gives the failure value, and a
// warning that says why.
#include "runtime/base/Runtime.h"
#include "runtime/io/File.h"
#include "runtime/io/Range.h"
#include "xmp_io.h"

#include <list>

using namespace penumbra::runtime;

struct xmp_file : File {
  using File::File;
};

namespace {

struct OpenFiles {
  std::list<xmp_file> files;

  /// Closes what the program left open. The order of opening is the same on all nodes.
  ~OpenFiles() {
    for (File &file : files)
      reporting("at the end of XMP", file.storage().path(),
                [&] { file.closeAtExitAll(Runtime::instance().exitStatus); });
  }

  std::list<xmp_file>::iterator find(const xmp_file *handle) {
    return std::find_if(files.begin(), files.end(),
                        [&](const xmp_file &file) { return &file == handle; });
  }
};

/// Started with XMP, so that all nodes close what is left open in the same order.
[[gnu::constructor]] void registerService() {
  Runtime::instance().registerFile([] { startService<OpenFiles>(); }, 0);
}

constexpr int failure = 1, closingFailure = 2;
constexpr long long noCount = -1;

long long attempt(const char *function, long long onFailure, xmp_file *handle,
                  const std::function<Index(File &)> &action) {
  const AtSite at(takeCallerSite());
  long long result = onFailure;
  if (service<OpenFiles>().find(handle) == service<OpenFiles>().files.end())
    warn(currentSite(), fmt::format("{}: the file is not open", function));
  else
    reporting(function, std::string(handle->storage().path()), [&] { result = action(*handle); });
  return result;
}

int statusOf(const char *function, xmp_file *handle, const std::function<void(File &)> &action,
             int onFailure = failure) {
  return static_cast<int>(attempt(function, onFailure, handle, [&](File &file) {
    action(file);
    return 0;
  }));
}

/// A draft lacks the data of a write that was refused, too, and so must not replace an old file.
ssize_t countOf(const char *function, Flow flow, xmp_file *handle,
                const std::function<Index(File &)> &action) {
  return attempt(function, noCount, handle, [&](File &file) {
    try {
      return action(file);
    } catch (const IoError &) {
      if (flow == Flow::Write && file.storage().replacesData())
        file.storage().noteFailedWrite();
      throw;
    }
  });
}

UserBytes bufferOf(const void *data, std::size_t size, std::size_t count) {
  Index bytes = 0;
  if (__builtin_mul_overflow(size, count, &bytes))
    throw IoError(fmt::format("{} items of {} bytes are too many", count, size));
  if (!data && bytes > 0)
    throw IoError("the buffer is null");
  return {static_cast<std::byte *>(const_cast<void *>(data)), bytes};
}

/// Collective, so that every node fails if one does.
ArrayRange selectAll(File &file, xmp_desc_t descriptor, const xmp_range *range) {
  std::optional<ArrayRange> selection;
  file.storage().togetherAll([&] {
    if (!descriptor || !range)
      throw IoError("the descriptor or the range is null");
    DistributedArray array = DistributedArray::of(descriptor);
    const ArraySection section = selected(array.whole(), array.name, *range);
    const FileShare share(section, array.element.size);
    selection = {std::move(array), section, share};
  });
  return std::move(*selection);
}

ssize_t transfer(const char *function, Index (File::*method)(Flow, UserBytes), Flow flow,
                 xmp_file *handle, const void *data, std::size_t size, std::size_t count) {
  return countOf(function, flow, handle, [&](File &file) {
    UserBytes buffer;
    const auto check = [&] { buffer = bufferOf(data, size, count); };
    if (method == &File::transferAll)
      file.storage().togetherAll(check);
    else
      check();
    return (file.*method)(flow, buffer);
  });
}

ssize_t transferSection(const char *function, Flow flow, xmp_file *handle, xmp_desc_t descriptor,
                        const xmp_range *range) {
  return countOf(function, flow, handle, [&](File &file) {
    return file.transferSelectionAll(flow, selectAll(file, descriptor, range));
  });
}

} // namespace

xmp_range_t *xmp_allocate_range(int n_dim) {
  if (n_dim < 1 || n_dim > maxRank)
    return nullptr;
  return new xmp_range{std::vector<std::optional<Triplet>>(n_dim)};
}

void xmp_set_range(xmp_range_t *range, int i_dim, int lb, int length, int step) {
  const Site *site = takeCallerSite();
  if (!range)
    fail(site, "xmp_set_range: the range is null");
  if (i_dim < 1 || i_dim > static_cast<int>(range->dimensions.size()))
    fail(site, "xmp_set_range: there is no dimension {}; those of the range are 1 to {}", i_dim,
         range->dimensions.size());
  range->dimensions[i_dim - 1] = Triplet{lb, length, step};
}

void xmp_free_range(xmp_range_t *range) { delete range; }

xmp_file_t *xmp_fopen_all(const char *fname, const char *amode) {
  const AtSite at(takeCallerSite());
  const std::string path = fname ? fname : "";
  xmp_file *file = nullptr;
  reporting(__func__, path,
            [&] { file = &service<OpenFiles>().files.emplace_back(path, amode ? amode : ""); });
  return file;
}

int xmp_fclose_all(xmp_file_t *file) {
  const auto close = [&](File &open) {
    std::list<xmp_file> closing; // forgotten even if closing fails
    closing.splice(closing.end(), service<OpenFiles>().files, service<OpenFiles>().find(file));
    open.closeAll();
  };
  return file ? statusOf(__func__, file, close, closingFailure) : failure;
}

int xmp_file_sync_all(xmp_file_t *file) {
  return statusOf(__func__, file, [](File &open) { open.storage().syncAll(); });
}

int xmp_file_set_view_all(xmp_file_t *file, long long disp, xmp_desc_t d, xmp_range_t *range) {
  return statusOf(__func__, file,
                  [&](File &open) { open.setViewAll(disp, selectAll(open, d, range)); });
}

int xmp_file_clear_view_all(xmp_file_t *file, long long disp) {
  return statusOf(__func__, file, [&](File &open) { open.setViewAll(disp, std::nullopt); });
}

int xmp_fseek(xmp_file_t *file, long long offset, int whence) {
  return statusOf(__func__, file, [&](File &open) { open.seek(offset, whence); });
}

int xmp_fseek_shared(xmp_file_t *file, long long offset, int whence) {
  return statusOf(__func__, file, [&](File &open) { open.seekShared(offset, whence); });
}

int xmp_fseek_shared_all(xmp_file_t *file, long long offset, int whence) {
  return statusOf(__func__, file, [&](File &open) { open.seekSharedAll(offset, whence); });
}

long long xmp_ftell(xmp_file_t *file) {
  return attempt(__func__, noCount, file, [](File &open) { return open.tell(); });
}

long long xmp_ftell_shared(xmp_file_t *file) {
  return attempt(__func__, noCount, file, [](File &open) { return open.tellShared(); });
}

ssize_t xmp_fread(xmp_file_t *file, void *buffer, size_t size, size_t count) {
  return transfer(__func__, &File::transfer, Flow::Read, file, buffer, size, count);
}

ssize_t xmp_fwrite(xmp_file_t *file, const void *buffer, size_t size, size_t count) {
  return transfer(__func__, &File::transfer, Flow::Write, file, buffer, size, count);
}

ssize_t xmp_fread_all(xmp_file_t *file, void *buffer, size_t size, size_t count) {
  return transfer(__func__, &File::transferAll, Flow::Read, file, buffer, size, count);
}

ssize_t xmp_fwrite_all(xmp_file_t *file, const void *buffer, size_t size, size_t count) {
  return transfer(__func__, &File::transferAll, Flow::Write, file, buffer, size, count);
}

ssize_t xmp_fread_shared(xmp_file_t *file, void *buffer, size_t size, size_t count) {
  return transfer(__func__, &File::transferShared, Flow::Read, file, buffer, size, count);
}

ssize_t xmp_fwrite_shared(xmp_file_t *file, const void *buffer, size_t size, size_t count) {
  return transfer(__func__, &File::transferShared, Flow::Write, file, buffer, size, count);
}

ssize_t xmp_fread_darray_all(xmp_file_t *file, xmp_desc_t d, xmp_range_t *range) {
  return transferSection(__func__, Flow::Read, file, d, range);
}

ssize_t xmp_fwrite_darray_all(xmp_file_t *file, xmp_desc_t d, xmp_range_t *range) {
  return transferSection(__func__, Flow::Write, file, d, range);
}
