// What the sample kernels should compute, in plain loops and in double precision. A buffer of floats arrives
// here as doubles, and each result is rounded once on its way back.
#include <cmath>

void fall(double* positions, double* velocities, int count, double dt, double gravity, double half_width) {
  for (int at = 0; at < 4 * count; ++at) {
    const int axis = at % 4;
    if (axis == 3) continue;
    const double drag = velocities[at - axis + 3];
    velocities[at] += ((axis == 1 ? gravity : 0) - drag * velocities[at]) * dt;
    positions[at] = std::fmax(-half_width, std::fmin(positions[at] + velocities[at] * dt, half_width));
  }
}

void convolve(double* output, const double* input, const double* filter, int radius, int width, int height) {
  for (int at = 0; at < width * height; ++at) {
    output[at] = 0;
    for (int shift = -radius; shift <= radius; ++shift) {
      const int from = at % width - shift;
      if (from >= 0 && from < width) output[at] += filter[radius + shift] * input[at - shift];
    }
  }
}

void multiply(const double* a, const double* b, double* c, int m, int n, int k) {
  for (int at = 0; at < m * n; ++at) {
    c[at] = 0;
    for (int i = 0; i < k; ++i) c[at] += a[at / n * k + i] * b[i * n + at % n];
  }
}

// Bilinear, in an image that repeats.
void rotate(double* rotated, const double* image, int width, int height, double angle) {
  const auto texel = [&](int x, int y) {
    return image[(y % height + height) % height * width + (x % width + width) % width];
  };
  for (int at = 0; at < width * height; ++at) {
    const int column = at % width, line = at / width;
    const double dx = column - (width - 1) / 2.0, dy = line - (height - 1) / 2.0;
    const double x = dx * std::cos(angle) - dy * std::sin(angle) + (width - 1) / 2.0;
    const double y = dx * std::sin(angle) + dy * std::cos(angle) + (height - 1) / 2.0;
    const int left = int(std::floor(x)), top = int(std::floor(y));
    const auto row = [&](int at_y) {
      return texel(left, at_y) * (left + 1 - x) + texel(left + 1, at_y) * (x - left);
    };
    rotated[at] = row(top) * (top + 1 - y) + row(top + 1) * (y - top);
  }
}

// One step of the cavity with the magnetic field eliminated, which leaves the wave equation. `older` becomes
// the next field.
void advance_wave(double* older, const double* now, int nx, int ny, double courant, int source, int step) {
  const auto field = [&](int x, int y) { return x < nx && y < ny ? now[y * nx + x] : 0; };
  for (int y = 1; y < ny; ++y) {
    for (int x = 1; x < nx; ++x) {
      const double laplacian =
          field(x - 1, y) + field(x + 1, y) + field(x, y - 1) + field(x, y + 1) - 4 * field(x, y);
      older[y * nx + x] = 2 * field(x, y) - older[y * nx + x] + courant * courant * laplacian;
    }
  }
  const auto pulse = [](int time) { return time < 0 ? 0 : std::exp(-(time - 12) * (time - 12) / 16.0); };
  older[source] += pulse(step) - pulse(step - 1);
}
