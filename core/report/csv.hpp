// CSV: a row for each run, problem, fact, case, metric and reading.
#pragma once

#include <memory>
#include <string>

#include "core/report/record.hpp"

namespace gpuvet {

std::unique_ptr<Reporter> open_csv(const std::string& path, const Recorder& recorder);

}  // namespace gpuvet
