// Prometheus's text format, for the node exporter's textfile collector.
#pragma once

#include <memory>
#include <string>

#include "core/report/record.hpp"

namespace gpuvet {

std::unique_ptr<Reporter> open_prometheus(const std::string& path, const Recorder& recorder);

}  // namespace gpuvet
