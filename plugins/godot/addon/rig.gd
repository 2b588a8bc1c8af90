@tool
class_name MyoformRig
extends Resource
## A character's rig, and where its parts are in the scene that was imported with it.
##
## [MyoformImporter] makes it. It is compiled once, however many characters use it.

const NO_LIBRARY := "Myoform's library is not loaded: addons/myoform/bin needs a build for this platform."

## The rig file.
@export_storage var data := PackedByteArray():
	set(value):
		data = value
		# When a file is imported again, the editor may fill the resource that it has loaded.
		if value:
			_native = null
			_matched.clear()
## Why the import gave no rig.
@export_storage var import_error := ""
@export_storage var sliders := PackedStringArray()
@export_storage var outputs := PackedStringArray()
@export_storage var handles := PackedStringArray()
## From the rig's units and axes to the scene's.
@export_storage var space := Transform3D.IDENTITY
## For each property of a character, the values that it sets. Those count through the sliders and then the shapes.
@export_storage var values: Dictionary[StringName, PackedInt32Array] = {}
## The stored value of each property that the inspector lists.
@export_storage var listed: Dictionary[StringName, float] = {}
## Each has the rig's "node", a "path", a "bone" or "", its "parent" bone and its "rest", "is_leaf" and "is_driven".
@export_storage var nodes: Array[Dictionary] = []
## Each has the "path" of a MeshInstance3D, the rig's "meshes" that it shows, and three flags: "deforms",
## "has_shapes" and "is_sparse".
@export_storage var meshes: Array[Dictionary] = []
## Whether anything but the deformer reads the skeleton.
@export_storage var has_drivers := false

var _native: Object
var _error := ""
# The surfaces of each mesh that has been matched.
var _matched: Dictionary[Mesh, Array] = {}


static func has_library() -> bool:
	return ClassDB.class_exists(&"MyoformNativeRig")


## Compiles the rig if need be. Returns why it cannot be used, or "".
func compile() -> String:
	if not has_library():
		return NO_LIBRARY
	if import_error:
		return import_error
	if not _native:
		_native = ClassDB.instantiate(&"MyoformNativeRig")
		_error = "" if _native.open(data) else _native.error()
	return _error


func _matches_of(mesh: Mesh) -> Array:
	return _matched.get_or_add(mesh, [])
