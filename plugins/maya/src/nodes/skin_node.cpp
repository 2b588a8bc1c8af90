// myoSkin. It inherits a skinCluster's attributes, so Maya's tools for weights apply.

#include <maya/MFnMatrixData.h>
#include <maya/MNodeClass.h>
#include <maya/MPxSkinCluster.h>

#include "../stages/skin.hpp"
#include "attributes.hpp"
#include "data.hpp"
#include "geometry.hpp"
#include "node.hpp"
#include "pool.hpp"
#include "types.hpp"

namespace myomaya {

namespace {

// A skinCluster holds its matrices as typed data, which is null until it is set.
Matrix typed_matrix_in(MDataHandle handle) {
    MObject data = handle.data();
    return data.isNull() ? identity : plain(MFnMatrixData(data).matrix());
}

}  // namespace

class SkinNode : public Node<SkinNode, MPxSkinCluster> {
public:
    static MStatus initialize() {
        // MPxSkinCluster has no members for these.
        const MNodeClass stock("skinCluster");
        geom_matrix = stock.attribute("geomMatrix");
        method = stock.attribute("skinningMethod");
        dqs_shares = stock.attribute("blendWeights");
        for (const MObject& attribute : {geom_matrix, method, dqs_shares}) {
            if (attribute.isNull()) return MS::kNotFound;
        }
        description = {weightList, weights, dqs_shares};
        // These only tell of painting, so the node works without them.
        for (const char* name : {"paintWeights", "wtDrty"}) {
            if (const MObject painted = stock.attribute(name); !painted.isNull()) description.push_back(painted);
        }

        Attributes make;
        make.add_inputs({bound_vertex_count = make.integer("boundVertexCount")});
        make.affect(outputGeom);
        return make.status();
    }

    MStatus deform(MDataBlock& block, MItGeometry& iterator, const MMatrix&, unsigned geometry) override {
        attempt(block, geometry, [&] {
            const SkinPose pose = read_pose(block);
            if (pose.envelope == 0) return;
            const auto skin = cache_.get(revision(), [&] { return read_weights(block); });
            Members members = members_of(iterator, input_mesh(block, geometry));
            skin->deform(pose, members, pool());
            write_members(members, iterator);
        });
        return MS::kSuccess;
    }

private:
    static inline MObject geom_matrix, method, dqs_shares, bound_vertex_count;

    static SkinPose read_pose(MDataBlock& block) {
        SkinPose pose;
        pose.matrices = elements_in(block.inputArrayValue(matrix), typed_matrix_in);
        pose.bind_pre_matrices = elements_in(block.inputArrayValue(bindPreMatrix), typed_matrix_in);
        pose.geom_matrix = typed_matrix_in(block.inputValue(geom_matrix));
        pose.method = static_cast<myo_skin_method>(block.inputValue(method).asShort());
        pose.envelope = block.inputValue(envelope).asFloat();
        pose.bound_vertex_count = static_cast<size_t>(std::max(block.inputValue(bound_vertex_count).asInt(), 0));
        return pose;
    }

    static SkinWeights read_weights(MDataBlock& block) {
        const auto single = [](const MDataHandle& value) { return static_cast<float>(value.asDouble()); };
        SkinWeights read;
        for_each_element(block.inputArrayValue(weightList), [&](unsigned vertex, MDataHandle list) {
            for_each_element(MArrayDataHandle(list.child(weights)), [&](unsigned influence, MDataHandle weight) {
                read.weights.push_back({vertex, influence, single(weight)});
            });
        });
        read.dqs_shares = elements_in(block.inputArrayValue(dqs_shares), single);
        return read;
    }

    Cache<SkinWeights, PackedSkin> cache_;
};

NodeType skin_type() { return {"myoSkin", skin_id, SkinNode::create, SkinNode::initialize, MPxNode::kSkinCluster}; }

}  // namespace myomaya
