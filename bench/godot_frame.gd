extends SceneTree
## One case of godot_frame.py: frame|memory FILE COUNT [ik] [ours]. It prints its result after "RESULT".

const FRAME_RATE := 60
const ROUNDS := 3
const ROUND_NANOSECONDS := 500_000_000

var _goals: Array[MyoformGoal] = []
var _time := 0.0
var _scene: PackedScene


func _initialize() -> void:
	var words := OS.get_cmdline_user_args()
	await process_frame
	var result: Array = (await _time_frames(words)) if words[0] == "frame" else (await _weigh(words))
	print("RESULT ", JSON.stringify(result))
	quit()


func _process(delta: float) -> bool:
	_time += delta
	for index in _goals.size():
		_goals[index].position = Vector3(-0.3 + 0.1 * cos(3 * _time + index), 1.2 + 0.1 * sin(3 * _time + index), 0.25)
	return false


func _add(words: PackedStringArray, count: int) -> void:
	if count:
		_scene = load("res://%s.glb" % words[1])
	for index in count:
		var scene: Node3D = _scene.instantiate()
		root.add_child(scene)
		var player: AnimationPlayer = scene.get_node("AnimationPlayer")
		player.get_animation(player.get_animation_list()[0]).loop_mode = Animation.LOOP_LINEAR
		player.play(player.get_animation_list()[0])
		player.seek(0.01 * index)
		if "ours" in words:
			scene.get_node("MyoformCharacter").deformer = MyoformCharacter.Deformer.MYOFORM
		if "ik" in words:
			_goals.append(MyoformGoal.new())
			_goals[-1].handle = "RightHand"
			var ik := MyoformIK.new()
			ik.add_child(_goals[-1])
			scene.get_node("Skeleton3D").add_child(ik)
	for frame in 5:
		await process_frame


# The nanoseconds for which the main thread has run, which leaves out what else the machine does.
static func _processor_time() -> int:
	return FileAccess.open("/proc/self/schedstat", FileAccess.READ).get_line().get_slice(" ", 0).to_int()


# Milliseconds a frame, in the best of several rounds. Each covers whole seconds of the animation.
func _time_frames(words: PackedStringArray) -> Array:
	await _add(words, int(words[2]))
	var best := INF
	for attempt in ROUNDS:
		var start := _processor_time()
		var frames := 0
		while _processor_time() < start + ROUND_NANOSECONDS:
			for frame in FRAME_RATE:
				await process_frame
			frames += FRAME_RATE
		best = minf(best, (_processor_time() - start) / 1e6 / frames)
	return [best]


# Bytes of the process and of mesh buffers: before, with one character, and with all.
func _weigh(words: PackedStringArray) -> Array:
	var camera := Camera3D.new()
	camera.position = Vector3(0.5, 0.5, 2)
	root.add_child(camera)
	var box := MeshInstance3D.new()
	box.mesh = BoxMesh.new()
	root.add_child(box)
	var weights := []
	for count: int in [0, 1, int(words[2]) - 1]:
		await _add(words, count)
		var status := FileAccess.open("/proc/self/status", FileAccess.READ)
		var line := status.get_line()
		while not line.begins_with("VmRSS"):
			line = status.get_line()
		var buffers := RenderingServer.get_rendering_info(RenderingServer.RENDERING_INFO_BUFFER_MEM_USED)
		weights.append([1024 * line.to_int(), buffers])
	return weights
