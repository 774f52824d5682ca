// What XMP may do in and around code that runs on a device.
//
// A device has no descriptors, no MPI and no way to fail. So all that a region needs of XMP is
// worked out above it, and whatever could not be is refused here.
#pragma once

#include "translator/check/Program.h"

namespace penumbra {

/// Fills Program::deviceRegions.
void findDeviceRegions(Program &program);
void checkDeviceCode(const Program &program, Diagnostics &diagnostics);
/// Reports the first place where XMP meets a device, for a `flag` that cannot follow it there.
void refuseDeviceCode(const Program &program, Diagnostics &diagnostics, llvm::StringRef flag);

/// The region whose statement holds the node, or null. A `loop` beside a region is not in it.
const DeviceRegion *deviceRegionAround(const Program &program, const clang::Stmt *node);

/// The first variable in `expression` that has no one value from above the region to its end.
const clang::DeclRefExpr *findVarying(const Program &program, const DeviceRegion &region,
                                      const clang::Expr *expression);
const clang::DeclRefExpr *findVarying(const Program &program, const DeviceRegion &region,
                                      const Construct &construct,
                                      const frontend::Subscript &subscript);

/// The functions that a directive compiles for the device, or that such code calls.
std::vector<const clang::FunctionDecl *> deviceFunctions(const Program &program);

/// Whether every node that reaches the level runs all of it.
bool keepsItsBounds(const Nest &nest, const Level &level);

/// Whether it calls a function such as xmp_node_num, which can be asked once above a region.
bool isNodeInquiry(const clang::CallExpr *call);

} // namespace penumbra
