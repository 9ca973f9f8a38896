//! A bare MCP client, which sees every line that the server writes.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::ChildStdout;

use serde_json::{Value, json};

use crate::support::{Process, User};

pub struct Client {
    pub process: Process,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Client {
    pub fn start(user: &User, flags: &[&str]) -> Self {
        let mut process = user.start(&[&["mcp"], flags].concat());
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let mut client = Self { process, lines, last_id: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "test", "version": "1" },
        });
        assert_eq!(client.request("initialize", &hello)["result"]["serverInfo"]["name"], "ketlab");
        client.notify("notifications/initialized", &json!({}));
        client
    }

    fn write(&mut self, message: &Value) {
        let input = self.process.0.stdin.as_mut().unwrap();
        input.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: &Value) {
        self.write(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Sends a request without waiting, and gives its id.
    pub fn send(&mut self, method: &str, params: &Value) -> u64 {
        self.last_id += 1;
        self.write(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    pub fn next_message(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().expect("the server ended").unwrap()).unwrap()
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Value {
        let id = self.send(method, params);
        std::iter::repeat_with(|| self.next_message()).find(|message| message["id"] == id).unwrap()
    }

    /// The structured result, or the failure.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value, Value> {
        let reply = self.request("tools/call", &json!({ "name": tool, "arguments": arguments }));
        let result = &reply["result"];
        let text: Value =
            serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        if result["isError"] == true {
            return Err(text);
        }
        assert_eq!(text, result["structuredContent"]);
        Ok(text)
    }
}
