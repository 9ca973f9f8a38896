//! Reading the files that callers name.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use sim_core::{Failure, InputFile};

use crate::providers::ibm;

/// The providers' credential files, under the home folder. An input is copied into the journal, and
/// its errors quote names from it, so these are never read as inputs.
const CREDENTIALS: [&str; 2] = [".quantuminspire/config.json", ibm::ACCOUNT_FILE];

/// Reads a regular file of at most `max_bytes`. A leading `~` is the home folder.
pub fn read(given: &str, max_bytes: u64) -> Result<InputFile, Failure> {
    let path = expand_home(given.as_ref());
    let open = || {
        let home = std::env::home_dir().unwrap_or_default();
        if CREDENTIALS.iter().any(|file| is_same(&home.join(file), &path)) {
            return Err(io::Error::other("it holds a provider's credentials"));
        }
        // Checked before opening, which would wait for ever on a pipe.
        let metadata = fs::symlink_metadata(&path)?;
        if metadata.is_symlink() {
            return Err(io::Error::other("it is a symlink; name the file that it points to"));
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        check_size(metadata.len(), max_bytes)?;
        read_stream(File::open(&path)?, max_bytes)
    };
    open().map_err(|cause| unreadable(given, &cause))
}

pub fn read_standard_input(max_bytes: u64) -> Result<String, Failure> {
    let input = read_stream(io::stdin(), max_bytes);
    Ok(input.map_err(|cause| unreadable("standard input", &cause))?.text)
}

/// Tools refuse a symlink, but a person who types its name means the file behind it.
pub fn follow_link(path: &str) -> String {
    let target = Path::new(path).is_symlink().then(|| fs::canonicalize(path).ok()).flatten();
    target.map_or_else(|| path.to_owned(), |target| target.display().to_string())
}

pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Makes a new name durable. Windows has no such call, and logs names by itself.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn is_same(credentials: &Path, path: &Path) -> bool {
    path.is_file() && same_file::is_same_file(credentials, path).unwrap_or(false)
}

fn read_stream(stream: impl Read, max_bytes: u64) -> io::Result<InputFile> {
    let mut bytes = Vec::new();
    stream.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, max_bytes)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    Ok(InputFile { bytes, text })
}

fn check_size(bytes: u64, max_bytes: u64) -> io::Result<()> {
    if bytes > max_bytes {
        let problem = format!("it has {bytes} bytes or more, and the limit is {max_bytes}");
        return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
    }
    Ok(())
}

fn unreadable(name: &str, cause: &io::Error) -> Failure {
    let code =
        if cause.kind() == ErrorKind::FileTooLarge { "too_large" } else { "unreadable_file" };
    Failure::new(code, format!("cannot read {name}: {cause}"))
}
