@tool
extends RefCounted
## Has imported animations key the rig's inputs.
##
## A GLB's animations have the rig's results, for importers without it. Played under the rig, those would count twice.

const _Source := preload("imported_glb.gd")
const _DEFAULT_FRAME_TIME := 1.0 / 30
# A node's track types, by where their numbers are in a sample.
const _TRACKS: Dictionary[int, Animation.TrackType] = {
	0: Animation.TYPE_POSITION_3D, 3: Animation.TYPE_ROTATION_3D, 7: Animation.TYPE_SCALE_3D,
}
const _LEAF_TRACKS: Dictionary[int, Animation.TrackType] = {10: Animation.TYPE_SCALE_3D}

var _rig: MyoformRig
var _source: _Source
var _root: Node
var _character: String


func _init(rig: MyoformRig, source: _Source, root: Node, character: String) -> void:
	_rig = rig
	_source = source
	_root = root
	_character = character


func rewrite(state: GLTFState) -> void:
	var driven := _rig.nodes.filter(func(entry: Dictionary) -> bool: return entry.is_driven)
	for entry: Dictionary in driven:
		_store_undriven_pose(entry)
	var players := _root.find_children("", "AnimationPlayer", false, false)
	if not players:
		return
	var names := _source.names(_Source.Kind.CLIP)
	var clips: Array[PackedFloat64Array] = []
	for clip in names.size():
		clips.append(_source.native.clip(clip).to_float64_array())
	# Each animation keys all that any does, so that none is left with another's expression.
	var keyed: Array[StringName] = []
	for property in _rig.values:
		if clips.any(func(clip: PackedFloat64Array) -> bool: return clip[3 + _rig.values[property][0]] > 0):
			keyed.append(property)
			_rig.listed.get_or_add(property, 0.0)
	var after: Dictionary[String, int] = {}
	var imported := state.get_animations()
	for index in imported.size():
		var original: String = state.json.animations[index].get("name", "")
		var clip := names.find(original, after.get(original, 0))
		var name := imported[index].resource_name if imported[index].resource_name else "Animation"
		if clip >= 0 and players[0].has_animation(name):
			after[original] = clip + 1
			_rewrite(players[0].get_animation(name), clip, clips[clip], driven, keyed)


func _rewrite(
	animation: Animation, clip: int, span: PackedFloat64Array, driven: Array, keyed: Array[StringName]
) -> void:
	var replaced := driven.map(_path_of)
	var meshes := _rig.meshes.map(func(entry: Dictionary) -> StringName: return entry.path.get_concatenated_names())
	for track in range(animation.get_track_count() - 1, -1, -1):
		var path := animation.track_get_path(track)
		var is_shape := animation.track_get_type(track) == Animation.TYPE_BLEND_SHAPE
		if path.get_concatenated_names() in meshes if is_shape else path in replaced:
			animation.remove_track(track)
	# glTF has no times below zero.
	var shift := maxf(-span[0], 0)
	animation.length = maxf(animation.length, span[1] + shift)
	if not (driven or keyed):
		return
	var step := span[2] if span[2] else _DEFAULT_FRAME_TIME
	var times := PackedFloat64Array()
	var samples: Array[PackedFloat32Array] = []
	for frame in ceili((span[1] - span[0]) / step - 1e-3) + 1:
		times.append(minf(span[0] + frame * step, span[1]) + shift)
		samples.append(_source.sample(clip, times[-1] - shift))
	for entry: Dictionary in driven:
		var tracks := _LEAF_TRACKS if entry.is_leaf else _TRACKS
		for offset in tracks:
			var at: int = _Source.NODE_WIDTH * entry.node + offset
			_add_track(animation, tracks[offset], _path_of(entry), times, samples, at)
	for property in keyed:
		var path := NodePath("%s:%s" % [_character, property])
		var at := _source.node_floats + _rig.values[property][0]
		_add_track(animation, Animation.TYPE_VALUE, path, times, samples, at)


static func _path_of(entry: Dictionary) -> NodePath:
	return NodePath("%s:%s" % [entry.path, entry.bone]) if entry.bone else entry.path


static func _value(type: Animation.TrackType, sample: PackedFloat32Array, at: int) -> Variant:
	if type == Animation.TYPE_VALUE:
		return sample[at]
	if type == Animation.TYPE_ROTATION_3D:
		return Quaternion(sample[at], sample[at + 1], sample[at + 2], sample[at + 3]).normalized()
	return Vector3(sample[at], sample[at + 1], sample[at + 2])


static func _add_track(
	animation: Animation, type: Animation.TrackType, path: NodePath,
	times: PackedFloat64Array, samples: Array[PackedFloat32Array], at: int,
) -> void:
	var track := animation.add_track(type)
	animation.track_set_path(track, path)
	animation.track_set_imported(track, true)
	var values := samples.map(func(sample: PackedFloat32Array) -> Variant: return _value(type, sample, at))
	for key in values.size():
		if key == 0 or values[key] != values[key - 1] or (key + 1 < values.size() and values[key] != values[key + 1]):
			animation.track_insert_key(track, times[key], values[key])


# The GLB's nodes have whatever the drivers add in the stored pose.
func _store_undriven_pose(entry: Dictionary) -> void:
	var node := _root.get_node(entry.path)
	var tracks := _LEAF_TRACKS if entry.is_leaf else _TRACKS
	for offset in tracks:
		var value: Variant = _value(tracks[offset], _source.stored, _Source.NODE_WIDTH * entry.node + offset)
		var channel := _TRACKS.values().find(tracks[offset])
		if entry.bone:
			node.set("bones/%d/%s" % [node.find_bone(entry.bone), ["position", "rotation", "scale"][channel]], value)
		else:
			node.set(["position", "quaternion", "scale"][channel], value)
