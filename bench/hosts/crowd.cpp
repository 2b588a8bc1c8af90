// A crowd that stops before the vertices: crowd RIG.myo ROWS, where ROWS holds slider values as bare doubles.
// It answers the driver as the Rust worker does; the passes are "whole" and "far".

#include <chrono>
#include <fstream>
#include <iostream>
#include <myoform.hpp>
#include <vector>

int main(int, char** argv) {
    constexpr size_t crowd_size = 1000, frames = 4;
    const auto scene = myo::Scene::load(argv[1]);
    const myo::Rig rig(scene);
    const size_t joint_count = scene.count(MYO_KIND_NODE), shape_count = scene.count(MYO_KIND_SIMPLEX_SHAPE);

    std::vector<std::vector<double>> rows;
    std::ifstream file(argv[2], std::ios::binary);
    for (std::vector<double> row(scene.count(MYO_KIND_SLIDER));
         file.read(reinterpret_cast<char*>(row.data()), static_cast<std::streamsize>(row.size() * sizeof(double)));) {
        rows.push_back(row);
    }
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

    std::cout << "{}" << std::endl;
    for (std::string pass; std::getline(std::cin, pass);) {
        for (auto& instance : crowd) instance.set_level(pass == "far" ? 0 : MYO_NONE);
        const auto start = std::chrono::steady_clock::now();
        for (size_t frame = 0; frame < frames; ++frame) {
            for (size_t member = 0; member < crowd_size; ++member) {
                crowd[member].sample(0, static_cast<double>(member + 17 * frame) / crowd_size);
                crowd[member].set_sliders(0, rows[(member + frame) % rows.size()]);
            }
            myo::evaluate_crowd(instances, outputs, 1);
        }
        const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
        std::cout << spent.count() / frames << std::endl;
    }
}
