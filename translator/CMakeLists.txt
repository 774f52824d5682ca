find_package(Clang 19.1 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ISL REQUIRED IMPORTED_TARGET isl>=0.25)

add_library(penumbra_translator STATIC
  Diagnostics.cpp
  Dialect.cpp
  ErrorFilter.cpp
  Translate.cpp
  safety/Bounds.cpp
  safety/CertainReads.cpp
  safety/Freshness.cpp
  safety/ReadOnly.cpp
  safety/Reruns.cpp
  safety/WholeArrays.cpp
  serial/InnerLoops.cpp
  serial/Library.cpp
  serial/Lifting.cpp
  serial/Nests.cpp
  serial/NestText.cpp
  serial/Parallelize.cpp
  serial/PlainCalls.cpp
  serial/PlainCode.cpp
  serial/Scalars.cpp
  serial/SliceExpressions.cpp
  serial/SlicePlaces.cpp
  serial/SlicePrinter.cpp
  serial/SlicePruning.cpp
  serial/SliceStatements.cpp
  serial/UntestedCopies.cpp
  serial/Refusals.cpp
  tokens/BackEndMacros.cpp
  tokens/Drain.cpp
  tokens/Markers.cpp
  tokens/Operands.cpp
  tokens/Selectors.cpp
  tokens/Tokens.cpp
  tokens/XmpSyntax.cpp
  check/Alignments.cpp
  check/Check.cpp
  check/Coarrays.cpp
  check/Communication.cpp
  check/DeviceDirective.cpp
  check/DeviceValues.cpp
  check/Devices.cpp
  check/ElementTypes.cpp
  check/Images.cpp
  check/LoopExits.cpp
  check/LoopShape.cpp
  check/Loops.cpp
  check/Mappings.cpp
  check/OpenMP.cpp
  check/Placement.cpp
  check/Program.cpp
  check/References.cpp
  check/RowPointers.cpp
  check/Sections.cpp
  check/Selections.cpp
  check/SyntaxIndex.cpp
  check/Updates.cpp
  check/Uses.cpp
  analysis/Affine.cpp
  analysis/Calls.cpp
  analysis/Definitions.cpp
  analysis/Dependences.cpp
  analysis/Distances.cpp
  analysis/Effects.cpp
  analysis/FileAnalysis.cpp
  analysis/Footprint.cpp
  analysis/InterpretExpressions.cpp
  analysis/InterpretMemory.cpp
  analysis/InterpretStatements.cpp
  analysis/Layouts.cpp
  analysis/Pointers.cpp
  analysis/PointsTo.cpp
  analysis/Stencils.cpp
  kernels/Boxes.cpp
  kernels/Cutting.cpp
  kernels/Observers.cpp
  kernels/Outline.cpp
  kernels/Types.cpp
  optimize/Decide.cpp
  optimize/DeepHalos.cpp
  optimize/Exchanges.cpp
  optimize/Flow.cpp
  optimize/Halo.cpp
  optimize/InferHalos.cpp
  optimize/InferShadows.cpp
  optimize/Needs.cpp
  optimize/OtherFiles.cpp
  optimize/Pipelines.cpp
  optimize/Reductions.cpp
  warnings/CarriedValues.cpp
  warnings/CollectivesInTasks.cpp
  warnings/GlobalSizes.cpp
  warnings/Halos.cpp
  warnings/InPlaceSweeps.cpp
  warnings/LoopExits.cpp
  warnings/MissingBroadcasts.cpp
  warnings/PartialResults.cpp
  warnings/RandomNumbers.cpp
  warnings/ReductionKinds.cpp
  warnings/RepeatedReductions.cpp
  warnings/ValueFlow.cpp
  warnings/Warnings.cpp
  lower/Accesses.cpp
  lower/ArrayAssignments.cpp
  lower/CheckedBoxes.cpp
  lower/Checks.cpp
  lower/Coarrays.cpp
  lower/Communication.cpp
  lower/Declarations.cpp
  lower/DeviceClauses.cpp
  lower/Devices.cpp
  lower/Emitter.cpp
  lower/Exchanges.cpp
  lower/Images.cpp
  lower/Library.cpp
  lower/KernelText.cpp
  lower/LoopKernels.cpp
  lower/LoopLevels.cpp
  lower/LoopPipelines.cpp
  lower/LoopReductions.cpp
  lower/Loops.cpp
  lower/LoopVariables.cpp
  lower/Lower.cpp
  lower/OpenMP.cpp
  lower/Operands.cpp
  lower/QueueMarks.cpp
  lower/Rims.cpp
  lower/Sums.cpp
  lower/Tasks.cpp
  print/FilePrinter.cpp
  print/TokenPrinter.cpp)
target_include_directories(penumbra_translator SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_link_libraries(penumbra_translator PUBLIC penumbra_frontend LLVM PRIVATE clang-cpp PkgConfig::ISL)
# Clang finds its own headers relative to its executable, which xmpcc is not.
target_compile_definitions(penumbra_translator PRIVATE
  PENUMBRA_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
penumbra_precompile(penumbra_translator
  <clang/AST/ASTContext.h> <clang/AST/Expr.h> <clang/AST/Stmt.h> <clang/Lex/Preprocessor.h>
  <llvm/Support/FormatVariadic.h> <deque> <map> <set> <variant>)
# Most of a translation's speed, for half of what -O2 would add to a clean build.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

add_subdirectory(driver)
