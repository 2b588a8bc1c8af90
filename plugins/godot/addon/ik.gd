@tool
class_name MyoformIK
extends SkeletonModifier3D
## Full-body IK that keeps joints within their limits, and the body out of itself and out of obstacles.
##
## Its children are its [MyoformGoal]s and [MyoformObstacle]s.

enum Mode {
	COLD, ## For a single pose: restarts until the goals are met. Nearby goals may give distant poses.
	QUALITY, ## As cold, but goes on to find a pose nearer to the animation's.
	TRACKING, ## For frames in order: moves as little as it can from the last one.
	LIVE, ## For frames in any order: has no history, and would rather fall short than jump.
}
enum Status { REACHED, SHORT, OVERLAPPING }

## The character whose rig has the IK set-up. By default, the one whose model has this skeleton.
@export var character: MyoformCharacter
@export var mode := Mode.TRACKING
## Whether to restore limits and clear overlaps even when no goal is active.
@export var push_out := false

## How the last solve ended.
var status := Status.REACHED
## The largest distance from a handle to its goal, in the world's units.
var residual := 0.0

var _native: Object
var _found: MyoformCharacter
# What `_native` was made for. The character replaces them each time that it binds.
var _links: RefCounted
var _problem := ""


## The character in use, or null.
func find_character() -> MyoformCharacter:
	if is_instance_valid(character):
		return character
	if is_instance_valid(_found) and _found.is_inside_tree():
		return _found
	var ancestor := get_parent()
	while ancestor:
		for child in ancestor.get_children():
			var model := child.get_node_or_null(child.model) if child is MyoformCharacter else null
			if model and model.is_ancestor_of(self):
				_found = child
				return _found
		ancestor = ancestor.get_parent()
	return null


## Forgets the last frame, as after a cut or a teleport.
func reset() -> void:
	if _native:
		_native.forget()


## Why it is not solving, or "". This is also the node's configuration warning.
func get_problem() -> String:
	return _problem


func _solve() -> String:
	var own := find_character()
	if not own:
		return "It needs a MyoformCharacter: add it to the skeleton of an imported rig."
	if not own._is_running():
		return "Its character is not running. " + " ".join(own.get_problems()) if own.get_problems() else ""
	if _links != own._links:
		_links = own._links
		_native = own.rig._native.create_ik()
		if _native and not _links.link_ik(_native, get_skeleton()):
			_native = null
	if not _native:
		return "Its skeleton is not the character's."
	var space := own.get_rig_transform()
	if not space.basis.determinant():
		return ""
	var to_rig := space.affine_inverse()
	var goals := PackedFloat64Array()
	var obstacles := PackedFloat64Array()
	var taken := PackedInt32Array()
	var problem := ""
	for child in get_children():
		if child is MyoformObstacle:
			obstacles.append_array(child._numbers(to_rig))
		elif child is MyoformGoal and child.blend > 0:
			var index := own.rig.handles.find(child.handle)
			if index < 0:
				problem = "Goal \"%s\" is ignored: the rig has no IK handle \"%s\"." % [child.name, child.handle]
			elif index in taken:
				problem = "Goal \"%s\" is ignored: another has its handle." % child.name
			else:
				taken.append(index)
				goals.append_array(child._numbers(index, to_rig))
	var outcome: Variant = _native.solve(goals.to_byte_array(), obstacles.to_byte_array(), mode, push_out)
	if outcome == null:
		return _native.error()
	status = int(outcome.decode_double(0)) as Status
	residual = outcome.decode_double(8) * space.basis.x.length()
	return problem


func _process_modification_with_delta(_delta: float) -> void:
	var problem := _solve()
	if problem != _problem:
		_problem = problem
		update_configuration_warnings()
		if problem and not Engine.is_editor_hint():
			push_warning("%s: %s" % [get_path(), problem])


func _skeleton_changed(_old_skeleton: Skeleton3D, _new_skeleton: Skeleton3D) -> void:
	_found = null
	_links = null


func _get_configuration_warnings() -> PackedStringArray:
	return [_problem] if _problem else []
