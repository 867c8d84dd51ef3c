// Putting an exercise to every multiprocessor, round after round, and judging each block's answer.
#pragma once

#include "core/checks/answers/exercises.hpp"
#include "core/checks/kind.hpp"

namespace gpuvet::answers {

// The exercises share the seconds, and each has at least one round.
Outcome run_exercises(std::span<const Exercise> exercises, std::uint32_t multiprocessors, double seconds,
                      const RunContext& context);

}  // namespace gpuvet::answers
