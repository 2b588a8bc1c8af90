//! Images that glTF cannot take as they are: those of other types, and maps that it wants as channels of one image.
//!
//! Such an image lists its ingredients under a key of our own, as indices of the appearance's views that follow the
//! document's. Only a GLB's writer decodes them, so loading a character costs no more for them.

use std::io::Cursor;
use std::sync::Arc;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, Rgba, RgbaImage};
use serde_json::Value;

use super::document::{Document, check_size, index};
use crate::error::quote;

pub(crate) const INGREDIENTS: &str = "ingredients";
/// In pixels. An image of this size takes 256 MiB.
const MAX_SIDE: u32 = 8192;

fn decoder(bytes: &[u8]) -> ImageResult<impl ImageDecoder> {
    // TGA alone has no signature.
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let (mut reader, mut limits) =
        (ImageReader::with_format(Cursor::new(bytes), format.unwrap_or(ImageFormat::Tga)), Limits::default());
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    reader.limits(limits);
    reader.into_decoder()
}

/// Why the header of `bytes` is not that of an ingredient, if it is not.
#[cfg(feature = "fbx")]
pub(crate) fn fault(bytes: &[u8]) -> Option<String> {
    Some(match decoder(bytes).err()? {
        image::ImageError::Limits(_) => format!("it has a side of more than {MAX_SIDE} pixels"),
        _ => "it is no PNG, JPEG, TGA or BMP image".into(),
    })
}

/// Makes a PNG for each image that has ingredients. Returns a warning for each that cannot be made.
pub(super) fn compose_all(document: &mut Document, sources: &[Arc<[u8]>]) -> std::io::Result<Vec<String>> {
    let (mut images, mut warnings) = (document.take("images"), Vec::new());
    for image in images.iter_mut().filter_map(Value::as_object_mut) {
        let Some(Value::Object(ingredients)) = image.shift_remove(INGREDIENTS) else { continue };
        let source = |at| index(at).and_then(|at| sources.get(at)).map_or(&[][..], |bytes| bytes);
        match compose(ingredients.iter().map(|(role, at)| (role.as_str(), source(at)))) {
            Ok(png) => _ = document.embed(image, png),
            Err(error) => {
                let name = quote(image.get("name").and_then(Value::as_str).unwrap_or_default());
                warnings.push(format!("texture {name} cannot be converted: {error}; only its name is kept"));
            }
        }
        check_size(document.size())?;
    }
    document.set("images", images);
    Ok(warnings)
}

/// The picture has the size of its largest ingredient, and is white where none fills a channel.
fn compose<'a>(ingredients: impl Iterator<Item = (&'a str, &'a [u8])> + Clone) -> ImageResult<Vec<u8>> {
    let sizes = ingredients.clone().map(|(_, bytes)| Ok(decoder(bytes)?.dimensions()));
    let sizes = sizes.collect::<ImageResult<Vec<_>>>()?;
    let (width, height) = sizes.into_iter().fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    let mut picture = RgbaImage::from_pixel(width, height, Rgba([u8::MAX; 4]));
    for (role, bytes) in ingredients {
        let source = DynamicImage::from_decoder(decoder(bytes)?)?.into_rgba8();
        let has_alpha = source.pixels().any(|pixel| pixel[3] < u8::MAX);
        // A grey map has its value in every channel, and one that is packed for glTF has it where glTF does.
        let fill: fn(&mut Rgba<u8>, Rgba<u8>) = match role {
            "opacity" if has_alpha => |pixel, own| pixel[3] = own[3],
            "opacity" => |pixel, own| pixel[3] = own[1],
            "roughness" => |pixel, own| pixel[1] = own[1],
            "glossiness" => |pixel, own| pixel[1] = u8::MAX - own[1],
            "metalness" => |pixel, own| pixel[2] = own[2],
            _ => |pixel, own| *pixel = own,
        };
        for (x, y, pixel) in picture.enumerate_pixels_mut() {
            let own = source.get_pixel_checked(x * source.width() / width, y * source.height() / height);
            own.into_iter().for_each(|own| fill(pixel, *own));
        }
    }
    let mut png = Vec::new();
    picture.write_with_encoder(image::codecs::png::PngEncoder::new(&mut png))?;
    Ok(png)
}
