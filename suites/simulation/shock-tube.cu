// One finite-volume step of Euler's equations for an ideal gas in a closed tube, with Rusanov's flux.
// PLANTED_BUG 1 leaves the work of the pressure out of the flux of energy, and 2 leaves the ends open.

struct Gas {
  double density, momentum, energy;
};

struct Motion {
  Gas flux;
  double speed;  // of the fastest wave
};

__device__ Motion motion_of(Gas gas, double gamma) {
  const double velocity = gas.momentum / gas.density;
  const double pressure = (gamma - 1) * (gas.energy - 0.5 * gas.momentum * velocity);
#if PLANTED_BUG == 1
  const double carried = gas.energy;
#else
  const double carried = gas.energy + pressure;
#endif
  return {{gas.momentum, gas.momentum * velocity + pressure, carried * velocity},
          fabs(velocity) + sqrt(gamma * pressure / gas.density)};
}

__device__ Gas flux_between(Gas left, Gas right, double gamma) {
  const Motion a = motion_of(left, gamma);
  const Motion b = motion_of(right, gamma);
  const double speed = fmax(a.speed, b.speed);
  return {0.5 * (a.flux.density + b.flux.density - speed * (right.density - left.density)),
          0.5 * (a.flux.momentum + b.flux.momentum - speed * (right.momentum - left.momentum)),
          0.5 * (a.flux.energy + b.flux.energy - speed * (right.energy - left.energy))};
}

// `ratio` is the time step over the width of a cell.
__global__ void advance(const double* density, const double* momentum, const double* energy,
                        double* next_density, double* next_momentum, double* next_energy, double gamma,
                        double ratio, int n) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= n) return;
  const auto at = [&](int index) { return Gas{density[index], momentum[index], energy[index]}; };
  const Gas here = at(cell);
#if PLANTED_BUG == 2
  const Gas wall = here;
#else
  const Gas wall = {here.density, -here.momentum, here.energy};
#endif
  const Gas in = flux_between(cell > 0 ? at(cell - 1) : wall, here, gamma);
  const Gas out = flux_between(here, cell + 1 < n ? at(cell + 1) : wall, gamma);
  next_density[cell] = here.density + ratio * (in.density - out.density);
  next_momentum[cell] = here.momentum + ratio * (in.momentum - out.momentum);
  next_energy[cell] = here.energy + ratio * (in.energy - out.energy);
}
