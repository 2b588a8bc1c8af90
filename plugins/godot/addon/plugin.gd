@tool
extends EditorPlugin
## Has the editor import GLB files through [MyoformImporter].

var _importer := MyoformImporter.new()


func _enter_tree() -> void:
	var setting := MyoformImporter.LIMIT_SETTING
	if not ProjectSettings.has_setting(setting):
		ProjectSettings.set_setting(setting, MyoformImporter.DEFAULT_LIMIT)
	ProjectSettings.set_initial_value(setting, MyoformImporter.DEFAULT_LIMIT)
	ProjectSettings.set_as_basic(setting, true)
	GLTFDocument.register_gltf_document_extension(_importer, true)


func _exit_tree() -> void:
	GLTFDocument.unregister_gltf_document_extension(_importer)
