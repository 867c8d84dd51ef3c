// launches COUNT: time steps with nothing around them. Prints the microseconds that each takes.
#include <chrono>
#include <cstdio>
#include <string>
#include <utility>

__global__ void step(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x] + 1; }

int main(int, char** words) {
  const int count = std::stoi(words[1]);
  int *a = nullptr, *b = nullptr, last = 0;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&a, 32 * sizeof(int));
  cudaMalloc(&b, 32 * sizeof(int));
  cudaMemsetAsync(a, 0, 32 * sizeof(int), stream);
  step<<<1, 32, 0, stream>>>(a, b);  // loads the kernel
  cudaStreamSynchronize(stream);

  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < count; ++done, std::swap(a, b)) step<<<1, 32, 0, stream>>>(a, b);
  cudaStreamSynchronize(stream);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  cudaMemcpy(&last, a, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%g\n", time.count() / count);
  return last == count ? 0 : 1;
}
