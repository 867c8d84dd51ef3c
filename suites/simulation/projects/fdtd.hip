// Maxwell's equations in a flat metal cavity, on Yee's grid. One time step is three kernels.
#include <hip/hip_runtime.h>

#include <cmath>

struct Cavity {
  int nx, ny;
  double courant;
};

template <typename Real>
__global__ void update_magnetic(const Real* ez, const Real* hx, const Real* hy, Real* hx_next, Real* hy_next,
                                Cavity cavity) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= cavity.nx || y >= cavity.ny) return;
  const int at = y * cavity.nx + x;
  const Real above = y + 1 < cavity.ny ? ez[at + cavity.nx] : Real(0);
  const Real right = x + 1 < cavity.nx ? ez[at + 1] : Real(0);
  hx_next[at] = hx[at] - Real(cavity.courant) * (above - ez[at]);
  hy_next[at] = hy[at] + Real(cavity.courant) * (right - ez[at]);
}

template <typename Real>
__global__ void update_electric(const Real* ez, const Real* hx, const Real* hy, Real* ez_next,
                                Cavity cavity) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= cavity.nx || y >= cavity.ny) return;
  const int at = y * cavity.nx + x;
  ez_next[at] = x == 0 || y == 0
                    ? Real(0)
                    : ez[at] + Real(cavity.courant) * (hy[at] - hy[at - 1] - hx[at] + hx[at - cavity.nx]);
}

// A Gaussian pulse at one point.
template <typename Real>
__global__ void add_source(Real* ez, int at, int time_step) {
  const Real phase = (time_step - Real(12)) / 4;
  ez[at] += std::exp(-phase * phase);
}
