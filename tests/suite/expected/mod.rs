//! Results against values that other programs produced.

mod characters;
mod exports;
mod fbx;
mod quirks;
mod simplex;
mod skinning;

use std::path::Path;

use myoform_core::Backend;
use myoform_core::rig::{MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Scene};
use myoform_core::skeleton::NodeKind;
use myoform_core::skin::Method;
use myoform_formats::Disk;

/// A file, loaded and compiled.
struct Character {
    scene: Scene,
    rig: Rig,
    warnings: Vec<String>,
}

/// World positions.
struct Posed {
    joints: Vec<[f64; 3]>,
    end_sites: Vec<[f64; 3]>,
    meshes: Vec<MeshOutput>,
}

impl Character {
    fn load(path: &Path) -> Self {
        let loaded = myoform_formats::load(path, &Disk).unwrap_or_else(|error| panic!("{error}"));
        Self { rig: Rig::new(&loaded.content).unwrap(), scene: loaded.content, warnings: loaded.warnings }
    }

    fn skin_with(&mut self, method: Method) {
        for mesh in &mut self.scene.meshes {
            if let Attachment::Skin(skin) = &mut mesh.attachment {
                skin.options.method = method;
            }
        }
        self.rig = Rig::new(&self.scene).unwrap();
    }

    /// The stored pose if there is no time.
    fn pose(&self, clip: usize, time: Option<f64>) -> Pose {
        let mut pose = self.rig.pose();
        if let Some(time) = time {
            self.rig.sample(clip, time, &mut pose).unwrap();
        }
        pose
    }

    fn at_frame(&self, frame: usize) -> Posed {
        self.evaluate(&self.pose(0, Some(self.scene.clips[0].time_of_frame(frame))))
    }

    fn evaluate(&self, pose: &Pose) -> Posed {
        let (mut instance, mut meshes) = (self.rig.instance(), self.rig.outputs());
        self.rig.evaluate(pose, &mut instance, &mut meshes, &Backend::default()).unwrap();
        let positions = |kind| {
            let placed = self.scene.nodes.iter().zip(instance.world_matrices());
            placed.filter(|(node, _)| node.kind == kind).map(|(_, world)| world.translation.into()).collect()
        };
        Posed { joints: positions(NodeKind::Joint), end_sites: positions(NodeKind::EndSite), meshes }
    }

    fn joint_names(&self) -> Vec<&str> {
        let joints = self.scene.nodes.iter().filter(|node| node.kind == NodeKind::Joint);
        joints.map(|node| node.name.as_str()).collect()
    }
}
