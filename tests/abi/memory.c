/* A host with an allocator of its own: memory RIG.myo. It prints what an instance takes, what frames allocate, and what
 * is left at the end. */

#include <myoform.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
    if ((call) != MYO_OK) return puts(myo_last_error()), 1

typedef struct {
    size_t allocations, bytes;
} Tally;

static void* allocate(void* user, size_t size, size_t alignment) {
    void* memory = NULL;
    ((Tally*)user)->allocations += 1, ((Tally*)user)->bytes += size;
    return posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) ? NULL : memory;
}

static void deallocate(void* user, void* memory, size_t size, size_t alignment) {
    (void)alignment;
    ((Tally*)user)->bytes -= size;
    free(memory);
}

int main(int count, char** arguments) {
    static float vertices[100000][8], matrices[500][12];
    Tally tally = {0, 0}, before;
    myo_scene* scene;
    myo_rig* rig;
    myo_instance* instances[2];
    myo_animation* animation;
    myo_mesh mesh;
    myo_outputs outputs;
    myo_ik_request request;
    myo_goal goal;
    myo_frame frame;
    myo_layer layers[2] = {{NULL, NULL, 0, 0.5F, MYO_LAYER_LOOP}, {NULL, NULL, 0.3, 0.5F, MYO_LAYER_ADD}};

    CHECK(myo_set_allocator(allocate, deallocate, &tally));
    CHECK(myo_scene_load(arguments[count - 1], &scene));
    CHECK(myo_rig_create(scene, &rig));
    CHECK(myo_animation_create(rig, scene, 0, NULL, &animation));
    CHECK(myo_instance_create(rig, &instances[0]));
    before = tally;
    CHECK(myo_instance_create(rig, &instances[1]));
    printf("%zu %zu ", tally.bytes - before.bytes, tally.allocations - before.allocations);

    myo_mesh_init(&mesh, sizeof mesh), myo_outputs_init(&outputs, sizeof outputs), myo_goal_init(&goal, sizeof goal);
    myo_ik_request_init(&request, sizeof request), myo_frame_init(&frame, sizeof frame);
    CHECK(myo_scene_get_mesh(scene, 0, &mesh));
    outputs.points = (myo_output){vertices[0], mesh.vertex_count, sizeof vertices[0], MYO_FLOAT};
    outputs.normals = (myo_output){vertices[0] + 3, mesh.vertex_count, sizeof vertices[0], MYO_FLOAT};
    outputs.skin_matrices = (myo_output){matrices, mesh.joint_count, 0, MYO_FLOAT};
    request.mode = MYO_IK_TRACKING, goal.parts = MYO_GOAL_POSITION, goal.position[1] = 1.1, goal.position[2] = 0.3;
    layers[0].animation = layers[1].animation = animation;
    frame.layer_count = 2, frame.layers = layers;
    before = tally;
    for (int tick = 0; tick < 20; ++tick) {
        frame.instance = instances[tick % 2];
        CHECK(myo_instance_sample(frame.instance, 0, 0.1));
        CHECK(myo_layers_advance(layers, 2, 0.02, NULL));
        CHECK(myo_play(rig, &frame, 1, NULL));
        CHECK(myo_instance_set_ik(frame.instance, &request));
        CHECK(myo_instance_set_goal(frame.instance, 0, &goal));
        CHECK(myo_instance_evaluate(frame.instance, &outputs, 1, NULL));
        CHECK(myo_instance_write(instances[1 - tick % 2], &outputs, 1, NULL));
    }
    printf("%zu ", tally.allocations - before.allocations);

    if (myo_set_allocator(allocate, deallocate, NULL) != MYO_ERROR_ARGUMENT) return 2;
    myo_instance_destroy(instances[0]), myo_instance_destroy(instances[1]), myo_animation_destroy(animation);
    myo_rig_destroy(rig), myo_scene_destroy(scene);
    printf("%zu\n", tally.bytes);
    return 0;
}
