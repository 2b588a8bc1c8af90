// A crowd that speeds up from a walk to a run over hills, with its feet on the ground and its eyes on one point:
//
//   crowd myoform-demo/figure.myo myoform-demo/walk.myo myoform-demo/run.myo
//
// `myoform demo` writes those files. For another hero, change the joints' names below; +y is up and +z forwards.

#include <array>
#include <cmath>
#include <cstdio>
#include <myoform.hpp>
#include <string>
#include <vector>

static double ground(double x, double z) { return 0.1 * std::sin(x) * std::cos(z); }

struct Character {
    // The world is the game's, in doubles. Myoform works in the character's own space.
    double x, z, y = 0, heading = 0;
    std::array<myo_layer, 2> layers{};
    std::array<myo_reach, 2> feet{};
    myo_look look{};
    std::vector<std::array<float, 12>> model{}, skin{};
    myo_mesh_outputs body{};

    std::array<double, 2> to_world(double side, double ahead) const {
        const double sin = std::sin(heading), cos = std::cos(heading);
        return {x + side * cos + ahead * sin, z + ahead * cos - side * sin};
    }
    void to_own_space(const std::array<double, 3>& point, float* own) const {
        const double sin = std::sin(heading), cos = std::cos(heading), dx = point[0] - x, dz = point[2] - z;
        own[0] = static_cast<float>(dx * cos - dz * sin), own[1] = static_cast<float>(point[1] - y);
        own[2] = static_cast<float>(dx * sin + dz * cos);
    }
    void move(const myo_motion& step) {
        const auto place = to_world(step.translation[0], step.translation[2]);
        x = place[0], z = place[1], heading += step.turn;
    }
    // As of the last frame's pose.
    double ground_under(size_t node) const {
        const auto place = to_world(model[node][3], model[node][11]);
        return ground(place[0], place[1]);
    }
};

int main(int argc, char** argv) try {
    if (argc != 4) return std::fputs("usage: crowd HERO.myo WALK.myo RUN.myo\n", stderr), 2;
    const auto scene = myo::Scene::load(argv[1]);
    const myo::Rig rig(scene);
    auto options = myo::make<myo_animation_options>();
    options.root_motion = MYO_ROOT_TRAVEL;
    const myo::Animation walk(rig, myo::Scene::load(argv[2]), 0, options),
        run(rig, myo::Scene::load(argv[3]), 0, options);
    const auto node = [&](const std::string& name) { return scene.find(MYO_KIND_NODE, name); };

    std::vector<Character> crowd;
    for (int member = 0; member < 200; ++member) crowd.push_back({2.0 * (member % 20), 2.0 * (member / 20)});
    std::vector<myo_frame> frames;
    for (auto& own : crowd) {
        const myo_layer_flags cycle = MYO_LAYER_LOOP | MYO_LAYER_IN_PHASE;
        own.layers = {{{walk.get(), nullptr, own.x + own.z, 1, cycle}, {run.get(), nullptr, 0, 0, cycle}}};
        for (const std::string side : {"Left", "Right"}) {
            own.feet[side == "Right"] = {node(side + "UpLeg"),
                                         node(side + "Leg"),
                                         node(side + "Foot"),
                                         {},
                                         {},
                                         {0, 0, 0, 1},
                                         0,
                                         1,
                                         MYO_REACH_RELATIVE | MYO_REACH_ROTATION};
        }
        own.look = {node("Head"), {}, {0, 0, 1}, {}, 1.2F, 1, 0};
        own.model.resize(scene.count(MYO_KIND_NODE)), own.skin.resize(scene.mesh(0).joint_count);
        own.body.skin_matrices = myo::output(own.skin[0].data(), own.skin.size());

        auto& frame = frames.emplace_back(myo::make<myo_frame>());
        frame.layer_count = 2, frame.layers = own.layers.data();
        frame.look_count = 1, frame.looks = &own.look;
        frame.reach_count = 2, frame.reaches = own.feet.data();
        frame.model_matrices = myo::output(own.model[0].data(), own.model.size());
        frame.mesh_count = 1, frame.meshes = &own.body;
    }

    const myo::Backend threads(myo::make<myo_backend_options>());
    for (int tick = 0; tick <= 240; ++tick) {
        for (auto& own : crowd) {
            // Walk turns into run. They stay in phase, and their root motion moves the character.
            own.layers[1].weight = static_cast<float>(tick) / 240;
            own.layers[0].weight = 1 - own.layers[1].weight;
            own.move(myo::advance(own.layers, 1.0 / 60));

            // The body stands on the lower foot's ground, and IK lifts the other foot.
            const double left = own.ground_under(own.feet[0].end), right = own.ground_under(own.feet[1].end);
            own.y = std::fmin(left, right);
            own.feet[0].target[1] = static_cast<float>(left - own.y);
            own.feet[1].target[1] = static_cast<float>(right - own.y);
            own.to_own_space({20, 3, 60}, own.look.target);
        }
        myo::play(rig, frames, threads);  // Each character's skin matrices are now ready for the GPU.
    }
    std::printf("%zu characters; the first went %.2f\n", crowd.size(), std::hypot(crowd[0].x, crowd[0].z));
} catch (const myo::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
