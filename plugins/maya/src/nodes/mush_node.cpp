// myoMush: delta mush with painted weights, after a skin.

#include <maya/MIntArray.h>
#include <maya/MNodeClass.h>
#include <maya/MPxDeformerNode.h>

#include "../stages/mush.hpp"
#include "attributes.hpp"
#include "data.hpp"
#include "geometry.hpp"
#include "node.hpp"
#include "pool.hpp"
#include "types.hpp"

namespace myomaya {

class MushNode : public Node<MushNode, MPxDeformerNode> {
public:
    static MStatus initialize() {
        original = MNodeClass("geometryFilter").attribute("originalGeometry");
        if (original.isNull()) return MS::kNotFound;
        Attributes make;
        description =
            make.add_channels({iterations = make.integer("iterations", 10), strength = make.share("strength", 0.5)});
        description.push_back(original);
        always_connected = {original};
        make.add_inputs(
            {shaped = Attributes::array(make.mesh("shapedGeometry")), mirrored = make.flag("mirrored", false)});
        make.affect(outputGeom);
        // The base class may have declared this already, so a failure means nothing.
        attributeAffects(original, outputGeom);
        return make.status();
    }

    MStatus deform(MDataBlock& block, MItGeometry& iterator, const MMatrix&, unsigned geometry) override {
        attempt(block, geometry, [&] {
            MushPose pose;
            pose.envelope = block.inputValue(envelope).asFloat();
            if (pose.envelope == 0) return;
            const MObject mesh = input_mesh(block, geometry);
            if (mesh.isNull()) throw std::runtime_error("it deforms meshes only");
            Members members = members_of(iterator, mesh);
            // A falloff changes the weights without an edit of this node.
            const std::vector<float> mask = read_mask(block, geometry, members);
            const auto read = [&] { return read_setup(block, geometry, mask); };
            const auto mush =
                cache_of(geometry).get(revision(), read, [&](auto& kept) { return kept.weights == mask; });

            const MObject with_shapes = mesh_at(block, shaped, geometry);
            pose.shaped = points_of(with_shapes.isNull() ? mesh_at(block, original, geometry) : with_shapes);
            pose.skinned = points_of(mesh);
            pose.is_mirrored = block.inputValue(mirrored).asBool();
            mush->deform(std::move(pose), members, pool());
            write_members(members, iterator);
        });
        return MS::kSuccess;
    }

private:
    static inline MObject original, shaped, iterations, strength, mirrored;

    static MObject mesh_at(MDataBlock& block, const MObject& attribute, unsigned geometry) {
        MArrayDataHandle meshes = block.inputArrayValue(attribute);
        return meshes.jumpToElement(geometry) == MS::kSuccess ? mesh_in(meshes.inputValue()) : MObject::kNullObj;
    }

    static std::vector<Point> points_of(MObject mesh) {
        MPointArray points;
        if (!mesh.isNull()) MFnMesh(mesh).getPoints(points);
        return plain(points);
    }

    // What is painted, times any falloffs. It is empty if every weight is 1.
    std::vector<float> read_mask(MDataBlock& block, unsigned geometry, const Members& members) {
        unsigned count = 0;
        const float* given = envelopeWeights(block, geometry, &count);
        if (!given) return {};
        if (count != members.points.size()) throw std::runtime_error("its weights do not fit its members");
        std::vector<float> mask(members.mesh_vertex_count.value(), 1);
        for (size_t member = 0; member < count; ++member) mask.at(members.vertex(member)) = given[member];
        return mask;
    }

    static MushSetup read_setup(MDataBlock& block, unsigned geometry, const std::vector<float>& mask) {
        MushSetup read;
        read.weights = mask;
        read.iterations = block.inputValue(iterations).asInt();
        read.strength = block.inputValue(strength).asDouble();
        MObject mesh = mesh_at(block, original, geometry);
        if (mesh.isNull()) return read;
        read.points = points_of(mesh);
        MIntArray sizes, corners;
        MFnMesh(mesh).getVertices(sizes, corners);
        for (unsigned face = 0; face < sizes.length(); ++face)
            read.face_sizes.push_back(static_cast<uint32_t>(sizes[face]));
        for (unsigned at = 0; at < corners.length(); ++at) read.corners.push_back(static_cast<uint32_t>(corners[at]));
        return read;
    }

    Cache<MushSetup, PackedMush>& cache_of(unsigned geometry) {
        const std::lock_guard lock(mutex_);
        return caches_[geometry];
    }

    std::mutex mutex_;
    std::map<unsigned, Cache<MushSetup, PackedMush>> caches_;
};

NodeType mush_type() { return {"myoMush", mush_id, MushNode::create, MushNode::initialize, MPxNode::kDeformerNode}; }

}  // namespace myomaya
