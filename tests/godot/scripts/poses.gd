extends "base.gd"
## Poses each case, and reports its joints and vertices as the rendering server has them, in the rig's space.


func find(cases: Variant) -> Variant:
	# Reading back needs a renderer, but nothing need be drawn.
	RenderingServer.render_loop_enabled = false
	var found := {}
	for name: String in cases:
		found[name] = await pose(cases[name])
	return found


func pose(case: Dictionary) -> Dictionary:
	var scene := model(case.file)
	scene.transform = Transform3D(Basis.from_euler(Vector3(0.3, 1, 0)) * 1.5, Vector3(2, -1, 3))
	var character: MyoformCharacter = scene.get_node("MyoformCharacter")
	character.deformer = MyoformCharacter.Deformer.MYOFORM if case.get("is_ours") else MyoformCharacter.Deformer.GODOT
	root.add_child(scene)
	await frames(2)
	if case.has("time"):
		var player: AnimationPlayer = first(scene, "AnimationPlayer")
		player.play(case.get("clip", player.get_animation_list()[0]))
		player.seek(case.time, true)
		player.pause()
	for name: String in case.get("sliders", {}):
		character.set_slider(name, case.sliders[name])
	for name: String in case.get("shapes", {}):
		assert(character.get("shapes/" + name) != null)
		character.set("shapes/" + name, case.shapes[name])
	var skeleton: Skeleton3D = first(scene, "Skeleton3D")
	for name: String in case.get("turns", {}):
		var bone := skeleton.find_bone(name)
		var turn := Basis.from_euler(vector(case.turns[name]) * PI / 180, EULER_ORDER_ZYX)
		skeleton.set_bone_pose_rotation(bone, skeleton.get_bone_pose_rotation(bone) * Quaternion(turn))
	for name: String in case.get("goals", {}):
		var goal := add_goal(scene, name)
		goal.get_parent().mode = MyoformIK.Mode.COLD
		goal.global_position = character.get_rig_transform() * vector(case.goals[name])

	var to_rig := character.get_rig_transform().affine_inverse()
	var found := {"joints": {}, "outputs": {}, "surfaces": []}
	# After this signal, the skeleton goes back to the pose that it had before its modifiers.
	var note_joints := func() -> void:
		for bone in skeleton.get_bone_count():
			var at := to_rig * skeleton.global_transform * skeleton.get_bone_global_pose(bone).origin
			found.joints[skeleton.get_bone_name(bone)] = [at.x, at.y, at.z]
	if skeleton:
		note_joints.call()
		skeleton.skeleton_updated.connect(note_joints)
	# Enough for a result that fed back into the pose to show.
	await frames(4)
	# A joint that no skin uses is a plain node.
	for node: Node3D in scene.find_children("", "Node3D", true, false):
		var at := to_rig * node.global_position
		if node.get_class() == "Node3D":
			found.joints.get_or_add(node.name, [at.x, at.y, at.z])
	for name in character.rig.outputs:
		found.outputs[name] = character.get_output(name)
	for shown: MeshInstance3D in scene.find_children("", "MeshInstance3D", true, false):
		var ours := character._deformed.filter(func(each: RefCounted) -> bool: return each.source == shown)
		for index in shown.mesh.get_surface_count():
			var arrays := shown.mesh.surface_get_arrays(index)
			var own: Array = ours[0].mesh.surface_get_arrays(index) if ours else arrays
			var to_world := to_rig * shown.global_transform
			found.surfaces.append({
				"rest": encoded(arrays[Mesh.ARRAY_VERTEX]),
				"points": encoded(to_world * (own[Mesh.ARRAY_VERTEX] if ours else by_godot(shown, index))),
				"normals": encoded(Transform3D(to_world.basis) * own[Mesh.ARRAY_NORMAL] if ours else null),
				"frames": [frames_of(arrays), frames_of(own)],
				"blend_shapes": shown.get_blend_shape_count(),
			})
	found.problems = character.get_problems()
	scene.free()
	return found


static func vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])


static func frames_of(arrays: Array) -> Array:
	return [encoded(arrays[Mesh.ARRAY_NORMAL]), encoded(arrays[Mesh.ARRAY_TANGENT])]


static func encoded(array: Variant) -> String:
	return "" if array == null else Marshalls.raw_to_base64(array.to_byte_array())


## What Godot's shaders make of a surface: its blend shapes, and then the matrices that its skeleton has uploaded.
static func by_godot(shown: MeshInstance3D, index: int) -> PackedVector3Array:
	var arrays := shown.mesh.surface_get_arrays(index)
	var rest: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var points := rest.duplicate()
	var shapes := shown.mesh.surface_get_blend_shape_arrays(index)
	for shape in shapes.size():
		var weight := shown.get_blend_shape_value(shape)
		var target: PackedVector3Array = shapes[shape][Mesh.ARRAY_VERTEX]
		for vertex in points.size() if weight else 0:
			points[vertex] += (target[vertex] - rest[vertex]) * weight
	if arrays[Mesh.ARRAY_BONES] == null:
		return points
	var matrices: Array[Transform3D] = []
	for bone in shown.skin.get_bind_count():
		matrices.append(RenderingServer.skeleton_bone_get_transform(shown.get_skin_reference().get_skeleton(), bone))
	var width: int = arrays[Mesh.ARRAY_BONES].size() / points.size()
	for vertex in points.size():
		var sum := Vector3.ZERO
		for at in range(width * vertex, width * vertex + width):
			sum += matrices[arrays[Mesh.ARRAY_BONES][at]] * points[vertex] * arrays[Mesh.ARRAY_WEIGHTS][at]
		points[vertex] = sum
	return points
