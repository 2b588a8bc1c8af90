@tool
extends RefCounted
## What the library reads from a GLB that Godot is importing.

enum Kind { NODE = 0, MESH = 1, CLIP = 2, SLIDER = 3, SIMPLEX_SHAPE = 4, HANDLE = 5, READER = 7, OUTPUT = 8 }

## In a sample, a node has its position, rotation and scale, and then the scale of its leaf.
const NODE_WIDTH := 13

## Why there is no rig. If there is such a reason, nothing else is set.
var error := ""
var native: Object
## The rig file.
var data := PackedByteArray()
## The stored pose, as a sample.
var stored := PackedFloat32Array()
## Where the values start in a sample.
var node_floats := 0
## For each mesh, its shapes, and where they start among the values.
var shape_names: Array[PackedStringArray] = []
var first_values := PackedInt32Array()
var has_drivers := false
## The nodes that the drivers may move, and the names of the shapes that the rig weighs.
var driven_nodes: Dictionary[int, bool] = {}
var driven_shapes: Dictionary[String, bool] = {}
## The glTF meshes that are imported without their blend shapes.
var sparse_meshes := PackedInt32Array()


func _init(state: GLTFState) -> void:
	if not MyoformRig.has_library():
		error = "Myoform's library was not loaded when the GLB was imported. Import it again."
		return
	native = ClassDB.instantiate(&"MyoformNativeGlb")
	var file: Variant = native.open(_file(state), (state.filename + ".glb").to_utf8_buffer() + PackedByteArray([0]))
	if file == null:
		error = native.error()
		return
	data = file
	for warning: String in native.warnings().split("\n", false):
		push_warning("Myoform: " + warning)
	stored = sample(-1, 0)
	node_floats = NODE_WIDTH * native.count(Kind.NODE)
	var next: int = native.count(Kind.SLIDER)
	for mesh: int in native.count(Kind.MESH):
		var shapes := PackedStringArray()
		while native.shape_name(mesh, shapes.size()) != null:
			shapes.append(native.shape_name(mesh, shapes.size()))
		shape_names.append(shapes)
		first_values.append(next)
		next += shapes.size()
	_read_drivers(JSON.parse_string(native.drivers()))


# Godot has taken the file apart, and may have had it from memory.
static func _file(state: GLTFState) -> PackedByteArray:
	var text := JSON.stringify(state.json, "", false, true).to_utf8_buffer()
	var word := func(number: int) -> PackedByteArray: return PackedInt32Array([number]).to_byte_array()
	var binary := state.glb_data
	var head: PackedByteArray = "glTF".to_ascii_buffer() + word.call(2) + word.call(28 + text.size() + binary.size())
	head += word.call(text.size()) + "JSON".to_ascii_buffer() + text
	return head + word.call(binary.size()) + "BIN".to_ascii_buffer() + PackedByteArray([0]) + binary


func _read_drivers(drivers: Dictionary) -> void:
	var nodes := names(Kind.NODE)
	var moved: Array = drivers.twists.duplicate()
	for drive: Dictionary in drivers.drives:
		moved.append_array(drive.joints)
	var direct: Dictionary[int, bool] = {}
	for each: Dictionary in moved:
		direct[nodes.find(each.node) if each.node is String else int(each.node)] = true
	# A twist joint turns its children back, and a driven scale may move them.
	for node in nodes.size():
		if node in direct or native.parent(node) in direct:
			driven_nodes[node] = true
	has_drivers = driven_nodes or drivers.interpolators or native.count(Kind.READER)
	for shape in names(Kind.SIMPLEX_SHAPE) + names(Kind.SLIDER):
		driven_shapes[shape] = true
	for interpolator: Dictionary in drivers.interpolators:
		for pose: Dictionary in interpolator.poses:
			driven_shapes[pose.name] = true


func names(kind: Kind) -> PackedStringArray:
	var found := PackedStringArray()
	for index: int in native.count(kind):
		found.append(native.name(kind, index))
	return found


## What a clip gives the rig: every node, and then every value. Clip -1 is the stored pose.
func sample(clip: int, time: float) -> PackedFloat32Array:
	var bytes: Variant = native.sample(clip, time)
	if bytes == null:
		push_error("Myoform: " + native.error())
		return stored
	return bytes.to_float32_array()
