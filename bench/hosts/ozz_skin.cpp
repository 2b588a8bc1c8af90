// Linear skinning beside ozz's SkinningJob: ozz_skin FOLDER points|interleaved|exact|small.

#include <ozz/base/maths/simd_math.h>
#include <ozz/geometry/runtime/skinning_job.h>

#include "body.hpp"

// The exact normal: by the inverse transpose of the blended matrix, at unit length.
static Xyz exact_normal(const Body& body, size_t vertex) {
    const Xyz columns[] = {body.skinned(vertex, {1, 0, 0}, 0), body.skinned(vertex, {0, 1, 0}, 0),
                           body.skinned(vertex, {0, 0, 1}, 0)};
    Xyz sum{};
    double determinant = 0;
    for (size_t column = 0; column < 3; ++column) {
        const Xyz &a = columns[(column + 1) % 3], &b = columns[(column + 2) % 3];
        for (size_t axis = 0; axis < 3; ++axis) {
            const double cofactor = a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
            sum[axis] += cofactor * body.normals[vertex][column];
            determinant += cofactor * columns[column][axis];
        }
    }
    const double length = std::copysign(std::hypot(sum[0], sum[1], sum[2]), determinant);
    return {sum[0] / length, sum[1] / length, sum[2] / length};
}

int main(int, char** argv) {
    const Body body(argv[1]);
    const std::string variant = argv[2];
    const bool has_normals = variant != "points", is_exact = variant == "exact";
    // A vertex is a point alone, or a point, a normal and a UV.
    const size_t count = body.points.size(), width = has_normals ? 8 : 3, stride = width * sizeof(float);
    std::vector<float> input(count * width + 1), output(input.size());
    for (size_t vertex = 0; vertex < count; ++vertex) {
        std::copy_n(body.points[vertex].data(), 3, &input[vertex * width]);
        if (has_normals) std::copy_n(body.normals[vertex].data(), 3, &input[vertex * width + 3]);
    }

    const auto skin = body.skin();
    const auto backend = one_thread();
    auto vertices = myo::make<myo_vertices>();
    vertices.points = myo::input(input.data(), count, stride);
    vertices.deformed_points = myo::output(output.data(), count, stride);
    if (has_normals) {
        vertices.normals = myo::input(&input[3], count, stride);
        vertices.deformed_normals = myo::output(&output[3], count, stride);
        vertices.flags = is_exact ? 0 : MYO_VERTICES_QUICK_NORMALS;
    }
    const auto ours = [&](size_t call) { body.deform(skin, call, vertices, backend); };

    // ozz takes 16-bit joints, and works out each vertex's last weight.
    const std::vector<uint16_t> joints(body.joints.begin(), body.joints.end());
    std::vector<float> weights;
    for (size_t at = 0; at < body.weights.size(); ++at) {
        if (at % Body::influences != Body::influences - 1) weights.push_back(body.weights[at]);
    }
    ozz::geometry::SkinningJob job;
    job.vertex_count = static_cast<int>(count), job.influences_count = Body::influences;
    job.joint_indices = ozz::make_span(joints), job.joint_indices_stride = Body::influences * sizeof(uint16_t);
    job.joint_weights = ozz::make_span(weights), job.joint_weights_stride = (Body::influences - 1) * sizeof(float);
    job.in_positions = ozz::make_span(input), job.out_positions = ozz::make_span(output);
    job.in_positions_stride = job.out_positions_stride = job.in_normals_stride = job.out_normals_stride = stride;
    if (has_normals) job.in_normals = {&input[3], input.size() - 3}, job.out_normals = {&output[3], output.size() - 3};
    const auto peer = [&](size_t call) {
        job.joint_matrices = {reinterpret_cast<const ozz::math::Float4x4*>(body.pose(call)), Body::joint_count};
        if (!job.Run()) std::abort();
    };

    const auto check = [&](const auto& pass, bool has_unit_normals, const char* who) {
        std::fill(output.begin(), output.end(), 0.0F);
        pass(0);
        const auto point = [&](size_t vertex) { return body.skinned(vertex, body.points[vertex], 1); };
        const auto normal = [&](size_t vertex) {
            return has_unit_normals ? exact_normal(body, vertex) : body.skinned(vertex, body.normals[vertex], 0);
        };
        require_within(largest_error(output.data(), width, count, point), 2e-5, who);
        if (has_normals) require_within(largest_error(&output[3], width, count, normal), 1e-4, who);
    };
    check(ours, is_exact, "our vertex"), check(peer, false, "ozz's vertex");
    serve(simd_name(backend), body.pose_count(), {{"ours", ours}, {"peer", peer}});
}
