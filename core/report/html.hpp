// One self-contained page, which prints as a certificate.
#pragma once

#include <memory>
#include <string>

#include "core/report/record.hpp"

namespace gpuvet {

std::unique_ptr<Reporter> open_html(const std::string& path, const Recorder& recorder);

}  // namespace gpuvet
