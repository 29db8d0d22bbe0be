class_name TroupeAxes
## Converts between the server's axes, where Z is up, and Godot's, where Y is.
##
## The server's (x, y, z) is Godot's (x, z, -y), as in a level that is imported from glTF. So an actor faces along its
## node's +X, in 3D as in 2D. The add-on converts everything that it hands over or takes.


static func vector(x: float, y: float, z: float) -> Vector3:
	return Vector3(x, z, -y)


static func server_vector(value: Vector3) -> Vector3:
	return Vector3(value.x, -value.z, value.y)


## From the server's angles, in degrees.
static func basis(yaw: float, pitch: float, roll: float) -> Basis:
	return Basis.from_euler(Vector3(deg_to_rad(roll), deg_to_rad(yaw), deg_to_rad(pitch)), EULER_ORDER_YZX)


## The server's pitch, yaw and roll, in degrees.
static func server_angles(value: Basis) -> Vector3:
	var euler := value.orthonormalized().get_euler(EULER_ORDER_YZX)
	return Vector3(rad_to_deg(euler.z), rad_to_deg(euler.y), rad_to_deg(euler.x))


## The server's yaw and pitch along a direction, in degrees.
static func server_look(direction: Vector3) -> Vector2:
	var level := Vector2(direction.x, -direction.z)
	return Vector2(rad_to_deg(level.angle()), rad_to_deg(atan2(direction.y, level.length())))


## A 2D game sees the world from above. Multiply by [member TroupeClient.pixels_per_metre] for a position.
static func to_2d(value: Vector3) -> Vector2:
	return Vector2(value.x, value.z)


static func from_2d(value: Vector2) -> Vector3:
	return Vector3(value.x, 0, value.y)
