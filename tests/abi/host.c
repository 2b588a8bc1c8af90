/* A C host that builds a rig from its own arrays, and checks it and each stage against values worked out by hand.
 * It is compiled with the first header, so it must never need a change. */
#include <math.h>
#include <myoform.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__))
#define OK(call) REQUIRE((call) == MYO_OK)
#define START(type, name) \
    type name;            \
    OK(type##_init(&name, sizeof name))

static void fail(int line) {
    fprintf(stderr, "line %d failed; the last error is \"%s\"\n", line, myo_last_error());
    exit(1);
}

static int is_at(const double* point, double x, double y, double z) {
    return fabs(point[0] - x) + fabs(point[1] - y) + fabs(point[2] - z) < 1e-3;
}

/* An arm along x with a vertex on each bone. Its slider lifts the second vertex along z. */
static const float points[2][3] = {{0.5F, 0, 0}, {2, 0, 0}};
static const size_t ends[] = {1, 2};
static const myo_influence influences[] = {{0, 1}, {1, 1}};
static const uint32_t lifted[] = {1};
static const float lift[] = {0, 0, 1};
static const myo_target target = {1, 1, lifted, lift, NULL};
static const char* const sliders =
    "{\"encodingVersion\": 3, \"shapes\": [{\"name\": \"rest\"}, {\"name\": \"lift\"}],"
    " \"progressions\": [{\"name\": \"up\", \"pairs\": [[0, 0], [1, 0.5]]}],"
    " \"sliders\": [{\"name\": \"up\", \"prog\": 0}]}";
static const char* const setup =
    "{\"format\": \"myoform-ik-1\", \"method\": \"two-bone\", \"handles\": [{\"node\": \"hand\"}]}";

static myo_node nodes[3];
static myo_shape shape;
static myo_weights weights;
static myo_goal goal;

static void describe(void) {
    const char* names[] = {"shoulder", "elbow", "hand"};
    for (size_t i = 0; i < 3; i++) {
        OK(myo_node_init(&nodes[i], sizeof nodes[i]));
        nodes[i].name = names[i];
        nodes[i].parent = i > 0 ? i - 1 : MYO_NONE;
        nodes[i].transform.translation[0] = i > 0;
    }
    OK(myo_shape_init(&shape, sizeof shape));
    shape.name = "lift", shape.target_count = 1, shape.targets = &target;
    OK(myo_weights_init(&weights, sizeof weights));
    weights.joint_count = weights.vertex_count = weights.influence_count = 2;
    weights.ends = ends, weights.influences = influences;
    /* The forearm turns a quarter about z. */
    OK(myo_goal_init(&goal, sizeof goal));
    goal.parts = MYO_GOAL_POSITION | MYO_GOAL_POLE;
    goal.position[0] = goal.position[1] = 1;
    goal.pole[0] = 5;
    nodes[1].transform.rotation_form = MYO_ROTATION_XYZ;
    nodes[1].transform.rotation[2] = 0.1;
}

static void stages(void) {
    myo_simplex* simplex;
    myo_blendshapes* shapes;
    myo_skeleton* skeleton;
    myo_ik* ik;
    myo_skin* skin;
    OK(myo_simplex_create(sliders, MYO_SOLVE_AS_STORED, &simplex));
    OK(myo_blendshapes_create(&shape, 1, 2, &shapes));
    OK(myo_skeleton_create(nodes, 3, &skeleton));
    OK(myo_ik_create(skeleton, setup, &ik));
    OK(myo_skin_create(&weights, &skin));

    double value = 0.25, solved[2], world[3][16];
    OK(myo_simplex_solve(simplex, &value, 1, solved, 2));
    myo_transform pose[] = {nodes[0].transform, nodes[1].transform, nodes[2].transform};
    START(myo_ik_request, request);
    START(myo_ik_outcome, outcome);
    request.goal_count = 1, request.goals = &goal;
    OK(myo_ik_solve(ik, &request, pose, 3, &outcome, NULL, 0));
    REQUIRE(outcome.status == MYO_GOALS_REACHED && fabs(pose[1].rotation[2] - acos(0)) < 1e-6);
    OK(myo_skeleton_forward(skeleton, pose, 3, &(myo_output){world, 3, 0, MYO_DOUBLE}, MYO_LAYOUT_COLUMNS_4X4));
    REQUIRE(is_at(&world[2][12], 1, 1, 0) && world[2][15] == 1);

    /* From packed floats into Maya's points, and then in place. The forearm was bound at x = 1. */
    double wide[2][4] = {{0, 0, 0, 7}, {0, 0, 0, 7}};
    START(myo_vertices, vertices);
    vertices.points = (myo_input){points, 2, 0, MYO_FLOAT};
    vertices.deformed_points = (myo_output){wide, 2, sizeof wide[0], MYO_DOUBLE};
    OK(myo_blendshapes_deform(shapes, &solved[1], 1, &vertices, NULL));
    vertices.points = (myo_input){wide, 2, sizeof wide[0], MYO_DOUBLE};
    for (int axis = 0; axis < 3; axis++) world[1][12 + axis] -= world[1][axis];
    OK(myo_skin_deform(skin, &(myo_input){world, 2, 0, MYO_DOUBLE}, MYO_LAYOUT_COLUMNS_4X4, NULL, &vertices, NULL));
    REQUIRE(is_at(wide[0], 0.5, 0, 0) && is_at(wide[1], 1, 1, 0.5) && wide[0][3] == 7 && wide[1][3] == 7);

    myo_simplex_destroy(simplex), myo_blendshapes_destroy(shapes), myo_skeleton_destroy(skeleton);
    myo_ik_destroy(ik), myo_skin_destroy(skin);
}

static myo_scene* scene_through_memory(void) {
    const myo_skin_joint joints[] = {{0, {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                                     {1, {{1, 0, 0, -1}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};
    myo_scene *built, *loaded;
    myo_blob file;
    START(myo_mesh, mesh);
    START(myo_binding, binding);
    START(myo_level, level);
    mesh.vertex_count = 2, mesh.points = points[0];
    binding.joints = joints;
    level.skipped = MYO_STAGE_SHAPES;
    OK(myo_scene_create(&built));
    OK(myo_scene_add_nodes(built, nodes, 3));
    OK(myo_scene_add_mesh(built, &mesh));
    OK(myo_scene_add_shapes(built, 0, &shape, 1));
    OK(myo_scene_set_skin(built, 0, &weights, &binding, NULL));
    OK(myo_scene_set_simplex(built, sliders));
    OK(myo_scene_set_ik(built, setup));
    OK(myo_scene_add_level(built, &level));
    OK(myo_scene_save_memory(built, &file));
    REQUIRE(myo_scene_load_memory(file.data, file.size - 1, "arm.myo", &loaded) == MYO_ERROR_FILE);
    REQUIRE(strstr(myo_last_error(), "arm.myo: it is cut short"));
    OK(myo_scene_load_memory(file.data, file.size, "arm.myo", &loaded));
    myo_blob_free(&file);
    myo_scene_destroy(built);

    OK(myo_scene_get_skin(loaded, 0, NULL, &binding, NULL));
    REQUIRE(memcmp(binding.joints, joints, sizeof joints) == 0);
    START(myo_shape, found);
    OK(myo_scene_get_shape(loaded, 0, 0, &found));
    REQUIRE(strcmp(found.name, "lift") == 0 && found.targets[0].point_deltas[2] == 1);
    return loaded;
}

static void backwards(void* calls, size_t count, myo_task task, void* job) {
    for (; count > 0; count--, ++*(int*)calls) task(job, count - 1, count);
}

static void whole_rig(void) {
    myo_scene* scene = scene_through_memory();
    myo_rig* rig;
    myo_instance* crowd[2];
    myo_outputs outputs[2];
    double value = 0.25, deformed[2][2][3];
    OK(myo_rig_create(scene, &rig));
    myo_scene_destroy(scene);
    for (size_t i = 0; i < 2; i++) {
        OK(myo_instance_create(rig, &crowd[i]));
        OK(myo_instance_set_sliders(crowd[i], 0, &value, 1));
        OK(myo_instance_set_goal(crowd[i], 0, &goal));
        OK(myo_outputs_init(&outputs[i], sizeof outputs[i]));
        outputs[i].points = (myo_output){deformed[i], 2, 0, MYO_DOUBLE};
    }
    myo_rig_destroy(rig);
    OK(myo_instance_set_level(crowd[1], 0));

    int calls = 0;
    myo_backend* backend;
    START(myo_backend_options, threading);
    threading.parallel_for = backwards, threading.user = &calls;
    OK(myo_backend_create(&threading, &backend));
    OK(myo_crowd_evaluate(crowd, 2, outputs, 1, backend));
    REQUIRE(calls == 2 && is_at(deformed[0][1], 1, 1, 0.5) && is_at(deformed[1][1], 1, 1, 0));
    myo_backend_destroy(backend), myo_instance_destroy(crowd[0]), myo_instance_destroy(crowd[1]);
}

int main(void) {
    REQUIRE(myo_abi_version() >> 16 == MYO_ABI_MAJOR && myo_abi_version() >= MYO_ABI_VERSION);
    describe();
    stages();
    whole_rig();
    puts("right");
    return 0;
}
