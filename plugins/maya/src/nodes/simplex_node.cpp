// myoSimplex: sliders in, and weights out to a stock blendShape.

#include "../stages/simplex.hpp"
#include "attributes.hpp"
#include "data.hpp"
#include "node.hpp"
#include "types.hpp"

namespace myomaya {

class SimplexNode : public Node<SimplexNode, MPxNode> {
public:
    static MStatus initialize() {
        Attributes make;
        description = make.add_inputs({
            definition = make.text("definition"),
            mode = make.choice("solveMode", {"as defined", "exact", "smooth", "soft"}),
        });
        make.add_channels({sliders = Attributes::array(make.number("sliders"))});
        make.add_inputs({readers = make_readers(make)});
        make.add_outputs({weights = Attributes::array(make.number("weights"))});
        return make.status();
    }

    MStatus compute(const MPlug& plug, MDataBlock& block) override {
        if (plug.attribute() != weights) return MS::kUnknownParameter;
        std::vector<double> solved;
        attempt(block, 0, [&] {
            const auto values =
                elements_in(block.inputArrayValue(sliders), [](auto value) { return value.asDouble(); });
            const auto readings = elements_in(block.inputArrayValue(readers), read_reader);
            solved = cache_.get(revision(), [&] { return read_definition(block); })->solve(values, readings);
        });
        write_weights(block, weights, static_cast<unsigned>(solved.size()),
                      [&](unsigned shape) { return std::pair(shape, solved[shape]); });
        return MS::kSuccess;
    }

private:
    struct ReaderAttributes {
        MObject slider, part, joint, reference, rest, target, axis, least, greatest;
    };
    static inline MObject definition, mode, sliders, readers, weights;
    static inline ReaderAttributes reader;

    static MObject make_readers(Attributes& make) {
        const auto children = {
            reader.slider = make.integer("readerSlider"),
            reader.part = make.choice("readerPart", {"swing", "twist"}),
            reader.joint = make.matrix("readerMatrix"),
            reader.reference = make.matrix("readerReferenceMatrix"),
            reader.rest = make.matrix("readerRestMatrix"),
            reader.target = make.matrix("readerTargetMatrix"),
            reader.axis = make.vector("readerAxis", 1, 0, 0),
            reader.least = make.number("readerMin", 0),
            reader.greatest = make.number("readerMax", 1),
        };
        return Attributes::array(make.group("readers", children));
    }

    static SimplexDefinition read_definition(MDataBlock& block) {
        return {text_in(block.inputValue(definition)), static_cast<myo_solve_mode>(block.inputValue(mode).asShort())};
    }

    static PoseReader read_reader(MDataHandle element) {
        PoseReader read;
        read.slider = element.child(reader.slider).asInt();
        read.part = static_cast<myo_read_part>(element.child(reader.part).asShort());
        read.joint = matrix_in(element.child(reader.joint));
        read.reference = matrix_in(element.child(reader.reference));
        read.rest = matrix_in(element.child(reader.rest));
        read.target = matrix_in(element.child(reader.target));
        read.axis = vector_in(element.child(reader.axis));
        read.least = element.child(reader.least).asDouble();
        read.greatest = element.child(reader.greatest).asDouble();
        return read;
    }

    Cache<SimplexDefinition, SimplexSolver> cache_;
};

NodeType simplex_type() {
    return {"myoSimplex", simplex_id, SimplexNode::create, SimplexNode::initialize, MPxNode::kDependNode};
}

}  // namespace myomaya
