// MyoformNativeIk: the IK stage alone, on a skeleton's pose. It keeps the previous frame for tracking.
#include <stdlib.h>
#include <string.h>

#include "classes.h"
#include "pose.h"

// As the script lists them, in doubles.
typedef struct {
    double handle, parts, priority, position[3], orientation[4], pole[3], weight, blend;
} ListedGoal;

typedef struct {
    double kind, a[3], b[3], size;
} ListedObstacle;

typedef struct {
    Pose pose;
    myo_goal* goals;
    myo_transform *input, *previous_input, *previous;
    double previous_residual;
    bool has_previous;
} Ik;

static void release(void* self) {
    Ik* ik = self;
    free(ik->goals), free(ik->input), free(ik->previous_input), free(ik->previous);
    pose_release(&ik->pose);
}

const char* return_ik(Result result, Rig* rig) {
    Ik* ik = return_object(result, &IK_CLASS);
    const char* failure = ik ? pose_start(&ik->pose, rig) : NO_MEMORY;
    if (failure) return failure;
    ik->goals = zeros(rig->handle_count, sizeof *ik->goals);
    ik->input = zeros(rig->node_count, sizeof *ik->input);
    ik->previous_input = zeros(rig->node_count, sizeof *ik->input);
    ik->previous = zeros(rig->node_count, sizeof *ik->input);
    return ik->goals && ik->input && ik->previous_input && ik->previous ? NULL : NO_MEMORY;
}

static const char* set_goals(Ik* ik, const ListedGoal* listed, size_t count) {
    const size_t handle_count = ik->pose.rig->handle_count;
    for (size_t handle = 0; handle < handle_count; ++handle) TRY(myo_goal_init(&ik->goals[handle], sizeof(myo_goal)));
    for (; count--; ++listed) {
        if (!(listed->handle >= 0 && listed->handle < (double)handle_count)) return "the rig has no such handle";
        myo_goal* goal = &ik->goals[(size_t)listed->handle];
        goal->parts = (myo_goal_parts)listed->parts, goal->priority = (int32_t)listed->priority;
        goal->weight = listed->weight, goal->blend = listed->blend;
        memcpy(goal->position, listed->position, sizeof goal->position);
        memcpy(goal->orientation, listed->orientation, sizeof goal->orientation);
        memcpy(goal->pole, listed->pole, sizeof goal->pole);
    }
    return NULL;
}

// (goals, obstacles, a myo_ik_mode, whether to push out) -> doubles: the myo_ik_status and the residual.
static const char* solve(void* self, const Argument* arguments, Result result) {
    Ik* ik = self;
    Pose* pose = &ik->pose;
    if (!ik->previous) return "it has no rig";
    const char* failure = set_goals(ik, arguments[0].bytes.data, arguments[0].bytes.size / sizeof(ListedGoal));
    if (failure || (failure = pose_read(pose))) return failure;
    const size_t pose_size = pose->rig->node_count * sizeof *pose->locals;
    memcpy(ik->input, pose->locals, pose_size);

    myo_ik_request request;
    myo_ik_outcome outcome;
    TRY(myo_ik_request_init(&request, sizeof request));
    TRY(myo_ik_outcome_init(&outcome, sizeof outcome));
    request.mode = (myo_ik_mode)arguments[2].integer, request.push_out = arguments[3].flag;
    request.goal_count = pose->rig->handle_count, request.goals = ik->goals;
    if (ik->has_previous) {
        request.previous = ik->previous, request.previous_input = ik->previous_input;
        request.previous_residual = ik->previous_residual;
    }
    const ListedObstacle* listed = arguments[1].bytes.data;
    request.obstacle_count = arguments[1].bytes.size / sizeof *listed;
    myo_obstacle* obstacles = request.obstacle_count ? zeros(request.obstacle_count, sizeof *obstacles) : NULL;
    if (request.obstacle_count && !obstacles) return NO_MEMORY;
    for (size_t at = 0; at < request.obstacle_count; ++at) {
        obstacles[at].kind = (myo_obstacle_kind)listed[at].kind, obstacles[at].size = listed[at].size;
        memcpy(obstacles[at].a, listed[at].a, sizeof listed->a);
        memcpy(obstacles[at].b, listed[at].b, sizeof listed->b);
    }
    request.obstacles = obstacles;
    const myo_status status =
        myo_ik_solve(pose->rig->ik, &request, pose->locals, pose->rig->node_count, &outcome, NULL, 0);
    free(obstacles);
    TRY(status);

    memcpy(ik->previous_input, ik->input, pose_size);
    memcpy(ik->previous, pose->locals, pose_size);
    ik->previous_residual = outcome.residual, ik->has_previous = true;
    double* numbers = return_bytes(result, 2 * sizeof *numbers);
    if (!numbers) return NO_MEMORY;
    numbers[0] = outcome.status, numbers[1] = outcome.residual;
    return pose_write(pose);
}

static const char* forget(void* self, const Argument* arguments, Result result) {
    (void)arguments, (void)result;
    ((Ik*)self)->has_previous = false;
    return NULL;
}

static const Method METHODS[] = {POSE_LINK, {"solve", "BBib", solve}, {"forget", "", forget}, {0}};

const Class IK_CLASS = {"MyoformNativeIk", sizeof(Ik), release, METHODS};
