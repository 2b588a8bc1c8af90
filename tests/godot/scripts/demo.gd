extends "base.gd"
## Plays the demo to a time, and reports on it. In a game it also takes pictures, and in the editor it saves the scene.


func find(given: Variant) -> Variant:
	var demo: Node
	if Engine.is_editor_hint():
		var editor := Engine.get_singleton(&"EditorInterface")
		while editor.get_resource_filesystem().is_scanning() or not editor.get_edited_scene_root():
			await process_frame
		demo = editor.get_edited_scene_root()
	else:
		demo = load("res://demo.tscn").instantiate()
		root.add_child(demo)
	var player: AnimationPlayer = demo.get_node("AnimationPlayer")
	player.play("reach")
	player.pause()
	var greeter: AnimationPlayer = demo.get_node("Greeter/AnimationPlayer")
	greeter.play("greeting")
	greeter.pause()
	for step in 21:
		player.seek(given.time * step / 20, true)
		greeter.seek(given.time * step / 40, true)
		await frames(2)
		RenderingServer.render_loop_enabled = step == 20

	var character: MyoformCharacter = demo.get_node("Figure/MyoformCharacter")
	var ik: MyoformIK = first(demo.get_node("Figure"), "MyoformIK")
	var found := {"problems": character.get_problems(), "ik": ik.get_problem(), "status": ik.status, "weights": {}}
	found.sliders = character.get_property_list().map(func(property: Dictionary) -> String: return property.name)
	found.smile = character.get_slider("smile")
	for shown: MeshInstance3D in demo.get_node("Figure").find_children("", "MeshInstance3D", true, false):
		for shape in shown.get_blend_shape_count():
			found.weights[shown.mesh.get_blend_shape_name(shape)] = shown.get_blend_shape_value(shape)
	var skeleton := ik.get_skeleton()
	await skeleton.skeleton_updated
	var hand := skeleton.global_transform * skeleton.get_bone_global_pose(skeleton.find_bone("RightHand")).origin
	found.distance = hand.distance_to(first(ik, "MyoformGoal").global_position)
	await process_frame

	if Engine.is_editor_hint():
		character.deformer = MyoformCharacter.Deformer.MYOFORM
		await frames(3)
		found.deformed = character._deformed.size()
		Engine.get_singleton(&"EditorInterface").save_scene_as(given.copy, false)
		found.reimported = await reimport(given.replacement)
		return found
	for picture: String in given.get("pictures", []):
		await frames(2)
		await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png(picture)
		character.deformer = MyoformCharacter.Deformer.MYOFORM
	return found


## Puts another rig in the place of the demo's while the scene is open, and returns the output that only it has.
func reimport(replacement: String) -> float:
	var editor := Engine.get_singleton(&"EditorInterface")
	DirAccess.copy_absolute(replacement, "res://figure.glb")
	editor.get_resource_filesystem().reimport_files(["res://figure.glb"])
	await frames(10)
	var character: MyoformCharacter = editor.get_edited_scene_root().get_node("Figure/MyoformCharacter")
	character.set_slider("smile", 1)
	character.set_slider("jawOpen", 1)
	await frames(3)
	return character.get_output("wrinkles")
