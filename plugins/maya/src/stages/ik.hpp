// Maya's joints, goals and obstacles, solved in the library's live mode. Everything goes by logical index.

#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "matrix.hpp"

namespace myomaya {

// The values of a joint's translate, rotate and scale, in centimetres and radians.
struct JointPose {
    Vector translate{}, rotate{}, scale = {1, 1, 1};
};

struct Joint {
    std::string name;
    // Negative for a top joint, whose parent is the node's parent matrix.
    int parent = -1;
    Vector orient{}, rotate_axis{};
    unsigned rotate_order = 0;
    bool compensates_scale = true;
    JointPose rest;

    bool operator==(const Joint& other) const { return fields() == other.fields(); }

private:
    std::tuple<const std::string&, int, Vector, Vector, unsigned, bool, Vector, Vector, Vector> fields() const {
        return {name,           parent,      orient,    rotate_axis, rotate_order, compensates_scale,
                rest.translate, rest.rotate, rest.scale};
    }
};

struct IkSetup {
    std::string json;
    std::map<unsigned, Joint> joints;

    bool operator==(const IkSetup& other) const { return json == other.json && joints == other.joints; }
};

struct Goal {
    Matrix matrix = identity, pole_matrix = identity;
    bool has_position = true, has_orientation = false, has_pole = false;
    double weight = 1, blend = 1;
    int priority = 0;
};

// A unit shape that its matrix places and sizes: a sphere, a capsule from -y to y, or the floor below y = 0.
struct Obstacle {
    myo_obstacle_kind kind = MYO_OBSTACLE_SPHERE;
    Matrix matrix = identity;
};

struct IkInputs {
    Matrix parent_matrix = identity;
    // A joint that is left out is at rest.
    std::map<unsigned, JointPose> pose;
    // One for each handle of the set-up, in its order.
    std::map<unsigned, Goal> goals;
    std::map<unsigned, Obstacle> obstacles;
    bool push_out = false;
};

struct IkSolution {
    std::map<unsigned, JointPose> pose;
    double residual = 0;
};

// The last solve of a drag. An empty one starts a new drag.
struct IkDrag {
    std::vector<myo_transform> input, result;
    std::vector<myo_goal> goals;
    double residual = 0;
};

// The input pose, for every joint.
IkSolution unsolved(const IkSetup& setup, const IkInputs& inputs);

class IkSolver {
public:
    explicit IkSolver(const IkSetup& setup);

    // With a `drag` of this solver's, it goes on from that and updates it.
    IkSolution solve(const IkInputs& inputs, IkDrag* drag) const;

private:
    std::vector<unsigned> joints_;
    // A node for each joint and then one for the parent matrix, so that a set-up's node indices count joints only.
    std::vector<myo_transform> rest_;
    size_t handle_count_ = 0;
    // Absent without a set-up, as on a node that has just been made.
    std::optional<myo::Ik> ik_;
};

}  // namespace myomaya
