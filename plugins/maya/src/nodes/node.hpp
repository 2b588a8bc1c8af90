// What all nodes share: parallel scheduling, detecting edits, and turning failures into warnings.

#pragma once

#include <maya/MDGContext.h>
#include <maya/MDataBlock.h>
#include <maya/MEvaluationNode.h>
#include <maya/MGlobal.h>
#include <maya/MNodeCacheDisablingInfo.h>
#include <maya/MNodeCacheSetupInfo.h>
#include <maya/MObjectArray.h>
#include <maya/MPlug.h>
#include <maya/MPlugArray.h>
#include <maya/MPxNode.h>
#include <maya/MString.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <type_traits>
#include <vector>

#include "../stages/warnings.hpp"

namespace myomaya {

inline bool is_among(const MPlug& plug, const std::vector<MObject>& attributes) {
    return std::find(attributes.begin(), attributes.end(), plug.attribute()) != attributes.end();
}

// Shows a warning when Maya is next idle, which is safe on any thread, unlike MGlobal::displayWarning. Without a user
// interface Maya is never idle, so the warning is printed instead.
inline void warn(const std::string& message) {
    if (MGlobal::mayaState() != MGlobal::kInteractive) {
        std::fprintf(stderr, "Warning: %s\n", message.c_str());
        return;
    }
    MString command;
    command.setUTF8(("warning " + mel_string(message)).c_str());
    MGlobal::executeCommandOnIdle(command);
}

template <class Derived, class Base>
class Node : public Base {
public:
    static void* create() { return new Derived; }

    MPxNode::SchedulingType schedulingType() const override { return MPxNode::kParallel; }

    void getCacheSetup(const MEvaluationNode& node, MNodeCacheDisablingInfo& disabling, MNodeCacheSetupInfo& setup,
                       MObjectArray& monitored) const override {
        Base::getCacheSetup(node, disabling, setup, monitored);
        // Maya caches a deformer's result at its shape, so only the other nodes ask to be cached.
        if (std::is_same_v<Base, MPxNode>) setup.setPreference(MNodeCacheSetupInfo::kWantToCacheByDefault, true);
    }

    MStatus setDependentsDirty(const MPlug& plug, MPlugArray& affected) override {
        if (is_among(plug, description)) ++edits_;
        return Base::setDependentsDirty(plug, affected);
    }

    // Parallel playback and manipulation do not propagate dirtiness.
    MStatus preEvaluation(const MDGContext& context, const MEvaluationNode& node) override {
        for (const MObject& attribute : description) {
            if (node.dirtyPlugExists(attribute)) ++edits_;
        }
        return Base::preEvaluation(context, node);
    }

    MStatus connectionMade(const MPlug& plug, const MPlug& other, bool is_source) override {
        if (!is_source && is_among(plug, description)) count_driver(plug, 1);
        return Base::connectionMade(plug, other, is_source);
    }

    MStatus connectionBroken(const MPlug& plug, const MPlug& other, bool is_source) override {
        if (!is_source && is_among(plug, description)) count_driver(plug, -1);
        return Base::connectionBroken(plug, other, is_source);
    }

protected:
    // The attributes that the node compiles, with their children. The second list has those that are always connected,
    // so that a connection does not mean that they are animated.
    static inline std::vector<MObject> description, always_connected;

    Revision revision() const { return drivers_ > 0 ? Revision() : Revision(edits_.load()); }

    // Does `work` for one output. If that throws, it warns once and returns false.
    template <class Work>
    bool attempt(MDataBlock& block, unsigned output, Work work) {
        try {
            work();
        } catch (const std::exception& error) {
            if (failures_.is_news(output, revision())) {
                warn(std::string(this->name().asUTF8()) + " has no effect: " + error.what());
            }
            return false;
        }
        // Background evaluation is of other frames, so its success does not clear a failure on the current one.
        if (block.context().isNormal()) failures_.clear(output);
        return true;
    }

private:
    void count_driver(const MPlug& plug, int change) {
        ++edits_;
        if (!is_among(plug, always_connected)) drivers_ += change;
    }

    std::atomic<uint64_t> edits_{0};
    std::atomic<int> drivers_{0};
    Failures failures_;
};

}  // namespace myomaya
