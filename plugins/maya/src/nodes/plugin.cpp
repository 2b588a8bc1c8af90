// The entry points. Only this file may include MFnPlugin.h, which defines symbols.

#include <maya/MFnPlugin.h>
#include <maya/MGlobal.h>
#include <maya/MString.h>
#include <maya/MTypeId.h>
#include <myoform.h>

#include <vector>

#include "pool.hpp"
#include "types.hpp"

#ifdef _WIN32
// The linker's options export the two entry points.
#define MYOMAYA_EXPORT
#else
#define MYOMAYA_EXPORT __attribute__((visibility("default")))
#endif

namespace {

std::vector<myomaya::NodeType> node_types() {
    return {myomaya::skin_type(), myomaya::simplex_type(), myomaya::ik_type(), myomaya::mush_type(),
            myomaya::interpolator_type()};
}

}  // namespace

MYOMAYA_EXPORT MStatus initializePlugin(MObject object) {
    MFnPlugin plugin(object, "Myoform", myo_version(), "Any");
    const auto types = node_types();
    for (auto type = types.begin(); type != types.end(); ++type) {
        const MStatus status =
            plugin.registerNode(type->name, MTypeId(type->id), type->create, type->initialize, type->kind);
        if (status != MS::kSuccess) {
            MGlobal::displayError(MString("Myoform cannot register ") + type->name +
                                  ". Another plugin may have its name or its ID: " + status.errorString());
            while (type != types.begin()) plugin.deregisterNode(MTypeId((--type)->id));
            return status;
        }
    }
    // Scenes evaluate without the commands too.
    for (const auto& command : myomaya::command_types()) {
        if (plugin.registerCommand(command.name, command.create) != MS::kSuccess) {
            MGlobal::displayError(MString("Myoform cannot register the command ") + command.name);
        }
    }
    myomaya::open_pool();
    MGlobal::executeCommand("makePaintable -attrType multiFloat -shapeMode deformer myoMush weights");
    // Scenes evaluate without the menu, so the plugin loads even if the menu fails.
    plugin.registerUI("myoformCreateUI", "myoformDeleteUI");
    return MS::kSuccess;
}

MYOMAYA_EXPORT MStatus uninitializePlugin(MObject object) {
    MFnPlugin plugin(object);
    MGlobal::executeCommand("makePaintable -remove myoMush weights");
    for (const auto& type : node_types()) {
        const MStatus status = plugin.deregisterNode(MTypeId(type.id));
        if (status != MS::kSuccess) return status;
    }
    for (const auto& command : myomaya::command_types()) plugin.deregisterCommand(command.name);
    myomaya::close_pool();
    return MS::kSuccess;
}
