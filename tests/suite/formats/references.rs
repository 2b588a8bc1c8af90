//! One file naming another.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use myoform_formats::{Disk, Files, Folders, load};
use myoform_tests::exercise::{Folder, folder};

use super::{assert_refused, clean, course, edited, read_course};

fn naming_the_mesh(reference: &str) -> Folder {
    course(&[("skin.config", &edited("course/skin.config", &[("arm.obj", reference)]))])
}

#[test]
fn any_separator_and_any_case_find_a_file_on_disk() {
    let expected = clean(read_course(&course(&[])));
    for (reference, actual) in [
        (r"Meshes\ARM.OBJ", "meshes/arm.obj"),
        (r#"".\my meshes\arm.obj""#, "My Meshes/Arm.obj"),
        (r"C:\Users\rigger\arm.obj", "arm.obj"),
        ("/home/rigger/arm.obj", "arm.obj"),
    ] {
        let root = tempfile::tempdir().unwrap();
        for (name, bytes) in naming_the_mesh(reference) {
            let path = root.path().join(if name == Path::new("arm.obj") { actual.into() } else { name });
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        assert_eq!(clean(load(&root.path().join("skin.config"), &Disk)), expected, "{reference}");
    }
}

#[test]
fn a_name_that_fits_two_files_or_none_is_refused() {
    let mut files = naming_the_mesh("ARM.obj");
    files.insert("Arm.obj".into(), Vec::new());
    assert_refused(read_course(&files), &["skin.config: line 3", "differ only in case"]);
    assert_refused(
        read_course(&naming_the_mesh("leg.obj")),
        &["skin.config: line 3", "leg.obj", "no such file"],
    );
}

/// Records every path that is asked for.
struct Watched(Folder, RefCell<Vec<PathBuf>>);

impl Files for Watched {
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
        self.1.borrow_mut().push(path.into());
        self.0.open(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.1.borrow_mut().push(folder.into());
        self.0.list(folder)
    }
}

#[test]
fn a_network_address_is_never_opened() {
    for address in [
        "https://a.invalid/b",
        "SMB://a.invalid/b",
        "//a.invalid/b",
        r"\\a.invalid\b",
        r"\\?\UNC\a.invalid\b",
    ] {
        let gltf = serde_json::json!({ "asset": { "version": "2.0" }, "buffers": [{ "uri": address, "byteLength": 1 }] });
        for (name, files) in
            [("a.gltf", folder("a.gltf", gltf.to_string())), ("skin.config", naming_the_mesh(address))]
        {
            let files = Watched(files, RefCell::default());
            assert_refused(load(Path::new(name), &files), &[name, "network address"]);
            assert!(files.1.borrow().iter().all(|path| files.0.contains_key(path)), "{:?}", files.1);
        }
    }
}

#[test]
fn a_folder_is_refused_by_name() {
    let root = tempfile::Builder::new().suffix(".bvh").tempdir().unwrap();
    assert_refused(load(root.path(), &Disk), &[".bvh: it is a folder"]);
}

#[test]
fn a_file_outside_the_folder_is_read_only_if_its_folder_is_allowed() {
    let root = tempfile::tempdir().unwrap();
    let [rig, meshes] = ["rig", "meshes"].map(|name| root.path().join(name));
    [&rig, &meshes].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    let mut references = vec!["../meshes/arm.obj", r"..\MESHES\arm.obj"];
    #[cfg(unix)]
    references.extend(std::os::unix::fs::symlink(&meshes, rig.join("link")).map(|()| "link/arm.obj"));
    for reference in references {
        for (name, bytes) in naming_the_mesh(reference) {
            std::fs::write(if name == Path::new("arm.obj") { &meshes } else { &rig }.join(name), bytes)
                .unwrap();
        }
        assert_refused(load(&rig.join("skin.config"), &Disk), &["outside", "--allow-folder", "meshes"]);
        clean(load(&rig.join("skin.config"), &Folders(vec![meshes.clone()])));
    }
}
