/*
 * Myoform's C ABI. Generated from ffi/src and ffi/myoform.h.in; do not edit.
 *
 * Part 1 has the calls that most hosts need, and examples/minimal.c uses them. Part 2 has all the rest, by subject.
 * docs/embedding.md is the guide.
 *
 * Errors    A function that can fail returns a myo_status, and myo_last_error() says why. Its outputs are
 *           then untouched, unless the function says otherwise. Nothing unwinds into the caller.
 * Pointers  None may be null unless it says so, except that of an array whose count is 0. The library keeps
 *           none that it is given. Text is UTF-8 and ends in NUL, paths included.
 * Structs   Start one that has `struct_size` with its myo_*_init(&value, sizeof value), also to receive a
 *           result. Later versions only append fields. The other structs never change.
 * Handles   Each myo_*_create has a myo_*_destroy, which accepts null. Any number of threads may use a const
 *           handle at once. A handle keeps alive what it was made from, so destroy them in any order.
 * Geometry  Right-handed, in the rig's own units, and in radians. A quaternion is x, y, z, w. A matrix acts
 *           on column vectors, and `double m[3][4]` is its top three rows, with the translation in m[i][3].
 * Indices   Count from 0. MYO_NONE is no index.
 */

#ifndef MYOFORM_H
#define MYOFORM_H

#include <stddef.h>
#include <stdint.h>

#define MYO_NONE SIZE_MAX
#define MYO_ALL SIZE_MAX

#ifdef __cplusplus
extern "C" {
#endif

/* ==========================================================================================================
 * Part 1: the calls that most hosts need
 * ========================================================================================================== */

/* ---- The types that they use ----------------------------------------------------------------------------- */

/**
 * A character as plain data: nodes, meshes, clips, sliders, IK and levels of detail. myo_rig_create checks how
 * its parts refer to each other, so they may be added in any order.
 *
 * Pointers that it hands out are its own, and last until it is changed or destroyed.
 */
typedef struct myo_scene myo_scene;

/**
 * A scene, checked and packed. It never changes, and all its instances share it.
 */
typedef struct myo_rig myo_rig;

/**
 * One character of a rig. It holds a pose, which stays as it is set, and starts in the stored one.
 *
 * It serves one thread at a time: a call that finds it in use fails with MYO_ERROR_BUSY. Posing and evaluating
 * allocate nothing, except for more obstacles than ever before, and for more threads than myo_rig_reserve was told of.
 */
typedef struct myo_instance myo_instance;

/**
 * Where large meshes and crowds are evaluated. Wherever one is asked for, null means the calling thread with
 * the best instruction set. Results have the same bits on any threads.
 */
typedef struct myo_backend myo_backend;

/**
 * MYO_OK, or one of MYO_ERROR_*. Later versions may add errors.
 */
typedef int32_t myo_status;

/**
 * One of MYO_KIND_*: a list in a scene, and in a rig made from it.
 */
typedef uint32_t myo_kind;

/* Part 2 defines these. */
struct myo_goal;
struct myo_mesh;
struct myo_outputs;
struct myo_transform;

/* ---- Once: load a character ------------------------------------------------------------------------------ */

/**
 * Reads a rig file or any other format that its extension names. FBX needs a library built with it, and one
 * that is built for run time alone reads only rig files.
 *
 * The file can make it read other files, such as textures, only in or under its own folder.
 */
myo_status myo_scene_load(const char *path, struct myo_scene **scene);

/**
 * The index of the first item of this `kind` that has this name, or MYO_ERROR_NOT_FOUND.
 */
myo_status myo_scene_find(const struct myo_scene *scene, myo_kind kind, const char *name, size_t *index);

/**
 * Reads a mesh back.
 */
myo_status myo_scene_get_mesh(const struct myo_scene *scene, size_t index, struct myo_mesh *mesh);

/**
 * Compiles a scene, which may be destroyed afterwards. The rig has the scene's indices.
 *
 * If the scene was loaded from a file, shapes that lack normal deltas get them in the rig, so that a mesh's normals
 * follow its shapes. A scene that the host has described is taken exactly as it is.
 */
myo_status myo_rig_create(const struct myo_scene *scene,
                          struct myo_rig **rig);

/**
 * Creates a character in the rig's stored pose. It holds its pose and its last results, and borrows working memory
 * from the rig. Only if a mesh has a delta mush does it hold its own, with that mesh's vertices.
 */
myo_status myo_instance_create(const struct myo_rig *rig,
                               struct myo_instance **instance);

/* ---- Each frame: pose it, and get its vertices or matrices ----------------------------------------------- */

/**
 * Sets every node, slider and shape weight from a clip at `time`, in seconds. What the clip does not key gets its
 * stored value, so set your own values afterwards. Goals stay.
 */
myo_status myo_instance_sample(struct myo_instance *instance,
                               size_t clip,
                               double time);

/**
 * Sets the local transforms of `count` nodes, from `first` on.
 */
myo_status myo_instance_set_nodes(struct myo_instance *instance,
                                  size_t first,
                                  const struct myo_transform *locals,
                                  size_t count);

/**
 * Sets `count` sliders, from `first` on. They are never clamped.
 */
myo_status myo_instance_set_sliders(struct myo_instance *instance,
                                    size_t first,
                                    const double *values,
                                    size_t count);

/**
 * Sets the goal of one IK handle.
 */
myo_status myo_instance_set_goal(struct myo_instance *instance, size_t handle, const struct myo_goal *goal);

/**
 * Solves the instance's pose and writes each of `outputs`: usually one for each mesh.
 *
 * A pose so extreme that a vertex overflows single precision is an error that leaves outputs partly written.
 */
myo_status myo_instance_evaluate(struct myo_instance *instance,
                                 const struct myo_outputs *outputs,
                                 size_t count,
                                 const struct myo_backend *backend);

/* ---- After a failure ------------------------------------------------------------------------------------- */

/**
 * Why the last call that failed on this thread did. It is never null, and lasts until the next such failure.
 */
const char *myo_last_error(void);

/* ---- At the end ------------------------------------------------------------------------------------------ */

/**
 * Frees the handle, which may be null.
 */
void myo_instance_destroy(struct myo_instance *instance);

/**
 * Releases the rig. Its memory is freed once its last instance is destroyed too.
 */
void myo_rig_destroy(struct myo_rig *rig);

/**
 * Frees the scene. Rigs that were made from it are unaffected.
 */
void myo_scene_destroy(struct myo_scene *scene);

/* ==========================================================================================================
 * Part 2: everything else, by subject
 * ========================================================================================================== */

/* ---- Versions and errors --------------------------------------------------------------------------------- */

/**
 * Changes only if a program built for an earlier version would stop working.
 */
#define MYO_ABI_MAJOR 1

/**
 * Rises when functions, fields or values are added.
 */
#define MYO_ABI_MINOR 2

/**
 * The major and the minor version in one number.
 */
#define MYO_ABI_VERSION ((MYO_ABI_MAJOR * 65536) + MYO_ABI_MINOR)

/**
 * The library's MYO_ABI_VERSION. It serves a header of the same major and no higher minor version.
 */
uint32_t myo_abi_version(void);

/**
 * The release, such as "1.2.3".
 */
const char *myo_version(void);

/**
 * Success.
 */
#define MYO_OK 0

/**
 * An argument or a description cannot be used.
 */
#define MYO_ERROR_ARGUMENT 1

/**
 * A file or a JSON text cannot be read, or a file cannot be written.
 */
#define MYO_ERROR_FILE 2

/**
 * The scene has no such thing.
 */
#define MYO_ERROR_NOT_FOUND 3

/**
 * The instance is in use by another call.
 */
#define MYO_ERROR_BUSY 4

/**
 * A bug in the library. Outputs may be partly written, and an instance that was in use is poisoned.
 */
#define MYO_ERROR_INTERNAL 5

/**
 * The instance met an internal error earlier. Destroy it; its rig is unharmed.
 */
#define MYO_ERROR_POISONED 6

/* ---- Buffers and matrices -------------------------------------------------------------------------------- */

/**
 * Bytes that the library allocated, followed by a NUL that `size` does not count.
 */
typedef struct myo_blob {
  /**
   * The first byte.
   */
  const char *data;
  /**
   * In bytes.
   */
  size_t size;
} myo_blob;

/**
 * Frees the bytes and zeroes `blob`, which may be null or zeroed already.
 */
void myo_blob_free(struct myo_blob *blob);

/**
 * MYO_FLOAT or MYO_DOUBLE.
 */
typedef size_t myo_scalar;

/**
 * Single precision.
 */
#define MYO_FLOAT 0

/**
 * Double precision.
 */
#define MYO_DOUBLE 1

/**
 * Elements of consecutive numbers, such as points, for the library to read. One that is zeroed is absent.
 */
typedef struct myo_input {
  /**
   * The first number, aligned as its type.
   */
  const void *data;
  /**
   * The number of elements.
   */
  size_t count;
  /**
   * Bytes from one element to the next; 0 if they are packed. Maya's points are MYO_DOUBLE at 32.
   */
  size_t stride;
  /**
   * The type of the numbers.
   */
  myo_scalar scalar;
} myo_input;

/**
 * As myo_input, for the library to write. Bytes between the elements are left alone.
 */
typedef struct myo_output {
  /**
   * The first number, aligned as its type.
   */
  void *data;
  /**
   * The number of elements.
   */
  size_t count;
  /**
   * Bytes from one element to the next; 0 if they are packed.
   */
  size_t stride;
  /**
   * The type of the numbers.
   */
  myo_scalar scalar;
} myo_output;

/**
 * One of MYO_LAYOUT_*: the order of the numbers in a buffer of matrices.
 */
typedef uint32_t myo_layout;

/**
 * 12 numbers, with the translation at 3, 7 and 11. With a stride, the 4x4 matrices of Blender and NumPy.
 */
#define MYO_LAYOUT_ROWS_3X4 0

/**
 * 16 numbers, with the translation at 12, 13 and 14, as in Maya, Unreal, Unity, glTF and OpenGL.
 */
#define MYO_LAYOUT_COLUMNS_4X4 1

/**
 * 8 numbers: the rotation and then the dual part, each x, y, z, w. Scale is left out. For output only.
 */
#define MYO_LAYOUT_DUAL_QUATERNION 2

/**
 * Any of MYO_VERTICES_*, joined with `|`.
 */
typedef uint64_t myo_vertex_flags;

/**
 * Linear skinning may move normals and tangents by the blended matrix and leave them at any length, for a shader that
 * normalises them. It is quicker, and their directions are right unless a joint scales unevenly.
 */
#define MYO_VERTICES_QUICK_NORMALS 1

/* ---- Transforms ------------------------------------------------------------------------------------------ */

/**
 * One of MYO_ROTATION_*. Euler orders are named as in Maya, by the axis that turns first, and are Maya's
 * `rotateOrder` plus 1.
 */
typedef uint32_t myo_rotation_form;

/**
 * x, y, z, w, of any length but 0.
 */
#define MYO_ROTATION_QUATERNION 0

/**
 * Angles about x, y and z, making Rz * Ry * Rx.
 */
#define MYO_ROTATION_XYZ 1

/**
 * Angles about x, y and z, making Rx * Rz * Ry.
 */
#define MYO_ROTATION_YZX 2

/**
 * Angles about x, y and z, making Ry * Rx * Rz.
 */
#define MYO_ROTATION_ZXY 3

/**
 * Angles about x, y and z, making Ry * Rz * Rx.
 */
#define MYO_ROTATION_XZY 4

/**
 * Angles about x, y and z, making Rz * Rx * Ry.
 */
#define MYO_ROTATION_YXZ 5

/**
 * Angles about x, y and z, making Rx * Ry * Rz.
 */
#define MYO_ROTATION_ZYX 6

/**
 * One of MYO_MATRIX_*: whether a transform's matrix takes the place of everything else about its node.
 */
typedef uint32_t myo_matrix_use;

/**
 * The matrix is ignored.
 */
#define MYO_MATRIX_UNUSED 0

/**
 * It maps from the node's frame to its parent's.
 */
#define MYO_MATRIX_LOCAL 1

/**
 * It maps from the node's frame to the world.
 */
#define MYO_MATRIX_WORLD 2

/**
 * The part of a node that is posed. Start from one that the library filled, or from a node's defaults.
 */
typedef struct myo_transform {
  /**
   * In the parent's frame.
   */
  double translation[3];
  /**
   * As `rotation_form` says. Angles leave the last number unused.
   */
  double rotation[4];
  /**
   * Along the node's own axes. May be 0 or negative.
   */
  double scale[3];
  /**
   * As `matrix_use` says. It may hold shear.
   */
  double matrix[3][4];
  /**
   * The form of `rotation`. IK writes its result in the same form.
   */
  myo_rotation_form rotation_form;
  /**
   * Whether `matrix` is used. IK does not rotate a node that is given by a matrix.
   */
  myo_matrix_use matrix_use;
} myo_transform;

/* ---- Threads, instruction sets and memory ---------------------------------------------------------------- */

/**
 * One of MYO_SIMD_*.
 */
typedef uint32_t myo_simd;

/**
 * The best that the processor has.
 */
#define MYO_SIMD_BEST 0

/**
 * Plain code, which every processor runs.
 */
#define MYO_SIMD_PORTABLE 1

/**
 * x86-64 with AVX2 and FMA.
 */
#define MYO_SIMD_AVX2 2

/**
 * x86-64 with the AVX-512 of Ice Lake, Zen 4 and later.
 */
#define MYO_SIMD_AVX512 3

/**
 * 64-bit ARM.
 */
#define MYO_SIMD_NEON 4

/**
 * Does the items of a job from `first` up to but not including `end`. It needs 256 KB of stack.
 */
typedef void (*myo_task)(void *job, size_t first, size_t end);

/**
 * A host's scheduler. It calls `task` with `job` on ranges that cover 0 to `count` exactly once, on any
 * threads, and returns when all have returned. It must not throw.
 */
typedef void (*myo_parallel_for)(void *user, size_t count, myo_task task, void *job);

/**
 * How a backend runs.
 */
typedef struct myo_backend_options {
  /**
   * Set by myo_backend_options_init.
   */
  size_t struct_size;
  /**
   * How many threads the backend starts: 0, the default, for one per core, and 1 for none.
   */
  uint32_t threads;
  /**
   * Forces an instruction set, which the processor must have.
   */
  myo_simd simd;
  /**
   * If not null, all threaded work goes through it and the backend starts no thread.
   */
  myo_parallel_for parallel_for;
  /**
   * Passed to `parallel_for`. It must stay valid as long as the backend.
   */
  void *user;
} myo_backend_options;

/**
 * Sets the defaults.
 */
myo_status myo_backend_options_init(struct myo_backend_options *options, size_t size);

/**
 * `options` may be null.
 */
myo_status myo_backend_create(const struct myo_backend_options *options, struct myo_backend **backend);

/**
 * Returns once its threads have ended. Destroy every backend before unloading the library.
 */
void myo_backend_destroy(struct myo_backend *backend);

/**
 * The instruction set in use. `backend` may be null.
 */
myo_status myo_backend_get_simd(const struct myo_backend *backend, myo_simd *simd);

/**
 * Returns `size` bytes at a multiple of `alignment`, which is a power of two. Null ends the process.
 */
typedef void *(*myo_allocate)(void *user, size_t size, size_t alignment);

/**
 * Takes back what myo_allocate returned for this size and alignment.
 */
typedef void (*myo_deallocate)(void *user, void *memory, size_t size, size_t alignment);

/**
 * Makes the library take all its memory from the host, but for the FBX reader's and that of threads' stacks. It must
 * come before every other call, and holds until the library is unloaded. Any thread may call the two functions.
 */
myo_status myo_set_allocator(myo_allocate allocate,
                             myo_deallocate deallocate,
                             void *user);

/* ---- Scenes: files, names, sliders, IK set-ups and retargeting ------------------------------------------- */

/**
 * One of MYO_AXIS_*.
 */
typedef uint32_t myo_axis;

/**
 * The file does not say.
 */
#define MYO_AXIS_UNKNOWN 0

/**
 * Along +x.
 */
#define MYO_AXIS_X 1

/**
 * Along +y.
 */
#define MYO_AXIS_Y 2

/**
 * Along +z.
 */
#define MYO_AXIS_Z 3

/**
 * Along -x.
 */
#define MYO_AXIS_NEGATIVE_X 4

/**
 * Along -y.
 */
#define MYO_AXIS_NEGATIVE_Y 5

/**
 * Along -z.
 */
#define MYO_AXIS_NEGATIVE_Z 6

/**
 * Creates an empty scene.
 */
myo_status myo_scene_create(struct myo_scene **scene);

/**
 * Warnings about the files and the JSON that the scene was read from: one line each, or "".
 */
myo_status myo_scene_get_warnings(const struct myo_scene *scene, const char **text);

/**
 * Records the length of one unit, or 0 for unknown, and the direction away from the ground. Nothing is converted.
 */
myo_status myo_scene_set_space(struct myo_scene *scene,
                               double metres_per_unit,
                               myo_axis up);

/**
 * The unit and the up axis, as the file or myo_scene_set_space gave them.
 */
myo_status myo_scene_get_space(const struct myo_scene *scene, double *metres_per_unit, myo_axis *up);

/**
 * As myo_scene_load, but the file may also name files in or under any of `count` folders.
 */
myo_status myo_scene_load_allowing(const char *path,
                                   const char *const *folders,
                                   size_t count,
                                   struct myo_scene **scene);

/**
 * Reads the bytes of a file, and opens none. `name`, such as "hero.myo", gives the format and appears in messages.
 */
myo_status myo_scene_load_memory(const void *data,
                                 size_t size,
                                 const char *name,
                                 struct myo_scene **scene);

/**
 * Writes a rig file, whole or not at all. `path` must end in ".myo", and the scene must make a valid rig.
 */
myo_status myo_scene_save(const struct myo_scene *scene, const char *path);

/**
 * The bytes that myo_scene_save would write. Free them with myo_blob_free.
 */
myo_status myo_scene_save_memory(const struct myo_scene *scene, struct myo_blob *bytes);

/**
 * Writes one mesh with the simplex definition as Blur's container, whole or not at all. `path` must end in ".smpx".
 */
myo_status myo_scene_save_smpx(const struct myo_scene *scene,
                               size_t mesh,
                               const char *path);

/**
 * How a motion is retargeted: a sum of the following.
 */
typedef uint32_t myo_retarget_flags;

/**
 * A humanoid's feet are planted, and its limbs are kept out of its body and the floor.
 */
#define MYO_RETARGET_CLEAN 1

/**
 * The first frame is a part of the motion. Without this or the next, it is left out if it is a calibration pose.
 */
#define MYO_RETARGET_KEEP_FIRST_FRAME 2

/**
 * The first frame is left out.
 */
#define MYO_RETARGET_DROP_FIRST_FRAME 4

/**
 * The scene's humanoid, as JSON: what it was recognised by, its rest pose, its up direction, and the node of each
 * part. It is `null` if there is none. Free it with myo_blob_free.
 */
myo_status myo_scene_recognise(const struct myo_scene *scene,
                               struct myo_blob *json);

/**
 * Appends to `scene` a clip of `motion`, fitted to its own skeleton. `map` is JSON that overrides the matching of
 * joints, or null.
 *
 * `report` gets JSON with the map, the clean-up's figures and notes for the user. Free it with myo_blob_free.
 */
myo_status myo_scene_retarget(struct myo_scene *scene,
                              const struct myo_scene *motion,
                              size_t clip,
                              const char *map,
                              myo_retarget_flags flags,
                              struct myo_blob *report);

/**
 * Writes clips for an engine or a renderer, whole or not at all. `path` must end in ".glb", ".bvh", ".abc" or ".pc2".
 *
 * `settings` is a JSON object with any of "clip", "frames" (the first and the last), "level" and "no_mesh". With no
 * clip and no frames a GLB gets all clips; otherwise the first is the default. `{"rig": true}`, which goes with no
 * other setting, makes a GLB that also carries the whole rig, for myo_scene_load to read back.
 *
 * `notes` may be null. It gets a JSON list of what the file lacks. Free it with myo_blob_free.
 */
myo_status myo_scene_bake(const struct myo_scene *scene,
                          const char *path,
                          const char *settings,
                          struct myo_blob *notes);

/**
 * Adds every clip of `motion` to `scene`, each under a name that no other has. A lone clip is named `name`. `map` and
 * `flags` are as in myo_scene_retarget.
 *
 * `batch` is a JSON object with any of "edit", as in myo_scene_edit_clip; "replace", for a take to replace the clip of
 * its name; and "limits", with any of "foot_slide", "overlap" and "jump".
 *
 * `report` gets a JSON list with each take's name, frames, match, figures, warnings and errors. A take that cannot be
 * fitted or breaks a limit has errors there, and does not fail the call. Free it with myo_blob_free.
 */
myo_status myo_scene_add_motion(struct myo_scene *scene,
                                const struct myo_scene *motion,
                                const char *name,
                                const char *map,
                                myo_retarget_flags flags,
                                const char *batch,
                                struct myo_blob *report);

/**
 * Edits a clip. `edit` is a JSON object with any of "frames" (the first and the last to keep), "from_zero", "mirror",
 * "close_loop", "travel" ("in_place" or "root") and "root" (a node).
 *
 * `notes` may be null. It gets a JSON list of sentences for the user. Free it with myo_blob_free.
 */
myo_status myo_scene_edit_clip(struct myo_scene *scene,
                               size_t clip,
                               const char *edit,
                               struct myo_blob *notes);

/**
 * Renames a clip. Another of that name is an error or, with `replace` 1, gives up its place to this one.
 */
myo_status myo_scene_rename_clip(struct myo_scene *scene,
                                 size_t clip,
                                 const char *new_name,
                                 uint32_t replace);

/**
 * Removes a clip. The later ones move up.
 */
myo_status myo_scene_remove_clip(struct myo_scene *scene, size_t index);

/**
 * Creates a scene with linear skinning and no shapes that deforms like `source`, with up to `joints` more joints and
 * `influences` on each vertex. Its sliders drive those joints.
 *
 * `report` may be null. It gets JSON with the errors, in the scene's units, and notes for the user. Free it with
 * myo_blob_free.
 */
myo_status myo_scene_decompose(const struct myo_scene *source,
                               size_t joints,
                               size_t influences,
                               struct myo_scene **scene,
                               struct myo_blob *report);

/**
 * Gives the scene its sliders, from a simplex definition. They drive the shapes of the same names, on every mesh.
 */
myo_status myo_scene_set_simplex(struct myo_scene *scene,
                                 const char *json);

/**
 * The simplex definition, or MYO_ERROR_NOT_FOUND. Free it with myo_blob_free.
 */
myo_status myo_scene_get_simplex(const struct myo_scene *scene, struct myo_blob *json);

/**
 * Gives the scene its IK set-up. That names nodes, so add those first.
 */
myo_status myo_scene_set_ik(struct myo_scene *scene, const char *json);

/**
 * The IK set-up, which every scene has. Free it with myo_blob_free.
 */
myo_status myo_scene_get_ik(const struct myo_scene *scene, struct myo_blob *json);

/**
 * Gives the scene its drivers, in the format "myoform-drivers-1": twist joints, pose interpolators, sliders that
 * need no definition, and the joints and named outputs that weights drive. They name nodes, so add those first.
 */
myo_status myo_scene_set_drivers(struct myo_scene *scene,
                                 const char *json);

/**
 * The drivers, whose lists may be empty. Free them with myo_blob_free.
 */
myo_status myo_scene_get_drivers(const struct myo_scene *scene, struct myo_blob *json);

/**
 * Joints, and everything else that has a transform.
 */
#define MYO_KIND_NODE 0

/**
 * Meshes.
 */
#define MYO_KIND_MESH 1

/**
 * Clips.
 */
#define MYO_KIND_CLIP 2

/**
 * The inputs of the simplex definition, and then the drivers' own sliders.
 */
#define MYO_KIND_SLIDER 3

/**
 * The outputs of the simplex definition. The first is the rest shape.
 */
#define MYO_KIND_SIMPLEX_SHAPE 4

/**
 * The points that take IK goals. Each has the name of its node.
 */
#define MYO_KIND_HANDLE 5

/**
 * Levels of detail.
 */
#define MYO_KIND_LEVEL 6

/**
 * Pose readers. Each has the name of its slider.
 */
#define MYO_KIND_READER 7

/**
 * The named outputs of the drivers.
 */
#define MYO_KIND_OUTPUT 8

/**
 * Counts the scene's nodes, meshes, clips or other `kind` of item.
 */
myo_status myo_scene_count(const struct myo_scene *scene, myo_kind kind, size_t *count);

/**
 * The name of an item. Names may be empty, and need not be unique.
 */
myo_status myo_scene_get_name(const struct myo_scene *scene, myo_kind kind, size_t index, const char **name);

/**
 * The first shape of a mesh that has this name, or MYO_ERROR_NOT_FOUND.
 */
myo_status myo_scene_find_shape(const struct myo_scene *scene, size_t mesh, const char *name, size_t *index);

/**
 * What myo_scene_propose_ik found.
 */
typedef struct myo_ik_proposal {
  /**
   * Set by myo_ik_proposal_init.
   */
  size_t struct_size;
  /**
   * 1 if a humanoid was recognised. If not, the joints have no limits.
   */
  uint32_t is_humanoid;
  /**
   * 1 if joints carry a surface. If not, there are no spheres and the rest is 0.
   */
  uint32_t has_spheres;
  /**
   * The fraction of the surface that lies within `tolerance` of a sphere, from 0 to 1.
   */
  double coverage;
  /**
   * In the rig's units.
   */
  double tolerance;
} myo_ik_proposal;

/**
 * Sets the defaults.
 */
myo_status myo_ik_proposal_init(struct myo_ik_proposal *proposal, size_t size);

/**
 * Fits collision spheres to the meshes and, for a humanoid, proposes limits and handles. The scene keeps its
 * method, obstacles and any handles that it has. `proposal` may be null.
 */
myo_status myo_scene_propose_ik(struct myo_scene *scene, struct myo_ik_proposal *proposal);

/**
 * Sets how a mesh is shaded, from a JSON object in which every list is optional.
 *
 * "normals" has x, y and z for each corner, for hard edges. "uv_sets" has the sets after the first, and "colour_sets"
 * linear RGBA, each with a value for each corner. "materials" has the index of each face's material, or null.
 */
myo_status myo_scene_set_shading(struct myo_scene *scene,
                                 size_t mesh,
                                 const char *json);

/**
 * A mesh's shading, as myo_scene_set_shading takes it. Free it with myo_blob_free.
 */
myo_status myo_scene_get_shading(const struct myo_scene *scene, size_t mesh, struct myo_blob *json);

/**
 * Gives the scene the materials and textures of a GLB, in their order. They replace all that it has kept of any
 * glTF or FBX file beside the rig.
 */
myo_status myo_scene_set_materials(struct myo_scene *scene,
                                   const void *glb,
                                   size_t size);

/**
 * The scene's materials and textures, as a GLB in which mesh i is a triangle with material i. Free it with
 * myo_blob_free.
 */
myo_status myo_scene_get_materials(const struct myo_scene *scene, struct myo_blob *glb);

/**
 * Appends to `scene` a clip that plays a facial take: the first clip of `take`, such as a CSV file that was loaded.
 * Its first row plays `offset` seconds in. `body` is a clip of `scene` that plays with it and keeps the head, or
 * MYO_NONE.
 *
 * `report` gets JSON: {"played", "turned", "left_over", "notes"}, which are the names of the sliders and shapes that
 * are played, the nodes that are turned, the channels that play nothing, and notes for the user. Free it with
 * myo_blob_free.
 */
myo_status myo_scene_add_take(struct myo_scene *scene,
                              const struct myo_scene *take,
                              size_t body,
                              double offset,
                              struct myo_blob *report);

/**
 * Replaces the tangents of a mesh that has normals and UVs with those of MikkTSpace.
 *
 * A vertex has one tangent, so one that lies on a seam of the UVs and is not split there suits only one side of it.
 * `on_seams`, which may be null, gets their number.
 */
myo_status myo_scene_make_tangents(struct myo_scene *scene,
                                   size_t mesh,
                                   size_t *on_seams);

/**
 * Creates a scene that is `target` with the shapes, sliders and skin weights of `source`. Neither is changed.
 *
 * `options` is null, or a JSON object with any of "carry" ("shapes", "weights" or "both"), "method" ("vertices", "fit"
 * or "follow"), "influences", and "landmarks": pairs of a source vertex and a target vertex, counted mesh after mesh.
 * `landmarks` is null, or the text of a landmarks file, which adds to those.
 *
 * `report` may be null. It gets JSON with the method, what each mesh was given and where its match is poor, and notes
 * and warnings for the user. Free it with myo_blob_free.
 */
myo_status myo_scene_transfer(const struct myo_scene *source,
                              const struct myo_scene *target,
                              const char *options,
                              const char *landmarks,
                              struct myo_scene **scene,
                              struct myo_blob *report);

/* ---- Scenes: nodes and meshes ---------------------------------------------------------------------------- */

/**
 * One of MYO_NODE_*.
 */
typedef uint32_t myo_node_kind;

/**
 * A bone. Only these are turned by IK.
 */
#define MYO_NODE_JOINT 0

/**
 * The tip of a last bone, as in BVH.
 */
#define MYO_NODE_END_SITE 1

/**
 * A group, a prop or the holder of a mesh.
 */
#define MYO_NODE_OTHER 2

/**
 * One of MYO_INHERIT_*: how a parent's scale reaches its child.
 */
typedef uint32_t myo_inherit;

/**
 * The product of the matrices.
 */
#define MYO_INHERIT_FULL 0

/**
 * The parent's own scale is left out: Maya's segment scale compensation.
 */
#define MYO_INHERIT_IGNORE_PARENT_SCALE 1

/**
 * The scales multiply axis by axis, without shear.
 */
#define MYO_INHERIT_COMPONENTWISE 2

/**
 * One node of the tree. By default a joint without a parent that moves nothing. Its local matrix is
 *
 * translation * rotation_offset * rotation_pivot * pre_rotation * rotation * post_rotation
 * / rotation_pivot * scale_offset * scale_pivot * scale / scale_pivot
 */
typedef struct myo_node {
  /**
   * Set by myo_node_init.
   */
  size_t struct_size;
  /**
   * May be null.
   */
  const char *name;
  /**
   * A node, which may come later, or MYO_NONE.
   */
  size_t parent;
  /**
   * What the node is for.
   */
  myo_node_kind kind;
  /**
   * How the parent's scale reaches it.
   */
  myo_inherit inherit;
  /**
   * The stored pose.
   */
  struct myo_transform transform;
  /**
   * Maya's joint orient.
   */
  double pre_rotation[4];
  /**
   * Maya's rotate axis.
   */
  double post_rotation[4];
  /**
   * The point that rotation leaves in place.
   */
  double rotation_pivot[3];
  /**
   * Added after rotating.
   */
  double rotation_offset[3];
  /**
   * The point that scaling leaves in place.
   */
  double scale_pivot[3];
  /**
   * Added after scaling.
   */
  double scale_offset[3];
} myo_node;

/**
 * Sets the defaults.
 */
myo_status myo_node_init(struct myo_node *node, size_t size);

/**
 * Appends nodes. Like everything that is added, they are copied, and are numbered in the order of adding.
 */
myo_status myo_scene_add_nodes(struct myo_scene *scene, const struct myo_node *nodes, size_t count);

/**
 * Reads a node back.
 */
myo_status myo_scene_get_node(const struct myo_scene *scene, size_t index, struct myo_node *node);

/**
 * A surface. Only its points are required; vertices keep this order and count.
 */
typedef struct myo_mesh {
  /**
   * Set by myo_mesh_init.
   */
  size_t struct_size;
  /**
   * May be null.
   */
  const char *name;
  /**
   * The node that carries the mesh rigidly, or MYO_NONE, the default. A skin takes its place.
   */
  size_t node;
  /**
   * The number of vertices.
   */
  size_t vertex_count;
  /**
   * x, y and z for each vertex, before any shape or skin.
   */
  const float *points;
  /**
   * Likewise, or null.
   */
  const float *normals;
  /**
   * For each vertex, the first that is the same point of the surface, split from it along a seam; or null.
   */
  const uint32_t *weld;
  /**
   * The number of polygons.
   */
  size_t face_count;
  /**
   * The number of corners of each, at least 3.
   */
  const uint32_t *face_sizes;
  /**
   * The sum of those.
   */
  size_t corner_count;
  /**
   * The vertex at each corner, face after face, counter-clockwise from outside.
   */
  const uint32_t *corners;
  /**
   * The number of texture coordinates.
   */
  size_t uv_count;
  /**
   * u and v for each, with v pointing up.
   */
  const float *uvs;
  /**
   * The texture coordinate at each corner, if there are any.
   */
  const uint32_t *uv_corners;
  /**
   * Read back only: how many shapes it has.
   */
  size_t shape_count;
  /**
   * Read back only: how many joints its skin has; 0 without one.
   */
  size_t joint_count;
  /**
   * For each vertex that has a normal, x, y, z and then 1 or -1; or null. As in glTF, the bitangent is that sign
   * times cross(normal, tangent).
   */
  const float *tangents;
} myo_mesh;

/**
 * Sets the defaults.
 */
myo_status myo_mesh_init(struct myo_mesh *mesh, size_t size);

/**
 * Appends a mesh.
 */
myo_status myo_scene_add_mesh(struct myo_scene *scene, const struct myo_mesh *mesh);

/* ---- Scenes: shapes, skins and delta mush ---------------------------------------------------------------- */

/**
 * How a mesh differs from its base at one weight of a shape.
 */
typedef struct myo_target {
  /**
   * The weight at which the deltas apply in full: usually 1, and never 0.
   */
  double at_weight;
  /**
   * The number of deltas.
   */
  size_t count;
  /**
   * The vertex of each, in any order. Repeats add up.
   */
  const uint32_t *vertices;
  /**
   * x, y and z for each.
   */
  const float *point_deltas;
  /**
   * Likewise, or null.
   */
  const float *normal_deltas;
} myo_target;

/**
 * A named change to a mesh, driven by one weight.
 */
typedef struct myo_shape {
  /**
   * Set by myo_shape_init.
   */
  size_t struct_size;
  /**
   * The name by which the simplex definition drives it. May be null.
   */
  const char *name;
  /**
   * Its weight in the stored pose.
   */
  double weight;
  /**
   * With more than one, the mesh is piecewise linear in the weight, through the base mesh at 0.
   */
  size_t target_count;
  /**
   * In any order.
   */
  const struct myo_target *targets;
} myo_shape;

/**
 * Sets the defaults.
 */
myo_status myo_shape_init(struct myo_shape *shape, size_t size);

/**
 * Appends shapes to a mesh.
 */
myo_status myo_scene_add_shapes(struct myo_scene *scene,
                                size_t mesh,
                                const struct myo_shape *shapes,
                                size_t count);

/**
 * Reads a shape of a mesh back.
 */
myo_status myo_scene_get_shape(const struct myo_scene *scene,
                               size_t mesh,
                               size_t index,
                               struct myo_shape *shape);

/**
 * One of MYO_SKIN_*.
 */
typedef uint32_t myo_skin_method;

/**
 * The weighted sum of the matrices.
 */
#define MYO_SKIN_LINEAR 0

/**
 * The weighted sum of dual quaternions, which keeps volume.
 */
#define MYO_SKIN_DUAL_QUATERNION 1

/**
 * The two results, mixed per vertex by `dqs_shares`.
 */
#define MYO_SKIN_BLENDED 2

/**
 * One of MYO_CONVENTION_*: whose dual-quaternion skinning to reproduce. They differ under scale, and when joints
 * turn far apart.
 */
typedef uint32_t myo_convention;

/**
 * Maya's.
 */
#define MYO_CONVENTION_MAYA 0

/**
 * Blender's.
 */
#define MYO_CONVENTION_BLENDER 1

/**
 * One joint's influence on a vertex.
 */
typedef struct myo_influence {
  /**
   * An index into the skin's own joints, not the scene's nodes.
   */
  uint32_t joint;
  /**
   * Divided by the sum of the vertex's weights. A vertex without weight stays at rest.
   */
  float weight;
} myo_influence;

/**
 * Any number of influences on each vertex of a mesh.
 */
typedef struct myo_weights {
  /**
   * Set by myo_weights_init.
   */
  size_t struct_size;
  /**
   * The number of the skin's joints, at most 65,535.
   */
  size_t joint_count;
  /**
   * The number of vertices.
   */
  size_t vertex_count;
  /**
   * For each vertex, the index in `influences` after its last influence.
   */
  const size_t *ends;
  /**
   * The last of `ends`.
   */
  size_t influence_count;
  /**
   * Vertex after vertex.
   */
  const struct myo_influence *influences;
  /**
   * For MYO_SKIN_BLENDED, each vertex's weight of dual-quaternion skinning, from 0 to 1; or null for 0.
   */
  const float *dqs_shares;
} myo_weights;

/**
 * Sets the defaults.
 */
myo_status myo_weights_init(struct myo_weights *weights, size_t size);

/**
 * How a skin deforms.
 */
typedef struct myo_skin_options {
  /**
   * Set by myo_skin_options_init.
   */
  size_t struct_size;
  /**
   * Linear by default.
   */
  myo_skin_method method;
  /**
   * Maya's by default.
   */
  myo_convention convention;
  /**
   * Blends from the input at 0 to the skinned mesh at 1, the default.
   */
  double envelope;
} myo_skin_options;

/**
 * Sets the defaults.
 */
myo_status myo_skin_options_init(struct myo_skin_options *options, size_t size);

/**
 * A node that a skin is bound to.
 */
typedef struct myo_skin_joint {
  /**
   * The node.
   */
  size_t node;
  /**
   * From the mesh's points to the node's frame, at the time of binding.
   */
  double inverse_bind[3][4];
} myo_skin_joint;

/**
 * Ties a mesh's weights to the nodes of a scene.
 */
typedef struct myo_binding {
  /**
   * Set by myo_binding_init.
   */
  size_t struct_size;
  /**
   * As many as the weights' `joint_count`.
   */
  const struct myo_skin_joint *joints;
  /**
   * A node that moves the skinned result, as a mesh's own node does in Maya; or MYO_NONE, the default.
   */
  size_t placement_node;
  /**
   * From the world to that node's frame, at the time of binding.
   */
  double placement_inverse_bind[3][4];
} myo_binding;

/**
 * Sets the defaults.
 */
myo_status myo_binding_init(struct myo_binding *binding, size_t size);

/**
 * Skins a mesh, in the place of any skin or node that carried it. `options` may be null.
 */
myo_status myo_scene_set_skin(struct myo_scene *scene,
                              size_t mesh,
                              const struct myo_weights *weights,
                              const struct myo_binding *binding,
                              const struct myo_skin_options *options);

/**
 * Reads a mesh's skin back, or gives MYO_ERROR_NOT_FOUND. Each of the three results may be null.
 */
myo_status myo_scene_get_skin(const struct myo_scene *scene,
                              size_t mesh,
                              struct myo_weights *weights,
                              struct myo_binding *binding,
                              struct myo_skin_options *options);

/**
 * Delta mush, which smooths a skinned mesh and puts its detail back.
 */
typedef struct myo_mush_options {
  /**
   * Set by myo_mush_options_init.
   */
  size_t struct_size;
  /**
   * The number of smoothing iterations, each of which reaches one edge further: 10 by default, and at most 200.
   */
  size_t iterations;
  /**
   * How far an iteration moves a vertex towards the mean of its neighbours, from 0 to 1; 0.5 by default.
   */
  double strength;
  /**
   * The number of vertices, or 0 for the whole effect everywhere.
   */
  size_t mask_count;
  /**
   * For each vertex, how much of the mush it gets: 0 leaves it exactly as it came, and 1 is the whole effect.
   */
  const float *mask;
} myo_mush_options;

/**
 * Sets the defaults.
 */
myo_status myo_mush_options_init(struct myo_mush_options *options, size_t size);

/**
 * Gives a mesh a delta mush, which runs after its skin. Null `options` remove it.
 */
myo_status myo_scene_set_mush(struct myo_scene *scene, size_t mesh, const struct myo_mush_options *options);

/**
 * Reads a mesh's mush back, or gives MYO_ERROR_NOT_FOUND.
 */
myo_status myo_scene_get_mush(const struct myo_scene *scene, size_t mesh, struct myo_mush_options *mush);

/* ---- Scenes: clips, levels of detail and pose readers ---------------------------------------------------- */

/**
 * One of MYO_KEYED_*: what a channel sets.
 */
typedef uint32_t myo_keyed;

/**
 * A node's translation: 3 numbers.
 */
#define MYO_KEYED_TRANSLATION 0

/**
 * A node's scale: 3 numbers.
 */
#define MYO_KEYED_SCALE 1

/**
 * A node's rotation: 4 numbers. Linear keys take the shorter arc.
 */
#define MYO_KEYED_QUATERNION 2

/**
 * The Euler angles of a node that has them: 3 numbers. Linear keys are joined as rotations.
 */
#define MYO_KEYED_ANGLES 3

/**
 * Axis `first` of a node's translation.
 */
#define MYO_KEYED_TRANSLATION_AXIS 4

/**
 * Axis `first` of a node's Euler angles.
 */
#define MYO_KEYED_ANGLE_AXIS 5

/**
 * Axis `first` of a node's scale.
 */
#define MYO_KEYED_SCALE_AXIS 6

/**
 * The weights of `count` shapes of a mesh, from `first` on.
 */
#define MYO_KEYED_SHAPES 7

/**
 * A slider.
 */
#define MYO_KEYED_SLIDER 8

/**
 * A node's local matrix, which may hold shear: 12 numbers, row by row. Keys are joined number by number.
 */
#define MYO_KEYED_MATRIX 9

/**
 * One of MYO_KEYS_*: how keys are joined.
 */
typedef uint32_t myo_interpolation;

/**
 * Each holds until the next.
 */
#define MYO_KEYS_STEP 0

/**
 * By straight lines.
 */
#define MYO_KEYS_LINEAR 1

/**
 * By Hermite splines. A key has three groups of numbers: the arriving slope per second, the value, and the
 * leaving slope.
 */
#define MYO_KEYS_CUBIC 2

/**
 * The keys of one value.
 */
typedef struct myo_channel {
  /**
   * What it sets.
   */
  myo_keyed keyed;
  /**
   * How its keys are joined.
   */
  myo_interpolation interpolation;
  /**
   * The node, the mesh or the slider.
   */
  size_t index;
  /**
   * The axis or the first shape, where `keyed` asks for one.
   */
  size_t first;
  /**
   * The number of shapes, for MYO_KEYED_SHAPES.
   */
  size_t count;
  /**
   * At least 1.
   */
  size_t key_count;
  /**
   * Seconds for each key, never falling; or null for a key on each frame from the clip's start.
   */
  const double *times;
  /**
   * The numbers of all keys together.
   */
  size_t value_count;
  /**
   * Key after key.
   */
  const float *values;
} myo_channel;

/**
 * An animation. Outside its keys a channel holds still.
 */
typedef struct myo_clip {
  /**
   * Set by myo_clip_init.
   */
  size_t struct_size;
  /**
   * May be null.
   */
  const char *name;
  /**
   * In seconds.
   */
  double start;
  /**
   * In seconds.
   */
  double end;
  /**
   * Seconds per frame; 0 if the clip states none, and then frames are a thirtieth of a second.
   */
  double frame_time;
  /**
   * The number of channels.
   */
  size_t channel_count;
  /**
   * Applied in order.
   */
  const struct myo_channel *channels;
} myo_clip;

/**
 * Sets the defaults.
 */
myo_status myo_clip_init(struct myo_clip *clip, size_t size);

/**
 * Appends a clip.
 */
myo_status myo_scene_add_clip(struct myo_scene *scene, const struct myo_clip *clip);

/**
 * Reads a clip back.
 */
myo_status myo_scene_get_clip(const struct myo_scene *scene, size_t index, struct myo_clip *clip);

/**
 * Any of MYO_STAGE_*, joined by |.
 */
typedef uint64_t myo_stages;

/**
 * Without it, goals are ignored.
 */
#define MYO_STAGE_IK 1

/**
 * Without it, no node is posed.
 */
#define MYO_STAGE_FK 2

/**
 * Without it, sliders are ignored.
 */
#define MYO_STAGE_SIMPLEX 4

/**
 * Without it, every shape's weight is 0.
 */
#define MYO_STAGE_SHAPES 8

/**
 * Without it, vertices are not skinned.
 */
#define MYO_STAGE_SKIN 16

/**
 * Without it, or without the skin, meshes are not mushed.
 */
#define MYO_STAGE_MUSH 32

/**
 * A level of detail: the parts of a rig that are worth evaluating at some distance. A scene holds up to 32.
 */
typedef struct myo_level {
  /**
   * Set by myo_level_init.
   */
  size_t struct_size;
  /**
   * May be null.
   */
  const char *name;
  /**
   * The number of entries in the next field, or MYO_ALL, the default, to keep all.
   */
  size_t mesh_count;
  /**
   * The meshes that are deformed. The points and normals of the others are not written.
   */
  const size_t *meshes;
  /**
   * The number of entries in the next field, or MYO_ALL, the default, to keep all.
   */
  size_t node_count;
  /**
   * The nodes that are posed, with their ancestors and, if IK runs, its handles. Each of the others follows its
   * parent rigidly, as in the stored pose.
   */
  const size_t *nodes;
  /**
   * The number of entries in the next field, or MYO_ALL, the default, to keep all.
   */
  size_t shape_count;
  /**
   * The shapes that get a weight, by name, on those meshes and in the simplex definition. The others get 0.
   */
  const char *const *shapes;
  /**
   * The stages that do not run.
   */
  myo_stages skipped;
} myo_level;

/**
 * Sets the defaults.
 */
myo_status myo_level_init(struct myo_level *level, size_t size);

/**
 * Appends a level of detail.
 */
myo_status myo_scene_add_level(struct myo_scene *scene, const struct myo_level *level);

/**
 * Reads a level of detail back.
 */
myo_status myo_scene_get_level(const struct myo_scene *scene, size_t index, struct myo_level *level);

/**
 * Removes a level of detail. The later ones move up.
 */
myo_status myo_scene_remove_level(struct myo_scene *scene, size_t index);

/**
 * One of MYO_READ_*. A rotation is a twist about the bone, and then a swing of the bone.
 */
typedef uint64_t myo_read_part;

/**
 * How far the bone has swung in the target's direction.
 */
#define MYO_READ_SWING 0

/**
 * How far the joint has turned about the bone.
 */
#define MYO_READ_TWIST 1

/**
 * Drives a slider from a joint's final matrix, so constraints and IK count and no Euler angle can flip.
 */
typedef struct myo_reader {
  /**
   * Set by myo_reader_init.
   */
  size_t struct_size;
  /**
   * The name of the slider that its value is added to. myo_reader_read needs none.
   */
  const char *slider;
  /**
   * The joint that is read.
   */
  size_t node;
  /**
   * The node that it is measured against, or MYO_NONE, the default, for the world.
   */
  size_t reference;
  /**
   * Which part of the rotation counts.
   */
  myo_read_part part;
  /**
   * Along the bone, in the joint's frame; x by default.
   */
  double axis[3];
  /**
   * The myo_relative_rotation at which it reads 0.
   */
  double rest[4];
  /**
   * The myo_relative_rotation at which it reads 1.
   */
  double target[4];
  /**
   * The least and the greatest value that it gives; 0 and 1 by default.
   */
  double range[2];
} myo_reader;

/**
 * Sets the defaults.
 */
myo_status myo_reader_init(struct myo_reader *reader, size_t size);

/**
 * The rotation of a joint in the frame of a reference joint, from their world matrices, which may scale and
 * shear. Each matrix is 12 numbers in MYO_LAYOUT_ROWS_3X4, and `rotation` gets 4.
 */
myo_status myo_relative_rotation(const double *joint, const double *reference, double *rotation);

/**
 * A reader's value for the host's own world matrices, given as to myo_relative_rotation. Its nodes are ignored.
 */
myo_status myo_reader_read(const struct myo_reader *reader,
                           const double *joint,
                           const double *reference,
                           double *value);

/**
 * Appends a pose reader.
 */
myo_status myo_scene_add_reader(struct myo_scene *scene, const struct myo_reader *reader);

/**
 * Reads a pose reader back.
 */
myo_status myo_scene_get_reader(const struct myo_scene *scene, size_t index, struct myo_reader *reader);

/**
 * Removes a pose reader. The later ones move up.
 */
myo_status myo_scene_remove_reader(struct myo_scene *scene, size_t index);

/* ---- IK: goals, obstacles and outcomes ------------------------------------------------------------------- */

/**
 * Any of MYO_GOAL_*, joined by |.
 */
typedef uint32_t myo_goal_parts;

/**
 * The handle goes to `position`.
 */
#define MYO_GOAL_POSITION 1

/**
 * The handle's node turns to `orientation`.
 */
#define MYO_GOAL_ORIENTATION 2

/**
 * The elbow or knee faces `pole`.
 */
#define MYO_GOAL_POLE 4

/**
 * Where a handle should be, in the world.
 */
typedef struct myo_goal {
  /**
   * Set by myo_goal_init.
   */
  size_t struct_size;
  /**
   * What is asked for; by default nothing.
   */
  myo_goal_parts parts;
  /**
   * A goal gives way to those of higher priority.
   */
  int32_t priority;
  /**
   * With MYO_GOAL_POSITION.
   */
  double position[3];
  /**
   * With MYO_GOAL_ORIENTATION.
   */
  double orientation[4];
  /**
   * With MYO_GOAL_POLE.
   */
  double pole[3];
  /**
   * Its weight relative to other goals of the same priority; 1 by default.
   */
  double weight;
  /**
   * From 0, exactly as if there were no goal, to 1, the default.
   */
  double blend;
} myo_goal;

/**
 * Sets the defaults.
 */
myo_status myo_goal_init(struct myo_goal *goal, size_t size);

/**
 * One of MYO_OBSTACLE_*.
 */
typedef uint64_t myo_obstacle_kind;

/**
 * A ball of radius `size` about `a`.
 */
#define MYO_OBSTACLE_SPHERE 0

/**
 * Everything within `size` of the segment from `a` to `b`.
 */
#define MYO_OBSTACLE_CAPSULE 1

/**
 * Everything below the plane that lies `size` from the origin along the direction `a`.
 */
#define MYO_OBSTACLE_FLOOR 2

/**
 * Something in the world that the body's spheres stay out of.
 */
typedef struct myo_obstacle {
  /**
   * What the other fields mean.
   */
  myo_obstacle_kind kind;
  /**
   * The centre, one end, or up.
   */
  double a[3];
  /**
   * A capsule's other end.
   */
  double b[3];
  /**
   * The radius or the height.
   */
  double size;
} myo_obstacle;

/**
 * One of MYO_IK_*: how the constrained method searches.
 */
typedef uint32_t myo_ik_mode;

/**
 * For a single pose: restarts until the goals are met. Nearby goals may give distant poses.
 */
#define MYO_IK_COLD 0

/**
 * As cold, but goes on to find a pose nearer to the input.
 */
#define MYO_IK_QUALITY 1

/**
 * For frames in order: moves as little as it can from the previous frame's pose.
 */
#define MYO_IK_TRACKING 2

/**
 * For frames in any order: has no history, and would rather fall short than jump.
 */
#define MYO_IK_LIVE 3

/**
 * The inputs of IK, beside the pose.
 */
typedef struct myo_ik_request {
  /**
   * Set by myo_ik_request_init.
   */
  size_t struct_size;
  /**
   * Cold by default.
   */
  myo_ik_mode mode;
  /**
   * 1 to restore limits and clear overlaps even when no goal is active.
   */
  uint32_t push_out;
  /**
   * The number of handles, or 0.
   */
  size_t goal_count;
  /**
   * One for each handle.
   */
  const struct myo_goal *goals;
  /**
   * The number of obstacles to add to those of the set-up.
   */
  size_t obstacle_count;
  /**
   * The added obstacles. Their indices follow those of the set-up.
   */
  const struct myo_obstacle *obstacles;
  /**
   * For tracking, every node of the previous frame's result; or null to solve this frame cold.
   */
  const struct myo_transform *previous;
  /**
   * Every node of the input that it was made from, so that animation passes without lag; or null if unchanged.
   */
  const struct myo_transform *previous_input;
  /**
   * The `residual` of that result.
   */
  double previous_residual;
} myo_ik_request;

/**
 * Sets the defaults.
 */
myo_status myo_ik_request_init(struct myo_ik_request *request, size_t size);

/**
 * One of MYO_GOALS_*: how a solve ended.
 */
typedef uint32_t myo_ik_status;

/**
 * Every active goal is met.
 */
#define MYO_GOALS_REACHED 0

/**
 * A goal is missed. The pose is valid, unless a level of detail skipped IK.
 */
#define MYO_GOALS_SHORT 1

/**
 * The input pose overlaps and could not be freed, or a partial blend left some of its overlap.
 */
#define MYO_GOALS_OVERLAPPING 2

/**
 * What a solve achieved.
 */
typedef struct myo_ik_outcome {
  /**
   * Set by myo_ik_outcome_init.
   */
  size_t struct_size;
  /**
   * How it ended.
   */
  myo_ik_status status;
  /**
   * The number of iterations, each of which linearises the problem once.
   */
  uint32_t steps;
  /**
   * The largest distance from a handle to its goal; DBL_MAX if IK was skipped or the distance overflows.
   */
  double residual;
  /**
   * If it overlaps, the node of one sphere of the deepest pair; otherwise MYO_NONE.
   */
  size_t node;
  /**
   * The node of the other sphere, or MYO_NONE.
   */
  size_t other_node;
  /**
   * The obstacle that the sphere is in, if `other_node` is MYO_NONE.
   */
  size_t obstacle;
  /**
   * How deep that overlap is.
   */
  double depth;
} myo_ik_outcome;

/**
 * Sets the defaults.
 */
myo_status myo_ik_outcome_init(struct myo_ik_outcome *outcome, size_t size);

/**
 * How far one handle ended from its goal. 0 in what the goal does not ask for.
 */
typedef struct myo_residual {
  /**
   * From the goal's position.
   */
  double distance;
  /**
   * From the goal's orientation.
   */
  double angle;
} myo_residual;

/* ---- Rigs and instances: posing, outputs and crowds ------------------------------------------------------ */

/**
 * Makes the working memory for this many threads to use the rig and its instances at once. The rig starts with enough
 * for one, and otherwise makes more during the first call that finds none free.
 */
myo_status myo_rig_reserve(const struct myo_rig *rig,
                           size_t threads);

/**
 * Warnings about a rig that evaluates, but probably not as its author meant: one line each, or "". The text lasts as
 * long as `rig`.
 */
myo_status myo_rig_get_warnings(const struct myo_rig *rig,
                                const char **text);

/**
 * Goes back to the stored pose of the whole rig, with no goals and no history.
 */
myo_status myo_instance_reset(struct myo_instance *instance);

/**
 * Switches to a level of detail, or with MYO_NONE to the whole rig. Do it before sampling a clip.
 */
myo_status myo_instance_set_level(struct myo_instance *instance, size_t level);

/**
 * Sets the weights of `count` shapes of a mesh, from `first` on. What the sliders produce is added to them.
 */
myo_status myo_instance_set_shape_weights(struct myo_instance *instance,
                                          size_t mesh,
                                          size_t first,
                                          const double *weights,
                                          size_t count);

/**
 * Skins a mesh of this instance with another method, convention or envelope, without compiling the rig again. Null
 * `options` go back to the mesh's own. A mesh without a skin ignores them.
 */
myo_status myo_instance_set_skin_options(struct myo_instance *instance,
                                         size_t mesh,
                                         const struct myo_skin_options *options);

/**
 * Sets the mode and the obstacles, and the goals if the request has any.
 *
 * While tracking, each evaluation becomes the next one's previous frame, so `previous` can stay null. Any other
 * mode forgets that history.
 */
myo_status myo_instance_set_ik(struct myo_instance *instance,
                               const struct myo_ik_request *request);

/**
 * What to write for one mesh of an instance. Every buffer is optional, and only what is asked for is computed:
 * without `points`, evaluation stops before the vertices.
 */
typedef struct myo_outputs {
  /**
   * Set by myo_outputs_init.
   */
  size_t struct_size;
  /**
   * The mesh; 0 by default. MYO_NONE for a rig's sliders and nodes alone.
   */
  size_t mesh;
  /**
   * The vertex that `points` and `normals` start at. They may hold any range of the mesh.
   */
  size_t first_vertex;
  /**
   * Deformed positions, in the world. Untouched at a level of detail that leaves the mesh out.
   */
  struct myo_output points;
  /**
   * Unit normals, with `points`, of a mesh that has them.
   */
  struct myo_output normals;
  /**
   * One number for each shape of the mesh; with MYO_NONE, of the simplex definition, whose rest shape gets 0.
   */
  struct myo_output shape_weights;
  /**
   * If not null, `shape_weights` may have any count. It gets the weights of greatest magnitude, greatest first,
   * and this array of the same count gets their shapes. Both are padded with 0.
   */
  uint32_t *shape_indices;
  /**
   * For each joint of the mesh's skin, the matrix from the mesh's points to the world.
   */
  struct myo_output skin_matrices;
  /**
   * If not null, the host's own joints in its own order, one for each of `skin_matrices`, instead of the skin's.
   */
  const struct myo_skin_joint *skin_joints;
  /**
   * For each node, the matrix from its frame to the world.
   */
  struct myo_output world_matrices;
  /**
   * The layout of `skin_matrices`.
   */
  myo_layout skin_layout;
  /**
   * The layout of `world_matrices`.
   */
  myo_layout world_layout;
  /**
   * Unit tangents, with `normals`, of a mesh that has them: three numbers each. The bitangent's sign is the mesh's
   * own, or its opposite where a joint mirrors.
   */
  struct myo_output tangents;
  /**
   * None by default.
   */
  myo_vertex_flags vertex_flags;
} myo_outputs;

/**
 * Sets the defaults.
 */
myo_status myo_outputs_init(struct myo_outputs *outputs, size_t size);

/**
 * Writes more outputs of the last evaluation, without solving again.
 */
myo_status myo_instance_write(struct myo_instance *instance,
                              const struct myo_outputs *outputs,
                              size_t count,
                              const struct myo_backend *backend);

/**
 * Evaluates many instances, of any rigs, each whole on one of the backend's threads. `outputs` has
 * `outputs_each` entries for the first instance, then as many for the second, and so on; no two may overlap.
 *
 * Every argument is checked before anything is written. If an instance fails after that, the others are still
 * evaluated, and the error is that of the earliest in the list.
 */
myo_status myo_crowd_evaluate(struct myo_instance *const *instances,
                              size_t count,
                              const struct myo_outputs *outputs,
                              size_t outputs_each,
                              const struct myo_backend *backend);

/**
 * The local transforms of `count` nodes from `first` on, as the last evaluation left them after IK and the
 * drivers.
 */
myo_status myo_instance_get_nodes(struct myo_instance *instance,
                                  size_t first,
                                  struct myo_transform *locals,
                                  size_t count);

/**
 * How near the last evaluation came to its goals. `outcome` may be null, and `residual_count` is the number of
 * handles or 0.
 */
myo_status myo_instance_get_ik_outcome(struct myo_instance *instance,
                                       struct myo_ik_outcome *outcome,
                                       struct myo_residual *residuals,
                                       size_t residual_count);

/**
 * The values of `count` sliders from `first` on in the last evaluation, with what the pose readers and
 * interpolators added.
 */
myo_status myo_instance_get_sliders(struct myo_instance *instance,
                                    size_t first,
                                    double *values,
                                    size_t count);

/**
 * The values of `count` named outputs from `first` on in the last evaluation. MYO_KIND_OUTPUT has their names.
 */
myo_status myo_instance_get_named_outputs(struct myo_instance *instance,
                                          size_t first,
                                          double *values,
                                          size_t count);

/* ---- Playing in a game: animations, blending, root motion, look-at and two-bone IK ----------------------- */

/**
 * A clip, compiled to floats for one rig. It never changes, and any number of characters and threads may play it.
 */
typedef struct myo_animation myo_animation;

/**
 * Any of MYO_ROOT_*, joined with `|`: what is taken out of a clip, for myo_layers_advance to return.
 */
typedef uint32_t myo_root_motion;

/**
 * The root's movement along the ground. It then stays above its stored place.
 */
#define MYO_ROOT_TRAVEL 1

/**
 * Its rise and fall from the clip's first frame.
 */
#define MYO_ROOT_HEIGHT 2

/**
 * Its turning about the up axis from the first frame, smoothed so that the sway of a step stays in the pose.
 */
#define MYO_ROOT_HEADING 4

/**
 * One of MYO_REFERENCE_*: what an additive layer measures an animation from.
 */
typedef uint32_t myo_reference;

/**
 * Its own first frame.
 */
#define MYO_REFERENCE_FIRST_FRAME 0

/**
 * The rig's stored pose.
 */
#define MYO_REFERENCE_STORED_POSE 1

/**
 * How a clip is compiled.
 */
typedef struct myo_animation_options {
  /**
   * Set by myo_animation_options_init.
   */
  size_t struct_size;
  /**
   * How far a node, or the skin that mainly follows it, may be from where the clip has it, in the rig's units. 0,
   * the default, is a millimetre, or about that on a figure whose unit is unknown.
   */
  double tolerance;
  /**
   * The node that root motion is taken from. MYO_NONE, the default, is the topmost that moves and carries
   * the body. A clip without one, such as a blink, has no root motion.
   */
  size_t root;
  /**
   * None by default. It needs a rig that knows its up axis.
   */
  myo_root_motion root_motion;
  /**
   * The first frame by default.
   */
  myo_reference reference;
} myo_animation_options;

/**
 * Sets the defaults.
 */
myo_status myo_animation_options_init(struct myo_animation_options *options, size_t size);

/**
 * Compiles a clip of `scene` for `rig`. Nodes, sliders and shapes are matched by name, so the scene may be the rig's
 * own or any with the same skeleton, such as a rig file of clips alone. `options` may be null.
 */
myo_status myo_animation_create(const struct myo_rig *rig,
                                const struct myo_scene *scene,
                                size_t clip,
                                const struct myo_animation_options *options,
                                struct myo_animation **animation);

/**
 * Frees the handle, which may be null.
 */
void myo_animation_destroy(struct myo_animation *animation);

/**
 * What compiling made of a clip.
 */
typedef struct myo_animation_info {
  /**
   * Set by myo_animation_info_init.
   */
  size_t struct_size;
  /**
   * In seconds.
   */
  double duration;
  /**
   * The largest distance that was found between it and the clip, in the sense of the tolerance.
   */
  double error;
  /**
   * The number of poses that it keeps.
   */
  size_t key_count;
  /**
   * The memory that they take.
   */
  size_t bytes;
  /**
   * The node whose motion was taken out, or MYO_NONE.
   */
  size_t root;
  /**
   * What was left out or looks wrong: one line each, or "". It lasts as long as the animation.
   */
  const char *warnings;
} myo_animation_info;

/**
 * Sets the defaults.
 */
myo_status myo_animation_info_init(struct myo_animation_info *info, size_t size);

/**
 * Fills `info`.
 */
myo_status myo_animation_get_info(const struct myo_animation *animation, struct myo_animation_info *info);

/**
 * A weight from 0 to 1 for each part of one rig's poses. It never changes.
 */
typedef struct myo_mask myo_mask;

/**
 * `nodes` has a weight for every node. `sliders` has one for every slider, or none for all 0. `shapes` is the weight
 * of all the shapes that clips key directly.
 */
myo_status myo_mask_create(const struct myo_rig *rig,
                           const float *nodes,
                           size_t node_count,
                           const float *sliders,
                           size_t slider_count,
                           float shapes,
                           struct myo_mask **mask);

/**
 * Frees the handle, which may be null.
 */
void myo_mask_destroy(struct myo_mask *mask);

/**
 * Any of MYO_LAYER_*, joined with `|`.
 *
 * Layers that neither override nor add are mixed first, into their weighted mean. Where their weights add up to less
 * than 1, the base pose has the rest. The other layers are then applied in their order.
 */
typedef uint32_t myo_layer_flags;

/**
 * Its time wraps around. Otherwise it holds still beyond its ends.
 */
#define MYO_LAYER_LOOP 1

/**
 * myo_layers_advance keeps it at the same fraction of its length as the others that have this flag.
 */
#define MYO_LAYER_IN_PHASE 2

/**
 * The pose so far moves towards it by its weight, which is at most 1.
 */
#define MYO_LAYER_OVERRIDE 4

/**
 * Its difference from its reference is added, times its weight.
 */
#define MYO_LAYER_ADD 8

/**
 * One animation in a pose.
 */
typedef struct myo_layer {
  /**
   * What is played.
   */
  const struct myo_animation *animation;
  /**
   * Multiplies the weight, part by part. May be null.
   */
  const struct myo_mask *mask;
  /**
   * In seconds from the animation's start.
   */
  double time;
  /**
   * 0 or more. At 0 the layer costs nothing.
   */
  float weight;
  /**
   * How it plays and blends.
   */
  myo_layer_flags flags;
} myo_layer;

/**
 * How a character moves in one step: it is translated along its own axes, and then turns where it has arrived.
 */
typedef struct myo_motion {
  /**
   * In the character's space before the step.
   */
  double translation[3];
  /**
   * About the up axis, counter-clockwise from above.
   */
  double turn;
} myo_motion;

/**
 * Moves the time of each of one character's layers on by `seconds`, which may be negative. `motion`, which may be
 * null, gets the layers' root motions, blended as their poses are.
 *
 * Layers that are in phase take that of the heaviest among them, and go round in the weighted mean of their durations.
 */
myo_status myo_layers_advance(struct myo_layer *layers,
                              size_t count,
                              double seconds,
                              struct myo_motion *motion);

/**
 * Turns one node the short way, so that a direction of its own points at a target. Several, from the spine up and with
 * rising weights, share the turn.
 */
typedef struct myo_look {
  /**
   * The node that turns.
   */
  size_t node;
  /**
   * Where it looks, in the character's space.
   */
  float target[3];
  /**
   * The direction that it looks in, in its own frame.
   */
  float forward[3];
  /**
   * The point that it looks from, in its own frame.
   */
  float eye[3];
  /**
   * The most that it turns from the blended pose; 0 for no limit.
   */
  float max_angle;
  /**
   * The fraction of that turn that it makes, from 0 to 1.
   */
  float weight;
  /**
   * Must be 0.
   */
  uint32_t flags;
} myo_look;

/**
 * Any of MYO_REACH_*, joined with `|`.
 */
typedef uint64_t myo_reach_flags;

/**
 * The target is an offset from where the blended pose has the end, such as the height of the ground under a foot.
 */
#define MYO_REACH_RELATIVE 1

/**
 * The middle joint bends towards `pole`. Otherwise the limb keeps the plane that the pose gives it.
 */
#define MYO_REACH_POLE 2

/**
 * The end keeps the orientation that the pose gives it, turned by `rotation`. Otherwise it follows the limb.
 */
#define MYO_REACH_ROTATION 4

/**
 * Two-bone IK: turns two joints, so that a third gets as near as it can to a target.
 */
typedef struct myo_reach {
  /**
   * The hip or the shoulder.
   */
  size_t upper;
  /**
   * The knee or the elbow. Twist joints may lie between it and either of the others.
   */
  size_t middle;
  /**
   * The ankle or the wrist.
   */
  size_t end;
  /**
   * Where the end goes, in the character's space.
   */
  float target[3];
  /**
   * A point in the character's space, with MYO_REACH_POLE.
   */
  float pole[3];
  /**
   * A turn in the character's space, with MYO_REACH_ROTATION.
   */
  float rotation[4];
  /**
   * The fraction of the limb's length over which it slows down before it is straight, from 0 to 1.
   */
  float soft;
  /**
   * The fraction of each joint's turn that is made, from 0 to 1.
   */
  float weight;
  /**
   * Which of the above count.
   */
  myo_reach_flags flags;
} myo_reach;

/**
 * A node's transform in its parent's frame, as engines and glTF have it: translation * rotation * scale. Any pivots,
 * joint orient and rotate axis are part of it.
 */
typedef struct myo_local {
  /**
   * Along the parent's axes.
   */
  float translation[3];
  /**
   * A quaternion, of any length but 0.
   */
  float rotation[4];
  /**
   * Along its own axes.
   */
  float scale[3];
} myo_local;

/**
 * What to write for one mesh of a frame. Either buffer may be absent.
 */
typedef struct myo_mesh_outputs {
  /**
   * The mesh.
   */
  size_t mesh;
  /**
   * For each joint of its skin, the matrix from the mesh's points to the character's space.
   */
  struct myo_output skin_matrices;
  /**
   * One number for each of its shapes, as the clips key them. An instance adds those of the sliders.
   */
  struct myo_output shape_weights;
} myo_mesh_outputs;

/**
 * One character in one frame: what poses it, and where the results go. Every part is optional.
 */
typedef struct myo_frame {
  /**
   * Set by myo_frame_init.
   */
  size_t struct_size;
  /**
   * The count of `base` and of `locals`, where they are not null. It must be the rig's.
   */
  size_t node_count;
  /**
   * The host's own pose, for the layers to be blended over; null for the stored one.
   */
  const struct myo_local *base;
  /**
   * The number of layers.
   */
  size_t layer_count;
  /**
   * What is blended.
   */
  const struct myo_layer *layers;
  /**
   * The number of looks.
   */
  size_t look_count;
  /**
   * They follow the blending, in their order.
   */
  const struct myo_look *looks;
  /**
   * The number of reaches.
   */
  size_t reach_count;
  /**
   * They follow the looks, in their order.
   */
  const struct myo_reach *reaches;
  /**
   * If not null, gets the finished pose. It may be `base`.
   */
  struct myo_local *locals;
  /**
   * For each node, the matrix from its frame to the character's space.
   */
  struct myo_output model_matrices;
  /**
   * One number for each slider.
   */
  struct myo_output sliders;
  /**
   * The number of meshes that something is wanted for.
   */
  size_t mesh_count;
  /**
   * What is wanted for them.
   */
  const struct myo_mesh_outputs *meshes;
  /**
   * If not null, an instance of the same rig that takes the nodes, sliders and shape weights as its pose, for
   * myo_instance_evaluate to go on with: the full IK, pose readers, the face and the vertices.
   */
  struct myo_instance *instance;
  /**
   * The layout of `model_matrices`.
   */
  myo_layout model_layout;
  /**
   * The layout of each mesh's `skin_matrices`.
   */
  myo_layout skin_layout;
} myo_frame;

/**
 * Sets the defaults.
 */
myo_status myo_frame_init(struct myo_frame *frame, size_t size);

/**
 * Poses any number of characters of one rig, on the backend's threads. No output may overlap another, or an input of
 * another frame. Nothing is kept between calls, so any number of threads may call it at once.
 *
 * A frame that fails writes nothing. The others are still played, and the error is that of the earliest in the list.
 */
myo_status myo_play(const struct myo_rig *rig,
                    const struct myo_frame *frames,
                    size_t count,
                    const struct myo_backend *backend);

/* ---- Engines that import the rig's GLB themselves -------------------------------------------------------- */

/**
 * Converts between a rig and the nodes and morph targets of its GLB, which have no pivots, joint orients, inherit
 * modes or in-betweens. It never changes.
 */
typedef struct myo_adapter myo_adapter;

/**
 * The transform of one of the rig's nodes, as its GLB and an engine's skeleton have it.
 */
typedef struct myo_gltf_transform {
  /**
   * In the parent's frame.
   */
  float translation[3];
  /**
   * Of any length but 0.
   */
  float rotation[4];
  /**
   * Along its own axes.
   */
  float scale[3];
  /**
   * The scale of the GLB's node that is marked as the "scaleOf" this one. Ignored if there is none.
   */
  float leaf_scale[3];
} myo_gltf_transform;

/**
 * Makes the adapter for the GLB of `scene`, which may be destroyed afterwards.
 */
myo_status myo_adapter_create(const struct myo_scene *scene, struct myo_adapter **adapter);

/**
 * Frees the handle, which may be null.
 */
void myo_adapter_destroy(struct myo_adapter *adapter);

/**
 * Turns the engine's pose into one for myo_instance_set_nodes or myo_ik_solve. Both arrays have every node of the rig.
 */
myo_status myo_adapter_to_rig(const struct myo_adapter *adapter,
                              const struct myo_gltf_transform *nodes,
                              struct myo_transform *locals,
                              size_t count);

/**
 * The inverse of myo_adapter_to_rig. Shear is lost.
 */
myo_status myo_adapter_to_gltf(const struct myo_adapter *adapter,
                               const struct myo_transform *locals,
                               struct myo_gltf_transform *nodes,
                               size_t count);

/**
 * Turns the weights of all of a mesh's shapes into those of all its morph targets in the GLB, which has one for each
 * target of each shape, in their order. The arrays must not overlap.
 */
myo_status myo_adapter_get_target_weights(const struct myo_adapter *adapter,
                                          size_t mesh,
                                          const double *shape_weights,
                                          size_t shape_count,
                                          double *target_weights,
                                          size_t target_count);

/**
 * What a clip gives the rig at `time`, before IK, drivers and combinations. An engine that evaluates the rig keys its
 * own animations with these, since the GLB's have the drivers baked in. MYO_NONE as the clip gives the stored pose.
 *
 * `locals` gets every node, and `values` every slider and then the shape weights of mesh after mesh. It allocates.
 */
myo_status myo_rig_sample(const struct myo_rig *rig,
                          size_t clip,
                          double time,
                          struct myo_transform *locals,
                          size_t count,
                          double *values,
                          size_t value_count);

/**
 * Appends to each mesh a copy of a vertex for each further normal that it has, so that a rig of the scene keeps the
 * hard edges in the normals that it writes. A mesh with faces and no normals gets smooth ones.
 */
myo_status myo_scene_split_hard_edges(struct myo_scene *scene);

/**
 * Finds the vertex of a mesh that each of the engine's `points` copies, however they were split and reordered. They
 * match by rest position, and those in one place by their triangles. A point that is no vertex is an error.
 *
 * `corners` has three indices of points for each triangle, counter-clockwise. `vertices` gets one entry for each point.
 */
myo_status myo_scene_match_vertices(const struct myo_scene *scene,
                                    size_t mesh,
                                    const struct myo_input *points,
                                    const uint32_t *corners,
                                    size_t corner_count,
                                    uint32_t *vertices);

/* ---- Stages alone: forward and inverse kinematics -------------------------------------------------------- */

/**
 * Forward kinematics alone.
 */
typedef struct myo_skeleton myo_skeleton;

/**
 * Checks a tree of nodes. It may have several roots, and parents may follow their children.
 */
myo_status myo_skeleton_create(const struct myo_node *nodes, size_t count, struct myo_skeleton **skeleton);

/**
 * Frees the handle, which may be null.
 */
void myo_skeleton_destroy(struct myo_skeleton *skeleton);

/**
 * Turns a local transform for every node into a world matrix for every node.
 */
myo_status myo_skeleton_forward(const struct myo_skeleton *skeleton,
                                const struct myo_transform *locals,
                                size_t count,
                                const struct myo_output *world_matrices,
                                myo_layout layout);

/**
 * Inverse kinematics alone, by whichever method its set-up names.
 */
typedef struct myo_ik myo_ik;

/**
 * Compiles an IK set-up for a skeleton.
 */
myo_status myo_ik_create(const struct myo_skeleton *skeleton, const char *json, struct myo_ik **ik);

/**
 * Frees the handle, which may be null.
 */
void myo_ik_destroy(struct myo_ik *ik);

/**
 * Turns the joints in `locals`, which has every node, until each handle is as near to its goal as it gets.
 * A goal out of reach is an outcome, not an error. `outcome` may be null, and `residual_count` is the number of
 * handles or 0.
 */
myo_status myo_ik_solve(const struct myo_ik *ik,
                        const struct myo_ik_request *request,
                        struct myo_transform *locals,
                        size_t count,
                        struct myo_ik_outcome *outcome,
                        struct myo_residual *residuals,
                        size_t residual_count);

/**
 * Lists the contacts between spheres, and with the obstacles of `request`, in the pose `locals`. It is meant for
 * display, and allocates.
 *
 * `contacts` gets a JSON list of objects, each with a `node` and either `other_node` or `obstacle`. Free it with
 * myo_blob_free.
 */
myo_status myo_ik_find_contacts(const struct myo_ik *ik,
                                const struct myo_ik_request *request,
                                const struct myo_transform *locals,
                                size_t count,
                                struct myo_blob *contacts);

/**
 * As myo_ik_solve, while a user drags a goal. The `previous` fields of `request` describe the drag's last solve, in
 * every mode, and `previous_goals` are its goals, one for each handle. Leave them null to start a drag. It allocates.
 *
 * No node moves much further than the goals have, and still goals bring the pose to rest. Outside MYO_IK_TRACKING,
 * `is_settled` gets 0 if the pose lags behind that of myo_ik_solve, which the host should then show when the drag ends.
 * While tracking, it gets 0 until solving again would change nothing.
 */
myo_status myo_ik_drag(const struct myo_ik *ik,
                       const struct myo_ik_request *request,
                       const struct myo_goal *previous_goals,
                       struct myo_transform *locals,
                       size_t count,
                       struct myo_ik_outcome *outcome,
                       struct myo_residual *residuals,
                       size_t residual_count,
                       uint32_t *is_settled);

/* ---- Stages alone: hand tracking ------------------------------------------------------------------------- */

/**
 * One of MYO_SIDE_*. Names mark a side by its initial, as a word between underscores.
 */
typedef uint32_t myo_side;

/**
 * Towards +x.
 */
#define MYO_SIDE_LEFT 0

/**
 * Towards -x.
 */
#define MYO_SIDE_RIGHT 1

/**
 * Towards +y.
 */
#define MYO_SIDE_UP 2

/**
 * Towards -y.
 */
#define MYO_SIDE_DOWN 3

/**
 * Towards +z.
 */
#define MYO_SIDE_FRONT 4

/**
 * Towards -z.
 */
#define MYO_SIDE_BACK 5

/**
 * Poses one hand of a skeleton from tracked landmarks. It keeps recent landmarks, to filter out jitter.
 */
typedef struct myo_hand myo_hand;

/**
 * Finds the skeleton's hand of a side, MYO_SIDE_LEFT or MYO_SIDE_RIGHT, or else its only one, by the names of its
 * joints or by its shape. It must have five fingers of three joints.
 */
myo_status myo_hand_create(const struct myo_skeleton *skeleton,
                           myo_side side,
                           struct myo_hand **hand);

/**
 * Frees the handle, which may be null.
 */
void myo_hand_destroy(struct myo_hand *hand);

/**
 * Sets the fingers in `locals`, which has every node. The wrist is rotated from its pose in `locals` by the tracked
 * hand's rotation away from facing the camera with the fingers up, so pass the untracked pose each time.
 *
 * `landmarks` is x, y and z for each of MediaPipe's 21 landmarks, in any unit, with x to the camera's right, y up
 * and z towards the camera. `side` says which of the person's hands they are. `time` is in seconds; if it is not
 * later than in the last call, the filter starts afresh.
 */
myo_status myo_hand_track(const struct myo_hand *hand,
                          const double *landmarks,
                          myo_side side,
                          double time,
                          struct myo_transform *locals,
                          size_t count);

/* ---- Stages alone: shape combinations and deformers ------------------------------------------------------ */

/**
 * One of MYO_SOLVE_*: how plain `min` combos are solved.
 */
typedef uint32_t myo_solve_mode;

/**
 * As the definition says.
 */
#define MYO_SOLVE_AS_STORED 0

/**
 * The smallest slider.
 */
#define MYO_SOLVE_EXACT 1

/**
 * Blur's smoothing.
 */
#define MYO_SOLVE_SMOOTH 2

/**
 * No corners, with any number of sliders.
 */
#define MYO_SOLVE_SOFT 3

/**
 * The combination solver alone: sliders in, shape weights out. For their names, give the same JSON to a scene.
 */
typedef struct myo_simplex myo_simplex;

/**
 * Compiles a simplex definition.
 */
myo_status myo_simplex_create(const char *json, myo_solve_mode mode, struct myo_simplex **simplex);

/**
 * Frees the handle, which may be null.
 */
void myo_simplex_destroy(struct myo_simplex *simplex);

/**
 * The numbers of inputs and outputs. The first output is the rest shape.
 */
myo_status myo_simplex_get_counts(const struct myo_simplex *simplex,
                                  size_t *slider_count,
                                  size_t *shape_count);

/**
 * Warnings about a definition that solves, but probably not as its author meant: one line each, or "". The text
 * lasts as long as `simplex`.
 */
myo_status myo_simplex_get_warnings(const struct myo_simplex *simplex,
                                    const char **text);

/**
 * Turns a value for every slider into a weight for every shape. The two arrays must not overlap.
 */
myo_status myo_simplex_solve(const struct myo_simplex *simplex,
                             const double *sliders,
                             size_t slider_count,
                             double *weights,
                             size_t shape_count);

/**
 * The vertices that a deformer reads and writes: three numbers each, worked on in single precision.
 *
 * An output may be exactly its own input, to deform in place. Otherwise it must share no byte with another
 * buffer, though they may be interleaved. Input is not searched for numbers that are not finite: such a vertex
 * comes out that way, and the others are unaffected.
 */
typedef struct myo_vertices {
  /**
   * Set by myo_vertices_init.
   */
  size_t struct_size;
  /**
   * The index in the mesh of the buffers' first vertex. The buffers may hold any range of the mesh, on any thread,
   * and a vertex's result is bit-identical whichever range it is in.
   */
  size_t first_vertex;
  /**
   * The input positions.
   */
  struct myo_input points;
  /**
   * The output positions.
   */
  struct myo_output deformed_points;
  /**
   * The input unit normals. Optional.
   */
  struct myo_input normals;
  /**
   * The output unit normals, if there are `normals`.
   */
  struct myo_output deformed_normals;
  /**
   * The input unit tangents, beside `normals`. Optional. A fourth number, the bitangent's sign, is not touched.
   */
  struct myo_input tangents;
  /**
   * The output unit tangents, perpendicular to the normals, if there are `tangents`.
   */
  struct myo_output deformed_tangents;
  /**
   * None by default.
   */
  myo_vertex_flags flags;
} myo_vertices;

/**
 * Sets the defaults.
 */
myo_status myo_vertices_init(struct myo_vertices *vertices, size_t size);

/**
 * The blendshapes of one mesh, alone. It holds no base points: they come with each call.
 */
typedef struct myo_blendshapes myo_blendshapes;

/**
 * Packs shapes for a mesh of `vertex_count` vertices.
 */
myo_status myo_blendshapes_create(const struct myo_shape *shapes,
                                  size_t count,
                                  size_t vertex_count,
                                  struct myo_blendshapes **blendshapes);

/**
 * Frees the handle, which may be null.
 */
void myo_blendshapes_destroy(struct myo_blendshapes *blendshapes);

/**
 * Adds the shapes to `vertices`, with a weight for every shape. Weights are signed and never clamped.
 */
myo_status myo_blendshapes_deform(const struct myo_blendshapes *blendshapes,
                                  const double *weights,
                                  size_t count,
                                  const struct myo_vertices *vertices,
                                  const struct myo_backend *backend);

/**
 * Finds at most `capacity` shapes whose weighted sum is within `tolerance` of `frames`, which has each vertex's
 * delta, frame after frame. For each shape that it counts, it writes three numbers a vertex to `deltas`, and one a
 * frame to `weights`. Both must have room for `capacity` shapes.
 */
myo_status myo_shapes_from_frames(const struct myo_input *frames,
                                  size_t frame_count,
                                  double tolerance,
                                  size_t capacity,
                                  float *deltas,
                                  double *weights,
                                  size_t *found);

/**
 * Skinning alone. It holds weights only: points and matrices come with each call.
 */
typedef struct myo_skin myo_skin;

/**
 * Normalises and packs the weights.
 */
myo_status myo_skin_create(const struct myo_weights *weights, struct myo_skin **skin);

/**
 * As myo_skin_create, with each joint's inverse bind matrix. They matter only to MYO_CONVENTION_BLENDER, and only
 * for a joint that is sheared or mirrored: Blender takes its rotation from the bone's own axes.
 */
myo_status myo_skin_create_bound(const struct myo_weights *weights,
                                 const struct myo_input *inverse_binds,
                                 myo_layout layout,
                                 struct myo_skin **skin);

/**
 * Frees the handle, which may be null.
 */
void myo_skin_destroy(struct myo_skin *skin);

/**
 * Skins `vertices` with a matrix for every joint: its world matrix times its inverse bind matrix. They may
 * scale, shear and mirror. `options` may be null.
 */
myo_status myo_skin_deform(const struct myo_skin *skin,
                           const struct myo_input *matrices,
                           myo_layout layout,
                           const struct myo_skin_options *options,
                           const struct myo_vertices *vertices,
                           const struct myo_backend *backend);

/**
 * Takes a sculpt that was made on the skinned mesh back to the bind pose: writes the `points` that skinning maps to
 * `posed`. `before` is the unskinned mesh that was sculpted on. A vertex that the sculpt did not move is copied from
 * it exactly.
 */
myo_status myo_skin_invert(const struct myo_skin *skin,
                           const struct myo_input *matrices,
                           myo_layout layout,
                           const struct myo_skin_options *options,
                           const struct myo_input *before,
                           const struct myo_input *posed,
                           const struct myo_output *points);

/**
 * Delta mush alone, for the polygons of one mesh. Points come with each call.
 */
typedef struct myo_mush myo_mush;

/**
 * Takes the points, polygons and weld of `mesh`. Welded vertices stay together, and those on a border are left as
 * they are. `options` may be null.
 */
myo_status myo_mush_create(const struct myo_mesh *mesh,
                           const struct myo_mush_options *options,
                           struct myo_mush **mush);

/**
 * Frees the handle, which may be null.
 */
void myo_mush_destroy(struct myo_mush *mush);

/**
 * Mushes `skinned` with the detail of `shaped`, the same mesh with its shapes but before skinning. Each buffer holds
 * the whole mesh, and `points` may be either of them. `envelope` multiplies the mask. `mirrored` is 1 if the skin
 * turns the mesh inside out, as a negative scale does, and otherwise 0.
 */
myo_status myo_mush_deform(const struct myo_mush *mush,
                           const struct myo_input *shaped,
                           const struct myo_input *skinned,
                           double envelope,
                           uint32_t mirrored,
                           const struct myo_output *points,
                           const struct myo_backend *backend);

/**
 * Skins one mesh as Blender's Armature modifier does: in the armature's space, and with bendy bones. It can then
 * apply delta mush.
 */
typedef struct myo_armature myo_armature;

/**
 * A bone that is cut into segments, with a joint at each end of each segment. A vertex's weight for the bone is
 * divided between the two joints that are nearest to it along the bone.
 */
typedef struct myo_bendy_bone {
  /**
   * The joint at its head, which has the whole bone's weights. Its other joints follow this one.
   */
  size_t first_joint;
  /**
   * At least 1.
   */
  size_t segment_count;
  /**
   * Where it starts in the bind pose, in the armature's space.
   */
  double head[3];
  /**
   * Where it ends.
   */
  double tail[3];
  /**
   * 0 to project points onto the line from head to tail, or 1 to have the host's myo_locate place them.
   */
  uint64_t is_curved;
} myo_bendy_bone;

/**
 * A host's mapping for curved bendy bones. For each of `count` points, packed x, y, z in the armature's space, it
 * writes the position along bendy bone number `bone`, from 0 to its `segment_count`. The answers are cached, so they
 * must not change while the deformer lives. It runs on the calling thread and must not throw; to fail the call, it
 * leaves a position unwritten.
 */
typedef void (*myo_locate)(void *user, size_t bone, const float *points, size_t count, double *positions);

/**
 * Where a mesh is relative to its armature, and how to place its points along curved bones.
 */
typedef struct myo_armature_space {
  /**
   * Set by myo_armature_space_init.
   */
  size_t struct_size;
  /**
   * From the mesh's space to the armature's. The identity by default.
   */
  double to_armature[3][4];
  /**
   * May be null if no bendy bone is curved.
   */
  myo_locate locate;
  /**
   * Passed to `locate`. May be null.
   */
  void *user;
} myo_armature_space;

/**
 * Sets the defaults.
 */
myo_status myo_armature_space_init(struct myo_armature_space *space, size_t size);

/**
 * Takes the rest points of `mesh` and, for a mush, its polygons and weld. `inverse_binds` has a matrix for each joint
 * of `weights`, in the armature's space. `mush` is null for no delta mush.
 */
myo_status myo_armature_create(const struct myo_mesh *mesh,
                               const struct myo_weights *weights,
                               const struct myo_input *inverse_binds,
                               myo_layout layout,
                               const struct myo_bendy_bone *bendy_bones,
                               size_t bendy_bone_count,
                               const struct myo_mush_options *mush,
                               struct myo_armature **armature);

/**
 * Frees it.
 */
void myo_armature_destroy(struct myo_armature *armature);

/**
 * Deforms `shaped`, the whole mesh with its shapes, into `points`, which may be the same buffer. Both are in the
 * mesh's space. Each joint's matrix is in the armature's space, times its inverse bind matrix. `options` and `space`
 * may be null. It allocates, and packs the weights again when vertices have moved along bendy bones.
 */
myo_status myo_armature_deform(const struct myo_armature *armature,
                               const struct myo_input *matrices,
                               myo_layout layout,
                               const struct myo_skin_options *options,
                               const struct myo_armature_space *space,
                               const struct myo_input *shaped,
                               const struct myo_output *points,
                               const struct myo_backend *backend);

/**
 * Takes a sculpt of the deformed mesh back to the bind pose: writes the `points` that deform to `posed`, starting from
 * `before`, the mesh that was deformed. Vertices that need not move are copied from it exactly. It iterates, and under
 * a strong mush it may stop short of the sculpt.
 */
myo_status myo_armature_invert(const struct myo_armature *armature,
                               const struct myo_input *matrices,
                               myo_layout layout,
                               const struct myo_skin_options *options,
                               const struct myo_armature_space *space,
                               const struct myo_input *before,
                               const struct myo_input *posed,
                               const struct myo_output *points,
                               const struct myo_backend *backend);

/**
 * Gives fixed weights for a plain skin, as in myo_weights, with each bendy bone divided among its joints as it is for
 * the rest points. `space` may be null. `ends` has one element for each vertex, and the last says how many of
 * `influences` were written. A `capacity` of twice the original number of influences is always enough.
 */
myo_status myo_armature_get_weights(const struct myo_armature *armature,
                                    const struct myo_armature_space *space,
                                    size_t *ends,
                                    size_t vertex_count,
                                    struct myo_influence *influences,
                                    size_t capacity);

/**
 * One of MYO_MEASURE_*: what a pose interpolator compares.
 */
typedef uint32_t myo_measure;

/**
 * The whole rotation.
 */
#define MYO_MEASURE_BOTH 0

/**
 * Where the bone points.
 */
#define MYO_MEASURE_SWING 1

/**
 * The rotation about the bone.
 */
#define MYO_MEASURE_TWIST 2

/**
 * A pose interpolator alone: the rotations of some joints in, a weight for each example pose out. The weight is 1 in
 * that pose, and 0 at rest and in the others.
 */
typedef struct myo_interpolator myo_interpolator;

/**
 * Compiles an interpolator. For each joint, `axes` has the bone's direction in the joint's frame, and `rests` has its
 * rotation at rest. `poses` has a rotation of each joint for the first example, then for the second, and so on. Each
 * rotation is x, y, z and w, as myo_relative_rotation gives it for the joint and its parent.
 */
myo_status myo_interpolator_create(myo_measure measure,
                                   const double *axes,
                                   const double *rests,
                                   size_t joint_count,
                                   const double *poses,
                                   size_t pose_count,
                                   struct myo_interpolator **interpolator);

/**
 * Frees the handle, which may be null.
 */
void myo_interpolator_destroy(struct myo_interpolator *interpolator);

/**
 * Turns a rotation for every joint into a weight for every example pose. The two arrays must not overlap.
 */
myo_status myo_interpolator_solve(const struct myo_interpolator *interpolator,
                                  const double *joints,
                                  size_t joint_count,
                                  double *weights,
                                  size_t pose_count);

/* ---- Authoring shape combinations ------------------------------------------------------------------------ */

/**
 * One of MYO_ITEM_*: a kind of thing in a simplex definition. The myo_author_* functions find things by name,
 * keep the sculpts that a change is not about, and leave the scene as it was if they fail.
 */
typedef uint32_t myo_item;

/**
 * An input.
 */
#define MYO_ITEM_SLIDER 0

/**
 * A combo or a floater.
 */
#define MYO_ITEM_COMBO 1

/**
 * A traversal.
 */
#define MYO_ITEM_TRAVERSAL 2

/**
 * A shape, such as an in-between.
 */
#define MYO_ITEM_SHAPE 3

/**
 * A group of controllers, for editors.
 */
#define MYO_ITEM_GROUP 4

/**
 * One of MYO_COMBINE_*: the `solveType` of a definition.
 */
typedef uint32_t myo_combine;

/**
 * The smallest term.
 */
#define MYO_COMBINE_MIN 0

/**
 * The product.
 */
#define MYO_COMBINE_ALL_MUL 1

/**
 * The product of the smallest and the largest.
 */
#define MYO_COMBINE_EXT_MUL 2

/**
 * Their harmonic mean.
 */
#define MYO_COMBINE_MUL_AVG_EXT 3

/**
 * The product over the mean.
 */
#define MYO_COMBINE_MUL_AVG_ALL 4

/**
 * One of MYO_CURVE_*: how weights pass from key to key.
 */
typedef uint32_t myo_curve;

/**
 * Catmull-Rom.
 */
#define MYO_CURVE_SPLINE 0

/**
 * Between the two nearest keys.
 */
#define MYO_CURVE_LINEAR 1

/**
 * A spline on each side of 0.
 */
#define MYO_CURVE_SPLIT_SPLINE 2

/**
 * A slider at a value.
 */
typedef struct myo_setting {
  /**
   * Its name.
   */
  const char *slider;
  /**
   * Its value.
   */
  double value;
} myo_setting;

/**
 * What a new slider, combo or traversal has beside its name.
 */
typedef struct myo_controller {
  /**
   * Set by myo_controller_init.
   */
  size_t struct_size;
  /**
   * How weights are interpolated between its keys.
   */
  myo_curve curve;
  /**
   * How a combo or a traversal combines its sliders.
   */
  myo_combine combine;
  /**
   * 0 for a slider.
   */
  size_t pose_count;
  /**
   * A combo's targets, or the pose at which a traversal ends. A target other than 1 or -1 makes the combo a
   * floater.
   */
  const struct myo_setting *pose;
  /**
   * 0 for all but a traversal.
   */
  size_t start_count;
  /**
   * Where a traversal starts.
   */
  const struct myo_setting *start;
} myo_controller;

/**
 * Sets the defaults.
 */
myo_status myo_controller_init(struct myo_controller *controller, size_t size);

/**
 * Adds a controller with one shape of its name, which is not sculpted yet; a traversal's is halfway along, and
 * ends in "_50". A scene without a definition gets one. `controller` may be null for a slider.
 */
myo_status myo_author_add_controller(struct myo_scene *scene,
                                     myo_item item,
                                     const char *name,
                                     const struct myo_controller *controller);

/**
 * Adds an in-between or a negative side to a controller, such as "smile_50". It becomes the definition's last
 * shape. Between existing keys it starts as the mesh looked there.
 */
myo_status myo_author_add_key(struct myo_scene *scene, myo_item item, const char *name, double position);

/**
 * Adds a group for controllers of the kind `item`.
 */
myo_status myo_author_add_group(struct myo_scene *scene, myo_item item, const char *name);

/**
 * Moves a controller to a group of its kind.
 */
myo_status myo_author_set_group(struct myo_scene *scene, myo_item item, const char *name, const char *group);

/**
 * Renames an item, on the meshes too. Items that depend on a renamed controller are renamed with it, where its name
 * is a word of theirs.
 */
myo_status myo_author_rename(struct myo_scene *scene,
                             myo_item item,
                             const char *name,
                             const char *new_name);

/**
 * Switches a controller, or all of a group, on (1) or off (0). No delta changes.
 */
myo_status myo_author_set_enabled(struct myo_scene *scene, myo_item item, const char *name, uint32_t enabled);

/**
 * Deletes an item, from the meshes, clips and levels too. Deleting a slider also deletes the combos, traversals and
 * pose readers that use it. A deleted group's members move to another group.
 */
myo_status myo_author_delete(struct myo_scene *scene,
                             myo_item item,
                             const char *name);

/**
 * Changes the solve mode. With `keep_sculpts` 1 the deltas are solved again for it; with 0 they stay, and the
 * sculpts of in-betweens, floaters and traversals may be missed.
 */
myo_status myo_author_set_mode(struct myo_scene *scene, myo_solve_mode mode, uint32_t keep_sculpts);

/**
 * How a mesh should look at one shape's pose.
 */
typedef struct myo_sculpt {
  /**
   * The name of the shape.
   */
  const char *shape;
  /**
   * One for each vertex of the mesh.
   */
  struct myo_input points;
} myo_sculpt;

/**
 * Gives a scene without a simplex definition the one that shape names such as "smile", "smile_50", "brow_n100" and
 * "jawOpen_smile" describe. An ambiguous name is an error; list it in `sliders` to have it taken as a slider.
 */
myo_status myo_author_infer(struct myo_scene *scene,
                            const char *const *shapes,
                            size_t shape_count,
                            const char *const *sliders,
                            size_t slider_count);

/**
 * As myo_author_infer, from a mesh's own shapes, and those of their names on other meshes. With `are_sculpts` 1 each
 * is the whole face at its pose, and the correctives are solved for; with 0 they are correctives already.
 * `indistinct` is as in myo_author_set_sculpts.
 */
myo_status myo_author_adopt_shapes(struct myo_scene *scene,
                                   size_t mesh,
                                   const char *const *sliders,
                                   size_t slider_count,
                                   uint32_t are_sculpts,
                                   struct myo_blob *indistinct);

/**
 * Makes a mesh hit each sculpt at its shape's pose, before any skin, and keeps its other sculpts.
 *
 * `indistinct` may be null. It gets a JSON list of the sets of shapes that their poses cannot tell apart, each a
 * list of names; the first of a set takes the sculpt. Free it with myo_blob_free.
 */
myo_status myo_author_set_sculpts(struct myo_scene *scene,
                                  size_t mesh,
                                  const struct myo_sculpt *sculpts,
                                  size_t count,
                                  struct myo_blob *indistinct);

/**
 * As myo_author_set_sculpts, for a sculpt made in the world on the skinned mesh, at these local transforms of
 * every node and these values of every slider. The shape must be active there, but need not be at its own pose.
 */
myo_status myo_author_set_posed_sculpt(struct myo_scene *scene,
                                       size_t mesh,
                                       const struct myo_sculpt *sculpt,
                                       const struct myo_transform *locals,
                                       size_t node_count,
                                       const double *sliders,
                                       size_t slider_count,
                                       struct myo_blob *indistinct);

/**
 * The value of every slider at a shape's pose.
 */
myo_status myo_author_get_pose(const struct myo_scene *scene,
                               const char *shape,
                               double *sliders,
                               size_t slider_count);

/**
 * A mesh at these values of every slider, before any skin: something to sculpt on.
 */
myo_status myo_author_extract(const struct myo_scene *scene,
                              size_t mesh,
                              const double *sliders,
                              size_t slider_count,
                              const struct myo_output *points);

/**
 * Searches for the values of every slider, each between its outermost keys, at which a mesh comes closest to
 * `points`. `distance` gets the root mean square of the residual distances, and `worst` the largest.
 */
myo_status myo_author_fit(const struct myo_scene *scene,
                          size_t mesh,
                          const struct myo_input *points,
                          double *sliders,
                          size_t slider_count,
                          double *distance,
                          double *worst);

/**
 * A JSON list of {"severity": "problem", "note" or "difference" (from Blur's solver), "message"}.
 * Free it with myo_blob_free.
 */
myo_status myo_author_check(const struct myo_scene *scene, struct myo_blob *json);

/**
 * What produces each weight at these values of every slider: a JSON list of {"shape", "weight", "kind",
 * "controller", "value"}. Free it with myo_blob_free.
 */
myo_status myo_author_explain(const struct myo_scene *scene,
                              const double *sliders,
                              size_t slider_count,
                              struct myo_blob *json);

/**
 * Finds the shape that a sculpt at `pose` belongs to: the one whose own pose has these slider values, each to within
 * `tolerance`. If there is none, it adds a key for one slider, or a combo or a floater for several, named after them
 * in the order given. `shape` gets its index among MYO_KIND_SIMPLEX_SHAPE.
 */
myo_status myo_author_find_or_add_shape(struct myo_scene *scene,
                                        const struct myo_setting *pose,
                                        size_t count,
                                        double tolerance,
                                        size_t *shape);

/**
 * How a split divides each vertex's delta between the two sides of an axis. Its value is the weight of the first
 * side: left, up or front. It is planar unless it has painted weights.
 */
typedef struct myo_falloff {
  /**
   * Set by myo_falloff_init.
   */
  size_t struct_size;
  /**
   * 0, the default, for x.
   */
  size_t axis;
  /**
   * The coordinates on the axis at which the weight is 0 and 1; -1 and 1 by default.
   */
  double range[2];
  /**
   * Where the two handles of its curve lie between those; 0.33 and 0.66 by default.
   */
  double handles[2];
  /**
   * The mesh that it is painted on.
   */
  size_t mesh;
  /**
   * That mesh's number of vertices, or 0.
   */
  size_t weight_count;
  /**
   * The painted weight of each vertex.
   */
  const float *weights;
} myo_falloff;

/**
 * Sets the defaults.
 */
myo_status myo_falloff_init(struct myo_falloff *falloff, size_t size);

/**
 * Adds a falloff, or replaces the one of that name. Each slider that has the axis's word in its name (X, V or Z)
 * and no falloff on that axis gets it. A painted one is added again for each mesh.
 */
myo_status myo_author_add_falloff(struct myo_scene *scene,
                                  const char *name,
                                  const struct myo_falloff *falloff);

/**
 * Splits each controller that has a falloff and its axis's word: X into L and R, V into U and D, Z into F and B.
 * Combos and traversals follow their sliders. `split_count` gets how many controllers were split.
 */
myo_status myo_author_split(struct myo_scene *scene,
                            size_t *split_count);

/**
 * Finds each vertex's counterpart across the middle of a mesh, along `axis`, 0 for x: by position, or by
 * topology where the two sides differ.
 */
myo_status myo_author_find_symmetry(const struct myo_scene *scene,
                                    size_t mesh,
                                    size_t axis,
                                    uint32_t *opposites,
                                    size_t vertex_count);

/**
 * Gives each controller of the side `from` a counterpart on the other side, unless it has one, and overwrites the
 * counterpart's deltas on a mesh with mirrored ones. `opposites` is from myo_author_find_symmetry, or the host's
 * own.
 */
myo_status myo_author_mirror(struct myo_scene *scene,
                             size_t mesh,
                             myo_side from,
                             const uint32_t *opposites,
                             size_t vertex_count);

/**
 * As myo_author_mirror, on all the meshes that have shapes, through a symmetry map that it finds. One mesh may be the
 * mirror image of another.
 *
 * `written` may be null. It gets JSON: {"shapes", "overwritten", "guessed"}, which are the names of the shapes written,
 * those of them that were sculpted before, and how many vertices have no counterpart. Free it with myo_blob_free.
 */
myo_status myo_author_mirror_face(struct myo_scene *scene,
                                  myo_side from,
                                  struct myo_blob *written);

/**
 * Gives a character the shapes and the sliders of `face`, another scene such as an .smpx, across seams, units and
 * axes. `matches` may be null. It gets a JSON list with a line of text for each mesh; free it with myo_blob_free.
 */
myo_status myo_author_attach(struct myo_scene *scene,
                             const struct myo_scene *face,
                             struct myo_blob *matches);

/**
 * How sculpts are taken.
 */
typedef struct myo_sculpting {
  /**
   * Set by myo_sculpting_init.
   */
  size_t struct_size;
  /**
   * With 1 the shapes are new, and their names say what they are, as for myo_author_infer.
   */
  uint32_t add;
  /**
   * With 1 the combos above a sculpt take its change too. With 0, the default, they keep their own sculpts.
   */
  uint32_t carry_through;
  /**
   * With 1 the other meshes stay as they are. With 0 those that ride on this one, as lashes do, move with it.
   */
  uint64_t alone;
  /**
   * The number of `declared`.
   */
  size_t declared_count;
  /**
   * With `add`, names that are sliders whatever they look like.
   */
  const char *const *declared;
  /**
   * The number of the definition's sliders, or 0 if each sculpt is at its shape's own pose.
   */
  size_t made_at_count;
  /**
   * The value of each slider when the one sculpt was made. Its shape must be active there.
   */
  const double *made_at;
} myo_sculpting;

/**
 * Sets the defaults.
 */
myo_status myo_sculpting_init(struct myo_sculpting *sculpting, size_t size);

/**
 * Makes a mesh hit each sculpt at its shape's pose, as one of a face's meshes. The points are before any skin, or in
 * the world as an instance gives them; other units or axes are refused. `options` may be null.
 *
 * `outcome` may be null. It gets JSON: {"affected", "followers", "indistinct"}, which are the shapes above the sculpts,
 * the meshes that moved with this one, and the sets of myo_author_set_sculpts. Free it with myo_blob_free.
 */
myo_status myo_author_sculpt(struct myo_scene *scene,
                             size_t mesh,
                             const struct myo_sculpt *sculpts,
                             size_t count,
                             const struct myo_sculpting *options,
                             struct myo_blob *outcome);

/**
 * Changes a mesh's neutral. Every shape keeps its deltas, so every sculpt takes the change. `points`, `alone` and
 * `outcome` are as for myo_author_sculpt.
 */
myo_status myo_author_set_neutral(struct myo_scene *scene,
                                  size_t mesh,
                                  const struct myo_input *points,
                                  uint32_t alone,
                                  struct myo_blob *outcome);

/**
 * Finds the combinations of sliders that most need a corrective. `take` is a clip of the scene by which they are
 * weighed, or MYO_NONE. `backend` may be null.
 *
 * `json` gets a list, worst first, of {"sliders": {NAME: VALUE}, "score", "shape", "exists", "crossing", "folding",
 * "visible", "played", "centre", "radius", "seen_from"}. Free it with myo_blob_free.
 */
myo_status myo_author_audit(const struct myo_scene *scene,
                            size_t take,
                            const struct myo_backend *backend,
                            struct myo_blob *json);

/* ---- Authoring pose-space correctives and twist joints --------------------------------------------------- */

/**
 * Writes a mesh in the world, to sculpt on. Each of `nodes` is turned from the stored pose, about its own axes, by a
 * quaternion of `turns`: x, y, z and w.
 */
myo_status myo_corrective_extract(const struct myo_scene *scene,
                                  const size_t *nodes,
                                  const double *turns,
                                  size_t joint_count,
                                  size_t mesh,
                                  const struct myo_output *points);

/**
 * Has the rig hit `sculpt`, the whole of a mesh in the world, in a pose that is given as to myo_corrective_extract.
 * It replaces any corrective of that name, and all the others stay hit.
 *
 * With a null `sculpt` it adds the pose alone, whose weight goes to the slider, shapes and drives of its name.
 */
myo_status myo_corrective_add(struct myo_scene *scene,
                              const char *name,
                              myo_measure measure,
                              const size_t *nodes,
                              const double *turns,
                              size_t joint_count,
                              size_t mesh,
                              const struct myo_input *sculpt);

/**
 * Removes a corrective or another example pose, with its shapes and its drives. The others stay hit.
 */
myo_status myo_corrective_remove(struct myo_scene *scene, const char *name);

/**
 * Adds a corrective's mirror image across the unskinned mesh's `axis`, 0 for x. A null `new_name` exchanges left and right in
 * `name`.
 */
myo_status myo_corrective_mirror(struct myo_scene *scene,
                                 const char *name,
                                 const char *new_name,
                                 size_t axis);

/**
 * The example poses as a JSON list. Each has its "name", what it measures "by", its "nodes" and "turns", and the
 * "meshes" that it shapes. Free it with myo_blob_free.
 */
myo_status myo_corrective_list(const struct myo_scene *scene,
                               struct myo_blob *json);

/**
 * Replaces the scene's twists with those of its recognised body, and gives their number. With none, the scene keeps
 * its own. Its correctives stay hit.
 */
myo_status myo_scene_propose_twists(struct myo_scene *scene,
                                    size_t *count);

#ifdef __cplusplus
}  /* extern "C" */
#endif

#endif  /* MYOFORM_H */
