//! Runs ufbx within our limits, and turns its errors and warnings into ours.

use ufbx::{ErrorType, LoadOpts, Progress, ProgressCb, ProgressResult, SceneRoot};

use super::values::place;
use crate::limits::Budget;
use crate::reader::Reader;
use crate::text::Cursor;
use crate::{Error, Result};

const BINARY_MAGIC: &[u8] = b"Kaydara FBX Binary";

pub(super) fn parse(bytes: &[u8], reader: &mut Reader) -> Result<SceneRoot> {
    let text = if bytes.starts_with(BINARY_MAGIC) { None } else { Some(reader.decode(bytes)?) };
    // ufbx ends a comment at LF alone.
    let text = text.map(|text| if text.contains('\n') { text } else { text.replace('\r', "\n").into() });
    let bytes = text.as_ref().map_or(bytes, |text| text.as_bytes());
    let memory = reader.budget.left();
    let file = ufbx::load_memory(bytes, options(memory)).map_err(|error| match error.type_ {
        ErrorType::MemoryLimit => Budget::exceeded(""),
        ErrorType::UnrecognizedFileFormat => Error::new("it is not an FBX file"),
        ErrorType::TruncatedFile => Error::new("the file is cut off"),
        _ => Error::at(place_of_failure(bytes, text.as_deref(), memory), cause(&error)),
    })?;
    if file.elements.len() <= 1 {
        return Err(Error::new("it holds no objects, so it is cut off or is not an FBX file"));
    }
    // MotionBuilder keeps binary data in strings of its own objects, so only names are worth a warning.
    let garbled = file.elements.iter().filter(|element| element.name.contains(char::REPLACEMENT_CHARACTER));
    if let Some(first) = garbled.clone().next() {
        let cause = format!("names that are not UTF-8 have lost letters: {} in all", garbled.count());
        reader.warn(place("object", first), cause);
    }
    for warning in
        file.metadata.warnings.iter().filter(|warning| warning.type_ != ufbx::WarningType::BadUnicode)
    {
        let element = file.elements.get(warning.element_id as usize);
        let place = element.map(|element| place("object", element).to_string()).unwrap_or_default();
        reader.warn(place, format!("the FBX is irregular: {}", warning.description.escape_debug()));
    }
    Ok(file)
}

/// ufbx itself opens no other file: that is its default.
fn options<'a>(memory_limit: usize) -> LoadOpts<'a> {
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        skip_mesh_parts: true,
        use_blender_pbr_material: true,
        ..LoadOpts::default()
    }
}

fn cause(error: &ufbx::Error) -> String {
    match (&*error.description, error.info()) {
        ("Failed to load", _) => "the FBX is damaged or cut off".into(),
        (description, "") => format!("the FBX cannot be read: {description}"),
        (description, detail) => format!("the FBX cannot be read: {description} ({})", detail.escape_debug()),
    }
}

/// ufbx's errors have no position, so this loads the file again and watches how far it gets.
fn place_of_failure(bytes: &[u8], text: Option<&str>, memory: usize) -> String {
    const STEP: u64 = 16;
    let mut reached = 0;
    let mut watch = |progress: &Progress| {
        reached = progress.bytes_read as usize;
        ProgressResult::Continue
    };
    let watched = LoadOpts {
        progress_cb: ProgressCb::Mut(&mut watch),
        progress_interval_hint: STEP,
        ..options(memory)
    };
    drop(ufbx::load_memory(bytes, watched));
    match text {
        // The fault is in how the parts fit together, or the end is missing.
        _ if reached + STEP as usize >= bytes.len() => String::new(),
        Some(text) => {
            let mut cursor = Cursor::new(text);
            cursor.advance(reached.min(cursor.rest().len()));
            format!("near {}", cursor.place())
        }
        None => format!("near byte {reached}"),
    }
}
