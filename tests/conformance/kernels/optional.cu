#ifdef __AMDGCN__
typedef hipTextureObject_t Texture;
#else
typedef cudaTextureObject_t Texture;
#endif

// A target with no textures has no such functions, and its runtime makes none.
#if !defined(__HIP_NO_IMAGE_SUPPORT) || !__HIP_NO_IMAGE_SUPPORT
#define READ(call) call
#else
#define READ(call) 0
#endif

__global__ void fetch(Texture texture, unsigned* out) {
  out[threadIdx.x] = READ(tex1Dfetch<unsigned>(texture, threadIdx.x));
}

__global__ void sample(Texture texture, unsigned* out) {
  out[threadIdx.y * blockDim.x + threadIdx.x] =
      READ(tex2D<unsigned>(texture, threadIdx.x + 0.5f, threadIdx.y + 0.5f));
}

// Each block counts itself in, and then waits a bounded time for all the others.
__global__ void muster(unsigned* arrived, unsigned* saw_all) {
  atomicAdd(arrived, 1u);
  const long long start = clock64();
  while (atomicAdd(arrived, 0u) < gridDim.x && clock64() - start < 5000000000ll) continue;
  if (atomicAdd(arrived, 0u) == gridDim.x) atomicAdd(saw_all, 1u);
}
