// Kernels for runs.toml.

__global__ void leave(double*) {}
__global__ void tell_time(long long* v, int at) { v[at] = clock64(); }
