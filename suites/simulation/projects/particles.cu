// Particles that fall through a box, with all the settings in one struct.
#include <cuda_runtime.h>

#include <cstdint>

struct Box {
  float3 low;
  float3 high;
};

struct SimParams {
  bool confine;
  float3 gravity;
  double deltaTime;
  Box world;
  float4* velocities;
  std::uint32_t numParticles;
};

inline __device__ float3 operator+(float3 a, float3 b) {
  return make_float3(a.x + b.x, a.y + b.y, a.z + b.z);
}
inline __device__ float3 operator*(float3 a, float s) { return make_float3(a.x * s, a.y * s, a.z * s); }
inline __device__ float3 xyz(float4 a) { return make_float3(a.x, a.y, a.z); }

inline __device__ float3 confined(float3 p, const Box& box) {
  return make_float3(fminf(fmaxf(p.x, box.low.x), box.high.x), fminf(fmaxf(p.y, box.low.y), box.high.y),
                     fminf(fmaxf(p.z, box.low.z), box.high.z));
}

// The w of a position is its mass, and the w of a velocity its drag.
__global__ void integrateParticles(float4* positions, SimParams params) {
  const uint index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= params.numParticles) return;

  const float dt = static_cast<float>(params.deltaTime);
  const float4 oldPosition = positions[index];
  const float4 oldVelocity = params.velocities[index];
  const float3 velocity = xyz(oldVelocity) * (1.0f - oldVelocity.w * dt) + params.gravity * dt;
  float3 position = xyz(oldPosition) + velocity * dt;
  if (params.confine) position = confined(position, params.world);

  positions[index] = make_float4(position.x, position.y, position.z, oldPosition.w);
  params.velocities[index] = make_float4(velocity.x, velocity.y, velocity.z, oldVelocity.w);
}
