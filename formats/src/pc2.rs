//! Point Cache 2, the plainest vertex cache.

use std::io::{self, Write};

use crate::Bake;

/// Writes every frame's points, mesh after mesh, as one cache. It holds no faces, so it leaves out hidden meshes as the
/// OBJ that it is played on does.
pub fn write_pc2(out: &mut dyn Write, bake: &Bake) -> io::Result<()> {
    let (meshes, mut player) = (&bake.scene().meshes, bake.player(1)?);
    let shown = (0..meshes.len()).filter(|&mesh| !meshes[mesh].is_hidden);
    let count = i32::try_from(shown.clone().map(|mesh| meshes[mesh].points.len()).sum::<usize>())
        .map_err(io::Error::other)?;
    if count == 0 {
        return Err(io::Error::other("there is no mesh to cache"));
    }
    let first = bake.time_of_frame(bake.frames.start) / bake.frame_time();
    let (version, first, frames_per_sample) = (1_i32, first as f32, 1_f32);
    out.write_all(b"POINTCACHE2\0")?;
    let sample_count = (bake.frames.len() as i32).to_le_bytes();
    let header = [
        version.to_le_bytes(),
        count.to_le_bytes(),
        first.to_le_bytes(),
        frames_per_sample.to_le_bytes(),
        sample_count,
    ];
    out.write_all(header.as_flattened())?;
    let mut bytes = Vec::new();
    for frame in bake.frames.clone() {
        player.solve(frame)?;
        for mesh in shown.clone() {
            bytes.clear();
            bytes.extend(
                player.deform(mesh, false)?.points.as_flattened().iter().flat_map(|x| x.to_le_bytes()),
            );
            out.write_all(&bytes)?;
        }
    }
    Ok(())
}
