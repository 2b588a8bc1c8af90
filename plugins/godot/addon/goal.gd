@tool
class_name MyoformGoal
extends Marker3D
## Where one of the rig's IK handles should be. It is a child of a [MyoformIK].

enum Part { POSITION = 1, ORIENTATION = 2, POLE = 4 }

## The joint that goes to it: one of the handles of the rig's IK set-up.
@export var handle := "":
	set(value):
		handle = value
		update_configuration_warnings()
## Whether the joint goes to its position.
@export var use_position := true
## Whether the joint turns to its orientation.
@export var use_orientation := false
## What the elbow or the knee faces, if anything.
@export var pole: Node3D
## From 0, as if there were no goal, to 1.
@export_range(0, 1) var blend := 1.0
## Its weight among the goals of the same priority.
@export_range(0, 10, 0.01, "or_greater") var weight := 1.0
## It gives way to goals of a higher one.
@export var priority := 0


func _handles() -> PackedStringArray:
	var ik := get_parent() as MyoformIK
	var character := ik.find_character() if ik else null
	return character.rig.handles if character and character.rig else PackedStringArray()


# As the library takes it.
func _numbers(index: int, to_rig: Transform3D) -> PackedFloat64Array:
	var own := to_rig * global_transform
	var turn := own.basis.get_rotation_quaternion() if use_orientation else Quaternion.IDENTITY
	var has_pole := is_instance_valid(pole) and pole.is_inside_tree()
	var faced := to_rig * pole.global_position if has_pole else Vector3.ZERO
	var parts := Part.POSITION * int(use_position) + Part.ORIENTATION * int(use_orientation) + Part.POLE * int(has_pole)
	return [
		index, parts, priority, own.origin.x, own.origin.y, own.origin.z,
		turn.x, turn.y, turn.z, turn.w, faced.x, faced.y, faced.z, weight, blend,
	]


func _validate_property(property: Dictionary) -> void:
	if property.name == "handle":
		property.hint = PROPERTY_HINT_ENUM_SUGGESTION
		property.hint_string = ",".join(_handles())


func _get_configuration_warnings() -> PackedStringArray:
	if get_parent() is not MyoformIK:
		return ["It must be a child of a MyoformIK."]
	var character: MyoformCharacter = get_parent().find_character()
	if character and character.rig and not character.rig.handles:
		return ["The rig has no IK handles. Compile it with a set-up from `myoform ik setup`, or use Blender's Set Up IK."]
	return [] if handle in _handles() else ["Its handle must be one of the rig's: %s." % ", ".join(_handles())]
