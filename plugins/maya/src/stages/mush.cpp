#include "mush.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace myomaya {

namespace {

myo::Mush compile(const MushSetup& setup) {
    if (setup.points.empty()) throw std::runtime_error("originalGeometry is not connected to a mesh");
    std::vector<float> points, mask;
    for (const Point& point : setup.points) {
        for (size_t axis = 0; axis < 3; ++axis) points.push_back(static_cast<float>(point[axis]));
    }
    for (const float weight : setup.weights) mask.push_back(std::clamp(weight, 0.0F, 1.0F));
    auto mesh = myo::make<myo_mesh>();
    mesh.vertex_count = setup.points.size();
    mesh.points = points.data();
    mesh.face_count = setup.face_sizes.size();
    mesh.face_sizes = setup.face_sizes.data();
    mesh.corner_count = setup.corners.size();
    mesh.corners = setup.corners.data();
    auto options = myo::make<myo_mush_options>();
    options.iterations = static_cast<size_t>(std::max(setup.iterations, 0));
    options.strength = setup.strength;
    options.mask_count = mask.size();
    options.mask = mask.data();
    return myo::Mush(mesh, options);
}

}  // namespace

PackedMush::PackedMush(const MushSetup& setup) : vertex_count_(setup.points.size()), mush_(compile(setup)) {}

void PackedMush::deform(MushPose pose, Members& members, const Threads& threads) const {
    const auto whole = [&](const std::vector<Point>& points, const std::string& name) {
        if (points.size() != vertex_count_) {
            throw std::runtime_error(name + " has " + std::to_string(points.size()) +
                                     " vertices, but originalGeometry has " + std::to_string(vertex_count_));
        }
        return myo::input(points[0].data(), points.size(), sizeof(Point));
    };
    const myo_input skinned = whole(pose.skinned, "the mesh"), shaped = whole(pose.shaped, "shapedGeometry");
    const myo_output mushed = myo::output(pose.skinned[0].data(), vertex_count_, sizeof(Point));
    mush_.deform(shaped, skinned, pose.envelope, pose.is_mirrored, mushed, threads.backend());
    for (size_t member = 0; member < members.points.size(); ++member) {
        members.points[member] = pose.skinned.at(members.vertex(member));
    }
}

}  // namespace myomaya
