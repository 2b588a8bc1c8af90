#include "ik.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace myomaya {

namespace {

void store(const Vector& vector, double* to) { std::copy(vector.begin(), vector.end(), to); }

Vector vector_at(const double* from) { return {from[0], from[1], from[2]}; }

void store(const JointPose& pose, myo_transform& local) {
    store(pose.translate, local.translation);
    store(pose.rotate, local.rotation);
    store(pose.scale, local.scale);
}

// Joint orient and rotate axis turn about x, y and z in that order, whatever the joint's own order.
void store_xyz_rotation(const Vector& angles, double (&quaternion)[4]) {
    auto node = myo::make<myo_node>();
    node.transform.rotation_form = MYO_ROTATION_XYZ;
    store(angles, node.transform.rotation);
    Matrix matrix;
    myo::Skeleton(node).forward(node.transform, myo::output(matrix[0].data(), 1), MYO_LAYOUT_COLUMNS_4X4);
    store_rotation(matrix, quaternion);
}

// The node points to the joint's name, so the joint must outlive it. `joints` has all logical indices, ascending.
myo_node node_of(const Joint& joint, const std::vector<unsigned>& joints) {
    auto node = myo::make<myo_node>();
    node.name = joint.name.c_str();
    node.parent = joints.size();
    if (joint.parent >= 0) {
        const auto parent = std::find(joints.begin(), joints.end(), static_cast<unsigned>(joint.parent));
        if (parent == joints.end())
            throw std::runtime_error("its parent " + std::to_string(joint.parent) + " is missing");
        node.parent = static_cast<size_t>(parent - joints.begin());
        if (joint.compensates_scale) node.inherit = MYO_INHERIT_IGNORE_PARENT_SCALE;
    }
    node.transform.rotation_form = MYO_ROTATION_XYZ + joint.rotate_order;
    store(joint.rest, node.transform);
    store_xyz_rotation(joint.orient, node.pre_rotation);
    store_xyz_rotation(joint.rotate_axis, node.post_rotation);
    return node;
}

void store(const Matrix& matrix, myo_transform& local) {
    local.matrix_use = MYO_MATRIX_LOCAL;
    std::memcpy(local.matrix, Rows(matrix).values, sizeof local.matrix);
}

myo_goal goal_of(const Goal& given) {
    auto goal = myo::make<myo_goal>();
    goal.parts = (given.has_position ? MYO_GOAL_POSITION : 0) | (given.has_orientation ? MYO_GOAL_ORIENTATION : 0) |
                 (given.has_pole ? MYO_GOAL_POLE : 0);
    store(row(given.matrix, 3), goal.position);
    if (given.has_orientation) store_rotation(given.matrix, goal.orientation);
    store(row(given.pole_matrix, 3), goal.pole);
    goal.weight = given.weight;
    goal.blend = given.blend;
    goal.priority = given.priority;
    return goal;
}

myo_obstacle obstacle_of(const Obstacle& given) {
    myo_obstacle obstacle{given.kind, {}, {}, length(row(given.matrix, 0))};
    const Vector centre = row(given.matrix, 3), up = row(given.matrix, 1);
    if (given.kind == MYO_OBSTACLE_FLOOR) {
        store(up, obstacle.a);
        obstacle.size = dot(centre, up) / length(up);
    } else if (given.kind == MYO_OBSTACLE_CAPSULE) {
        store(transformed({0, -1, 0}, given.matrix), obstacle.a);
        store(transformed({0, 1, 0}, given.matrix), obstacle.b);
    } else {
        store(centre, obstacle.a);
    }
    return obstacle;
}

// Returns the residual.
double follow(const myo::Ik& ik, myo_ik_request request, std::vector<myo_transform>& locals, IkDrag& drag) {
    const bool goes_on = !drag.result.empty();
    request.previous = goes_on ? drag.result.data() : nullptr;
    request.previous_input = goes_on ? drag.input.data() : nullptr;
    request.previous_residual = drag.residual;
    const std::vector<myo_transform> input = locals;
    const double residual = ik.drag(request, goes_on ? drag.goals.data() : nullptr, locals).first.residual;
    drag = {input, locals, {request.goals, request.goals + request.goal_count}, residual};
    return residual;
}

}  // namespace

IkSolution unsolved(const IkSetup& setup, const IkInputs& inputs) {
    IkSolution solution{inputs.pose, 0};
    for (const auto& [index, joint] : setup.joints) solution.pose.try_emplace(index, joint.rest);
    return solution;
}

IkSolver::IkSolver(const IkSetup& setup) {
    for (const auto& entry : setup.joints) joints_.push_back(entry.first);
    std::vector<myo_node> nodes;
    for (const auto& [index, joint] : setup.joints) {
        try {
            nodes.push_back(node_of(joint, joints_));
        } catch (const std::runtime_error& error) {
            throw std::runtime_error("joints[" + std::to_string(index) + "]: " + error.what());
        }
    }
    auto& space = nodes.emplace_back(myo::make<myo_node>());
    space.kind = MYO_NODE_OTHER;
    store(identity, space.transform);
    for (const auto& node : nodes) rest_.push_back(node.transform);
    if (setup.json.empty()) return;

    ik_.emplace(myo::Skeleton(nodes), setup.json);
    myo::Scene scene;
    scene.add_nodes(nodes);
    scene.set_ik(setup.json);
    handle_count_ = scene.count(MYO_KIND_HANDLE);
}

IkSolution IkSolver::solve(const IkInputs& inputs, IkDrag* drag) const {
    std::vector<myo_transform> locals = rest_;
    store(inputs.parent_matrix, locals.back());
    for (size_t node = 0; node < joints_.size(); ++node) {
        const auto posed = inputs.pose.find(joints_[node]);
        if (posed != inputs.pose.end()) store(posed->second, locals[node]);
    }

    IkSolution solution;
    if (ik_) {
        std::vector<myo_goal> goals(handle_count_, myo::make<myo_goal>());
        for (const auto& [handle, goal] : inputs.goals) {
            if (handle >= goals.size()) {
                throw std::runtime_error("goals[" + std::to_string(handle) + "] has no handle: the set-up has " +
                                         std::to_string(goals.size()));
            }
            goals[handle] = goal_of(goal);
        }
        std::vector<myo_obstacle> obstacles;
        for (const auto& entry : inputs.obstacles) obstacles.push_back(obstacle_of(entry.second));
        auto request = myo::make<myo_ik_request>();
        request.mode = MYO_IK_LIVE;
        request.push_out = inputs.push_out;
        request.goal_count = goals.size();
        request.goals = goals.data();
        request.obstacle_count = obstacles.size();
        request.obstacles = obstacles.data();
        solution.residual = drag ? follow(*ik_, request, locals, *drag) : ik_->solve(request, locals).residual;
    }
    for (size_t node = 0; node < joints_.size(); ++node) {
        const myo_transform& local = locals[node];
        solution.pose[joints_[node]] = {vector_at(local.translation), vector_at(local.rotation),
                                        vector_at(local.scale)};
    }
    return solution;
}

}  // namespace myomaya
