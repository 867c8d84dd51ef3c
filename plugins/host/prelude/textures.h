// Texture objects, sampled as the appendix on texture fetching in CUDA's programming guide lays down.

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long hipTextureObject_t;

namespace gpuvet_host {

inline const Texture& texture_of(Bits object, bool sampled) {
  if (object == 0) fail("a read of a null texture");
  const Texture& texture = *reinterpret_cast<const Texture*>(object);
  if (sampled != (texture.dimensions != 0)) {
    fail(sampled ? "tex1D or tex2D of a texture that has no shape"
                 : "tex1Dfetch of a texture that has a shape");
  }
  return texture;
}

// Along one axis: the texel that an index stands for, or -1 for the border.
inline long texel_at(const Texture& texture, int axis, long index) {
  const long size = texture.size[axis];
  if (index >= 0 && index < size) return index;
  const long turn = (index % (2 * size) + 2 * size) % (2 * size);
  switch (texture.address[axis]) {
    case Address::wrap:
      return turn % size;
    case Address::mirror:
      return turn < size ? turn : 2 * size - 1 - turn;
    case Address::clamp:
      return index < 0 ? 0 : size - 1;
    default:
      return -1;
  }
}

// The two texels along an axis, and the weight of the second, which has eight bits after the point.
struct Span {
  long texel[2];
  float weight;
};

inline Span span_at(const Texture& texture, int axis, float coordinate) {
  if (unsigned(axis) >= texture.dimensions) return {{0, 0}, 0};
  double place = texture.normalized ? double(coordinate) * texture.size[axis] : coordinate;
  if (!(__builtin_fabs(place) < 1e15)) place = place > 0 ? 1e15 : place < 0 ? -1e15 : 0;
  if (texture.linear) place = __builtin_rint((place - 0.5) * 256) / 256;
  const long index = long(__builtin_floor(place));
  return {{texel_at(texture, axis, index), texel_at(texture, axis, index + 1)},
          texture.linear ? float(place - double(index)) : 0};
}

struct Texel {
  unsigned words[4];
};

inline Texel fetch(const Texture& texture, long column, long row) {
  Texel texel = {};
  if (column < 0 || row < 0) return texel;
  const unsigned* words = texture.words + (row * texture.size[0] + column) * texture.channels;
  for (unsigned channel = 0; channel < texture.channels; ++channel) texel.words[channel] = words[channel];
  return texel;
}

inline Texel sample(const Texture& texture, float x, float y) {
  const Span across = span_at(texture, 0, x), down = span_at(texture, 1, y);
  if (across.weight == 0 && down.weight == 0) return fetch(texture, across.texel[0], down.texel[0]);
  double sums[4] = {};
  for (int corner = 0; corner < 4; ++corner) {
    const int right = corner % 2, below = corner / 2;
    const double weight =
        (right ? across.weight : 1 - across.weight) * (below ? down.weight : 1 - down.weight);
    const Texel texel = fetch(texture, across.texel[right], down.texel[below]);
    for (int channel = 0; channel < 4 && weight != 0; ++channel)
      sums[channel] += weight * reinterpret<float>(texel.words[channel]);
  }
  Texel blend;
  for (int channel = 0; channel < 4; ++channel)
    blend.words[channel] = reinterpret<unsigned>(float(sums[channel]));
  return blend;
}

// Each lane takes the low bytes of its channel.
template <class T, class Lane>
inline T narrow_to(const Texel& texel) {
  static_assert(sizeof(Lane) <= 4 && sizeof(T) <= 4 * sizeof(Lane), "no texture has texels of this type");
  Lane lanes[4];
  for (int channel = 0; channel < 4; ++channel) lanes[channel] = reinterpret<Lane>(texel.words[channel]);
  return reinterpret<T>(lanes);
}
template <class T>
inline auto narrow(const Texel& texel, int) -> decltype(T::x, T()) {
  return narrow_to<T, decltype(T::x)>(texel);
}
template <class T>
inline T narrow(const Texel& texel, long) {
  return narrow_to<T, T>(texel);
}

}  // namespace gpuvet_host

template <class T>
inline T tex1Dfetch(cudaTextureObject_t object, int index) {
  const gpuvet_host::Texture& texture = gpuvet_host::texture_of(object, false);
  return gpuvet_host::narrow<T>(
      gpuvet_host::fetch(texture, unsigned(index) < texture.size[0] ? index : -1, 0), 0);
}
template <class T>
inline T tex2D(cudaTextureObject_t object, float x, float y) {
  return gpuvet_host::narrow<T>(gpuvet_host::sample(gpuvet_host::texture_of(object, true), x, y), 0);
}
template <class T>
inline T tex1D(cudaTextureObject_t object, float x) {
  return tex2D<T>(object, x, 0);
}

template <class T>
inline void tex1Dfetch(T* to, cudaTextureObject_t object, int index) {
  *to = tex1Dfetch<T>(object, index);
}
template <class T>
inline void tex1D(T* to, cudaTextureObject_t object, float x) {
  *to = tex1D<T>(object, x);
}
template <class T>
inline void tex2D(T* to, cudaTextureObject_t object, float x, float y) {
  *to = tex2D<T>(object, x, y);
}
