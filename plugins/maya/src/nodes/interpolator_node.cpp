// myoInterpolator: joints in, and a weight for each example pose out.

#include "../stages/interpolator.hpp"
#include "attributes.hpp"
#include "data.hpp"
#include "node.hpp"
#include "types.hpp"

namespace myomaya {

class InterpolatorNode : public Node<InterpolatorNode, MPxNode> {
public:
    static MStatus initialize() {
        Attributes make;
        description = make.add_inputs({
            measure = make.choice("measure", {"both", "swing", "twist"}),
            bones = Attributes::array(make.group(
                "bones", {bone_rest = make.matrix("boneRestMatrix"), bone_axis = make.vector("boneAxis", 1, 0, 0)})),
            poses =
                Attributes::array(make.group("poses", {pose_matrix = Attributes::array(make.matrix("poseMatrix"))})),
        });
        const auto placed = {joint_matrix = make.matrix("jointMatrix"),
                             parent_matrix = make.matrix("jointParentMatrix")};
        make.add_inputs({joints = Attributes::array(make.group("joints", placed))});
        make.add_outputs({weights = Attributes::array(make.number("weights"))});
        return make.status();
    }

    MStatus compute(const MPlug& plug, MDataBlock& block) override {
        if (plug.attribute() != weights) return MS::kUnknownParameter;
        std::vector<std::pair<unsigned, double>> solved;
        attempt(block, 0, [&] {
            const auto placed = elements_in(block.inputArrayValue(joints), [](MDataHandle element) {
                return PlacedJoint{matrix_in(element.child(joint_matrix)), matrix_in(element.child(parent_matrix))};
            });
            solved = cache_.get(revision(), [&] { return read_examples(block); })->solve(placed);
        });
        write_weights(block, weights, static_cast<unsigned>(solved.size()),
                      [&](unsigned rank) { return solved[rank]; });
        return MS::kSuccess;
    }

private:
    static inline MObject measure, bones, bone_rest, bone_axis, poses, pose_matrix;
    static inline MObject joints, joint_matrix, parent_matrix, weights;

    static Examples read_examples(MDataBlock& block) {
        Examples read;
        read.measure = static_cast<myo_measure>(block.inputValue(measure).asShort());
        read.bones = elements_in(block.inputArrayValue(bones), [](MDataHandle element) {
            return Examples::Bone{matrix_in(element.child(bone_rest)), vector_in(element.child(bone_axis))};
        });
        read.poses = elements_in(block.inputArrayValue(poses), [](MDataHandle element) {
            return elements_in(MArrayDataHandle(element.child(pose_matrix)), matrix_in);
        });
        return read;
    }

    Cache<Examples, PoseInterpolator> cache_;
};

NodeType interpolator_type() {
    return {"myoInterpolator", interpolator_id, InterpolatorNode::create, InterpolatorNode::initialize,
            MPxNode::kDependNode};
}

}  // namespace myomaya
