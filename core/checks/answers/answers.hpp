// The kind "answers": one unit of every multiprocessor does seeded work whose answer the host knows.
#pragma once

#include "core/checks/kind.hpp"

namespace gpuvet::answers {

Kind kind();

}  // namespace gpuvet::answers
