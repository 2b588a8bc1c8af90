// myoIk. It holds its own copy of the skeleton and of the input pose: reading the joints that it drives is a cycle.

#include <maya/MAnimControl.h>
#include <maya/MDistance.h>
#include <maya/MTime.h>

#include "../stages/ik.hpp"
#include "attributes.hpp"
#include "data.hpp"
#include "node.hpp"
#include "types.hpp"

namespace myomaya {

class IkNode : public Node<IkNode, MPxNode> {
public:
    static MStatus initialize() {
        Attributes make;
        description = make.add_inputs({setup = make.text("setup"), joints = make_joints(make)});
        make.add_channels({
            parent_matrix = make.matrix("parentMatrix"),
            pose = make_pose(make),
            goals = make_goals(make),
            obstacles = make_obstacles(make),
            push_out = make.flag("pushOut", false),
        });
        outputs = make.add_outputs({
            out_rotate = Attributes::array(make.angles("outRotate")),
            out_translate = Attributes::array(make.lengths("outTranslate")),
            out_scale = Attributes::array(make.vector("outScale", 1, 1, 1)),
            residual = make.length("residual"),
        });
        return make.status();
    }

    MStatus compute(const MPlug& plug, MDataBlock& block) override {
        if (!is_among(plug, outputs)) return MS::kUnknownParameter;
        const IkInputs inputs = read_inputs(block);
        IkSolution solution;
        const bool is_solved = attempt(block, 0, [&] {
            const auto solver = cache_.get(revision(), [&] { return read_setup(block); });
            solution = solver->solve(inputs, drag_for(solver, block));
        });
        write_solution(is_solved ? solution : unsolved(read_setup(block), inputs), block);
        return MS::kSuccess;
    }

private:
    struct PoseAttributes {
        MObject translate, rotate, scale;
    };
    struct JointAttributes {
        MObject name, parent, orient, rotate_axis, rotate_order, compensates_scale;
    };
    struct GoalAttributes {
        MObject matrix, pole_matrix, has_position, has_orientation, has_pole, weight, blend, priority;
    };
    static inline MObject setup, joints, parent_matrix, pose, goals, obstacles, obstacle_kind, obstacle_matrix,
        push_out;
    static inline MObject out_rotate, out_translate, out_scale, residual;
    static inline JointAttributes joint;
    static inline PoseAttributes rest, posed;
    static inline GoalAttributes goal;
    static inline std::vector<MObject> outputs;

    static MObject make_joints(Attributes& make) {
        const auto children = {
            joint.name = make.text("jointName"),
            joint.parent = make.integer("jointParent", -1),
            joint.orient = make.angles("jointOrient"),
            joint.rotate_axis = make.angles("jointRotateAxis"),
            joint.rotate_order = make.choice("jointRotateOrder", {"xyz", "yzx", "zxy", "xzy", "yxz", "zyx"}),
            joint.compensates_scale = make.flag("jointScaleCompensate", true),
            rest.translate = make.lengths("restTranslate"),
            rest.rotate = make.angles("restRotate"),
            rest.scale = make.vector("restScale", 1, 1, 1),
        };
        return Attributes::array(make.group("joints", children));
    }

    static MObject make_pose(Attributes& make) {
        const auto children = {
            posed.translate = make.lengths("poseTranslate"),
            posed.rotate = make.angles("poseRotate"),
            posed.scale = make.vector("poseScale", 1, 1, 1),
        };
        return Attributes::array(make.group("pose", children));
    }

    static MObject make_goals(Attributes& make) {
        const auto children = {
            goal.matrix = make.matrix("goalMatrix"),
            goal.pole_matrix = make.matrix("goalPoleMatrix"),
            goal.has_position = make.flag("goalUsePosition", true),
            goal.has_orientation = make.flag("goalUseOrientation", false),
            goal.has_pole = make.flag("goalUsePole", false),
            goal.weight = make.number("goalWeight", 1),
            goal.blend = make.share("goalBlend", 1),
            goal.priority = make.integer("goalPriority"),
        };
        return Attributes::array(make.group("goals", children));
    }

    static MObject make_obstacles(Attributes& make) {
        const auto children = {
            obstacle_kind = make.choice("obstacleType", {"sphere", "capsule", "floor"}),
            obstacle_matrix = make.matrix("obstacleMatrix"),
        };
        return Attributes::array(make.group("obstacles", children));
    }

    static JointPose read_joint_pose(MDataHandle element, const PoseAttributes& from) {
        const auto vector = [&](const MObject& child) { return vector_in(element.child(child)); };
        return {vector(from.translate), vector(from.rotate), vector(from.scale)};
    }

    static Joint read_joint(MDataHandle element) {
        Joint read;
        read.name = text_in(element.child(joint.name));
        read.parent = element.child(joint.parent).asInt();
        read.orient = vector_in(element.child(joint.orient));
        read.rotate_axis = vector_in(element.child(joint.rotate_axis));
        read.rotate_order = static_cast<unsigned>(element.child(joint.rotate_order).asShort());
        read.compensates_scale = element.child(joint.compensates_scale).asBool();
        read.rest = read_joint_pose(element, rest);
        return read;
    }

    static Goal read_goal(MDataHandle element) {
        Goal read;
        read.matrix = matrix_in(element.child(goal.matrix));
        read.pole_matrix = matrix_in(element.child(goal.pole_matrix));
        read.has_position = element.child(goal.has_position).asBool();
        read.has_orientation = element.child(goal.has_orientation).asBool();
        read.has_pole = element.child(goal.has_pole).asBool();
        read.weight = element.child(goal.weight).asDouble();
        read.blend = element.child(goal.blend).asDouble();
        read.priority = element.child(goal.priority).asInt();
        return read;
    }

    static Obstacle read_obstacle(MDataHandle element) {
        return {static_cast<myo_obstacle_kind>(element.child(obstacle_kind).asShort()),
                matrix_in(element.child(obstacle_matrix))};
    }

    static IkSetup read_setup(MDataBlock& block) {
        return {text_in(block.inputValue(setup)), elements_in(block.inputArrayValue(joints), read_joint)};
    }

    static IkInputs read_inputs(MDataBlock& block) {
        IkInputs read;
        read.parent_matrix = matrix_in(block.inputValue(parent_matrix));
        read.pose = elements_in(block.inputArrayValue(pose), [](auto each) { return read_joint_pose(each, posed); });
        read.goals = elements_in(block.inputArrayValue(goals), read_goal);
        read.obstacles = elements_in(block.inputArrayValue(obstacles), read_obstacle);
        read.push_out = block.inputValue(push_out).asBool();
        return read;
    }

    static void write_solution(const IkSolution& solution, MDataBlock& block) {
        const auto write = [&](const MObject& attribute, Vector JointPose::* part) {
            write_array(block, attribute, [&](MArrayDataBuilder& builder) {
                for (const auto& [index, solved] : solution.pose) {
                    const Vector& values = solved.*part;
                    builder.addElement(index).set3Double(values[0], values[1], values[2]);
                }
            });
        };
        write(out_rotate, &JointPose::rotate);
        write(out_translate, &JointPose::translate);
        write(out_scale, &JointPose::scale);
        MDataHandle distance = block.outputValue(residual);
        distance.setMDistance(MDistance(solution.residual));
        distance.setClean();
    }

    // A drag is a series of evaluations that the user sees, at one time. Playback, background evaluation and batch
    // renders are not, so their frames depend on their inputs alone.
    IkDrag* drag_for(const std::shared_ptr<const IkSolver>& solver, MDataBlock& block) {
        if (!block.context().isNormal() || MGlobal::mayaState() != MGlobal::kInteractive) return nullptr;
        const MTime time = MAnimControl::currentTime();
        if (time != drag_time_ || solver != drag_solver_) drag_ = {};
        drag_time_ = time;
        drag_solver_ = solver;
        return &drag_;
    }

    Cache<IkSetup, IkSolver> cache_;
    // Only the normal context uses these, and Maya evaluates a node there on one thread at a time.
    IkDrag drag_;
    MTime drag_time_;
    std::shared_ptr<const IkSolver> drag_solver_;
};

NodeType ik_type() { return {"myoIk", ik_id, IkNode::create, IkNode::initialize, MPxNode::kDependNode}; }

}  // namespace myomaya
