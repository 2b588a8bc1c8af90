// A scene's skeleton, skin and clips, built for ozz through its own optimiser.

#pragma once

#include <ozz/animation/offline/additive_animation_builder.h>
#include <ozz/animation/offline/animation_builder.h>
#include <ozz/animation/offline/animation_optimizer.h>
#include <ozz/animation/offline/raw_animation.h>
#include <ozz/animation/offline/raw_skeleton.h>
#include <ozz/animation/offline/skeleton_builder.h>
#include <ozz/animation/runtime/animation.h>
#include <ozz/animation/runtime/skeleton.h>
#include <ozz/base/maths/simd_math.h>
#include <ozz/base/maths/soa_transform.h>

#include <string>

#include "exact_pose.hpp"

inline myo_local narrow(const myo_transform& local) {
    myo_local floats{};
    std::copy_n(local.translation, 3, floats.translation);
    std::copy_n(local.rotation, 4, floats.rotation);
    std::copy_n(local.scale, 3, floats.scale);
    return floats;
}

inline ozz::math::Transform for_ozz(const myo_transform& local) {
    const auto [t, q, s] = narrow(local);
    return {{t[0], t[1], t[2]}, {q[0], q[1], q[2], q[3]}, {s[0], s[1], s[2]}};
}

struct OzzRig {
    ozz::unique_ptr<ozz::animation::Skeleton> skeleton;
    // ozz numbers its joints depth first. These lead from its numbers to the scene's, and back.
    std::vector<size_t> nodes;
    std::vector<int> joints;
    // For each joint of the skin, its number in ozz and its inverse bind matrix.
    std::vector<int> skin_joints;
    std::vector<ozz::math::Float4x4> inverse_binds;

    explicit OzzRig(const myo::Scene& scene) : joints(scene.count(MYO_KIND_NODE)) {
        ozz::animation::offline::RawSkeleton raw;
        add_children(scene, MYO_NONE, raw.roots);
        skeleton = ozz::animation::offline::SkeletonBuilder()(raw);
        for (const char* name : skeleton->joint_names()) {
            joints[std::stoul(name)] = static_cast<int>(nodes.size());
            nodes.push_back(std::stoul(name));
        }
        const auto skin = *scene.skin(0);
        for (size_t index = 0; index < skin.weights.joint_count; ++index) {
            const auto& [node, rows] = skin.binding.joints[index];
            skin_joints.push_back(joints[node]);
            auto& matrix = inverse_binds.emplace_back();
            for (size_t column = 0; column < 4; ++column) {
                matrix.cols[column] = ozz::math::simd_float4::Load(
                    static_cast<float>(rows[0][column]), static_cast<float>(rows[1][column]),
                    static_cast<float>(rows[2][column]), column == 3 ? 1.0F : 0.0F);
            }
        }
    }

    // ozz measures its error `distance` from each joint.
    ozz::unique_ptr<ozz::animation::Animation> animation(const myo::Scene& scene, myo::Instance& instance, size_t index,
                                                         bool is_additive, float tolerance, float distance) const {
        namespace offline = ozz::animation::offline;
        const auto clip = scene.clip(index);
        offline::RawAnimation raw, additive, reduced;
        raw.duration = static_cast<float>(clip.end - clip.start);
        raw.tracks.resize(nodes.size());
        for (long frame = 0; frame <= std::lround((clip.end - clip.start) / clip.frame_time); ++frame) {
            const double time = static_cast<double>(frame) * clip.frame_time;
            const auto pose = exact::sample(instance, nodes.size(), index, clip.start + time);
            for (size_t joint = 0; joint < nodes.size(); ++joint) {
                const auto local = for_ozz(pose[nodes[joint]]);
                const float at = std::min(static_cast<float>(time), raw.duration);
                raw.tracks[joint].translations.push_back({at, local.translation});
                raw.tracks[joint].rotations.push_back({at, local.rotation});
                raw.tracks[joint].scales.push_back({at, local.scale});
            }
        }
        offline::AnimationOptimizer optimizer;
        optimizer.setting = {tolerance, distance};
        if (!optimizer(raw, *skeleton, &reduced) ||
            (is_additive && !offline::AdditiveAnimationBuilder()(reduced, &additive)))
            std::abort();
        return offline::AnimationBuilder()(is_additive ? additive : reduced);
    }

private:
    static void add_children(const myo::Scene& scene, size_t parent,
                             ozz::animation::offline::RawSkeleton::Joint::Children& children) {
        for (size_t node = 0; node < scene.count(MYO_KIND_NODE); ++node) {
            if (scene.node(node).parent != parent) continue;
            auto& joint = children.emplace_back();
            joint.name = std::to_string(node).c_str();
            joint.transform = for_ozz(scene.node(node).transform);
            add_children(scene, node, joint.children);
        }
    }
};
