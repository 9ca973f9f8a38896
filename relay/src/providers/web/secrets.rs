//! The tokens and keys that this process knows. A service may echo one in any reply.

use std::sync::{Mutex, PoisonError};

use serde_json::Value;

static SECRETS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Keeps a token or key out of everything that this process takes from a reply or puts in an error.
pub fn hide(secret: &str) {
    let mut secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    // Anything shorter is no credential, and would match ordinary words.
    if secret.len() >= 5 && !secrets.iter().any(|known| known == secret) {
        secrets.push(secret.to_owned());
        // One secret may hold another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }
}

fn secrets() -> Vec<String> {
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// `text` without anything that was given to [`hide`].
pub fn scrub(text: &str) -> String {
    let mut text = text.to_owned();
    scrub_string(&mut text, &secrets());
    text
}

pub fn scrub_json(value: &mut Value) {
    scrub_value(value, &secrets());
}

fn scrub_string(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, "[hidden]");
        }
    }
}

fn scrub_value(value: &mut Value, secrets: &[String]) {
    match value {
        Value::String(text) => scrub_string(text, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_value(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scrub_value(field, secrets)),
        _ => {}
    }
}
