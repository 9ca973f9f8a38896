//! The `ketlab` binary as the end-to-end tests drive it.

#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

use ketlab_stand_ins::Server;
use ketlab_stand_ins::ibm::Ibm;
use ketlab_stand_ins::qi::Qi;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BELL: &str = "OPENQASM 2.0;\ninclude \"qelib1.inc\";\nqreg q[2];\ncreg c[2];\n\
                        h q[0];\ncx q[0], q[1];\nmeasure q -> c;\n";

/// Minutes of work in 64 MiB, for tests that stop a run.
pub const SLOW: &str = "OPENQASM 3.0;\ninclude \"stdgates.inc\";\nqubit[22] q;\n\
                        for int layer in [1:2000] {\n  ry(0.1 * layer) q;\n  \
                        for int i in [0:20] { cx q[i], q[i + 1]; }\n}\n";

/// Each service's address, and the proxy, which catches a request for any host but loopback.
const ADDRESSES: [&str; 6] = [
    "KETLAB_ANU_URL",
    "KETLAB_ANU_KEYED_URL",
    "KETLAB_IBM_URL",
    "KETLAB_IAM_URL",
    "HTTP_PROXY",
    "HTTPS_PROXY",
];

/// A user of ketlab, with a home folder and a journal that nobody else has. They have no login, and
/// every service is a loopback server that refuses, until a test puts a stand-in in its place.
pub struct User {
    home: TempDir,
    variables: Vec<(String, String)>,
}

impl User {
    pub fn new() -> Self {
        static REFUSING: LazyLock<Server> = LazyLock::new(Server::refusing);
        let variables = ADDRESSES.map(|name| (name.to_owned(), REFUSING.url())).into();
        let user = Self { home: TempDir::new().unwrap(), variables };
        let logged_out = json!({ "default_host": REFUSING.url(), "auths": {} });
        user.save(".quantuminspire/config.json", logged_out.to_string());
        user
    }

    /// Sets an environment variable for every process that this user starts.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Logged in to this stand-in.
    pub fn with_ibm(self, ibm: &Ibm) -> Self {
        ibm.variables().iter().fold(self, |user, (name, value)| user.with(name, value))
    }

    /// Logged in to this stand-in.
    pub fn with_qi(self, qi: &Qi) -> Self {
        qi.log_in(self.home.path());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn journal(&self) -> PathBuf {
        self.path(".ketlab/journal")
    }

    pub fn record_path(&self, run_id: &Value) -> PathBuf {
        self.journal().join(format!("runs/{}.json", run_id.as_str().unwrap()))
    }

    /// Writes a file in the home folder, which is also the working folder.
    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        overwrite(&path, content);
        path
    }

    /// `KETLAB_BINARY` names an installed binary to test in place of the one just built.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary = std::env::var_os("KETLAB_BINARY");
        let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_ketlab").into()));
        for (name, _) in std::env::vars() {
            let is_ours = name.starts_with("KETLAB_") || name.starts_with("QISKIT_IBM_");
            if is_ours || name.to_uppercase().ends_with("_PROXY") {
                command.env_remove(name);
            }
        }
        command.envs(self.variables.iter().cloned());
        let home = self.home.path();
        command.args(arguments).current_dir(home).env("HOME", home).env("USERPROFILE", home);
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Process {
        Process(
            self.command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
        )
    }

    /// Standard output, or on failure both streams.
    pub fn run(&self, arguments: &[&str]) -> Result<String, String> {
        outcome(self.command(arguments).output().unwrap())
    }

    pub fn try_call(&self, tool: &str, arguments: &Value) -> Result<Value, String> {
        let mut command = self.command(&["call", tool, "-"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(arguments.to_string().as_bytes()).unwrap();
        outcome(child.wait_with_output().unwrap()).map(|text| serde_json::from_str(&text).unwrap())
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: &Value) -> Value {
        self.try_call(tool, arguments).unwrap()
    }

    pub fn serve(&self) -> Relay {
        let mut process = self.start(&["serve", "--port", "0", "--no-open"]);
        let url = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (origin, secret) = url.split_once("/#secret=").unwrap();
        Relay { origin: origin.to_owned(), secret: secret.to_owned(), url, process }
    }
}

pub fn outcome(output: Output) -> Result<String, String> {
    let text = String::from_utf8(output.stdout).unwrap();
    if output.status.success() {
        Ok(text)
    } else {
        Err(text + &String::from_utf8_lossy(&output.stderr))
    }
}

/// Replaces a file even if it has no write bit.
pub fn overwrite(path: &Path, content: impl AsRef<[u8]>) {
    _ = std::fs::remove_file(path);
    std::fs::write(path, content).unwrap();
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// A child that is killed when this is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Relay {
    /// As printed, with the secret.
    pub url: String,
    pub origin: String,
    pub secret: String,
    pub process: Process,
}
