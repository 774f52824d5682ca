#include "runtime/netcdf/Dataset.h"

#include "runtime/copy/ElementTypes.h"
#include "runtime/netcdf/Encoding.h"
#include "xmp_netcdf.h"

#include <pnetcdf.h>
#include <sstream>
#include <sys/mman.h>

namespace penumbra::runtime {
namespace {

static_assert(XMP_NC_BYTE == NC_BYTE && XMP_NC_SHORT == NC_SHORT && XMP_NC_UINT64 == NC_UINT64);

using Access = SharedFile::Access;

/// By nc_type.
constexpr std::array storedTypes{XMPRT_OPAQUE, XMPRT_INT8,   XMPRT_OPAQUE, XMPRT_INT16,
                                 XMPRT_INT32,  XMPRT_FLOAT,  XMPRT_DOUBLE, XMPRT_UINT8,
                                 XMPRT_UINT16, XMPRT_UINT32, XMPRT_INT64,  XMPRT_UINT64};

/// Turns a status of PnetCDF into "cannot <action>: <cause>".
void requireNetcdf(int status, std::string_view action) {
  if (status != NC_NOERR)
    throw IoError(fmt::format("cannot {}: {}", action, ncmpi_strerror(status)));
}

Access parseModeAll(const std::string &path, std::string_view letters) {
  requireSame(executingSet(), fmt::format("open '{}' with mode '{}'", path, letters));
  together(executingSet(), [&] {
    if (letters != "r" && letters != "r+" && letters != "w")
      throw IoError(fmt::format("the mode '{}' is not one of r, r+ and w", letters));
  });
  return letters == "w" ? Access::Replace : letters == "r" ? Access::Read : Access::Update;
}

std::string nameForPnetcdf(const PosixFile &file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

std::string describeAttribute(const char *variable, const std::string &name) {
  return fmt::format("the attribute '{}:{}'", variable ? variable : "", name);
}

} // namespace

Dataset::Handle::~Handle() {
  if (id >= 0)
    ncmpi_close(id);
}

Dataset::Dataset(const std::string &path, std::string_view mode)
    : access(parseModeAll(path, mode)), file(path, access, ".partial"), isDefining(isDraft()) {
  try {
    file.togetherAll([&] { isDraft() ? createHeader() : readHeader(); });
  } catch (const IoError &) {
    file.abandon();
    throw;
  }
  recordCount = file.fromFirstNodeAll(recordCount); // another job may be adding records
}

void Dataset::createHeader() {
  newHeader = {memfd_create("NetCDF header", MFD_CLOEXEC), "make its header"};
  requireNetcdf(ncmpi_create(MPI_COMM_SELF, nameForPnetcdf(newHeader).c_str(),
                             NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &handle.id),
                "make its header");
}

void Dataset::readHeader() {
  const int status = ncmpi_open(MPI_COMM_SELF, nameForPnetcdf(file.posix()).c_str(), NC_NOWRITE,
                                MPI_INFO_NULL, &handle.id);
  if (status == NC_ENOTBUILT)
    throw IoError("this PnetCDF cannot read NetCDF-4; convert the file with 'nccopy -k cdf5'");
  requireNetcdf(status, "read a NetCDF header from it");
  if (file.size() < headerSize()) // PnetCDF has taken the rest for zeros
    throw IoError("it is cut short within its header");
  int unlimited = -1;
  MPI_Offset length = 0;
  ncmpi_inq_unlimdim(handle, &unlimited);
  if (unlimited >= 0)
    ncmpi_inq_dimlen(handle, unlimited, &length);
  recordCount = length;
}

Index Dataset::headerSize() const {
  MPI_Offset bytes = 0;
  ncmpi_inq_header_size(handle, &bytes);
  return bytes;
}

bool Dataset::isCdf5() const {
  int format = 0;
  ncmpi_inq_format(handle, &format);
  return format == NC_FORMAT_CDF5;
}

void Dataset::closeAll() {
  try {
    endDefinitionsAll();
  } catch (const IoError &) {
    file.abandon();
    throw;
  }
  file.closeAll();
}

void Dataset::defineAll(const std::string &action, const std::function<int()> &define) {
  requireSame(nodes(), action);
  file.togetherAll([&] {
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
  file.togetherAll([&] { requireNetcdf(ncmpi_enddef(handle), "make its header"); });
  file.onFirstNodeAll([&] {
    const Interval bytes{0, headerSize()};
    file.posix().reserve(std::max(bytes.end, fileSizeWith(0)));
    std::vector<std::byte> header(bytes.size());
    newHeader.transfer(Flow::Read, header.data(), bytes);
    file.transfer(Flow::Write, header.data(), bytes);
  });
}

void Dataset::prepareAll(Flow flow, const NetcdfVariable &variable, Index records) {
  file.onFirstNodeAll([&] {
    if (flow == Flow::Write && access == Access::Read)
      throw IoError("it is not open for writing");
    // A record is reserved for all variables at once, so a full disk leaves none half written.
    if (flow == Flow::Write)
      file.posix().reserve(fileSizeWith(records));
    else if (const Index end = endOf(variable, records); file.size() < end)
      throw IoError(fmt::format("it is cut short: '{}' needs {} bytes, but there are {}",
                                variable.name, end, file.size()));
  });
}

void Dataset::countRecordsAll(Index records) {
  if (records <= recordCount)
    return;
  file.onFirstNodeAll([&] {
    constexpr Index afterMagic = 4;
    const xmprt_type type = isCdf5() ? XMPRT_INT64 : XMPRT_INT32;
    std::array<std::byte, sizeof records> bytes{};
    encode(XMPRT_INT64, &records, type, bytes.data(), 1);
    file.transfer(Flow::Write, bytes.data(), {afterMagic, afterMagic + sizeOf(type)});
  });
  recordCount = records;
}

Index Dataset::endOf(const NetcdfVariable &variable, Index records) {
  if (variable.grows && records == 0)
    return 0;
  try {
    Index bytes = variable.type == XMPRT_OPAQUE ? 1 : sizeOf(variable.type);
    for (std::size_t d = variable.grows ? 1 : 0; d < variable.extents.size(); ++d)
      bytes = checkedProduct(bytes, variable.extents[d]);
    return checkedSum(checkedSum(variable.start, bytes),
                      variable.grows ? checkedProduct(records - 1, variable.recordStride) : 0);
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
  MPI_Offset start = 0, recordStride = 0;
  ncmpi_inq_varoffset(handle, variableId, &start);
  ncmpi_inq_recsize(handle, &recordStride);

  NetcdfVariable result{name.data(),          {},    {},          rank > 0 && ids[0] == unlimited,
                        storedTypes.at(type), start, recordStride};
  for (const int dimension : ids) {
    ncmpi_inq_dimname(handle, dimension, name.data());
    result.dimensions.emplace_back(name.data());
    result.extents.push_back(lengthOf(name.data()));
  }
  return result;
}

Index Dataset::lengthOf(const std::string &dimension) const {
  int unlimited = -1;
  MPI_Offset length = 0;
  ncmpi_inq_unlimdim(handle, &unlimited);
  ncmpi_inq_dimlen(handle, dimensionId(dimension), &length);
  return dimensionId(dimension) == unlimited ? recordCount : length;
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
