// Joints in, and a weight for each example pose out.

#pragma once

#include <map>
#include <utility>
#include <vector>

#include "matrix.hpp"

namespace myomaya {

// Joints and poses go by logical index. Each matrix is of a joint in its parent's frame.
struct Examples {
    struct Bone {
        Matrix rest = identity;
        Vector axis = {1, 0, 0};

        bool operator==(const Bone& other) const { return rest == other.rest && axis == other.axis; }
    };

    myo_measure measure = MYO_MEASURE_BOTH;
    std::map<unsigned, Bone> bones;
    // A joint that a pose lacks is at rest in it.
    std::map<unsigned, std::map<unsigned, Matrix>> poses;

    bool operator==(const Examples& other) const {
        return measure == other.measure && bones == other.bones && poses == other.poses;
    }
};

// The world matrices of a joint and its parent.
struct PlacedJoint {
    Matrix joint = identity, parent = identity;
};

class PoseInterpolator {
public:
    explicit PoseInterpolator(const Examples& examples);

    // Each pose's logical index and weight.
    std::vector<std::pair<unsigned, double>> solve(const std::map<unsigned, PlacedJoint>& joints) const;

private:
    std::vector<unsigned> bones_, poses_;
    // Absent without a pose, as on a node that has just been made.
    std::optional<myo::Interpolator> interpolator_;
};

}  // namespace myomaya
