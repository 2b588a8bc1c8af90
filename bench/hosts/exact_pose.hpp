// Blending and forward kinematics in plain double precision, as the reference for both sides.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <myoform.hpp>
#include <tuple>
#include <vector>

namespace exact {

using Pose = std::vector<myo_transform>;
using Matrix = std::array<std::array<double, 4>, 3>;
using Quaternion = std::array<double, 4>;

// The rig must hold its rotations as quaternions.
inline Pose sample(myo::Instance& instance, size_t node_count, size_t clip, double time) {
    Pose pose(node_count);
    instance.sample(clip, time);
    instance.evaluate();
    instance.get_nodes(0, pose);
    return pose;
}

inline void set_unit(double (&rotation)[4], const Quaternion& q) {
    for (size_t at = 0; at < 4; ++at) rotation[at] = q[at] / std::hypot(std::hypot(q[0], q[1]), q[2], q[3]);
}

inline Quaternion product(const double* a, const double* b) {
    return {
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1], a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0], a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]};
}

// The weights must add up to 1, and no clip may scale.
inline Pose mix(const std::vector<Pose>& poses, const float* weights) {
    Pose mean = poses[0];
    for (size_t node = 0; node < mean.size(); ++node) {
        Quaternion sum{};
        std::fill_n(mean[node].translation, 3, 0.0);
        for (size_t layer = 0; layer < poses.size(); ++layer) {
            const auto& own = poses[layer][node];
            double side = 0;
            for (size_t at = 0; at < 4; ++at) side += sum[at] * own.rotation[at];
            for (size_t at = 0; at < 4; ++at) sum[at] += (side < 0 ? -1.0 : 1.0) * weights[layer] * own.rotation[at];
            for (size_t at = 0; at < 3; ++at) mean[node].translation[at] += weights[layer] * own.translation[at];
        }
        set_unit(mean[node].rotation, sum);
    }
    return mean;
}

inline void add(myo_transform& local, const myo_transform& sample, const myo_transform& reference, double weight) {
    const auto [x, y, z, w] = reference.rotation;
    auto change = product(Quaternion{-x, -y, -z, w}.data(), sample.rotation);
    const double factor = std::copysign(weight, change[3]);
    for (double& number : change) number *= factor;
    change[3] += 1 - weight;
    set_unit(local.rotation, product(local.rotation, change.data()));
    for (size_t at = 0; at < 3; ++at)
        local.translation[at] += weight * (sample.translation[at] - reference.translation[at]);
}

inline Matrix product(const Matrix& outer, const Matrix& inner) {
    Matrix result{};
    for (size_t at = 0; at < 12; ++at) {
        const size_t row = at / 4, column = at % 4;
        result[row][column] = column == 3 ? outer[row][3] : 0;
        for (size_t k = 0; k < 3; ++k) result[row][column] += outer[row][k] * inner[k][column];
    }
    return result;
}

inline Matrix model(const Pose& pose, const std::vector<size_t>& parents, size_t node) {
    const auto& [t, q, s] = std::tie(pose[node].translation, pose[node].rotation, pose[node].scale);
    const auto [x, y, z, w] = q;
    const Matrix local{
        {{(1 - 2 * (y * y + z * z)) * s[0], 2 * (x * y - w * z) * s[1], 2 * (x * z + w * y) * s[2], t[0]},
         {2 * (x * y + w * z) * s[0], (1 - 2 * (x * x + z * z)) * s[1], 2 * (y * z - w * x) * s[2], t[1]},
         {2 * (x * z - w * y) * s[0], 2 * (y * z + w * x) * s[1], (1 - 2 * (x * x + y * y)) * s[2], t[2]}}};
    return parents[node] == MYO_NONE ? local : product(model(pose, parents, parents[node]), local);
}

}  // namespace exact
