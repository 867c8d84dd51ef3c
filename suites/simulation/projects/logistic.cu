// Steps of the logistic map.
__global__ void iterate(float* orbits, float rate, int steps) {
  float& x = orbits[blockIdx.x * blockDim.x + threadIdx.x];
  for (int step = 0; step < steps; ++step) x = rate * x * (1 - x);
}
