// gpuvet run
#include "core/cli/commands.hpp"
#include "core/cli/seating.hpp"

namespace gpuvet {

int run_command(const Options& options) { return run_on_devices(options, load_catalogue(options)); }

}  // namespace gpuvet
