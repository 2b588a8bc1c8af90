// A crowd that stops before the vertices: crowd RIG.myo ROWS, where ROWS holds slider values as bare doubles.
// The passes are "whole" and "far".

#include <myoform.hpp>

#include "serve.hpp"

int main(int, char** argv) {
    constexpr size_t crowd_size = 1000, frames = 4;
    const auto scene = myo::Scene::load(argv[1]);
    const myo::Rig rig(scene);
    const size_t joint_count = scene.count(MYO_KIND_NODE), shape_count = scene.count(MYO_KIND_SIMPLEX_SHAPE);

    const auto rows = read_array<double>(argv[2]);
    const size_t sliders = scene.count(MYO_KIND_SLIDER);
    std::vector<myo_skin_joint> joints;
    while (joints.size() < joint_count) joints.push_back({joints.size(), {{1, 0, 0, 0}, {0, 1, 0, -1}, {0, 0, 1, 0}}});

    std::vector<myo::Instance> crowd;
    std::vector<myo_instance*> instances;
    std::vector<myo_outputs> outputs(crowd_size, myo::make<myo_outputs>());
    std::vector<float> weights(crowd_size * shape_count), matrices(crowd_size * joint_count * 12);
    for (size_t member = 0; member < crowd_size; ++member) {
        instances.push_back(crowd.emplace_back(rig).get());
        outputs[member].mesh = MYO_NONE;
        outputs[member].shape_weights = myo::output(&weights[member * shape_count], shape_count);
        outputs[member].skin_matrices = myo::output(&matrices[member * joint_count * 12], joint_count);
        outputs[member].skin_joints = joints.data();
    }

    const auto at_level = [&](size_t level) {
        return [&, level](size_t frame) {
            for (size_t member = 0; member < crowd_size; ++member) {
                crowd[member].set_level(level);
                crowd[member].sample(0, static_cast<double>(member + 17 * (frame % frames)) / crowd_size);
                crowd[member].set_sliders(0, {&rows[(member + frame) * sliders % rows.size()], sliders});
            }
            myo::evaluate_crowd(instances, outputs, 1);
        };
    };
    serve("1,000 instances; ours is the far level", frames, {{"whole", at_level(MYO_NONE)}, {"far", at_level(0)}});
}
