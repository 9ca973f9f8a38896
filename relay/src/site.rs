//! The Composer's files, which the build script embeds.

use std::fs;
use std::path::Path;

use sim_core::Failure;

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

pub fn file(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(path, _)| *path == name).map(|(_, bytes)| *bytes)
}

pub fn require() -> Result<(), Failure> {
    let problem = "this binary has no page, because it was built with KETLAB_SKIP_PAGE set";
    file("index.html").map(drop).ok_or_else(|| Failure::new("no_page", problem))
}

/// Writes the page into a new or empty folder, or over an earlier export.
pub fn export(folder: &Path) -> Result<(), Failure> {
    require()?;
    let refuse = |cause: &dyn std::fmt::Display| {
        Failure::new("export_failed", format!("cannot export to {}: {cause}", folder.display()))
    };
    let earlier_export = folder.join("worker_bg.wasm").exists();
    if let Some((name, _)) =
        FILES.iter().find(|(name, _)| !earlier_export && folder.join(name).exists())
    {
        return Err(refuse(&format!("its {name} would be overwritten; choose another folder")));
    }
    for (name, bytes) in FILES {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(|error| refuse(&error))?;
    }
    Ok(())
}
