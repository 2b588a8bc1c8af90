@tool
extends RefCounted
## Draws Myoform's vertices in the place of a MeshInstance3D's own.
##
## Only the rendering server is told, so the node keeps its mesh and nothing of this is saved with a scene.

var problem := ""
var mesh := ArrayMesh.new()
var source: MeshInstance3D
# Each has the rig's "mesh", a "binding", and the "arrays" without bones.
var _surfaces: Array
var _strides := PackedInt32Array()


func _init(rig: MyoformRig, shown: MeshInstance3D, rig_meshes: PackedInt32Array) -> void:
	var original := shown.mesh as ArrayMesh
	_surfaces = rig._matches_of(original)
	while _surfaces.size() < original.get_surface_count():
		var found := _match(rig, original, _surfaces.size(), rig_meshes)
		if not found:
			problem = "Mesh \"%s\" does not fit the rig: %s." % [shown.name, rig._native.error()]
			return
		_surfaces.append(found)
	var custom_formats := ((1 << 4 * Mesh.ARRAY_FORMAT_CUSTOM_BITS) - 1) << Mesh.ARRAY_FORMAT_CUSTOM_BASE
	for index in _surfaces.size():
		var arrays: Array = _surfaces[index].arrays
		var flags := original.surface_get_format(index) & custom_formats | Mesh.ARRAY_FLAG_USE_DYNAMIC_UPDATE
		mesh.add_surface_from_arrays(original.surface_get_primitive_type(index), arrays, [], {}, flags)
		mesh.surface_set_material(index, original.surface_get_material(index))
		var count: int = arrays[Mesh.ARRAY_VERTEX].size()
		var format := mesh.surface_get_format(index)
		_strides.append(RenderingServer.mesh_surface_get_format_normal_tangent_stride(format, count))
	source = shown
	_draw(mesh)


static func _match(rig: MyoformRig, original: ArrayMesh, index: int, rig_meshes: PackedInt32Array) -> Dictionary:
	var arrays := original.surface_get_arrays(index)
	arrays[Mesh.ARRAY_BONES] = null
	arrays[Mesh.ARRAY_WEIGHTS] = null
	var points := _bytes(arrays[Mesh.ARRAY_VERTEX])
	var has_triangles := original.surface_get_primitive_type(index) == Mesh.PRIMITIVE_TRIANGLES
	var indices := _bytes(arrays[Mesh.ARRAY_INDEX] if has_triangles else null)
	# Surfaces are usually in the order of the rig's meshes.
	for step in rig_meshes.size():
		var candidate := rig_meshes[(index + step) % rig_meshes.size()]
		var binding: Variant = rig._native.match(candidate, points, indices, _bytes(arrays[Mesh.ARRAY_TANGENT]))
		if binding != null:
			return {"mesh": candidate, "binding": binding, "arrays": arrays}
	return {}


static func _bytes(array: Variant) -> PackedByteArray:
	return PackedByteArray() if array == null else array.to_byte_array()


func _draw(drawn: Mesh) -> void:
	var instance := source.get_instance()
	RenderingServer.instance_set_base(instance, drawn.get_rid())
	for index in mini(source.get_surface_override_material_count(), drawn.get_surface_count()):
		var material := source.get_surface_override_material(index)
		if material:
			RenderingServer.instance_set_surface_override_material(instance, index, material.get_rid())


## Writes the last evaluation. `space` is from the rig to the world. Returns false if that fails.
func update(native: Object, space: Transform3D) -> bool:
	if not (is_instance_valid(source) and source.is_visible_in_tree() and source.global_basis.determinant()):
		return true
	var to_node := source.global_transform.affine_inverse() * space
	var for_normals := Transform3D(to_node.basis.inverse().transposed())
	var bounds := AABB()
	for index in _surfaces.size():
		var surface: Dictionary = _surfaces[index]
		var vertices: Variant = native.surface(surface.mesh, surface.binding, _strides[index], to_node, for_normals)
		if vertices == null:
			return false
		mesh.surface_update_vertex_region(index, 0, vertices)
		var corners: PackedVector3Array = native.bounds().to_vector3_array()
		var own := AABB(corners[0], corners[1] - corners[0])
		bounds = bounds.merge(own) if index else own
	# The mesh's own property would signal a change on every frame.
	RenderingServer.mesh_set_custom_aabb(mesh.get_rid(), bounds)
	return true


## Has the node draw its own mesh again.
func release() -> void:
	if is_instance_valid(source) and source.mesh:
		_draw(source.mesh)
		for property in source.get_property_list():
			if property.name.begins_with("blend_shapes/"):
				source.set(property.name, source.get(property.name))
