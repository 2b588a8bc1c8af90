extends "base.gd"
## Drags a goal through the body and through an obstacle, beside a second character of the same rig.


func find(_given: Variant) -> Variant:
	var scenes := [model("driven"), model("driven")]
	for scene: Node in scenes:
		root.add_child(scene)
	var goal := add_goal(scenes[0], "RightHand")
	var ik: MyoformIK = goal.get_parent()
	var skeleton := ik.get_skeleton()
	var hand: Array[Transform3D] = [Transform3D.IDENTITY]
	var bone := skeleton.find_bone("RightHand")
	skeleton.skeleton_updated.connect(func() -> void: hand[0] = skeleton.get_bone_global_pose(bone))
	var drag := func(to: Vector3) -> Dictionary:
		var from := goal.position
		for step in 30:
			goal.position = from.lerp(to, minf(step / 20.0, 1))
			await process_frame
		return {"distance": hand[0].origin.distance_to(to), "status": ik.status, "residual": ik.residual}
	await frames(2)
	goal.position = hand[0].origin
	var found := {"free": await drag.call(Vector3(-0.3, 1.2, 0.3))}

	var obstacle := MyoformObstacle.new()
	obstacle.position = Vector3(-0.3, 1.05, 0.3)
	obstacle.radius = 0.05
	ik.add_child(obstacle)
	found.obstacle = await drag.call(obstacle.position)
	obstacle.free()
	goal.use_orientation = true
	goal.quaternion = hand[0].basis.get_rotation_quaternion() * Quaternion(Vector3.RIGHT, 0.3)
	found.turned = await drag.call(goal.position)
	found.turned.angle = hand[0].basis.get_rotation_quaternion().angle_to(goal.quaternion)
	goal.use_orientation = false
	found.chest = await drag.call(Vector3(0, 1.15, 0))

	var characters := scenes.map(func(scene: Node) -> Node: return first(scene, "MyoformCharacter"))
	found.is_shared = characters[0].rig._native == characters[1].rig._native
	found.bulges = characters.map(func(each: MyoformCharacter) -> float: return each.get_output("bulge"))
	return found
