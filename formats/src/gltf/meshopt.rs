//! Buffer views compressed by meshoptimizer.

use optimesh::{indexcodec, vertexcodec, vertexfilter};

use crate::Result;
use crate::error::quote;
use crate::json::Json;
use crate::limits::Budget;

pub(super) fn extension(owner: Json) -> Option<Json> {
    let extensions = owner.get("extensions");
    extensions
        .get("EXT_meshopt_compression")
        .present()
        .or(extensions.get("KHR_meshopt_compression").present())
}

pub(super) fn decompress(extension: Json, compressed: &[u8], budget: &Budget) -> Result<Vec<u8>> {
    let (count, stride) = (extension.get("count").count()?, extension.get("byteStride").count()?);
    let (mode, filter) = (extension.get("mode").text()?, extension.get("filter").or("NONE", Json::text)?);
    let fits = match (mode, filter) {
        ("ATTRIBUTES", "NONE" | "EXPONENTIAL") => (4..=256).contains(&stride) && stride % 4 == 0,
        ("ATTRIBUTES", "OCTAHEDRAL" | "COLOR") => matches!(stride, 4 | 8),
        ("ATTRIBUTES", "QUATERNION") => stride == 8,
        ("TRIANGLES", "NONE") => matches!(stride, 2 | 4) && count % 3 == 0,
        ("INDICES", "NONE") => matches!(stride, 2 | 4),
        _ => {
            return Err(extension.error(format!(
                "mode {} with filter {} is unknown",
                quote(mode),
                quote(filter)
            )));
        }
    };
    if !fits {
        return Err(extension.error(format!(
            "mode {mode} with filter {filter} cannot have {count} entries of {stride} bytes"
        )));
    }
    budget.spend::<[u8; 2]>(count.saturating_mul(stride), extension)?;

    // The buffer is allocated as words, so that it is aligned for each cast below.
    let mut words = vec![0_u32; (count * stride).div_ceil(4)];
    let bytes = &mut bytemuck::cast_slice_mut::<_, u8>(&mut words)[..count * stride];
    let decoded = match (mode, stride) {
        ("ATTRIBUTES", _) => vertexcodec::decode_vertex_buffer(bytes, count, stride, compressed).is_ok(),
        ("TRIANGLES", 2) => {
            indexcodec::decode_index_buffer::<u16>(bytemuck::cast_slice_mut(bytes), compressed).is_ok()
        }
        ("TRIANGLES", _) => {
            indexcodec::decode_index_buffer::<u32>(bytemuck::cast_slice_mut(bytes), compressed).is_ok()
        }
        (_, 2) => {
            indexcodec::decode_index_sequence::<u16>(bytemuck::cast_slice_mut(bytes), compressed).is_ok()
        }
        _ => indexcodec::decode_index_sequence::<u32>(bytemuck::cast_slice_mut(bytes), compressed).is_ok(),
    };
    if !decoded {
        return Err(extension.error("the compressed data is damaged"));
    }
    match (filter, stride) {
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(bytemuck::cast_slice_mut(bytes)),
        ("OCTAHEDRAL", _) => vertexfilter::decode_filter_oct16(bytemuck::cast_slice_mut(bytes)),
        ("QUATERNION", _) => vertexfilter::decode_filter_quat(bytemuck::cast_slice_mut(bytes)),
        ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(bytemuck::cast_slice_mut(bytes)),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(bytes),
        ("COLOR", _) => vertexfilter::decode_filter_color16(bytemuck::cast_slice_mut(bytes)),
        _ => {}
    }
    Ok(bytes.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filtered_colours_come_back_as_rgba() {
        let (colour, mut filtered, mut compressed) = ([200_u8, 40, 90, 255], [0; 4], [0; 256]);
        vertexfilter::encode_filter_color8(
            &mut filtered,
            8,
            &colour.map(|channel| f32::from(channel) / 255.0),
        );
        let length = vertexcodec::encode_vertex_buffer(&mut compressed, &filtered, 1, 4);
        let extension =
            serde_json::json!({ "count": 1, "byteStride": 4, "mode": "ATTRIBUTES", "filter": "COLOR" });
        let found = decompress(Json::new(&extension), &compressed[..length], &Budget::new()).unwrap();
        assert!(found.len() == 4 && found.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 1), "{found:?}");
    }
}
