#include "core/prelude/prelude.hpp"

namespace gpuvet {

std::string_view portable_header() {
  // clang-format off
  return "#ifndef GPUVET_H\n#define GPUVET_H\n"
#include "prelude/basics.h.inc"
#include "prelude/small_floats.h.inc"
#include "prelude/numeric_limits.h.inc"
#include "prelude/threads.h.inc"
#include "prelude/warps.h.inc"
#include "prelude/unroll.h.inc"
#include "prelude/random.h.inc"
         "#undef GPUVET_INLINE\n#endif\n";
  // clang-format on
}

}  // namespace gpuvet
