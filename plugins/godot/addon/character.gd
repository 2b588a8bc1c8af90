@tool
class_name MyoformCharacter
extends Node
## Evaluates a rig on an imported model: combinations, correctives, twist joints, driven joints and named outputs.
##
## Each slider is a property, [code]sliders/NAME[/code], and each shape is [code]shapes/MESH/NAME[/code].
## The rig runs after the animation and after every [SkeletonModifier3D].

## The pose, the blend shapes and the named outputs are this frame's.
signal evaluated

enum Deformer {
	GODOT, ## Godot's own blend shapes and linear skinning, on the GPU.
	MYOFORM, ## Myoform's, on the CPU: with dual quaternions, delta mush and any number of influences.
}

const _Links := preload("links.gd")
const _LastModifier := preload("last_modifier.gd")
const _DeformedMesh := preload("deformed_mesh.gd")

## The imported rig.
@export var rig: MyoformRig:
	set(value):
		rig = value
		_unbind()
		notify_property_list_changed()
		_bind_soon()
## The root of the scene that was imported with the rig.
@export_node_path("Node3D") var model := ^"..":
	set(value):
		model = value
		_bind_soon()
## What moves the vertices. A mesh whose blend shapes were too large to import is always deformed by Myoform.
@export var deformer := Deformer.GODOT:
	set(value):
		deformer = value
		_bind_soon()

var _values: Dictionary[StringName, float] = {}
var _problems := PackedStringArray()
var _is_bind_due := false
# These are set while it is bound.
var _native: Object
var _compiled: Object
var _root: Node3D
var _links: _Links
var _modifier: _LastModifier
var _deformed: Array[_DeformedMesh] = []


## The name of a slider's property. An animation's path cannot hold a colon.
static func slider_property(slider: String) -> StringName:
	return "sliders/" + slider.replace(":", "%3A")


func set_slider(slider: String, value: float) -> void:
	if not _set(slider_property(slider), value):
		push_error("%s: the rig has no slider \"%s\"." % [name, slider])


## The value that was set, without what correctives add to it.
func get_slider(slider: String) -> float:
	var value: Variant = _get(slider_property(slider))
	if value == null:
		push_error("%s: the rig has no slider \"%s\"." % [name, slider])
		return 0.0
	return value


## A named output of the last evaluation, such as the strength of a wrinkle map.
func get_output(output: String) -> float:
	var index := rig.outputs.find(output) if rig else -1
	if index < 0:
		push_error("%s: the rig has no output \"%s\"." % [name, output])
	return _native.outputs().decode_double(8 * index) if _native and index >= 0 else 0.0


## From the rig's units and axes, which are those of [code]myoform eval[/code], to the world.
func get_rig_transform() -> Transform3D:
	return _root.global_transform * rig.space if is_instance_valid(_root) else Transform3D.IDENTITY


## Why the rig is not running. These are also the node's configuration warnings.
func get_problems() -> PackedStringArray:
	return _problems


## Finds the rig's bones and meshes again. Call it after replacing any of them.
func bind() -> void:
	_is_bind_due = false
	_unbind()
	if not is_inside_tree():
		return
	var problems := _connect_to_model()
	if problems:
		_unbind()
	_report(problems)


func _connect_to_model() -> PackedStringArray:
	if not rig:
		return ["It has no rig. Import a GLB from `myoform compile`, whose scene has this node with its rig."]
	if rig.compile():
		return [rig.compile()]
	_root = get_node_or_null(model) as Node3D
	if not _root:
		return ["Its model must be the Node3D at the root of the imported scene."]
	_links = _Links.new(rig, _root)
	_compiled = rig._native
	_native = _compiled.create_character()
	if not _native:
		return [rig._native.error()]
	var problems := _links.problems
	for entry in rig.meshes:
		var problem := _connect_to_mesh(entry)
		if problem:
			problems.append(problem)
	if rig.has_drivers or _deformed:
		_links.link_character(_native)
	for property in _values:
		_set(property, _values[property])
	if _links.skeleton and not problems:
		_modifier = _LastModifier.new()
		_modifier.evaluate = _evaluate
		_links.skeleton.add_child(_modifier, false, INTERNAL_MODE_BACK)
	set_process(not _links.skeleton)
	return problems


func _connect_to_mesh(entry: Dictionary) -> String:
	var is_ours: bool = entry.is_sparse or (entry.deforms and deformer == Deformer.MYOFORM)
	if not (is_ours or entry.has_shapes):
		return ""
	var shown := _root.get_node_or_null(entry.path) as MeshInstance3D
	if not (shown and shown.mesh is ArrayMesh):
		return "The rig's mesh \"%s\" is not in the model." % entry.path
	if is_ours:
		_deformed.append(_DeformedMesh.new(rig, shown, entry.meshes))
		return _deformed[-1].problem
	if not _native.link_shapes(entry.meshes[0], shown, shown.get_blend_shape_count()):
		return "Mesh \"%s\" does not fit the rig: %s." % [shown.name, _native.error()]
	return ""


func _unbind() -> void:
	if _native:
		_native.undo()
	if is_instance_valid(_modifier):
		_modifier.active = false
		_modifier.queue_free()
	for each in _deformed:
		each.release()
	_deformed = []
	_native = null
	_compiled = null
	_root = null
	_links = null
	_modifier = null
	set_process(false)


# The model's other nodes may not be in the tree yet.
func _bind_soon() -> void:
	if is_inside_tree() and not _is_bind_due:
		_is_bind_due = true
		_bind_if_due.call_deferred()


func _bind_if_due() -> void:
	if _is_bind_due:
		bind()


func _report(problems: PackedStringArray) -> void:
	if problems == _problems:
		return
	_problems = problems
	update_configuration_warnings()
	if problems and not Engine.is_editor_hint():
		push_warning("%s: %s" % [get_path(), " ".join(problems)])


# Importing the file again may give the rig new content.
func _is_running() -> bool:
	return _native != null and _compiled == rig._native


func _evaluate() -> void:
	if _native and not _is_running():
		_bind_soon()
	if not _is_running():
		return
	if not _native.evaluate():
		_report([_native.error()])
		return
	if _deformed:
		# By then, the nodes that bones carry have moved too.
		_update_meshes.call_deferred()
	elif _problems:
		_report([])
	evaluated.emit()


func _update_meshes() -> void:
	var space := get_rig_transform()
	for each in _deformed:
		if not each.update(_native, space):
			_report([_native.error()])
			return
	if _native and _problems:
		_report([])


func _enter_tree() -> void:
	_bind_soon()


func _exit_tree() -> void:
	_unbind()


# Without a skeleton, it still waits for every animation of the frame.
func _process(_delta: float) -> void:
	_evaluate.call_deferred()


func _get_configuration_warnings() -> PackedStringArray:
	return _problems


func _set(property: StringName, value: Variant) -> bool:
	if not (rig and property in rig.values):
		return false
	_values[property] = value
	if _native:
		for index in rig.values[property]:
			if not _native.set_value(index, _values[property]):
				push_error("%s: %s: %s" % [name, property, _native.error()])
	return true


func _get(property: StringName) -> Variant:
	if rig and property in rig.values:
		return _values.get(property, rig.listed.get(property, 0.0))
	return null


func _get_property_list() -> Array[Dictionary]:
	var properties: Array[Dictionary] = []
	for property: StringName in rig.listed if rig else {}:
		var hint := "0,1,0.001,or_less,or_greater"
		properties.append({"name": property, "type": TYPE_FLOAT, "hint": PROPERTY_HINT_RANGE, "hint_string": hint})
	return properties


func _property_can_revert(property: StringName) -> bool:
	return rig != null and property in rig.listed


func _property_get_revert(property: StringName) -> Variant:
	return rig.listed.get(property) if rig else null
