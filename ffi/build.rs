//! Gives the shared library the name by which programs will look for it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The number is `MYO_ABI_MAJOR`.
    match std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default().as_str() {
        "macos" => println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libmyoform.1.dylib"),
        "windows" => {}
        _ => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmyoform.so.1"),
    }
}
