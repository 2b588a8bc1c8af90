// From clips to skin matrices for a crowd, beside ozz: ozz_pose RIG.myo play|blend|host|feet.
// Both sides write the same 4x4 matrices into one array, and move every instance on by a sixtieth of a second a call.

#include <ozz/animation/runtime/blending_job.h>
#include <ozz/animation/runtime/ik_aim_job.h>
#include <ozz/animation/runtime/ik_two_bone_job.h>
#include <ozz/animation/runtime/local_to_model_job.h>
#include <ozz/animation/runtime/sampling_job.h>
#include <ozz/base/maths/simd_quaternion.h>

#include <sstream>

#include "ozz_rig.hpp"
#include "serve.hpp"

namespace math = ozz::math;
namespace simd = ozz::math::simd_float4;

constexpr size_t crowd_size = 1000;
// In metres. We measure on the skin, which is never nearer to a joint than ozz is told to measure.
constexpr float tolerance = 1e-3F, ozz_distance = 0.04F;
// Three clips that mix, and one that is added to the upper body.
constexpr float weights[] = {0.5F, 0.3F, 0.2F, 0.7F};
// Each foot is lifted by this, with its knee towards the pole, and the head's z axis looks at the target.
constexpr float lift = 0.08F, pole[] = {0, 0.5F, 20}, target[] = {1, 1.5F, 9};

struct Workload {
    myo::Scene scene;
    myo::Rig rig{scene};
    myo::Instance instance{rig};
    std::string variant;
    size_t node_count = scene.count(MYO_KIND_NODE), joint_count = scene.mesh(0).joint_count;
    size_t clip_count = variant == "blend" ? 4 : variant == "host" ? 0 : 1;
    size_t head = find("head");
    size_t legs[2][3] = {{find("thigh_l"), find("calf_l"), find("foot_l")},
                         {find("thigh_r"), find("calf_r"), find("foot_r")}};
    std::vector<size_t> parents{};
    std::vector<float> mask{};
    std::vector<double> durations{};
    // Each instance's own pose, for "host".
    std::vector<myo_local> locals{};
    std::vector<math::Float4x4> matrices = std::vector<math::Float4x4>(crowd_size * joint_count);

    Workload(const char* path, const char* name) : scene(myo::Scene::load(path)), variant(name) {
        for (size_t node = 0; node < node_count; ++node) parents.push_back(scene.node(node).parent);
        for (size_t node = 0; node < node_count; ++node) {
            size_t above = node;
            while (above != MYO_NONE && above != find("spine_02")) above = parents[above];
            mask.push_back(above == MYO_NONE ? 0.0F : 1.0F);
        }
        for (size_t clip = 0; clip < 4; ++clip) durations.push_back(scene.clip(clip).end - scene.clip(clip).start);
        for (size_t member = 0; member < crowd_size; ++member) {
            for (const auto& local : sample(0, time(0, member, 0))) locals.push_back(narrow(local));
        }
    }

    size_t find(const char* name) const { return scene.find(MYO_KIND_NODE, name); }

    double time(size_t clip, size_t member, size_t call) const {
        const double loops = static_cast<double>(member) * 0.618034 + static_cast<double>(call) / 60 / durations[clip];
        return (loops - std::floor(loops)) * durations[clip];
    }

    exact::Pose sample(size_t clip, double time) {
        return exact::sample(instance, node_count, clip, scene.clip(clip).start + time);
    }

    exact::Pose expected(size_t member) {
        const auto at = [&](size_t clip) { return sample(clip, time(clip, member, 0)); };
        if (variant != "blend") return at(0);
        auto pose = exact::mix({at(0), at(1), at(2)}, weights);
        const auto added = at(3), reference = sample(3, 0);
        for (size_t node = 0; node < node_count; ++node)
            exact::add(pose[node], added[node], reference[node], weights[3] * mask[node]);
        return pose;
    }

    // The largest distance of a joint from its place in the reference, after call 0.
    double error() {
        const auto skin = *scene.skin(0);
        const auto stored = [&] {
            exact::Pose pose;
            for (size_t node = 0; node < node_count; ++node) pose.push_back(scene.node(node).transform);
            return pose;
        }();
        double largest = 0;
        for (size_t member = 0; member < crowd_size; ++member) {
            const auto pose = expected(member);
            for (size_t joint = 0; joint < joint_count; ++joint) {
                const size_t node = skin.binding.joints[joint].node;
                if (variant == "feet" && is_turned_by_ik(node)) continue;
                exact::Matrix inverse_bind, found;
                const auto* numbers = reinterpret_cast<const float*>(&matrices[member * joint_count + joint]);
                for (size_t at = 0; at < 12; ++at) {
                    inverse_bind[at / 4][at % 4] = skin.binding.joints[joint].inverse_bind[at / 4][at % 4];
                    found[at / 4][at % 4] = numbers[at % 4 * 4 + at / 4];
                }
                const auto bound = exact::model(stored, parents, node), placed = exact::product(found, bound);
                auto wanted = exact::product(exact::product(exact::model(pose, parents, node), inverse_bind), bound);
                if (variant == "feet" && (node == legs[0][2] || node == legs[1][2])) wanted[1][3] += lift;
                largest = std::max(largest, std::hypot(placed[0][3] - wanted[0][3], placed[1][3] - wanted[1][3],
                                                       placed[2][3] - wanted[2][3]));
                if (variant == "feet" && node == head) require_looking(placed);
            }
        }
        return largest;
    }

private:
    // The knees, and all that lies below the feet and the head.
    bool is_turned_by_ik(size_t node) const {
        const size_t parent = parents[node];
        return parent != MYO_NONE &&
               (parent == head || parent == legs[0][0] || parent == legs[1][0] || parent == legs[0][2] ||
                parent == legs[1][2] || (node != legs[0][2] && node != legs[1][2] && is_turned_by_ik(parent)));
    }

    static void require_looking(const exact::Matrix& head) {
        const double x = target[0] - head[0][3], y = target[1] - head[1][3], z = target[2] - head[2][3];
        require_within(1 - (head[0][2] * x + head[1][2] * y + head[2][2] * z) / std::hypot(x, y, z), 1e-3,
                       "the line of sight");
    }
};

class Ours {
public:
    explicit Ours(Workload& work)
        : work_(work), mask_(work.rig, work.mask), layers_(crowd_size * work.clip_count), meshes_(crowd_size) {
        auto options = myo::make<myo_animation_options>();
        options.tolerance = tolerance;
        for (size_t clip = 0; clip < work.clip_count; ++clip)
            bytes += animations_.emplace_back(work.rig, work.scene, clip, options).info().bytes;
        look_.node = work.head, look_.forward[2] = 1, look_.weight = 1;
        std::copy_n(target, 3, look_.target);
        for (size_t side = 0; side < 2; ++side) {
            const auto& [upper, middle, end] = work.legs[side];
            reaches_[side] = {upper,
                              middle,
                              end,
                              {0, lift, 0},
                              {pole[0], pole[1], pole[2]},
                              {},
                              0,
                              1,
                              MYO_REACH_RELATIVE | MYO_REACH_POLE};
        }
        for (size_t member = 0; member < crowd_size; ++member) {
            auto& frame = frames_.emplace_back(myo::make<myo_frame>());
            for (size_t clip = 0; clip < work.clip_count; ++clip) {
                const bool adds = clip == 3;
                const float weight = work.clip_count > 1 ? weights[clip] : 1;
                layers_[member * work.clip_count + clip] = {animations_[clip].get(), adds ? mask_.get() : nullptr, 0,
                                                            weight, adds ? MYO_LAYER_ADD : 0U};
            }
            frame.layer_count = work.clip_count, frame.layers = layers_.data() + member * work.clip_count;
            if (work.variant == "host")
                frame.node_count = work.node_count, frame.base = &work.locals[member * work.node_count];
            if (work.variant == "feet")
                frame.look_count = 1, frame.looks = &look_, frame.reach_count = 2, frame.reaches = reaches_;
            meshes_[member].skin_matrices =
                myo::output(reinterpret_cast<float*>(&work.matrices[member * work.joint_count]), work.joint_count);
            frame.mesh_count = 1, frame.meshes = &meshes_[member], frame.skin_layout = MYO_LAYOUT_COLUMNS_4X4;
        }
    }

    void operator()(size_t call) {
        for (size_t member = 0; member < crowd_size; ++member) {
            for (size_t clip = 0; clip < work_.clip_count; ++clip)
                layers_[member * work_.clip_count + clip].time = work_.time(clip, member, call);
        }
        myo::play(work_.rig, frames_, backend);
    }

    const myo::Backend backend = one_thread();
    size_t bytes = 0;

private:
    Workload& work_;
    myo::Mask mask_;
    std::vector<myo::Animation> animations_;
    std::vector<myo_layer> layers_;
    std::vector<myo_mesh_outputs> meshes_;
    std::vector<myo_frame> frames_;
    myo_look look_{};
    myo_reach reaches_[2]{};
};

class Ozz {
public:
    explicit Ozz(Workload& work)
        : work_(work), rig_(work.scene), contexts_(crowd_size * work.clip_count), models_(work.node_count) {
        const auto groups = static_cast<size_t>(rig_.skeleton->num_soa_joints());
        for (size_t clip = 0; clip < work.clip_count; ++clip) {
            animations_.push_back(rig_.animation(work.scene, work.instance, clip, clip == 3, tolerance, ozz_distance));
            bytes += animations_.back()->size();
        }
        for (auto& context : contexts_) context.Resize(rig_.skeleton->num_joints());
        for (auto& pose : poses_) pose.resize(groups);
        // The host's own arrays are in ozz's order, and padded to whole groups.
        const auto node = [&](size_t joint) { return rig_.nodes[std::min(joint, work.node_count - 1)]; };
        for (size_t at = 0; at < crowd_size * groups * 4; ++at)
            locals_.push_back(work.locals[at / (groups * 4) * work.node_count + node(at % (groups * 4))]);
        for (size_t at = 0; at < groups * 4; at += 4) {
            mask_.push_back(simd::Load(work.mask[node(at)], work.mask[node(at + 1)], work.mask[node(at + 2)],
                                       work.mask[node(at + 3)]));
        }
        // Each knee's axis, from how it is bent in the first instance.
        for (size_t side = 0; side < 2; ++side) {
            load(0), place();
            const auto& [upper, middle, end] = work.legs[side];
            const auto bend = math::Cross3(origin(middle) - origin(upper), origin(end) - origin(middle));
            hinges_[side] = -math::Normalize3(math::TransformVector(math::Invert(model(middle)), bend));
        }
    }

    void operator()(size_t call) {
        const bool has_ik = work_.variant == "feet";
        for (size_t member = 0; member < crowd_size; ++member) {
            if (work_.clip_count == 0) load(member);
            for (size_t clip = 0; clip < work_.clip_count; ++clip) sample(member, clip, call);
            if (work_.clip_count > 1) blend();
            place();
            if (has_ik) aim();
            for (size_t joint = 0; joint < work_.joint_count; ++joint) {
                work_.matrices[member * work_.joint_count + joint] =
                    models_[static_cast<size_t>(rig_.skin_joints[joint])] * rig_.inverse_binds[joint];
            }
        }
    }

    size_t bytes = 0;

private:
    std::vector<math::SoaTransform>& pose() { return poses_[4]; }
    math::Float4x4& model(size_t node) { return models_[static_cast<size_t>(rig_.joints[node])]; }
    math::SimdFloat4 origin(size_t node) { return model(node).cols[3]; }

    void load(size_t member) {
        const myo_local* own = &locals_[member * pose().size() * 4];
        for (auto& group : pose()) {
            math::SimdFloat4 translations[4], rotations[4], scales[4];
            for (size_t lane = 0; lane < 4; ++lane, ++own) {
                translations[lane] = simd::LoadPtrU(own->translation), rotations[lane] = simd::LoadPtrU(own->rotation);
                scales[lane] = simd::Load3PtrU(own->scale);
            }
            math::Transpose4x3(translations, &group.translation.x);
            math::Transpose4x4(rotations, &group.rotation.x);
            math::Transpose4x3(scales, &group.scale.x);
        }
    }

    void sample(size_t member, size_t clip, size_t call) {
        ozz::animation::SamplingJob job;
        job.animation = animations_[clip].get(), job.context = &contexts_[member * work_.clip_count + clip];
        job.ratio = static_cast<float>(work_.time(clip, member, call) / work_.durations[clip]);
        job.output = ozz::make_span(work_.clip_count > 1 ? poses_[clip] : pose());
        job.Run();
    }

    void blend() {
        ozz::animation::BlendingJob::Layer layers[4];
        for (size_t clip = 0; clip < 4; ++clip)
            layers[clip].weight = weights[clip], layers[clip].transform = ozz::make_span(poses_[clip]);
        layers[3].joint_weights = {mask_.data(), mask_.size()};
        ozz::animation::BlendingJob job;
        job.layers = {layers, 3}, job.additive_layers = {layers + 3, 1};
        job.rest_pose = rig_.skeleton->joint_rest_poses(), job.output = ozz::make_span(pose());
        job.Run();
    }

    void place(int from = ozz::animation::Skeleton::kNoParent) {
        ozz::animation::LocalToModelJob job;
        job.skeleton = rig_.skeleton.get(), job.from = from;
        job.input = ozz::make_span(pose()), job.output = ozz::make_span(models_);
        job.Run();
    }

    void turn(size_t node, const math::SimdQuaternion& by) {
        const auto joint = static_cast<size_t>(rig_.joints[node]);
        math::SimdQuaternion four[4];
        math::Transpose4x4(&pose()[joint / 4].rotation.x, &four->xyzw);
        four[joint % 4] = four[joint % 4] * by;
        math::Transpose4x4(&four->xyzw, &pose()[joint / 4].rotation.x);
    }

    void aim() {
        math::SimdQuaternion first, second;
        ozz::animation::IKAimJob look;
        look.target = simd::Load3PtrU(target), look.forward = simd::z_axis();
        look.joint = &model(work_.head), look.joint_correction = &first;
        look.Run();
        turn(work_.head, first), place(rig_.joints[work_.head]);
        for (size_t side = 0; side < 2; ++side) {
            const auto& [upper, middle, end] = work_.legs[side];
            ozz::animation::IKTwoBoneJob job;
            job.target = origin(end) + simd::Load(0, lift, 0, 0), job.mid_axis = hinges_[side];
            job.pole_vector = simd::Load3PtrU(pole) - origin(upper);
            job.start_joint = &model(upper), job.mid_joint = &model(middle), job.end_joint = &model(end);
            job.start_joint_correction = &first, job.mid_joint_correction = &second;
            job.Run();
            turn(upper, first), turn(middle, second), place(rig_.joints[upper]);
        }
    }

    Workload& work_;
    OzzRig rig_;
    std::vector<ozz::unique_ptr<ozz::animation::Animation>> animations_;
    std::vector<ozz::animation::SamplingJob::Context> contexts_;
    // One for each clip, and the blended one.
    std::vector<math::SoaTransform> poses_[5];
    std::vector<math::Float4x4> models_;
    std::vector<myo_local> locals_;
    std::vector<math::SimdFloat4> mask_;
    math::SimdFloat4 hinges_[2];
};

int main(int, char** argv) {
    Workload work(argv[1], argv[2]);
    Ours ours(work);
    Ozz ozz(work);
    ours(0);
    const double our_error = work.error();
    ozz(0);
    const double ozz_error = work.error();
    // A blend sums the errors of its layers. ozz quantises its keys after optimising them, so it exceeds its bound.
    require_within(our_error, work.clip_count > 1 ? 3 * tolerance : tolerance, "our joint");
    require_within(ozz_error, 20 * tolerance, "ozz's joint");
    std::ostringstream note;
    note.precision(2);
    note << simd_name(ours.backend) << "; ours and ozz's error " << our_error * 1e3 << " and " << ozz_error * 1e3
         << " mm, clips " << ours.bytes / 1000 << " and " << ozz.bytes / 1000 << " KB";
    serve(note.str(), 10, {{"ours", std::ref(ours)}, {"peer", std::ref(ozz)}});
}
