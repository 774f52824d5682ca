#include "runtime/netcdf/Dataset.h"

#include "runtime/collectives/Communicators.h"
#include "xmp_netcdf.h"

#include <pnetcdf.h>
#include <sstream>

namespace penumbra::runtime {
namespace {

static_assert(XMP_NC_BYTE == NC_BYTE && XMP_NC_SHORT == NC_SHORT && XMP_NC_UINT64 == NC_UINT64);

Index storedSize(nc_type type) {
  switch (type) {
  case NC_BYTE:
  case NC_UBYTE:
  case NC_CHAR:
    return 1;
  case NC_SHORT:
  case NC_USHORT:
    return 2;
  case NC_INT:
  case NC_UINT:
  case NC_FLOAT:
    return 4;
  default:
    return 8;
  }
}

/// Absolute, and past symbolic links, so that a link keeps pointing to the new file.
std::filesystem::path resolved(const std::string &path) {
  std::error_code error;
  std::filesystem::path result = std::filesystem::absolute(path, error);
  if (!error)
    result = std::filesystem::weakly_canonical(result, error);
  if (error)
    throw IoError(fmt::format("cannot find it: {}", error.message()));
  return result;
}

/// PnetCDF and ROMIO take all before a colon for the type of a file system, and so would open
/// another file. A relative name at least allows one in the working directory.
std::string nameForMpi(const std::filesystem::path &path) {
  std::error_code error;
  const std::string relative = std::filesystem::proximate(path, error);
  const std::string name = error ? path.string() : relative;
  if (name.find(':') != std::string::npos)
    throw IoError("MPI-IO does not allow a colon in a file's name");
  return name;
}

std::string describeAttribute(const char *variable, const std::string &name) {
  return fmt::format("the attribute '{}:{}'", variable ? variable : "", name);
}

} // namespace

void requireNetcdf(int status, std::string_view action) {
  if (status != NC_NOERR)
    throw IoError(fmt::format("cannot {}: {}", action, ncmpi_strerror(status)));
}

Dataset::Dataset(const std::string &path, std::string_view letters)
    : members(executingSet()), communicator(communicatorOf(members)) {
  requireSameAll(fmt::format("open '{}' with mode '{}'", path, letters));
  std::string name;
  together(members, [&] {
    if (letters != "r" && letters != "r+" && letters != "w")
      throw IoError(fmt::format("the mode '{}' is not one of r, r+ and w", letters));
    if (path.empty())
      throw IoError("the file has no name");
    mode = letters == "w" ? Mode::Create : letters == "r" ? Mode::Read : Mode::Update;
    target = resolved(path);
    name = nameForMpi(isDraft() ? DiskFile::draftOf(target) : target);
  });
  if (isDraft())
    createAll(name);
  else
    openAll(name);
}

void Dataset::createAll(const std::string &name) {
  onFirstNodeAll([&] { DiskFile::prepareDraft(target); });
  together(members, [&] {
    requireNetcdf(ncmpi_create(*communicator, name.c_str(), NC_NOCLOBBER | NC_64BIT_DATA,
                               MPI_INFO_NULL, &handle),
                  "create it");
  });
  isDefining = true;
  try {
    onFirstNodeAll([&] { disk.emplace(DiskFile::draftOf(target), true); });
  } catch (const IoError &) {
    abandonAll();
    throw;
  }
}

void Dataset::openAll(const std::string &name) {
  const bool writes = mode == Mode::Update;
  onFirstNodeAll([&] { disk.emplace(target, writes).keepContents(); });
  together(members, [&] {
    const int status = ncmpi_open(*communicator, name.c_str(), writes ? NC_WRITE : NC_NOWRITE,
                                  MPI_INFO_NULL, &handle);
    if (status == NC_ENOTBUILT)
      throw IoError("this PnetCDF cannot read NetCDF-4; convert the file with 'nccopy -k cdf5'");
    requireNetcdf(status, "read a NetCDF header from it");
  });
}

void Dataset::closeAll() {
  try {
    endDefinitionsAll();
    if (mode != Mode::Read)
      together(members, [&] { requireNetcdf(ncmpi_sync(handle), "flush it"); });
    together(members, [&] { requireNetcdf(ncmpi_close(std::exchange(handle, -1)), "close it"); });
    if (isDraft())
      onFirstNodeAll([&] { disk->replace(target); });
  } catch (const IoError &) {
    abandonAll();
    throw;
  }
}

void Dataset::abandonAll() {
  if (handle >= 0)
    ncmpi_abort(std::exchange(handle, -1));
  if (isDraft() && disk)
    disk->remove();
}

void Dataset::onFirstNodeAll(const std::function<void()> &step) const {
  together(members, [&] {
    if (members[0] == world().rank)
      step();
  });
}

void Dataset::requireSameAll(const std::string &request) const {
  const std::size_t mine = std::hash<std::string>()(request);
  std::size_t first = mine;
  broadcast(currentSite(), members, 0, &first, sizeof first);
  together(members, [&] {
    if (mine != first)
      throw IoError(
          fmt::format("this node would {}, but rank {} has other arguments", request, members[0]));
  });
}

void Dataset::defineAll(const std::string &action, const std::function<int()> &define) {
  requireSameAll(action);
  together(members, [&] {
    if (!isDefining)
      throw IoError(
          fmt::format("cannot {}: definitions come before a new file's first values", action));
    requireNetcdf(define(), action);
  });
}

void Dataset::defineDimensionAll(const std::string &name, Index length) {
  const bool grows = length == XMP_NC_UNLIMITED;
  const std::string size = grows ? "unlimited" : std::to_string(length);
  defineAll(fmt::format("define the dimension '{}' of length {}", name, size), [&] {
    if (!grows && length < 1) // to NetCDF, 0 would mean unlimited
      return NC_EDIMSIZE;
    int dimension = 0;
    return ncmpi_def_dim(handle, name.c_str(), grows ? NC_UNLIMITED : length, &dimension);
  });
}

void Dataset::defineVariableAll(const std::string &name, int type, const std::string &dimensions) {
  defineAll(fmt::format("define the variable '{}({})' of type {}", name, dimensions, type), [&] {
    std::vector<int> ids;
    std::istringstream words(dimensions);
    for (std::string word; words >> word;)
      ids.push_back(dimensionId(word));
    int variableId = 0;
    return ncmpi_def_var(handle, name.c_str(), type, static_cast<int>(ids.size()), ids.data(),
                         &variableId);
  });
}

void Dataset::setTextAll(const char *variable, const std::string &name, std::string_view text) {
  // The length decides where the values start, so the nodes must agree on it.
  const auto length = static_cast<MPI_Offset>(text.size());
  defineAll(fmt::format("set {} to {} characters", describeAttribute(variable, name), length), [&] {
    return ncmpi_put_att_text(handle, ownerId(variable), name.c_str(), length, text.data());
  });
}

void Dataset::setNumberAll(const char *variable, const std::string &name, int type, double number) {
  defineAll(fmt::format("set {} to {}", describeAttribute(variable, name), number), [&] {
    return ncmpi_put_att_double(handle, ownerId(variable), name.c_str(), type, 1, &number);
  });
}

void Dataset::endDefinitionsAll() {
  if (!std::exchange(isDefining, false))
    return;
  together(members, [&] { requireNetcdf(ncmpi_enddef(handle), "write its header"); });
  onFirstNodeAll([&] {
    MPI_Offset header = 0;
    ncmpi_inq_header_size(handle, &header);
    const Index written = disk->size();
    disk->reserve(std::max<Index>(header, fileSizeWith(0))); // first, since it names the cause
    if (written < header)
      throw IoError(fmt::format("could write only {} of its header's {} bytes", written, header));
  });
}

void Dataset::prepareAll(Flow flow, const NetcdfVariable &variable, Index records) {
  endDefinitionsAll();
  onFirstNodeAll([&] {
    if (flow == Flow::Write && mode == Mode::Read)
      throw IoError("it is not open for writing");
    // A record is reserved for all variables at once, so a full disk leaves none half written.
    if (flow == Flow::Write)
      disk->reserve(fileSizeWith(records));
    else if (const Index end = endOf(variable, records); disk->size() < end) // would read as zeros
      throw IoError(fmt::format("it is cut short: '{}' needs {} bytes, but there are {}",
                                variable.name, end, disk->size()));
  });
}

Index Dataset::endOf(const NetcdfVariable &variable, Index records) const {
  if (variable.grows && records == 0)
    return 0;
  MPI_Offset start = 0, recordSize = 0;
  ncmpi_inq_varoffset(handle, variable.id, &start);
  ncmpi_inq_recsize(handle, &recordSize);
  try {
    Index bytes = variable.elementSize;
    for (std::size_t d = variable.grows ? 1 : 0; d < variable.extents.size(); ++d)
      bytes = checkedProduct(bytes, variable.extents[d]);
    return checkedSum(checkedSum(start, bytes),
                      variable.grows ? checkedProduct(records - 1, recordSize) : 0);
  } catch (const MappingError &) {
    throw IoError(fmt::format("'{}' is too large for any file", variable.name));
  }
}

Index Dataset::fileSizeWith(Index records) const {
  int count = 0;
  ncmpi_inq_nvars(handle, &count);
  Index size = 0;
  for (int variableId = 0; variableId < count; ++variableId)
    size = std::max(size, endOf(variableWithId(variableId), records));
  return size;
}

int Dataset::ownerId(const char *variable) const {
  int variableId = NC_GLOBAL;
  if (variable && ncmpi_inq_varid(handle, variable, &variableId) != NC_NOERR)
    throw IoError(fmt::format("there is no variable '{}'", variable));
  return variableId;
}

int Dataset::dimensionId(const std::string &name) const {
  int dimension = 0;
  if (ncmpi_inq_dimid(handle, name.c_str(), &dimension) != NC_NOERR)
    throw IoError(fmt::format("there is no dimension '{}'", name));
  return dimension;
}

NetcdfVariable Dataset::variable(const std::string &name) const {
  return variableWithId(ownerId(name.c_str()));
}

NetcdfVariable Dataset::variableWithId(int variableId) const {
  std::array<char, NC_MAX_NAME + 1> name{};
  nc_type type = NC_NAT;
  int rank = 0, unlimited = -1;
  ncmpi_inq_var(handle, variableId, name.data(), &type, &rank, nullptr, nullptr);
  ncmpi_inq_unlimdim(handle, &unlimited);
  std::vector<int> ids(rank);
  ncmpi_inq_vardimid(handle, variableId, ids.data());

  NetcdfVariable result{name.data(),     variableId, {}, {}, rank > 0 && ids[0] == unlimited,
                        storedSize(type)};
  for (const int dimension : ids) {
    MPI_Offset length = 0;
    ncmpi_inq_dim(handle, dimension, name.data(), &length);
    result.dimensions.emplace_back(name.data());
    result.extents.push_back(length);
  }
  return result;
}

Index Dataset::lengthOf(const std::string &dimension) const {
  MPI_Offset length = 0;
  ncmpi_inq_dimlen(handle, dimensionId(dimension), &length);
  return length;
}

bool Dataset::has(const char *variable, const char *attribute) const {
  int owner = NC_GLOBAL, attributeId = 0;
  return (!variable || ncmpi_inq_varid(handle, variable, &owner) == NC_NOERR) &&
         (!attribute || ncmpi_inq_attid(handle, owner, attribute, &attributeId) == NC_NOERR);
}

std::string Dataset::text(const char *variable, const std::string &name) const {
  const std::string action = "read " + describeAttribute(variable, name);
  MPI_Offset length = 0;
  requireNetcdf(ncmpi_inq_attlen(handle, ownerId(variable), name.c_str(), &length), action);
  std::string value(length, '\0');
  requireNetcdf(ncmpi_get_att_text(handle, ownerId(variable), name.c_str(), value.data()), action);
  return value;
}

double Dataset::number(const char *variable, const std::string &name) const {
  const std::string action = "read " + describeAttribute(variable, name);
  MPI_Offset length = 0;
  requireNetcdf(ncmpi_inq_attlen(handle, ownerId(variable), name.c_str(), &length), action);
  if (length != 1)
    throw IoError(fmt::format("{} is not one number", describeAttribute(variable, name)));
  double value = 0;
  requireNetcdf(ncmpi_get_att_double(handle, ownerId(variable), name.c_str(), &value), action);
  return value;
}

} // namespace penumbra::runtime
