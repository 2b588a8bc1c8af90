// The character of `whole.rigs` through the C ABI: whole FOLDER PASS. It is built once for this library and once for
// the first release. The passes are "character", "instances" for 1,000 at the far level, and "far" for the quickest way
// that the library has to the same skin matrices.

#include <algorithm>
#include <cmath>

#include "serve.hpp"

static double largest_difference(const float* found, const std::vector<double>& expected) {
    double largest = 0;
    for (const double number : expected)
        largest = std::max(largest, std::isnan(*found) ? HUGE_VAL : std::abs(*found - number)), ++found;
    return largest;
}

int main(int, char** argv) {
    constexpr size_t crowd_size = 1000, frames = 400;
    const std::string folder = argv[1];
    const auto scene = myo::Scene::load(folder + "/rig.myo");
    const myo::Rig rig(scene);
    const auto backend = one_thread();
    const auto clip = scene.clip(0);
    const auto rows = read_array<double>(folder + "/rows"), hips = read_array<double>(folder + "/hips");
    const size_t sliders = scene.count(MYO_KIND_SLIDER), vertices = scene.mesh(0).vertex_count,
                 joints = scene.mesh(0).joint_count;
    const auto time = [&](size_t frame) { return static_cast<double>(frame % frames) * clip.frame_time; };
    const auto pose = [&](myo::Instance& instance, size_t frame) {
        instance.sample(0, clip.start + time(frame));
        instance.set_sliders(0, {&rows[frame * sliders % rows.size()], sliders});
    };

    myo::Instance hero(rig);
    std::vector<float> points(3 * vertices), normals(3 * vertices), matrices(crowd_size * joints * 12);
    auto surface = myo::make<myo_outputs>();
    surface.points = myo::output(points.data(), vertices), surface.normals = myo::output(normals.data(), vertices);
    pose(hero, 0), hero.evaluate(surface, backend);
    require_within(largest_difference(points.data(), read_array<double>(folder + "/points")), 2e-5, "a point");
    require_within(largest_difference(normals.data(), read_array<double>(folder + "/normals")), 1e-4, "a normal");
    auto request = myo::make<myo_ik_request>();
    request.mode = MYO_IK_TRACKING;
    hero.set_ik(request);
    const auto character = [&](size_t call) {
        // Forwards and back, so that tracking never meets a cut. The left hand circles in front of the chest.
        const size_t frame = std::min(call % (2 * frames - 2), 2 * frames - 2 - call % (2 * frames - 2));
        const double angle = static_cast<double>(frame) * 0.03, *at = &hips[3 * frame];
        auto goal = myo::make<myo_goal>();
        goal.parts = MYO_GOAL_POSITION;
        goal.position[0] = at[0] + 0.15 * std::cos(angle), goal.position[1] = at[1] + 0.3 + 0.1 * std::sin(angle),
        goal.position[2] = at[2] + 0.22;
        pose(hero, frame), hero.set_goal(0, goal), hero.evaluate(surface, backend);
    };

    std::vector<myo::Instance> crowd;
    std::vector<myo_instance*> handles;
    std::vector<myo_outputs> outputs(crowd_size, myo::make<myo_outputs>());
    for (size_t member = 0; member < crowd_size; ++member) {
        handles.push_back(crowd.emplace_back(rig).get());
        crowd.back().set_level(0);
        outputs[member].skin_matrices = myo::output(&matrices[member * joints * 12], joints);
    }
    const auto instances = [&](size_t call) {
        for (size_t member = 0; member < crowd_size; ++member) pose(crowd[member], call + member);
        myo::evaluate_crowd(handles, outputs, 1, backend);
    };
#if MYO_ABI_MINOR >= 2
    const myo::Animation walk(rig, scene, 0);
    std::vector<myo_layer> layers(crowd_size, {walk.get(), nullptr, 0, 1, 0});
    std::vector<myo_mesh_outputs> meshes(crowd_size);
    std::vector<myo_frame> played(crowd_size, myo::make<myo_frame>());
    for (size_t member = 0; member < crowd_size; ++member) {
        meshes[member].skin_matrices = outputs[member].skin_matrices;
        played[member].layer_count = played[member].mesh_count = 1;
        played[member].layers = &layers[member], played[member].meshes = &meshes[member];
    }
    const auto far = [&](size_t call) {
        for (size_t member = 0; member < crowd_size; ++member) layers[member].time = time(call + member);
        myo::play(rig, played, backend);
    };
#else
    const auto far = instances;
#endif
    const auto expected = read_array<double>(folder + "/matrices");
    instances(0), require_within(largest_difference(matrices.data(), expected), 1e-5, "an instance's matrix");
    std::fill(matrices.begin(), matrices.end(), 0.0F);
    far(0), require_within(largest_difference(matrices.data(), expected), 1e-3, "a played matrix");
    // A whole swing of the hand takes many calls, and some cost more than others.
    serve(simd_name(backend), std::string(argv[2]) == "character" ? 2 * frames - 2 : 4,
          {{"character", character}, {"instances", instances}, {"far", far}});
}
