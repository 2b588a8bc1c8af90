extends SceneTree
## Reads what a test gives, and writes what `find` returns.


func find(_given: Variant) -> Variant:
	await process_frame
	return null


func _initialize() -> void:
	var folder := OS.get_cmdline_user_args()[0]
	await process_frame
	var found: Variant = await find(JSON.parse_string(FileAccess.get_file_as_string(folder + "/given.json")))
	FileAccess.open(folder + "/found.json", FileAccess.WRITE).store_string(JSON.stringify(found, "", false, true))
	quit()


func frames(count: int) -> void:
	for frame in count:
		await process_frame


func model(name: String) -> Node3D:
	return load("res://%s.glb" % name).instantiate()


static func first(below: Node, type: String) -> Node:
	var found := below.find_children("", type, true, false)
	return found[0] if found else null


static func add_goal(below: Node, handle: String) -> MyoformGoal:
	var ik := MyoformIK.new()
	var goal := MyoformGoal.new()
	goal.handle = handle
	ik.add_child(goal)
	first(below, "Skeleton3D").add_child(ik)
	return goal
