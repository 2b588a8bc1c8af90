@tool
extends SkeletonModifier3D
## Calls a character after the skeleton's other modifiers, at the time when Godot takes back what is written.

var evaluate: Callable


func _process_modification_with_delta(_delta: float) -> void:
	evaluate.call()
