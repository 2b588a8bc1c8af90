extends "base.gd"
## Makes each mistake that a user can, and reports what the nodes say of it.


func find(_given: Variant) -> Variant:
	var mistakes: Dictionary[String, Callable] = {
		"none": func(_scene: Node) -> void: pass,
		"renamed": func(scene: Node) -> void: rename_bone(scene),
		"rest": func(scene: Node) -> void: first(scene, "Skeleton3D").set_bone_rest(3, Transform3D.IDENTITY),
		"other rig": func(scene: Node) -> void: first(scene, "MyoformCharacter").rig = rig_of("tube"),
		"no rig": func(scene: Node) -> void: first(scene, "MyoformCharacter").rig = null,
		"empty rig": func(scene: Node) -> void: first(scene, "MyoformCharacter").rig = MyoformRig.new(),
		"no model": func(scene: Node) -> void: first(scene, "MyoformCharacter").model = ^"absent",
		"other mesh": func(scene: Node) -> void: replace_meshes(scene),
		"other vertices": func(scene: Node) -> void:
			replace_meshes(scene)
			first(scene, "MyoformCharacter").deformer = MyoformCharacter.Deformer.MYOFORM,
		"handle": func(scene: Node) -> void: add_goal(scene, "Tail"),
		"goal": func(scene: Node) -> void: add_goal(scene, "RightHand").weight = -1,
	}
	var found := {}
	for name in mistakes:
		var scene := model("driven")
		mistakes[name].call(scene)
		found[name] = await warnings(scene)
	found.saved = await warnings(await saved_while_running())
	var bare := model("large")
	var goal := MyoformGoal.new()
	bare.add_child(MyoformIK.new())
	bare.get_child(-1).add_child(goal)
	found["no handles"] = goal._get_configuration_warnings()[0]
	bare.free()
	found.misfit = await warnings(model("misfit"))

	for deformer: int in MyoformCharacter.Deformer.values():
		for type in ["MeshInstance3D", "Skeleton3D", "MyoformCharacter"]:
			var scene := model("driven")
			first(scene, "MyoformCharacter").deformer = deformer
			add_goal(scene, "RightHand")
			root.add_child(scene)
			await frames(2)
			first(scene, type).free()
			await frames(2)
			root.remove_child(scene)
			found["freed %s %d" % [type, deformer]] = await warnings(scene)
	return found


func warnings(scene: Node) -> String:
	root.add_child(scene)
	await frames(3)
	var said := PackedStringArray()
	for node in scene.find_children("*", "", true, false):
		if node is MyoformCharacter or node is MyoformIK:
			said += node._get_configuration_warnings()
	scene.free()
	return " ".join(said)


## As a game saves its state. The file then has a copy of the rig.
func saved_while_running() -> Node:
	var scene := model("driven")
	root.add_child(scene)
	await frames(2)
	var packed := PackedScene.new()
	packed.pack(scene)
	ResourceSaver.save(packed, "user://saved.scn")
	scene.free()
	return load("user://saved.scn").instantiate()


func rig_of(name: String) -> MyoformRig:
	var scene := model(name)
	var rig: MyoformRig = first(scene, "MyoformCharacter").rig
	scene.free()
	return rig


static func rename_bone(scene: Node) -> void:
	var skeleton: Skeleton3D = first(scene, "Skeleton3D")
	for shown: MeshInstance3D in scene.find_children("", "MeshInstance3D", true, false):
		shown.skin = null
	skeleton.set_bone_name(skeleton.find_bone("LeftFoot"), "Hoof")


static func replace_meshes(scene: Node) -> void:
	for shown: MeshInstance3D in scene.find_children("", "MeshInstance3D", true, false):
		shown.mesh = ArrayMesh.new()
		shown.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, BoxMesh.new().get_mesh_arrays())
