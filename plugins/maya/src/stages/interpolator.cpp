#include "interpolator.hpp"

#include <stdexcept>
#include <string>

namespace myomaya {

namespace {

void append_rotation(const Matrix& joint, const Matrix& parent, std::vector<double>& rotations) {
    double rotation[4];
    myo::relative_rotation(Rows(joint).values, Rows(parent).values, rotation);
    rotations.insert(rotations.end(), rotation, rotation + 4);
}

}  // namespace

PoseInterpolator::PoseInterpolator(const Examples& examples) {
    if (examples.poses.empty()) return;
    std::vector<double> axes, rests, rotations;
    for (const auto& [index, bone] : examples.bones) {
        bones_.push_back(index);
        axes.insert(axes.end(), bone.axis.begin(), bone.axis.end());
        append_rotation(bone.rest, identity, rests);
    }
    if (bones_.empty()) throw std::runtime_error("it has poses, but no bones");
    for (const auto& [pose, matrices] : examples.poses) {
        poses_.push_back(pose);
        for (const auto& [index, bone] : examples.bones) {
            const auto found = matrices.find(index);
            append_rotation(found == matrices.end() ? bone.rest : found->second, identity, rotations);
        }
    }
    interpolator_.emplace(examples.measure, axes.data(), rests.data(), bones_.size(), rotations.data(), poses_.size());
}

std::vector<std::pair<unsigned, double>> PoseInterpolator::solve(const std::map<unsigned, PlacedJoint>& joints) const {
    if (!interpolator_) return {};
    std::vector<double> rotations, weights(poses_.size());
    for (const unsigned bone : bones_) {
        const auto found = joints.find(bone);
        if (found == joints.end()) throw std::runtime_error("joints[" + std::to_string(bone) + "] is missing");
        append_rotation(found->second.joint, found->second.parent, rotations);
    }
    interpolator_->solve(rotations, weights);
    std::vector<std::pair<unsigned, double>> solved;
    for (size_t rank = 0; rank < poses_.size(); ++rank) solved.emplace_back(poses_[rank], weights[rank]);
    return solved;
}

}  // namespace myomaya
