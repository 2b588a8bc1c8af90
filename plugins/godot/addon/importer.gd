@tool
class_name MyoformImporter
extends GLTFDocumentExtension
## Gives the scene of a GLB that carries a rig its [MyoformCharacter].
##
## The plugin registers it in the editor. A game that loads such files while it runs registers one itself, with
## first priority.

const EXTENSION := "MYOFORM_rig"
## A mesh whose blend shapes would take more megabytes than this is imported without them, and Myoform deforms it.
const LIMIT_SETTING := "myoform/import/max_blend_shape_megabytes"
const DEFAULT_LIMIT := 64

# Godot stores a point, a normal and a tangent for each vertex of each blend shape.
const _BLEND_SHAPE_VERTEX_BYTES := 20
const _Source := preload("imported_glb.gd")
const _Clips := preload("imported_clips.gd")
const _Links := preload("links.gd")


func _get_supported_extensions() -> PackedStringArray:
	return [EXTENSION]


func _import_preflight(state: GLTFState, extensions: PackedStringArray) -> Error:
	if EXTENSION not in extensions or not _tag(state.json):
		return ERR_SKIP
	var source := _Source.new(state)
	if source.error:
		push_warning("Myoform: " + source.error)
	else:
		source.sparse_meshes = _drop_large_blend_shapes(state.json)
	# Godot reads attributes of any type, but refuses a file that says that it has such.
	state.json.get("extensionsRequired", []).erase("KHR_mesh_quantization")
	state.set_additional_data(EXTENSION, source)
	return OK


func _import_post(state: GLTFState, root: Node) -> Error:
	var source: _Source = state.get_additional_data(EXTENSION)
	var character := MyoformCharacter.new()
	character.name = "MyoformCharacter"
	root.add_child(character, true)
	character.owner = root
	var rig := MyoformRig.new()
	rig.import_error = source.error
	if not source.error:
		_describe(rig, source, state, root)
		_Clips.new(rig, source, root, character.name).rewrite(state)
	character.rig = rig
	return OK


static func _tag(json: Dictionary) -> Dictionary:
	return json.get("extensions", {}).get(EXTENSION, {})


# Returns the glTF meshes that have lost theirs.
static func _drop_large_blend_shapes(json: Dictionary) -> PackedInt32Array:
	var limit: float = ProjectSettings.get_setting(LIMIT_SETTING, DEFAULT_LIMIT) * 1e6
	var dropped := PackedInt32Array()
	var nodes: Array = json.get("nodes", [])
	for node: Dictionary in nodes:
		if not (_tag(node).has("meshes") and node.has("mesh")):
			continue
		var mesh: Dictionary = json.meshes[node.mesh]
		var size := 0.0
		for primitive: Dictionary in mesh.primitives:
			var count: float = json.accessors[primitive.attributes.POSITION].count
			size += count * primitive.get("targets", []).size() * _BLEND_SHAPE_VERTEX_BYTES
		if size > limit:
			dropped.append(node.mesh)
			mesh.erase("weights")
			mesh.get("extras", {}).erase("targetNames")
			for primitive: Dictionary in mesh.primitives:
				primitive.erase("targets")
	var is_kept := func(channel: Dictionary) -> bool:
		return channel.target.path != "weights" or int(nodes[channel.target.node].get("mesh", -1)) not in dropped
	for animation: Dictionary in json.get("animations", []):
		animation.channels = animation.channels.filter(is_kept)
	return dropped


static func _describe(rig: MyoformRig, source: _Source, state: GLTFState, root: Node) -> void:
	var turn: Array = _tag(state.json).rotation
	rig.space = Transform3D(Basis(Quaternion(turn[0], turn[1], turn[2], turn[3])) * float(_tag(state.json).scale))
	rig.data = source.data
	rig.sliders = source.names(_Source.Kind.SLIDER)
	rig.outputs = source.names(_Source.Kind.OUTPUT)
	rig.handles = source.names(_Source.Kind.HANDLE)
	rig.has_drivers = source.has_drivers
	for slider in rig.sliders.size():
		var property := MyoformCharacter.slider_property(rig.sliders[slider])
		if property not in rig.values:
			rig.values[property] = PackedInt32Array([slider])
			rig.listed[property] = 0.0
	var nodes := state.get_nodes()
	for index in nodes.size():
		var tag := _tag(state.json.nodes[index])
		if tag.has("node") or tag.has("scaleOf"):
			_add_node(rig, source, state, root, index)
		var shown := state.get_scene_node(index) if tag.has("meshes") else null
		if shown:
			_add_mesh(rig, source, nodes[index], root.get_path_to(shown), tag.meshes)


static func _add_node(rig: MyoformRig, source: _Source, state: GLTFState, root: Node, index: int) -> void:
	var tag := _tag(state.json.nodes[index])
	var node := state.get_nodes()[index]
	var own: int = tag.get("node", tag.get("scaleOf"))
	var entry := {"node": own, "is_leaf": tag.has("scaleOf"), "bone": "", "rest": node.xform}
	entry.is_driven = own in source.driven_nodes
	if node.skeleton >= 0:
		var skeleton := state.get_skeletons()[node.skeleton].get_godot_skeleton()
		var bone := skeleton.find_bone(node.resource_name)
		entry.merge({"path": root.get_path_to(skeleton), "bone": node.resource_name}, true)
		entry.merge({"parent": _Links.parent_name(skeleton, bone), "rest": skeleton.get_bone_rest(bone)}, true)
	# Godot moves a skinned mesh to its skeleton, and drops its transform.
	elif node.skin < 0 and state.get_scene_node(index):
		entry.path = root.get_path_to(state.get_scene_node(index))
	if entry.has("path"):
		rig.nodes.append(entry)


static func _add_mesh(
	rig: MyoformRig, source: _Source, node: GLTFNode, path: NodePath, meshes: PackedInt32Array
) -> void:
	var shapes := source.shape_names[meshes[0]]
	var entry := {"path": path, "meshes": meshes, "has_shapes": not shapes.is_empty()}
	entry.is_sparse = node.mesh in source.sparse_meshes
	entry.deforms = entry.has_shapes or node.skin >= 0
	rig.meshes.append(entry)
	var mesh_name := path.get_name(path.get_name_count() - 1)
	for shape in shapes.size():
		var property := StringName("shapes/%s/%s" % [mesh_name, shapes[shape].replace(":", "%3A")])
		while property in rig.values:
			property += "_"
		var values := PackedInt32Array()
		for mesh in meshes:
			values.append(source.first_values[mesh] + shape)
		rig.values[property] = values
		var stored := source.stored[source.node_floats + values[0]]
		if stored or shapes[shape] not in source.driven_shapes:
			rig.listed[property] = stored
