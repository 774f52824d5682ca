// The C interface of xmp_netcdf.h. The first request on a file that cannot be met gives a warning
// that says why; it and all later ones give the failure value.
#include "runtime/base/Runtime.h"
#include "runtime/netcdf/Transfer.h"
#include "xmp_netcdf.h"

#include <list>

using namespace penumbra::runtime;

struct xmp_nc {
  xmp_nc(const std::string &path, std::string_view mode) : dataset(path, mode) {}
  const std::string &path() const { return dataset.storage().path(); }

  Dataset dataset;
  bool hasFailed = false;
};

namespace {

struct OpenDatasets {
  std::list<xmp_nc> files;

  /// A new file that was never closed may lack anything, so it replaces nothing. The order of
  /// opening is the same on all nodes.
  ~OpenDatasets() {
    for (xmp_nc &file : files) {
      if (file.dataset.isDraft() && file.dataset.nodes()[0] == world().rank)
        warn(nullptr,
             fmt::format("'{}' was not written: xmp_nc_close was not called", file.path()));
      file.dataset.storage().abandon();
    }
  }

  /// Ends the job on a misuse after which the nodes could not agree on a result.
  std::list<xmp_nc>::iterator find(const char *function, const xmp_nc *handle) {
    const auto file = std::find_if(files.begin(), files.end(),
                                   [&](const xmp_nc &open) { return &open == handle; });
    if (file == files.end())
      fail(nullptr, "{}: the file is not open", function);
    if (file->dataset.nodes() != executingSet())
      fail(nullptr, "{}: '{}' was opened by {}, but the executing node set is {}", function,
           file->path(), file->dataset.nodes().describe(), executingSet().describe());
    return file;
  }
};

/// Started with XMP, so that all nodes close what is left open in the same order.
[[gnu::constructor]] void registerService() {
  Runtime::instance().registerFile([] { startService<OpenDatasets>(); }, 0);
}

constexpr int failure = 1;

/// A null string is refused like an empty one.
std::string orEmpty(const char *text) { return text ? text : ""; }

int statusOf(const char *function, xmp_nc *file, const std::function<void(Dataset &)> &action) {
  const AtSite at(takeCallerSite());
  if (!file || service<OpenDatasets>().find(function, file)->hasFailed)
    return failure;
  file->hasFailed = !reporting(function, file->path(), [&] { action(file->dataset); });
  return file->hasFailed ? failure : 0;
}

/// For a question that each node answers alone.
int inquire(const char *function, xmp_nc *file, const std::function<void(const Dataset &)> &ask) {
  return statusOf(function, file, [&](const Dataset &dataset) {
    together(dataset.nodes(), [&] { ask(dataset); });
  });
}

VariablePart partOf(const char *variable, long long record) {
  return {orEmpty(variable), record == XMP_NC_WHOLE ? std::nullopt : std::optional<Index>(record)};
}

} // namespace

xmp_nc_t *xmp_nc_open(const char *path, const char *mode) {
  const AtSite at(takeCallerSite());
  xmp_nc *file = nullptr;
  reporting(__func__, orEmpty(path), [&] {
    file = &service<OpenDatasets>().files.emplace_back(orEmpty(path), orEmpty(mode));
  });
  return file;
}

int xmp_nc_close(xmp_nc_t *file) {
  const AtSite at(takeCallerSite());
  if (!file)
    return failure;
  std::list<xmp_nc> closing; // forgotten even if closing fails
  closing.splice(closing.end(), service<OpenDatasets>().files,
                 service<OpenDatasets>().find(__func__, file));
  if (file->hasFailed) {
    file->dataset.storage().abandon();
    return failure;
  }
  return reporting(__func__, file->path(), [&] { file->dataset.closeAll(); }) ? 0 : failure;
}

int xmp_nc_dimension(xmp_nc_t *file, const char *name, long long length) {
  return statusOf(__func__, file,
                  [&](Dataset &dataset) { dataset.defineDimensionAll(orEmpty(name), length); });
}

int xmp_nc_variable(xmp_nc_t *file, const char *name, xmp_nc_type type, const char *dimensions) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    dataset.defineVariableAll(orEmpty(name), type, orEmpty(dimensions));
  });
}

int xmp_nc_set_text(xmp_nc_t *file, const char *variable, const char *name, const char *text) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    dataset.setTextAll(variable, orEmpty(name), orEmpty(text));
  });
}

int xmp_nc_set_number(xmp_nc_t *file, const char *variable, const char *name, xmp_nc_type type,
                      double number) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    dataset.setNumberAll(variable, orEmpty(name), type, number);
  });
}

int xmp_nc_write(xmp_nc_t *file, const char *variable, long long record, xmp_desc_t array,
                 const xmp_range_t *range) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    transferArrayAll(dataset, Flow::Write, partOf(variable, record), array, range);
  });
}

int xmp_nc_read(xmp_nc_t *file, const char *variable, long long record, xmp_desc_t array,
                const xmp_range_t *range) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    transferArrayAll(dataset, Flow::Read, partOf(variable, record), array, range);
  });
}

int xmp_nc_write_values(xmp_nc_t *file, const char *variable, long long record,
                        const double *values, size_t count) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    transferValuesAll(dataset, Flow::Write, partOf(variable, record), const_cast<double *>(values),
                      count);
  });
}

int xmp_nc_read_values(xmp_nc_t *file, const char *variable, long long record, double *values,
                       size_t count) {
  return statusOf(__func__, file, [&](Dataset &dataset) {
    transferValuesAll(dataset, Flow::Read, partOf(variable, record), values, count);
  });
}

int xmp_nc_has(xmp_nc_t *file, const char *variable, const char *name) {
  bool exists = false;
  inquire(__func__, file, [&](const Dataset &dataset) { exists = dataset.has(variable, name); });
  return exists ? 1 : 0;
}

long long xmp_nc_length(xmp_nc_t *file, const char *dimension) {
  Index length = 0;
  const int status = inquire(__func__, file, [&](const Dataset &dataset) {
    length = dataset.lengthOf(orEmpty(dimension));
  });
  return status == 0 ? length : -1;
}

int xmp_nc_get_text(xmp_nc_t *file, const char *variable, const char *name, char *text,
                    size_t size) {
  return inquire(__func__, file, [&](const Dataset &dataset) {
    const std::string value = dataset.text(variable, orEmpty(name));
    if (!text || value.size() >= size)
      throw IoError(fmt::format("the attribute '{}' needs {} bytes, but the buffer has {}", name,
                                value.size() + 1, text ? size : 0));
    text[value.copy(text, value.size())] = '\0';
  });
}

int xmp_nc_get_number(xmp_nc_t *file, const char *variable, const char *name, double *number) {
  return inquire(__func__, file, [&](const Dataset &dataset) {
    if (!number)
      throw IoError("the place for the number is null");
    *number = dataset.number(variable, orEmpty(name));
  });
}
