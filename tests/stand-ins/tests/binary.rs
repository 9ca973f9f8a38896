//! The binary that the Python tests start.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::Value;

#[test]
fn it_serves_at_the_printed_address_until_its_input_closes() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stand-ins"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let started: Value = serde_json::from_str(&line).unwrap();
    let address = started["refusing"]["url"].as_str().unwrap().strip_prefix("http://").unwrap();

    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(b"GET /anything HTTP/1.1\r\n\r\n").unwrap();
    assert_eq!(BufReader::new(stream).lines().next().unwrap().unwrap().trim(), "HTTP/1.1 404");

    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
}
