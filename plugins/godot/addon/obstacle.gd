@tool
class_name MyoformObstacle
extends Marker3D
## Something that the body stays out of. It is a child of a [MyoformIK].

enum Shape {
	SPHERE, ## About its origin.
	CAPSULE, ## Along its y axis.
	FLOOR, ## Everything below its x and z axes.
}

@export var shape := Shape.SPHERE
## That of a sphere or a capsule.
@export_range(0, 1, 0.001, "or_greater", "suffix:m") var radius := 0.1
## A capsule's, with its ends.
@export_range(0, 2, 0.001, "or_greater", "suffix:m") var height := 0.5


# As the library takes it.
func _numbers(to_rig: Transform3D) -> PackedFloat64Array:
	var own := to_rig * global_transform
	if shape == Shape.FLOOR:
		var up := own.basis.y.normalized()
		return [shape, up.x, up.y, up.z, 0, 0, 0, up.dot(own.origin)]
	var half := own.basis.y * (maxf(height / 2 - radius, 0) if shape == Shape.CAPSULE else 0.0)
	var a := own.origin - half
	var b := own.origin + half
	return [shape, a.x, a.y, a.z, b.x, b.y, b.z, radius * own.basis.x.length()]


func _get_configuration_warnings() -> PackedStringArray:
	return [] if get_parent() is MyoformIK else ["It must be a child of a MyoformIK."]
