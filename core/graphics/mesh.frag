// Colours a height map from blue troughs to yellow crests, under the lines of a grid.
#version 450

layout(location = 0) in vec3 place;
layout(location = 0) out vec4 colour;

void main() {
  const vec2 cells = 16.0 * place.xy;
  const vec2 pixels_to_line = abs(fract(cells + 0.5) - 0.5) / fwidth(cells);
  const float off_line = clamp(min(pixels_to_line.x, pixels_to_line.y), 0.0, 1.0);
  const vec3 surface = mix(vec3(0.10, 0.35, 0.90), vec3(1.00, 0.85, 0.25), place.z + 0.5);
  colour = vec4(surface * (0.35 + 0.65 * off_line), 1.0);
}
