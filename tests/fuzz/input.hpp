// What the fuzz targets share. Each defines `try_input`, which aborts on a finding.
#pragma once

#include <string>
#include <string_view>

namespace gpuvet::testing {

void try_input(std::string_view bytes);

// The path of a file with these contents, in the current folder, among the files that the seeds name.
std::string as_file(std::string_view bytes);

void insist(bool holds);

}  // namespace gpuvet::testing
