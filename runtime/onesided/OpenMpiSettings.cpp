// Two defaults of Open MPI 4 that the one-sided layer cannot live with. Each is changed only where
// nobody has chosen: not in the environment, nor by `mpirun --mca`, nor in a parameter file.
#include "runtime/base/Settings.h"
#include "runtime/onesided/BackEnds.h"

#include <cstdlib>
#include <cstring>

namespace penumbra::runtime {

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5

namespace {

/// For use before MPI has started, when a mistake in a setting cannot be reported yet.
bool mentions(const char *variable, const char *word) {
  return strcasestr(textSetting(variable).value_or("").c_str(), word) != nullptr;
}

/// The components that Open MPI's settings select for `framework`; empty for no choice.
std::string selectionFor(const char *framework) {
  // Loading every component just to ask would add a quarter of a second to each start.
  constexpr const char *skipsComponents = "OMPI_MCA_mca_base_component_disable_dlopen";
  const bool wasSet = std::getenv(skipsComponents) != nullptr;
  setenv(skipsComponents, "1", /*replace=*/0);
  int level = 0, index = 0, capacity = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  std::vector<char> text(1);
  MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
  if (MPI_T_cvar_get_index(framework, &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &capacity) == MPI_SUCCESS) {
    text.resize(capacity + 1);
    MPI_T_cvar_read(handle, text.data());
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  if (!wasSet)
    unsetenv(skipsComponents);
  return text.data();
}

} // namespace

void prepareOneSided() {
  // Debian's package bars pt2pt, the only component that makes windows over TCP. Allowed, it still
  // has the lowest priority, so it serves only where no other does, or where one host is to behave
  // as several.
  if (selectionFor("osc") == "^ucx,pt2pt")
    setenv("OMPI_MCA_osc", mentions("XMP_COARRAY_ACCESS", "library") ? "^ucx,rdma" : "^ucx",
           /*replace=*/0);
  for (const char *variable : {"XMP_ONESIDED", "XMP_REFLECT_METHOD", "XMP_REFLECT_OPTIONS"})
    if (mentions(variable, "shmem") && selectionFor("memory").empty())
      setenv("OMPI_MCA_memory", "^patcher", /*replace=*/0);
}

bool memoryHooksClashWithShmem() {
  const char *variable = std::getenv("OMPI_MCA_memory");
  const std::string selection = variable ? variable : selectionFor("memory");
  const bool excludes = selection.empty() || selection.front() == '^';
  return excludes != (selection.find("patcher") != std::string::npos);
}

#else

void prepareOneSided() {}
bool memoryHooksClashWithShmem() { return false; }

#endif

} // namespace penumbra::runtime
