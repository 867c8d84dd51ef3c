// loops NAME COUNT REPEATS: a plain OpenMP loop. Prints its milliseconds, in the fastest of three runs.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

namespace {

__attribute__((noinline)) void run(const std::string& name, const float* x, float* y, int n) {
  if (name == "stream") {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) y[i] = 2 * x[i] + 1;
  } else if (name == "stencil") {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) y[i] = i > 0 && i < n - 1 ? x[i - 1] + x[i + 1] - x[i] : x[i];
  } else {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) y[i] = sinf(x[i]) * expf(-x[i] / static_cast<float>(n));
  }
}

}  // namespace

int main(int, char** words) {
  const int count = std::stoi(words[2]);
  const int repeats = std::stoi(words[3]);
  std::vector<float> x(count);
  std::vector<float> y(count);
  std::iota(x.begin(), x.end(), 0);
  double fastest = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < repeats; ++done) run(words[1], x.data(), y.data(), count);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    fastest = std::min(fastest, time.count() / repeats);
  }
  std::printf("%g\n", fastest);
  return std::isfinite(y[count / 2]) ? 0 : 1;
}
