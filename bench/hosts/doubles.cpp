// Skins points as Maya has them, four doubles each, beside packed floats: doubles FOLDER.

#include "body.hpp"

int main(int, char** argv) {
    const Body body(argv[1]);
    const auto skin = body.skin();
    const auto backend = one_thread();
    const size_t count = body.points.size();

    std::vector<std::array<double, 4>> wide, deformed_wide(count);
    for (const auto& [x, y, z] : body.points) wide.push_back({x, y, z, 1});
    auto deformed = body.points;
    auto floats = myo::make<myo_vertices>(), doubles = floats;
    floats.points = myo::input(body.points[0].data(), count);
    floats.deformed_points = myo::output(deformed[0].data(), count);
    doubles.points = myo::input(wide[0].data(), count, sizeof wide[0]);
    doubles.deformed_points = myo::output(deformed_wide[0].data(), count, sizeof wide[0]);

    const auto ours = [&](size_t call) { body.deform(skin, call, doubles, backend); };
    const auto peer = [&](size_t call) { body.deform(skin, call, floats, backend); };
    const auto expected = [&](size_t vertex) { return body.skinned(vertex, body.points[vertex], 1); };
    ours(0), peer(0);
    require_within(largest_error(deformed_wide[0].data(), 4, count, expected), 2e-5, "a point of doubles");
    require_within(largest_error(deformed[0].data(), 3, count, expected), 2e-5, "a point of floats");
    serve(simd_name(backend), body.pose_count(), {{"ours", ours}, {"peer", peer}});
}
