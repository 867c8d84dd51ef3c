// The pictures of cases, as PNG files in one folder.
#pragma once

#include <memory>
#include <string>

#include "core/report/events.hpp"

namespace gpuvet {

// Makes the folder if need be.
std::unique_ptr<Reporter> open_pictures(const std::string& folder);

// For the name of a file about this case and device. It is never hidden, and holds no slash or tilde.
std::string file_stem_of(const CheckEvent& check);

}  // namespace gpuvet
