// Delta mush on some or all of a mesh's points.

#pragma once

#include <vector>

#include "members.hpp"
#include "threads.hpp"

namespace myomaya {

struct MushSetup {
    // The mesh before any deformer, which does not depend on the frame.
    std::vector<Point> points;
    std::vector<uint32_t> face_sizes, corners;
    std::vector<float> weights;
    int iterations = 0;
    double strength = 0;

    bool operator==(const MushSetup& other) const {
        return points == other.points && face_sizes == other.face_sizes && corners == other.corners &&
               weights == other.weights && iterations == other.iterations && strength == other.strength;
    }
};

struct MushPose {
    // The whole mesh, before and after skinning.
    std::vector<Point> shaped, skinned;
    double envelope = 1;
    bool is_mirrored = false;
};

class PackedMush {
public:
    explicit PackedMush(const MushSetup& setup);

    // If it throws, the points are untouched.
    void deform(MushPose pose, Members& members, const Threads& threads) const;

private:
    size_t vertex_count_;
    myo::Mush mush_;
};

}  // namespace myomaya
