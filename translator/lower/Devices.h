// OpenACC and OpenMP `target` directives, and what their regions need from the host.
//
// A region sees each global array as a plain pointer, and each number from a descriptor as a
// constant. They are declared above its pragma, which is made to name them:
//
//   { double *u_part = (double *)u_xmp;
//     const xmprt_index u_size = xmprt_part_size(&site, u_desc, u_part), u_origin = ...;
//     #pragma acc parallel loop copy(u_part[0:u_size]) firstprivate(u_origin, i_first, i_end)
//     for (int i = i_first; i < i_end; i++) u_part[i - u_origin] = 0; }
//
// A section of a global array is seldom contiguous on a node, so the runtime moves it instead.
#pragma once

#include "translator/check/DeviceDirective.h"
#include "translator/lower/Emitter.h"

namespace penumbra {

/// The address of the xmprt_device through which the runtime reaches that model's copies.
std::string deviceTable(Emitter &emitter, Accelerator model);

/// The runtime's function for a directive. With `acc` it takes one more argument, which is added.
std::string hostOrDeviceCall(Emitter &emitter, llvm::StringRef directive, bool acc,
                             Strings &arguments);

/// What is declared above one directive.
struct Preamble {
  /// This node's part of one global array.
  struct Part {
    const GlobalArray *array = nullptr;
    std::string pointer; // as the host names it
    std::string name, size;
    bool isSized = false;
    bool isUsed = false; // in the region
  };

  std::deque<Part> parts;
  llvm::StringMap<std::string> constantsByValue;
  std::string constants, before, after;
  Strings captures;

  Part &partOf(Emitter &emitter, const GlobalArray &array, const std::string &pointer);
};

class Devices {
public:
  explicit Devices(Emitter &emitter);

  /// The pointer through which the region reaches the array that the host calls `pointer`.
  std::string part(const DeviceRegion &region, const GlobalArray &array,
                   const std::string &pointer);
  /// A variable that holds `value` as it is above the region.
  std::string constant(const DeviceRegion &region, const std::string &wanted,
                       const std::string &value, llvm::StringRef type = "xmprt_index");
  /// Puts host code around the region. Later calls go further out.
  void surround(const DeviceRegion &region, const std::string &before, const std::string &after);
  /// Passes in a variable that generated code declares above the region, and returns its name.
  std::string capture(const DeviceRegion &region, const std::string &name);

  /// Whether, in this statement, the name of some global array means its device address.
  bool givesAddresses(const clang::Stmt *statement) const;

  void lowerInquiries();
  /// Once all that is inside the statement has been lowered.
  void lowerConstructsOf(const clang::Stmt *statement);
  /// Those that govern no statement. After the declarations, whose storage they map.
  void lowerOtherDirectives();

private:
  void lower(const DeviceDirective &directive, TokenRange whole);
  void lowerDeviceFunctions();
  bool holdsAddress(const Preamble::Part &part, TokenIndex at) const;

  Emitter &emitter;
  const Program &program;
  std::map<TokenIndex, DeviceDirective> directives;
  std::map<TokenIndex, const clang::Stmt *> statements;
  llvm::DenseMap<const clang::Stmt *, std::vector<const DeviceDirective *>> constructs;
  std::map<TokenIndex, Preamble> preambles;
};

/// DeviceClauses.cpp. Rewrites the clauses of one directive, and adds the runtime's calls for its
/// sections to the preamble. `isAddress` tells the parts that need no mapping.
void lowerDeviceClauses(Emitter &emitter, const DeviceDirective &directive, Preamble &preamble,
                        llvm::function_ref<bool(const Preamble::Part &)> isAddress);
/// Maps an array for the rest of the run, as soon as it exists.
void mapAtStart(Emitter &emitter, TokenIndex directive, Accelerator model,
                const DeviceDirective::Item &item);

} // namespace penumbra
