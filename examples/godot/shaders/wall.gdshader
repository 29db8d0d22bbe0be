// Panels, with a lit strip along the top.
shader_type spatial;

uniform vec3 size;
uniform vec3 trim : source_color;

varying vec3 local;
varying vec3 facing;

void vertex() {
	local = VERTEX;
	facing = abs(NORMAL);
}

void fragment() {
	vec3 inset = size / 2.0 - abs(local) + 10.0 * facing;
	float below_top = size.y / 2.0 - local.y;
	float strip = facing.y > 0.5 ? step(min(inset.x, inset.z), 0.06) : step(below_top, 0.08);
	float seam = step(abs(fract(dot(local.xz, facing.zx) / 2.0) - 0.5), 0.008);
	ALBEDO = mix(vec3(0.46, 0.5, 0.6), vec3(0.3, 0.33, 0.42), below_top / size.y) * (1.0 - 0.35 * seam);
	EMISSION = trim * strip;
	ROUGHNESS = 0.8;
}
