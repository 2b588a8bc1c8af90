// A skinned mesh that the Rust worker has left in a folder: four influences a vertex, and several poses.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <myoform.hpp>

#include "serve.hpp"

using Xyz = std::array<double, 3>;

// Four columns of four floats, as engines and ozz have them.
struct alignas(16) Columns {
    float at[4][4];
};

struct Body {
    static constexpr size_t joint_count = 100, influences = 4;
    std::vector<std::array<float, 3>> points, normals;
    std::vector<uint32_t> joints;
    std::vector<float> weights;
    std::vector<Columns> matrices;

    explicit Body(const std::string& folder)
        : points(read_array<std::array<float, 3>>(folder + "/points")),
          normals(read_array<std::array<float, 3>>(folder + "/normals")),
          joints(read_array<uint32_t>(folder + "/joints")),
          weights(read_array<float>(folder + "/weights")) {
        for (const auto& rows : read_array<std::array<double, 12>>(folder + "/matrices")) {
            auto& columns = matrices.emplace_back(Columns{{{}, {}, {}, {0, 0, 0, 1}}});
            for (size_t at = 0; at < 12; ++at) columns.at[at % 4][at / 4] = static_cast<float>(rows[at]);
        }
    }

    size_t pose_count() const { return matrices.size() / joint_count; }
    const Columns* pose(size_t call) const { return &matrices[call % pose_count() * joint_count]; }

    myo::Skin skin() const {
        std::vector<size_t> ends;
        std::vector<myo_influence> pairs;
        for (size_t at = 0; at < joints.size(); ++at) pairs.push_back({joints[at], weights[at]});
        while (ends.size() < points.size()) ends.push_back((ends.size() + 1) * influences);
        auto all = myo::make<myo_weights>();
        all.joint_count = joint_count, all.vertex_count = ends.size(), all.ends = ends.data();
        all.influence_count = pairs.size(), all.influences = pairs.data();
        return myo::Skin(all);
    }

    void deform(const myo::Skin& skin, size_t call, const myo_vertices& vertices, const myo::Backend& backend) const {
        const auto input = myo::input(pose(call)->at[0], joint_count);
        skin.deform(input, MYO_LAYOUT_COLUMNS_4X4, myo::make<myo_skin_options>(), vertices, backend);
    }

    // The plain reference: the first pose's blended matrix times x, y, z and `w`.
    Xyz skinned(size_t vertex, const std::array<float, 3>& xyz, double w) const {
        Xyz sum{};
        for (size_t at = vertex * influences; at < (vertex + 1) * influences; ++at) {
            const auto& m = matrices[joints[at]].at;
            for (size_t axis = 0; axis < 3; ++axis) {
                const double moved =
                    double{m[0][axis]} * xyz[0] + double{m[1][axis]} * xyz[1] + double{m[2][axis]} * xyz[2];
                sum[axis] += weights[at] * (moved + m[3][axis] * w);
            }
        }
        return sum;
    }
};

// The largest difference between the elements of an array and `expected(index)`.
template <class T, class Expected>
double largest_error(const T* first, size_t stride, size_t count, Expected expected) {
    double largest = 0;
    for (size_t index = 0; index < count; ++index) {
        const Xyz wanted = expected(index);
        for (size_t axis = 0; axis < 3; ++axis) {
            const double error = std::abs(first[index * stride + axis] - wanted[axis]);
            largest = std::isnan(error) ? HUGE_VAL : std::max(largest, error);
        }
    }
    return largest;
}
