#include "skin.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace myomaya {

namespace {

// Where `value` is in an ascending list, or else the list's size.
size_t rank_of(size_t value, const std::vector<unsigned>& list) {
    if (value < list.size() && list[value] == value) return value;
    const auto found = std::lower_bound(list.begin(), list.end(), value);
    return found != list.end() && *found == value ? static_cast<size_t>(found - list.begin()) : list.size();
}

}  // namespace

PackedSkin::PackedSkin(const SkinWeights& description) {
    std::vector<SkinWeights::Weight> used;
    for (const auto& weight : description.weights) {
        if (!std::isfinite(weight.value) || weight.value < 0) {
            throw std::runtime_error("weightList[" + std::to_string(weight.vertex) + "].weights[" +
                                     std::to_string(weight.influence) + "] is negative or not finite");
        }
        if (weight.value == 0) continue;
        used.push_back(weight);
        influences_.push_back(weight.influence);
    }
    if (used.empty()) return;
    std::stable_sort(used.begin(), used.end(), [](const auto& a, const auto& b) { return a.vertex < b.vertex; });
    std::sort(influences_.begin(), influences_.end());
    influences_.erase(std::unique(influences_.begin(), influences_.end()), influences_.end());

    std::vector<myo_influence> listed;
    std::vector<size_t> ends;
    std::vector<float> shares;
    for (const auto& weight : used) {
        if (vertices_.empty() || vertices_.back() != weight.vertex) {
            const auto share = description.dqs_shares.find(weight.vertex);
            shares.push_back(share == description.dqs_shares.end() ? 0 : std::clamp(share->second, 0.0F, 1.0F));
            vertices_.push_back(weight.vertex);
            ends.emplace_back();
        }
        listed.push_back({static_cast<uint32_t>(rank_of(weight.influence, influences_)), weight.value});
        ends.back() = listed.size();
    }
    auto weights = myo::make<myo_weights>();
    weights.joint_count = influences_.size();
    weights.vertex_count = ends.size();
    weights.ends = ends.data();
    weights.influence_count = listed.size();
    weights.influences = listed.data();
    weights.dqs_shares = shares.data();
    skin_.emplace(weights);
}

void PackedSkin::check_topology(const SkinPose& pose, const Members& members) const {
    if (!members.mesh_vertex_count) return;
    const size_t count = *members.mesh_vertex_count;
    const auto refuse = [&](const std::string& cause) {
        throw std::runtime_error("the mesh has " + std::to_string(count) + " vertices, but " + cause);
    };
    if (pose.bound_vertex_count != 0 && pose.bound_vertex_count != count) {
        refuse("was bound with " + std::to_string(pose.bound_vertex_count) +
               "; set boundVertexCount once the weights fit again");
    }
    if (vertices_.back() >= count) refuse("vertex " + std::to_string(vertices_.back()) + " has weights");
}

std::vector<Matrix> PackedSkin::skin_matrices(const SkinPose& pose) const {
    std::vector<Matrix> matrices;
    matrices.reserve(influences_.size());
    for (const unsigned influence : influences_) {
        const auto world = pose.matrices.find(influence), bind = pose.bind_pre_matrices.find(influence);
        if (world == pose.matrices.end()) {
            throw std::runtime_error("matrix[" + std::to_string(influence) + "] has weights, but no joint");
        }
        const Matrix& bind_pre_matrix = bind == pose.bind_pre_matrices.end() ? identity : bind->second;
        matrices.push_back(product(bind_pre_matrix, world->second));
    }
    return matrices;
}

void PackedSkin::deform(const SkinPose& pose, Members& members, const Threads& threads) const {
    if (!skin_) return;
    check_topology(pose, members);
    if (!std::isfinite(pose.envelope)) throw std::runtime_error("the envelope is not finite");
    // As Maya does, the result goes back to the space that the mesh had when it was bound. A mesh whose transform has
    // moved since is therefore moved twice.
    const auto to_mesh = inverse(pose.geom_matrix);
    if (!to_mesh) throw std::runtime_error("geomMatrix has no inverse");

    std::vector<std::array<float, 3>> packed(vertices_.size());
    const auto for_each_weighted = [&](auto visit) {
        threads.for_each(members.points.size(), [&](size_t member) {
            const size_t rank = rank_of(members.vertex(member), vertices_);
            if (rank < packed.size()) visit(members.points[member], packed[rank]);
        });
    };
    // geomMatrix is applied to the points. Folded into the joints' matrices, its scale and origin would change the
    // dual-quaternion blend.
    for_each_weighted([&](const Point& point, auto& rest) {
        const Vector bound = transformed({point[0], point[1], point[2]}, pose.geom_matrix);
        for (size_t axis = 0; axis < 3; ++axis) rest[axis] = static_cast<float>(bound[axis]);
    });

    const std::vector<Matrix> matrices = skin_matrices(pose);
    auto options = myo::make<myo_skin_options>();
    options.method = pose.method;
    auto vertices = myo::make<myo_vertices>();
    vertices.points = myo::input(packed[0].data(), packed.size());
    vertices.deformed_points = myo::output(packed[0].data(), packed.size());
    skin_->deform(myo::input(matrices[0][0].data(), matrices.size()), MYO_LAYOUT_COLUMNS_4X4, options, vertices,
                  threads.backend());

    for_each_weighted([&](Point& point, const auto& world) {
        const Vector skinned = transformed({world[0], world[1], world[2]}, *to_mesh);
        for (size_t axis = 0; axis < 3; ++axis) point[axis] += pose.envelope * (skinned[axis] - point[axis]);
    });
}

}  // namespace myomaya
