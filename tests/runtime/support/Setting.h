#pragma once

#include "runtime/base/Settings.h"

#include <cstdlib>

namespace penumbra::runtime {

/// Gives an XMP_* variable a value for a scope, while XMP is running. Collective.
class Setting {
public:
  Setting(const char *name, const char *value) : name(name) {
    setenv(name, value, 1);
    startSettings();
  }
  Setting(const Setting &) = delete;
  Setting &operator=(const Setting &) = delete;
  ~Setting() {
    unsetenv(name);
    startSettings();
  }

private:
  const char *name;
};

} // namespace penumbra::runtime
