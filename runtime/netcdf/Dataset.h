// An open NetCDF file: its header, and where its values lie.
//
// PnetCDF makes and parses the header, of which each node has its own copy. It writes only to
// memory, and never sees the file's name: its MPI-IO would lose failures and misread names.
//
// Methods throw IoError. The constructor and the methods named "All" are collective over the nodes
// that opened the file, and throw on all of them or on none. The others only read the header.
#pragma once

#include "runtime/io/SharedFile.h"

namespace penumbra::runtime {

struct NetcdfVariable {
  std::string name;
  std::vector<std::string> dimensions;
  std::vector<Index> extents;
  bool grows = false;                ///< along its first dimension, one record at a time
  xmprt_type type = XMPRT_OPAQUE;    ///< opaque for text
  Index start = 0, recordStride = 0; ///< in bytes of the file
};

class Dataset {
public:
  /// Over the executing node set. The modes are those of xmp_nc_open.
  Dataset(const std::string &path, std::string_view mode);
  void closeAll();

  const SharedFile &storage() const { return file; }
  SharedFile &storage() { return file; }
  const NodeSet &nodes() const { return file.nodes(); }
  bool isDraft() const { return access == SharedFile::Access::Replace; }
  /// Whether the format is CDF-5, and not CDF-1 or CDF-2.
  bool isCdf5() const;

  void defineDimensionAll(const std::string &name, Index length);
  void defineVariableAll(const std::string &name, int type, const std::string &dimensions);
  /// For attributes, a null variable stands for the file.
  void setTextAll(const char *variable, const std::string &name, std::string_view text);
  void setNumberAll(const char *variable, const std::string &name, int type, double number);

  /// Writes a new file's header, once. Only then do its variables have a `start`.
  void endDefinitionsAll();
  /// Makes sure that the bytes of a variable's first `records` records
  /// (all its bytes, if it does not grow) are there to read or have room to be written.
  void prepareAll(Flow flow, const NetcdfVariable &variable, Index records);
  /// Makes the header count at least that many records, once they have been written.
  void countRecordsAll(Index records);

  NetcdfVariable variable(const std::string &name) const;
  Index lengthOf(const std::string &dimension) const;
  bool has(const char *variable, const char *attribute) const;
  std::string text(const char *variable, const std::string &name) const;
  double number(const char *variable, const std::string &name) const;

private:
  /// Owns PnetCDF's id of the header.
  struct Handle {
    Handle() = default;
    Handle(const Handle &) = delete;
    Handle &operator=(const Handle &) = delete;
    ~Handle();
    operator int() const { return id; }
    int id = -1;
  };

  void createHeader();
  void readHeader();
  Index headerSize() const;
  void defineAll(const std::string &action, const std::function<int()> &define);

  NetcdfVariable variableWithId(int variableId) const;
  int ownerId(const char *variable) const;
  int dimensionId(const std::string &name) const;
  /// The place in the file just after those records of one variable, and of all.
  static Index endOf(const NetcdfVariable &variable, Index records);
  Index fileSizeWith(Index records) const;

  SharedFile::Access access;
  SharedFile file;
  PosixFile newHeader; // in memory
  Handle handle;
  Index recordCount = 0;
  bool isDefining = false;
};

} // namespace penumbra::runtime
