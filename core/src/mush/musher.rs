//! The compiled mush.

use myoform_kernels::Vertices;
use myoform_kernels::mush::{Cell, Restore, Smoother, Stencil};

use super::description::Mush;
use super::topology::Rings;
use crate::backend::Backend;
use crate::error::{Error, Result, check_count};
use crate::math::{Affine, Vec3, widen};
use crate::mesh::{Faces, check_surface};
use crate::vertices::check_len;

/// The settings that can change on every call, without compiling again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    /// Multiplies the mask.
    pub envelope: f32,
    /// Whether the deformation turns the mesh inside out, as a negative scale does.
    pub mirrored: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { envelope: 1.0, mirrored: false }
    }
}

impl Options {
    /// The options after a skin with these matrices. The mesh counts as mirrored if most of them mirror.
    pub fn after_skin(matrices: &[Affine]) -> Self {
        let mirroring = matrices.iter().filter(|matrix| matrix.linear.determinant() < 0.0).count();
        Self { mirrored: 2 * mirroring > matrices.len(), ..Self::default() }
    }
}

/// A [`Mush`], compiled for the polygons of one mesh. Points come with each call.
#[derive(Debug, Clone)]
pub struct Musher {
    smoother: Smoother,
    stencils: Vec<Stencil>,
}

/// Working memory for any [`Musher`] with the same number of vertices: 64 bytes each.
#[derive(Debug, Clone, Default)]
pub struct Scratch([Vec<Cell>; 2]);

impl Musher {
    /// `weld` is empty, or gives each vertex the first one at the same point of the surface; those stay together.
    /// Vertices on a border, or on no polygon, are left as they are.
    pub fn new(mush: &Mush, points: &[[f32; 3]], faces: &Faces, weld: &[u32]) -> Result<Self> {
        check_surface(points, faces, weld)?;
        mush.check(points.len())?;
        let rings = Rings::new(points.len(), faces, weld);
        let neighbours: Vec<_> = (0..points.len()).map(|vertex| rings.of(vertex)).collect();
        let smoother = Smoother::new(&neighbours, mush.iterations, mush.strength);
        let mut cells = smoother.cells();
        let smooth = smoother.run(points, points, &mut cells, &Backend::default());
        let stencil = |vertex: usize| {
            let mask = mush.mask.get(rings.welded(vertex)).map_or(1.0, |mask| mask.clamp(0.0, 1.0));
            choose_tangents(neighbours[vertex], smooth)
                .map_or_else(Stencil::default, |tangents| Stencil { tangents, mask })
        };
        Ok(Self { stencils: (0..points.len()).map(stencil).collect(), smoother })
    }

    /// Memory for [`Self::deform`].
    pub fn scratch(&self) -> Scratch {
        Scratch(self.smoother.cells())
    }

    /// Mushes `vertices`, the whole deformed mesh, with the detail of `points`, the same mesh with its shapes but
    /// before skinning. `normals` belong to those, and are needed only if `vertices` has normals.
    ///
    /// Allocates nothing. On an error the output is untouched.
    pub fn deform(
        &self,
        (points, normals): (&[[f32; 3]], &[[f32; 3]]),
        options: Options,
        vertices: Vertices,
        Scratch(cells): &mut Scratch,
        backend: &Backend,
    ) -> Result<()> {
        let count = self.stencils.len();
        check_len(&vertices, count)?;
        check_count("undeformed points", points.len(), count)?;
        if vertices.normals.is_some() {
            check_count("undeformed normals", normals.len(), count)?;
        }
        check_count("cells of the mush's scratch", cells[0].len(), self.smoother.cell_count())?;
        if !options.envelope.is_finite() {
            return Err(Error::new("envelope", "is not finite"));
        }
        if options.envelope == 0.0 || self.smoother.is_idle() {
            myoform_kernels::pass_through(vertices, backend);
            return Ok(());
        }
        let deformed = vertices
            .points
            .packed_input()
            .ok_or_else(|| Error::new("points", "a mush needs packed floats"))?;
        let smooth = self.smoother.run(points, deformed, cells, backend);
        let Options { envelope, mirrored } = options;
        Restore { stencils: &self.stencils, smooth, points, normals, envelope, mirrored }
            .run(vertices, backend);
        Ok(())
    }
}

/// Chooses a vertex's two tangents from its `ring` of neighbours: the longest chord, and the line between the two
/// points that lie furthest to either side of that chord. Long tangents are the least sensitive to rounding.
fn choose_tangents(ring: &[u32], smooth: &[Cell]) -> Option<[[u32; 2]; 2]> {
    let any = *ring.first()?;
    let at = |vertex: u32| widen(&[0, 1, 2].map(|axis| smooth[vertex as usize].0[axis]));
    let argmax = |measure: &dyn Fn(Vec3) -> f64| {
        ring.iter().copied().max_by(|&a, &b| measure(at(a)).total_cmp(&measure(at(b)))).unwrap_or(any)
    };
    let centre = ring.iter().map(|&vertex| at(vertex)).sum::<Vec3>() / ring.len() as f64;
    let head = argmax(&|point| (point - centre).norm_squared());
    let tail = argmax(&|point| (point - at(head)).norm_squared());
    let chord = at(head) - at(tail);
    let across = |point: Vec3| chord.cross(&(point - at(tail))).cross(&chord);
    let left = argmax(&|point| across(point).norm_squared());
    let right = argmax(&|point| -across(at(left)).dot(&point));
    Some([[head, tail], [left, right]])
}
