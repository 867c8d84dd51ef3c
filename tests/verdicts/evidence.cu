// The kernel of evidence.toml.

__global__ void add(float* v, float term, int first, int end) {
  for (int at = first; at < end; ++at) v[at] += term;
}
