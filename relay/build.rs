//! Builds the Composer for wasm32 and writes the table of files that the binary embeds.
//!
//! `KETLAB_SKIP_PAGE=1` leaves the page out, which saves a minute a build while tuning an engine.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use walkdir::WalkDir;
use wasm_bindgen_cli_support::Bindgen;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-unknown-unknown";

fn main() {
    if let Err(error) = embed_site() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn embed_site() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("no workspace root")?;
    let mut table = String::from("&[\n");
    println!("cargo::rerun-if-env-changed=KETLAB_SKIP_PAGE");
    if env::var_os("KETLAB_SKIP_PAGE").is_none_or(|value| value.is_empty()) {
        for input in ["app", "sim-core", "static", "Cargo.toml", "Cargo.lock"] {
            println!("cargo::rerun-if-changed={}", root.join(input).display());
        }
        install_target()?;
        let bound = out.join("site");
        build_app(root, &out, &bound)?;
        for folder in [root.join("static"), bound] {
            for entry in WalkDir::new(&folder).sort_by_file_name() {
                let path = entry?.into_path();
                if path.is_file() {
                    let name = path.strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
                    writeln!(table, "({name:?}, include_bytes!({:?})),", path.to_string_lossy())?;
                }
            }
        }
    }
    Ok(fs::write(out.join("site.rs"), table + "]")?)
}

fn install_target() -> Result<()> {
    let rustc = env::var("RUSTC")?;
    let libraries =
        Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if Path::new(String::from_utf8(libraries.stdout)?.trim()).exists() {
        return Ok(());
    }
    run(Command::new("rustup").args(["target", "add", TARGET]))
        .map_err(|error| format!("the page needs `rustup target add {TARGET}`: {error}").into())
}

fn build_app(root: &Path, out: &Path, bound: &Path) -> Result<()> {
    // A nested cargo waits for ever on the outer one's lock unless it has directories of its own.
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    let target = build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out).join("web-build");
    let (profile, folder) =
        if env::var("PROFILE")? == "release" { ("web", "web") } else { ("dev", "debug") };
    run(Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["build", "--locked", "-p", "ketlab-app", "--bins"])
        .args(["--profile", profile, "--target", TARGET])
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_BUILD_BUILD_DIR", &target)
        // The inherited flags would override `.cargo/config.toml`, and are meant for the host.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTC_WORKSPACE_WRAPPER"))?;
    if bound.exists() {
        fs::remove_dir_all(bound)?;
    }
    for binary in ["page", "worker"] {
        Bindgen::new()
            .input_path(target.join(TARGET).join(folder).join(format!("{binary}.wasm")))
            .web(true)?
            .omit_default_module_path(false)
            .remove_name_section(true)
            .generate(bound)?;
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
