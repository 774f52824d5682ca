// An open NetCDF file, on PnetCDF: its header, and its life from opening to closing.
//
// Methods throw IoError. The constructor and the methods named "All" are collective over the nodes
// that opened the file, and throw on all of them or on none. The others only read the header, of
// which each node has a copy.
#pragma once

#include "runtime/io/Together.h"
#include "runtime/netcdf/DiskFile.h"

namespace penumbra::runtime {

/// Turns a status of PnetCDF into "cannot <action>: <cause>".
void requireNetcdf(int status, std::string_view action);

struct NetcdfVariable {
  std::string name;
  int id = 0;
  std::vector<std::string> dimensions;
  std::vector<Index> extents;
  bool grows = false; ///< along its first dimension, one record at a time
  Index elementSize = 0;
};

class Dataset {
public:
  /// Over the executing node set. The modes are those of xmp_nc_open.
  Dataset(const std::string &path, std::string_view mode);
  /// Each ends the object's use. Abandoning a new file, or failing to close it, removes it.
  void closeAll();
  void abandonAll();

  const NodeSet &nodes() const { return members; }
  int id() const { return handle; }
  bool isDraft() const { return mode == Mode::Create; }

  /// Fails unless all nodes pass the same text. PnetCDF would take one node's word for all.
  void requireSameAll(const std::string &request) const;

  void defineDimensionAll(const std::string &name, Index length);
  void defineVariableAll(const std::string &name, int type, const std::string &dimensions);
  /// For attributes, a null variable stands for the file.
  void setTextAll(const char *variable, const std::string &name, std::string_view text);
  void setNumberAll(const char *variable, const std::string &name, int type, double number);

  /// Ends the definitions, and makes sure that the bytes of a variable's first `records` records
  /// (all its bytes, if it does not grow) are there to read or have room to be written.
  void prepareAll(Flow flow, const NetcdfVariable &variable, Index records);

  NetcdfVariable variable(const std::string &name) const;
  Index lengthOf(const std::string &dimension) const;
  bool has(const char *variable, const char *attribute) const;
  std::string text(const char *variable, const std::string &name) const;
  double number(const char *variable, const std::string &name) const;

private:
  enum class Mode : unsigned char { Read, Update, Create };

  void onFirstNodeAll(const std::function<void()> &step) const;
  void createAll(const std::string &name);
  void openAll(const std::string &name);
  void defineAll(const std::string &action, const std::function<int()> &define);
  void endDefinitionsAll();

  NetcdfVariable variableWithId(int variableId) const;
  int ownerId(const char *variable) const;
  int dimensionId(const std::string &name) const;
  /// The place in the file just after those records of one variable, and of all.
  Index endOf(const NetcdfVariable &variable, Index records) const;
  Index fileSizeWith(Index records) const;

  NodeSet members;
  SharedCommunicator communicator;
  Mode mode = Mode::Read;
  std::filesystem::path target;
  std::optional<DiskFile> disk; // on the first node
  int handle = -1;              // no owner class: closing is collective
  bool isDefining = false;
};

} // namespace penumbra::runtime
