#include <stdexcept>
#include <vector>

void third(const double* in, double* out, int count, int mode) {
  if (mode > 1) throw std::invalid_argument("no such mode");
  const std::vector<double> divisors(4 << 20, 3 + mode);  // more than a kernel's heap holds
  for (int at = 0; at < count; ++at) out[at] = in[at % 4] / divisors[at];
}
