@tool
extends RefCounted
## Finds a rig's nodes in a scene, by the names that survive an import.

## A bone's rest may differ by this much from the imported one, as a fraction.
const REST_TOLERANCE := 1e-3
## A wrong skeleton has a problem with nearly every bone.
const MAX_PROBLEMS := 4

## The skeleton with most of the nodes, if there is any.
var skeleton: Skeleton3D
var problems := PackedStringArray()
# Each is an entry of the rig's nodes, its Node3D and its bone or -1.
var _found: Array[Array] = []


func _init(rig: MyoformRig, model: Node) -> void:
	var counts: Dictionary[Skeleton3D, int] = {}
	var reach := 0.0
	for entry in rig.nodes:
		reach = maxf(reach, entry.rest.origin.length())
	for entry in rig.nodes:
		var node := model.get_node_or_null(entry.path) as Node3D
		var bones := node as Skeleton3D
		var problem := ""
		if not node or (entry.bone and not bones):
			problem = "The rig's node \"%s\" is not in the model." % entry.path
		elif entry.bone:
			problem = _problem_with_bone(bones, entry, reach)
			counts[bones] = counts.get(bones, 0) + 1
		if not problem:
			_found.append([entry, node, bones.find_bone(entry.bone) if entry.bone else -1])
		elif problems.size() < MAX_PROBLEMS and problem not in problems:
			problems.append(problem)
	if counts:
		skeleton = counts.find_key(counts.values().max())


static func _problem_with_bone(bones: Skeleton3D, entry: Dictionary, reach: float) -> String:
	var bone := bones.find_bone(entry.bone)
	if bone < 0:
		return "The skeleton is not the rig's: it has no bone \"%s\"." % entry.bone
	if parent_name(bones, bone) != entry.parent:
		return "The skeleton is not the rig's: bone \"%s\" has another parent." % entry.bone
	var rest := bones.get_bone_rest(bone)
	var imported: Transform3D = entry.rest
	var is_same := rest.origin.distance_to(imported.origin) <= REST_TOLERANCE * reach
	for axis in 3:
		var column := imported.basis[axis]
		is_same = is_same and rest.basis[axis].distance_to(column) <= REST_TOLERANCE * column.length()
	if not is_same:
		var remedy := "Import it without a bone map or a root scale."
		return "The skeleton is not the rig's: bone \"%s\" has another rest. %s" % [entry.bone, remedy]
	return ""


static func parent_name(bones: Skeleton3D, bone: int) -> String:
	var parent := bones.get_bone_parent(bone)
	return "" if parent < 0 else bones.get_bone_name(parent)


## Has a character read every node, and write those that are driven.
func link_character(native: Object) -> void:
	for each in _found:
		native.link(each[0].node, each[0].is_leaf, each[1], each[2], each[0].is_driven, _is_bone_of(each, skeleton))


## Has a solver read every node, and write the bones of one skeleton. Returns whether it has any.
func link_ik(native: Object, modified: Skeleton3D) -> bool:
	for each in _found:
		native.link(each[0].node, each[0].is_leaf, each[1], each[2], _is_bone_of(each, modified), true)
	return _found.any(_is_bone_of.bind(modified))


static func _is_bone_of(found: Array, bones: Skeleton3D) -> bool:
	return found[1] == bones and found[2] >= 0
