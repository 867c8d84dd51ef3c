// Bodies under their own gravity, with G = 1 and Plummer's softening, by leapfrog steps: drift, kick, drift.
// PLANTED_BUG 1 softens the force by the length and not its square, and 2 takes the wrong body's mass.

constexpr int tile = 128;  // the block of `kick`

__global__ void drift(double* x, double* y, double* z, const double* vx, const double* vy, const double* vz,
                      double dt, int n) {
  const int body = blockIdx.x * blockDim.x + threadIdx.x;
  if (body >= n) return;
  x[body] += dt * vx[body];
  y[body] += dt * vy[body];
  z[body] += dt * vz[body];
}

struct Body {
  double x, y, z, mass;
};

// The bodies pass through shared memory a tile at a time.
__global__ void kick(const double* x, const double* y, const double* z, double* vx, double* vy, double* vz,
                     const double* m, double softening, double dt, int n) {
  __shared__ Body others[tile];
  const int body = blockIdx.x * tile + threadIdx.x;
  const auto at = [&](int index) {
    return index < n ? Body{x[index], y[index], z[index], m[index]} : Body{};
  };
  const Body self = at(body);
#if PLANTED_BUG == 1
  const double core = softening;
#else
  const double core = softening * softening;
#endif
  double ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += tile) {
    others[threadIdx.x] = at(first + threadIdx.x);
    __syncthreads();
    for (int k = 0; k < tile && first + k < n; ++k) {
      if (first + k == body) continue;
      const double dx = others[k].x - self.x, dy = others[k].y - self.y, dz = others[k].z - self.z;
      const double square = dx * dx + dy * dy + dz * dz + core;
#if PLANTED_BUG == 2
      const double pull = self.mass / (square * sqrt(square));
#else
      const double pull = others[k].mass / (square * sqrt(square));
#endif
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    __syncthreads();
  }
  if (body >= n) return;
  vx[body] += dt * ax;
  vy[body] += dt * ay;
  vz[body] += dt * az;
}

// Each body's kinetic energy, and its half of the potential energy of its pairs.
__global__ void measure(const double* x, const double* y, const double* z, const double* vx, const double* vy,
                        const double* vz, const double* m, double* energy, double softening, int n) {
  const int body = blockIdx.x * blockDim.x + threadIdx.x;
  if (body >= n) return;
  double sum = 0;
  for (int k = 0; k < n; ++k) {
    const double dx = x[k] - x[body], dy = y[k] - y[body], dz = z[k] - z[body];
    if (k != body) sum += m[k] / sqrt(dx * dx + dy * dy + dz * dz + softening * softening);
  }
  energy[body] = 0.5 * m[body] * (vx[body] * vx[body] + vy[body] * vy[body] + vz[body] * vz[body] - sum);
}
