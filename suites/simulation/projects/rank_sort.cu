// Sorts each block's elements, by counting those that belong before each one.
__global__ void rank_sort(const int* in, int* out) {
  const int* run = in + blockIdx.x * blockDim.x;
  const int own = run[threadIdx.x];
  unsigned rank = 0;
  for (unsigned other = 0; other < blockDim.x; ++other)
    rank += run[other] < own || (run[other] == own && other < threadIdx.x);
  out[blockIdx.x * blockDim.x + rank] = own;
}
