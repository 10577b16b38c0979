//! Finds libweft.a.
use std::{env, path::PathBuf, process};

fn from_pkg_config() -> Option<PathBuf> {
    let output = process::Command::new("pkg-config")
        .args(["--variable=libdir", "weft"])
        .output()
        .ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| folder.trim_end().into())
}

fn beside_the_tool() -> Option<PathBuf> {
    let tool = env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join("weft"))
        .find(|path| path.is_file())?;
    Some(tool.canonicalize().ok()?.parent()?.parent()?.join("lib"))
}

fn main() {
    println!("cargo:rerun-if-env-changed=WEFT_LIB_DIR");
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    if env::var_os("CARGO_FEATURE_DISABLE").is_some() {
        return;
    }
    let folder = env::var_os("WEFT_LIB_DIR")
        .map(PathBuf::from)
        .or_else(from_pkg_config)
        .or_else(beside_the_tool);
    match folder.filter(|folder| folder.join("libweft.a").is_file()) {
        Some(folder) => {
            println!("cargo:rustc-link-search=native={}", folder.display());
            println!("cargo:rerun-if-changed={}/libweft.a", folder.display());
        }
        None => {
            eprintln!("libweft.a was not found: install weft, or set WEFT_LIB_DIR to its folder");
            process::exit(1);
        }
    }
}
