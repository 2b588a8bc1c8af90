// A skinCluster's attributes, evaluated by the library.

#pragma once

#include <map>
#include <vector>

#include "matrix.hpp"
#include "members.hpp"
#include "threads.hpp"

namespace myomaya {

// Vertices and influences go by logical index, with any gaps.
struct SkinWeights {
    struct Weight {
        unsigned vertex, influence;
        float value;

        bool operator==(const Weight& other) const {
            return vertex == other.vertex && influence == other.influence && value == other.value;
        }
    };

    std::vector<Weight> weights;
    std::map<unsigned, float> dqs_shares;

    bool operator==(const SkinWeights& other) const {
        return weights == other.weights && dqs_shares == other.dqs_shares;
    }
};

struct SkinPose {
    std::map<unsigned, Matrix> matrices, bind_pre_matrices;
    // The mesh's world matrix when it was bound.
    Matrix geom_matrix = identity;
    // The values of Maya's skinningMethod are the same as the library's.
    myo_skin_method method = MYO_SKIN_LINEAR;
    double envelope = 1;
    // The mesh's number of vertices when it was bound, or 0 if that is not known.
    size_t bound_vertex_count = 0;
};

class PackedSkin {
public:
    explicit PackedSkin(const SkinWeights& description);

    // If it throws, the points are untouched.
    void deform(const SkinPose& pose, Members& members, const Threads& threads) const;

private:
    void check_topology(const SkinPose& pose, const Members& members) const;
    std::vector<Matrix> skin_matrices(const SkinPose& pose) const;

    // The logical indices of the vertices and influences that have weights, ascending. The library sees only these.
    std::vector<unsigned> vertices_, influences_;
    std::optional<myo::Skin> skin_;
};

}  // namespace myomaya
