//! The login file, which ketlab shares with Quantum Inspire's SDK.
//!
//! It is kept as plain JSON, so that saving it loses no key that we do not know, and so that no
//! error about its shape can quote a token.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Map, Value, json};
use sim_core::Failure;
use tempfile::NamedTempFile;

use crate::files;
use crate::providers::web::{self, Web};

const PATH: &str = "~/.quantuminspire/config.json";
const DEFAULT_HOST: &str = "https://api.quantum-inspire.com";
/// An access token is renewed this many seconds before it ends.
const MARGIN: f64 = 5.0;
/// More than a pair of tokens adds to the file.
const SPARE_BYTES: usize = 32 << 10;
const GLANCE: Duration = Duration::from_millis(20);
/// How long the SDK, which overwrites the file in place, gets to finish.
const MID_WRITE: Duration = Duration::from_secs(1);

pub struct Config(Map<String, Value>);

/// One host's login, as the file has it now.
pub struct Login {
    pub client_id: String,
    pub well_known_endpoint: String,
    pub member_id: Option<u64>,
    pub access_token: String,
    pub refresh_token: String,
    pub is_fresh: bool,
}

impl Config {
    /// An absent file is an empty one.
    pub fn read(web: Web) -> Result<Self, Failure> {
        let started = Instant::now();
        let problem = loop {
            let bytes = match fs::read(path()) {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self(Map::new())),
                Err(error) => break error.to_string(),
            };
            match serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0) {
                Ok(Value::Object(fields)) => return Ok(Self(fields)),
                Ok(_) => break "it is not a JSON object".to_owned(),
                Err(_) if started.elapsed() < MID_WRITE => web.pause(GLANCE)?,
                Err(error) => break format!("it is not JSON ({error})"),
            }
        };
        let advice = "mend it, or delete it and run `ketlab login qi`";
        Err(web.failure("login_file", format!("cannot read {PATH}: {problem}; {advice}")))
    }

    pub fn default_host(&self) -> String {
        let host = self.0.get("default_host").and_then(Value::as_str).unwrap_or(DEFAULT_HOST);
        host.trim_end_matches('/').to_owned()
    }

    pub fn set_default_host(&mut self, host: &str) {
        self.0.insert("default_host".into(), host.into());
    }

    pub fn login(&self, host: &str) -> Option<Login> {
        let auth = self.0.get("auths")?.get(self.key(host))?;
        let tokens = &auth["tokens"];
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let secret = |name: &str| text(&tokens[name]).inspect(|secret| web::hide(secret));
        let life = tokens["generated_at"].as_f64().zip(tokens["expires_in"].as_f64());
        Some(Login {
            client_id: text(&auth["client_id"])?,
            well_known_endpoint: text(&auth["well_known_endpoint"])?,
            member_id: auth["team_member_id"].as_u64(),
            access_token: secret("access_token")?,
            refresh_token: secret("refresh_token")?,
            is_fresh: life.is_none_or(|(start, seconds)| start + seconds - MARGIN > now()),
        })
    }

    /// Sets these fields of a host's entry. Objects are merged, so all other keys stay.
    pub fn update(&mut self, host: &str, fields: &Value) {
        let change = json!({ self.key(host): fields });
        merge(self.0.entry("auths").or_insert(Value::Null), &change);
    }

    /// The host as `auths` spells it.
    fn key(&self, host: &str) -> String {
        let auths = self.0.get("auths").and_then(Value::as_object);
        let mut keys = auths.into_iter().flat_map(Map::keys);
        keys.find(|key| key.trim_end_matches('/') == host).map_or(host, String::as_str).to_owned()
    }
}

fn merge(target: &mut Value, change: &Value) {
    match (target, change) {
        (Value::Object(target), Value::Object(change)) => {
            for (key, value) in change {
                merge(target.entry(key).or_insert(Value::Null), value);
            }
        }
        (target, change) => *target = change.clone(),
    }
}

/// The sole right, among ketlab's calls and processes, to change the file once. Whatever could stop
/// the saving is tried first, since a refresh token that is spent cannot be had back.
pub struct Editor<'a> {
    pub config: Config,
    web: Web<'a>,
    staged: NamedTempFile,
    _lock: File,
}

impl<'a> Editor<'a> {
    pub fn open(web: Web<'a>) -> Result<Self, Failure> {
        let lock = lock(web, "login")?;
        let config = Config::read(web)?;
        let staged = stage(&real_path()).map_err(|error| unwritable(web, &error))?;
        Ok(Self { config, web, staged, _lock: lock })
    }

    /// Applies `change` to the file as it is now: the SDK takes no lock, and may have written since.
    pub fn save(mut self, change: impl FnOnce(&mut Config)) -> Result<(), Failure> {
        let mut config = Config::read(self.web.uninterrupted()).unwrap_or(self.config);
        change(&mut config);
        let (text, path) = (format!("{:#}\n", Value::Object(config.0)), real_path());
        let write = |file: &mut File| {
            file.rewind()?;
            file.write_all(text.as_bytes())?;
            file.set_len(text.len() as u64)?;
            file.sync_all()
        };
        let renamed = write(self.staged.as_file_mut())
            .and_then(|()| Ok(self.staged.persist(&path)?))
            .and_then(|_| files::sync_folder(folder(&path)));
        // A file that is mounted into a container cannot be replaced, only overwritten.
        let saved = renamed.or_else(|_| write(&mut OpenOptions::new().write(true).open(&path)?));
        saved.map_err(|error| unwritable(self.web, &error))
    }
}

/// A temporary file beside `path`, with mode 0600 and with its room on the disk already taken.
fn stage(path: &Path) -> io::Result<NamedTempFile> {
    let size = match OpenOptions::new().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => 0,
        file => file?.metadata()?.len() as usize,
    };
    let mut staged = NamedTempFile::new_in(folder(path))?;
    staged.write_all(&vec![b' '; 2 * size + SPARE_BYTES])?;
    Ok(staged)
}

/// Waits until no other call or process of ketlab holds the lock called `name`. The system releases
/// it when the file is closed, even by a crash.
pub fn lock(web: Web, name: &str) -> Result<File, Failure> {
    let open = || {
        make_private(folder(&path()))?;
        File::create(real_path().with_file_name(format!("ketlab-{name}.lock")))
    };
    let (file, started) = (open().map_err(|error| unwritable(web, &error))?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(unwritable(web, &error)),
            Err(TryLockError::WouldBlock) if web.has_time(started, GLANCE) => web.pause(GLANCE)?,
            Err(TryLockError::WouldBlock) => {
                let problem = format!("another call still holds ketlab-{name}.lock; try again");
                return Err(web.failure("timeout", problem));
            }
        }
    }
}

fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let own_rights = fs::metadata(folder)?.permissions().mode() & 0o700;
        // Only its owner may do this to a folder, and the file's own mode is what guards the tokens.
        _ = fs::set_permissions(folder, fs::Permissions::from_mode(own_rights));
    }
    Ok(())
}

fn unwritable(web: Web, error: &io::Error) -> Failure {
    let path = real_path();
    let problem = format!("cannot write {} or beside it: {error}", path.display());
    web.failure("login_file", format!("{problem}; make that file and its folder writable"))
}

pub fn not_logged_in(web: Web, cause: &str) -> Failure {
    let advice = "run `ketlab login qi` in a terminal (or the SDK's `qi login --force`) and approve \
                  the code in a browser";
    web.failure("not_logged_in", format!("{cause}; {advice}"))
}

pub fn no_login(web: Web, host: &str) -> Failure {
    not_logged_in(web, &format!("{PATH} holds no login for {host}"))
}

fn path() -> PathBuf {
    files::expand_home(PATH.as_ref())
}

/// The file behind any link, which need not exist yet. Replacing that one keeps the link.
fn real_path() -> PathBuf {
    let path = path();
    let dangling = |_| fs::read_link(&path).map(|target| folder(&path).join(target));
    fs::canonicalize(&path).or_else(dangling).unwrap_or(path)
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// In Unix seconds.
pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
