// A grid with lines of one width on the screen, tinted towards each team's end.
shader_type spatial;

varying vec3 world;

void vertex() {
	world = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
}

float grid(float spacing) {
	vec2 cell = world.xz / spacing;
	vec2 pixels = abs(fract(cell - 0.5) - 0.5) / fwidth(cell);
	float fade = 1.0 - smoothstep(0.05, 0.4, length(fwidth(cell)));
	return (1.0 - min(min(pixels.x, pixels.y) / 1.5, 1.0)) * fade;
}

void fragment() {
	vec3 side = mix(vec3(1.0, 0.4, 0.35), vec3(0.3, 0.65, 1.0), smoothstep(-25.0, 25.0, world.x));
	ALBEDO = mix(vec3(0.2, 0.24, 0.3) + 0.03 * side, side, 0.3 * grid(2.0) + 0.6 * grid(10.0));
	ROUGHNESS = 0.9;
}
