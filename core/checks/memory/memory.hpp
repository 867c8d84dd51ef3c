// The kind "memory": patterns written to device memory, shared memory or registers, and read back.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::memory {

Kind kind();

// Of a key that is a length of time as a number, so that it can be an expression. Gives `fallback` where it
// is absent.
double read_seconds(Keys keys, std::string_view key, double fallback);

}  // namespace gpuvet::memory
