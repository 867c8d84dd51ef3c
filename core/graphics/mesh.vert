// Places a vertex of a height map, seen from above one corner, and writes down the height that it was given.
#version 450

layout(push_constant) uniform Grid {
  uint columns;
  uint rows;
};
layout(binding = 0) writeonly buffer Seen { float seen[]; };

layout(location = 0) in float height;
layout(location = 0) out vec3 place;

void main() {
  const uint index = uint(gl_VertexIndex);
  seen[index] = height;
  const vec2 uv = 2.0 * vec2(index % columns, index / columns) / vec2(columns - 1, rows - 1) - 1.0;
  place = vec3(uv, height);
  // Greater u and v are nearer, so the order of the triangles hides what is behind, with no depth buffer.
  gl_Position = vec4(0.56 * uv.x - 0.38 * uv.y, 0.27 * uv.x + 0.40 * uv.y - 0.55 * height, 0.5, 1.0);
}
