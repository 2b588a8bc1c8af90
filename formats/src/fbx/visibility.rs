//! Which nodes are drawn. FBX hides one by its own properties, its parent's, a display layer or an LOD group.

use std::collections::HashSet;

use ufbx::LodDisplay;

pub(super) const VISIBILITY: &str = "Visibility";

#[derive(Clone, Copy, Default)]
struct State<'a> {
    /// Leaving aside the keyed nodes.
    is_hidden: bool,
    /// The nearest node at or above it that a take shows or hides.
    keyed: Option<&'a ufbx::Node>,
}

pub(super) struct Visibility<'a>(Vec<State<'a>>);

fn flag(node: &ufbx::Node, name: &str) -> bool {
    ufbx::find_prop(&node.element.props, name).is_none_or(|property| property.value_int != 0)
}

/// Its own visibility in the stored pose. Where an old file only keys that, ufbx makes up a value of 0.
pub(super) fn is_visible(element: &ufbx::Element) -> bool {
    ufbx::find_prop(&element.props, VISIBILITY)
        .is_none_or(|own| own.value_int != 0 || own.flags.has_any(ufbx::PropFlags::SYNTHETIC))
}

fn inherited_from(node: &ufbx::Node) -> Option<&ufbx::Node> {
    node.parent.as_deref().filter(|_| flag(node, "Visibility Inheritance"))
}

impl<'a> Visibility<'a> {
    pub fn read(file: &'a ufbx::Scene) -> Self {
        let mut states = vec![State::default(); file.nodes.len()];
        let mut hide = |node: &ufbx::Node| states[node.element.typed_id as usize].is_hidden = true;
        file.display_layers
            .iter()
            .filter(|layer| !layer.visible)
            .flat_map(|layer| &layer.nodes)
            .for_each(&mut hide);
        for group in &file.lod_groups {
            for (level, child) in
                group.element.instances.iter().flat_map(|node| node.children.iter().enumerate())
            {
                let display = group.lod_levels.get(level).map_or(LodDisplay::UseLod, |level| level.display);
                if display == LodDisplay::Hide || (display == LodDisplay::UseLod && level > 0) {
                    hide(child);
                }
            }
        }
        // Exporters that bake every property key this one too, at the value that it has anyway.
        let properties = file.anim_layers.iter().flat_map(|layer| &layer.anim_props);
        let changing = properties.filter(|property| property.prop_name == VISIBILITY).filter(|property| {
            let is_visible = is_visible(&property.element);
            let curve = property.anim_value.curves[0].as_deref().filter(|curve| !curve.keyframes.is_empty());
            curve.is_some_and(|curve| if is_visible { curve.min_value <= 0.0 } else { curve.max_value > 0.0 })
        });
        let keyed: HashSet<_> = changing.map(|property| property.element.element_id).collect();
        // ufbx lists parents first.
        for node in &file.nodes {
            let above = inherited_from(node)
                .map(|parent| states[parent.element.typed_id as usize])
                .unwrap_or_default();
            let (state, is_keyed) =
                (&mut states[node.element.typed_id as usize], keyed.contains(&node.element.element_id));
            state.is_hidden |=
                above.is_hidden || !flag(node, "Show") || !(is_visible(&node.element) || is_keyed);
            state.keyed = if is_keyed { Some(node) } else { above.keyed };
        }
        Self(states)
    }

    /// Whether it is hidden whatever the takes do.
    pub fn is_hidden(&self, node: &ufbx::Node) -> bool {
        self.0[node.element.typed_id as usize].is_hidden
    }

    /// The nodes whose keys show or hide this one.
    pub fn keyed(&self, node: &ufbx::Node) -> impl Iterator<Item = &'a ufbx::Node> {
        let nearest = |node: &ufbx::Node| self.0[node.element.typed_id as usize].keyed;
        std::iter::successors(nearest(node), move |&keyed| nearest(inherited_from(keyed)?))
    }
}
