//! The little of Myoform that this engine needs. A panic that reaches cxx aborts, which the C ABI never does.

use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::{Backend, ik};

#[cxx::bridge(namespace = "bridge")]
mod bridge {
    extern "Rust" {
        type Character;

        fn load(path: &str) -> Result<Box<Character>>;
        fn sample(&mut self, seconds: f64) -> Result<()>;
        fn set_slider(&mut self, name: &str, value: f64) -> Result<()>;
        fn set_goal(&mut self, joint: &str, position: [f64; 3]) -> Result<()>;
        fn evaluate(&mut self) -> Result<()>;
        /// x, y and z for each vertex.
        fn points(&self, mesh: usize) -> &[f32];
    }
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Character {
    scene: Scene,
    rig: Rig,
    pose: Pose,
    instance: Instance,
    meshes: Vec<MeshOutput>,
}

fn load(path: &str) -> Result<Box<Character>> {
    let scene = myoform_formats::load(path.as_ref(), &myoform_formats::Disk)?.content;
    let rig = Rig::new(&scene)?;
    Ok(Box::new(Character { pose: rig.pose(), instance: rig.instance(), meshes: rig.outputs(), rig, scene }))
}

impl Character {
    fn sample(&mut self, seconds: f64) -> Result<()> {
        Ok(self.rig.sample(0, seconds, &mut self.pose)?)
    }

    fn set_slider(&mut self, name: &str, value: f64) -> Result<()> {
        let mut sliders = self.scene.simplex.iter().flat_map(|definition| &definition.sliders);
        let slider = sliders.position(|slider| slider.name == name).ok_or(format!("no slider {name:?}"))?;
        self.pose.sliders[slider] = value;
        Ok(())
    }

    fn set_goal(&mut self, joint: &str, position: [f64; 3]) -> Result<()> {
        let mut nodes = self.scene.ik.handles.iter().map(|handle| &self.scene.nodes[handle.node]);
        let handle = nodes.position(|node| node.name == joint).ok_or(format!("no IK handle on {joint:?}"))?;
        self.pose.goals[handle] = ik::Goal::at(position.into());
        Ok(())
    }

    fn evaluate(&mut self) -> Result<()> {
        Ok(self.rig.evaluate(&self.pose, &mut self.instance, &mut self.meshes, &Backend::default())?)
    }

    fn points(&self, mesh: usize) -> &[f32] {
        self.meshes.get(mesh).map_or(&[], |mesh| mesh.points.as_flattened())
    }
}
