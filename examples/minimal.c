/* Poses a rig and prints its first mesh: minimal RIG.myo SECONDS SLIDER VALUE JOINT X Y Z */
#include <myoform.h>
#include <stdio.h>
#include <stdlib.h>

static void check(myo_status status) {
    if (status == MYO_OK) return;
    fprintf(stderr, "error: %s\n", myo_last_error());
    exit(1);
}

int main(int argc, char** argv) {
    if (argc != 9) return fputs("usage: minimal RIG.myo SECONDS SLIDER VALUE JOINT X Y Z\n", stderr), 2;

    /* The scene has the names and the topology. Its rig is shared by every character, or instance. */
    myo_scene* scene;
    myo_rig* rig;
    myo_instance* instance;
    myo_mesh mesh;
    size_t slider, handle;
    check(myo_scene_load(argv[1], &scene));
    check(myo_rig_create(scene, &rig));
    check(myo_instance_create(rig, &instance));
    check(myo_scene_find(scene, MYO_KIND_SLIDER, argv[3], &slider));
    check(myo_scene_find(scene, MYO_KIND_HANDLE, argv[5], &handle));
    check(myo_mesh_init(&mesh, sizeof mesh));
    check(myo_scene_get_mesh(scene, 0, &mesh));

    myo_outputs outputs;
    float* points = malloc(mesh.vertex_count * 3 * sizeof(float));
    check(myo_outputs_init(&outputs, sizeof outputs));
    outputs.points = (myo_output){.data = points, .count = mesh.vertex_count, .scalar = MYO_FLOAT};

    /* Each frame: the clip, then your own values, then one call. */
    myo_goal goal;
    const double value = atof(argv[4]);
    check(myo_goal_init(&goal, sizeof goal));
    goal.parts = MYO_GOAL_POSITION;
    for (int axis = 0; axis < 3; axis++) goal.position[axis] = atof(argv[6 + axis]);
    check(myo_instance_sample(instance, 0, atof(argv[2])));
    check(myo_instance_set_sliders(instance, slider, &value, 1));
    check(myo_instance_set_goal(instance, handle, &goal));
    check(myo_instance_evaluate(instance, &outputs, 1, NULL));

    for (const float* p = points; p < points + 3 * mesh.vertex_count; p += 3) {
        printf("v %.9g %.9g %.9g\n", p[0], p[1], p[2]);
    }
    free(points);
    myo_instance_destroy(instance);
    myo_rig_destroy(rig);
    myo_scene_destroy(scene);
    return 0;
}
