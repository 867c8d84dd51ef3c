// The descriptions of the keys that kinds of check share.
#pragma once

#include "core/checks/outcome.hpp"
#include "core/suite/key.hpp"

namespace gpuvet {

extern const Section any_check_keys;
extern const Section xfail_keys;
extern const Section limit_keys;
extern const Section source_keys;  // of one translation unit
extern const Section program_keys;
extern const Section computed_macro_keys;
extern const Section compile_keys;

// The choices of `xfail.cause`.
inline constexpr Cause known_failure_causes[] = {Cause::expectation, Cause::compile, Cause::refused,
                                                 Cause::overrun,     Cause::fault,   Cause::crash,
                                                 Cause::timeout};

// For a kind that adds no other part.
inline constexpr const Section* any_check[] = {&any_check_keys};

}  // namespace gpuvet
