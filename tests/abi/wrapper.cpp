// The C++ wrapper: wrapper RIG.myo, on the rig that uses every field.

#include <array>
#include <cassert>
#include <cmath>
#include <myoform.hpp>
#include <thread>
#include <vector>

namespace {

using Points = std::array<float, 15>;

myo::Scene rebuilt(const myo::Scene& source) {
    myo::Scene copy;
    copy.set_space(source.space().metres_per_unit, source.space().up);
    for (size_t i = 0; i < source.count(MYO_KIND_NODE); ++i) {
        const auto node = source.node(i);
        copy.add_nodes(node);
    }
    for (size_t i = 0; i < source.count(MYO_KIND_MESH); ++i) {
        copy.add_mesh(source.mesh(i));
        std::vector<myo_shape> shapes;
        while (shapes.size() < source.mesh(i).shape_count) shapes.push_back(source.shape(i, shapes.size()));
        copy.add_shapes(i, shapes);
        if (const auto skin = source.skin(i)) copy.set_skin(i, skin->weights, skin->binding, skin->options);
    }
    for (size_t i = 0; i < source.count(MYO_KIND_CLIP); ++i) copy.add_clip(source.clip(i));
    for (size_t i = 0; i < source.count(MYO_KIND_LEVEL); ++i) copy.add_level(source.level(i));
    for (size_t i = 0; i < source.count(MYO_KIND_READER); ++i) copy.add_reader(source.reader(i));
    copy.set_simplex(source.simplex());
    copy.set_ik(source.ik());
    return myo::Scene::load_memory(copy.save_memory(), "copy.myo");
}

Points play(myo::Instance& instance, int frame) {
    Points points{};
    auto outputs = myo::make<myo_outputs>();
    outputs.points = myo::output(points.data(), 5);
    auto goal = myo::make<myo_goal>();
    goal.parts = MYO_GOAL_POSITION;
    goal.position[0] = std::sin(frame), goal.position[1] = 2.5;
    instance.sample(0, 0.5 + frame / 400.0);
    instance.set_sliders(0, std::array{frame / 200.0, 0.5});
    instance.set_goal(0, goal);
    instance.evaluate(outputs);
    return points;
}

Points skin(const myo::Skin& shared, const myo_mesh& mesh, int frame) {
    Points points{};
    const double c = std::cos(frame), s = std::sin(frame);
    const double matrices[] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, c, -s, 0, 0, s, c, 0, 0, 0, 0, 1, 0};
    auto vertices = myo::make<myo_vertices>();
    vertices.points = myo::input(mesh.points, 5);
    vertices.deformed_points = myo::output(points.data(), 5);
    shared.deform(myo::input(matrices, 2), MYO_LAYOUT_ROWS_3X4, myo::make<myo_skin_options>(), vertices);
    return points;
}

void eight_threads_share_a_rig_and_a_stage(const myo::Scene& scene) {
    const myo::Rig rig(scene);
    const myo::Skin stage(scene.skin(0)->weights);
    const myo_mesh mesh = scene.mesh(0);
    myo::Instance alone(myo::Rig{rebuilt(scene)});
    std::vector<std::pair<Points, Points>> expected;
    for (int frame = 0; frame < 200; ++frame) expected.emplace_back(play(alone, frame), skin(stage, mesh, frame));
    assert(expected[1].first != expected[2].first && expected[1].second != expected[2].second);

    std::vector<std::thread> threads;
    for (int thread = 0; thread < 8; ++thread) {
        threads.emplace_back([&, thread] {
            myo::Instance own(rig);
            for (int step = 0; step < 2000; ++step) {
                const int frame = (7 * step + 25 * thread) % 200;
                assert(std::pair(play(own, frame), skin(stage, mesh, frame)) == expected[frame]);
            }
        });
    }
    for (auto& thread : threads) thread.join();
}

void a_sculpt_comes_back() {
    const float rest[] = {0, 0, 0}, sculpted[] = {1, 2, 3};
    myo::Scene scene;
    auto mesh = myo::make<myo_mesh>();
    mesh.vertex_count = 1, mesh.points = rest;
    scene.add_mesh(mesh);
    myo::Author author(scene);
    author.infer(std::array{"jaw", "smile", "jaw_smile"});
    // A name that the scene lent must survive the change that it is passed to.
    const char* lent = nullptr;
    myo::check(myo_scene_get_name(scene.get(), MYO_KIND_SLIDER, 0, &lent));
    myo::check(myo_author_rename(scene.get(), MYO_ITEM_SLIDER, lent, "open"));
    assert(author.set_sculpts(0, std::array{myo_sculpt{"open_smile", myo::input(sculpted, 1)}}) == "[]");
    float found[3];
    author.extract(0, std::array{1.0, 0.5}, myo::output(found, 1));
    assert(found[2] == 1.5F);
}

void a_scene_is_transferred_to_itself(const myo::Scene& scene) {
    std::string report;
    const auto copy = myo::Scene::transfer(scene, scene, R"({"carry": "shapes"})", nullptr, &report);
    assert(report.find(R"("method":"vertices")") != std::string::npos && copy.find_shape(0, "both") == 1);
}

}  // namespace

int main(int, char** argv) {
    const auto scene = myo::Scene::load(argv[1]);
    assert(scene.name(MYO_KIND_LEVEL, 1) == "still" && scene.find_shape(0, "both") == 1 && !scene.skin(3));
    eight_threads_share_a_rig_and_a_stage(scene);
    a_sculpt_comes_back();
    a_scene_is_transferred_to_itself(scene);
#ifdef __cpp_exceptions
    try {
        scene.find(MYO_KIND_SLIDER, "frown");
    } catch (const myo::Error& error) {
        return std::printf("%d %s\n", error.status(), error.what()) < 0;
    }
#endif
    scene.find(MYO_KIND_SLIDER, "frown");
}
