//! Which account to use: the environment's, or one that Qiskit saved. The file is never written.

use std::io::ErrorKind;

use serde_json::{Map, Value};
use sim_core::Failure;

use crate::providers::web;

pub const FILE: &str = ".qiskit/qiskit-ibm.json";
const KEY_VARIABLE: &str = "QISKIT_IBM_TOKEN";
const CRN_VARIABLE: &str = "QISKIT_IBM_INSTANCE";
const DEFAULT_NAMES: [&str; 3] = ["default", "default-ibm-quantum-platform", "default-ibm-cloud"];
const CLOSED_CHANNEL: &str = "ibm_quantum";
const CRN_FORM: &str = "crn:v1:bluemix:public:quantum-computing:REGION:a/ACCOUNT:ID::";

pub struct Account {
    pub api_key: String,
    pub crn: String,
    region: String,
    /// Where it was found, for errors.
    pub origin: String,
}

impl Account {
    pub fn find() -> Result<Self, Failure> {
        let (key, crn) = (web::variable(KEY_VARIABLE), web::variable(CRN_VARIABLE));
        if let (Some(key), Some(crn)) = (&key, &crn) {
            return Self::new(key, Some(crn), format!("{KEY_VARIABLE} and {CRN_VARIABLE}"));
        }
        let saved = saved_accounts()?;
        match (default_account(&saved), key) {
            (Some((name, entry)), _) => {
                let origin = format!("the account `{name}` of ~/{FILE}");
                match text(entry, "token") {
                    Some(key) => Self::new(key, text(entry, "instance").or(crn.as_deref()), origin),
                    None => Err(no_login(&format!("there is no `token` in {origin}"))),
                }
            }
            (None, Some(key)) => Self::new(&key, None, "the environment".to_owned()),
            (None, None) if saved.is_empty() => Err(no_login("no account is set")),
            (None, None) if saved.values().all(is_closed) => Err(no_login(&format!(
                "~/{FILE} has only the channel `{CLOSED_CHANNEL}`, which IBM has closed"
            ))),
            (None, None) => Err(no_login(&format!(
                "no account in ~/{FILE} has \"is_default_account\": true or the name `default`"
            ))),
        }
    }

    fn new(api_key: &str, instance: Option<&str>, origin: String) -> Result<Self, Failure> {
        web::hide(api_key);
        // The instance is not quoted: it may be a key in the wrong place.
        let Some((crn, region)) = instance.and_then(|crn| Some((crn, region(crn)?))) else {
            return Err(no_login(&format!(
                "there is no instance CRN ({CRN_FORM}) in {origin}, and ketlab does not choose an \
                 instance, since the choice can cost money"
            )));
        };
        Ok(Self {
            api_key: api_key.to_owned(),
            crn: crn.to_owned(),
            region: region.to_owned(),
            origin,
        })
    }

    pub fn api_url(&self) -> String {
        web::variable("KETLAB_IBM_URL").unwrap_or_else(|| self.regional_url())
    }

    fn regional_url(&self) -> String {
        match &*self.region {
            "us-east" => "https://quantum.cloud.ibm.com/api/v1".to_owned(),
            region => format!("https://{region}.quantum.cloud.ibm.com/api/v1"),
        }
    }
}

/// Says what is wrong, and how to log in.
pub fn no_login(problem: &str) -> Failure {
    let message = format!(
        "IBM Quantum: {problem}. To log in, set {KEY_VARIABLE} to an IBM Cloud API key and \
         {CRN_VARIABLE} to your instance's CRN (both are at https://quantum.cloud.ibm.com), and start \
         ketlab again; or save them in ~/{FILE} with Qiskit's \
         QiskitRuntimeService.save_account(token=KEY, instance=CRN, set_as_default=True)"
    );
    Failure::new("not_logged_in", web::scrub(&message))
}

fn saved_accounts() -> Result<Map<String, Value>, Failure> {
    let unreadable =
        |cause: &dyn std::fmt::Display| no_login(&format!("cannot read ~/{FILE}: {cause}"));
    let Some(home) = std::env::home_dir() else { return Ok(Map::new()) };
    let bytes = match std::fs::read(home.join(FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Map::new()),
        other => other.map_err(|error| unreadable(&error))?,
    };
    // Read as any value first: an error about a type would quote the file.
    match serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0) {
        Ok(Value::Object(accounts)) => Ok(accounts),
        Ok(_) => Err(unreadable(&"it is not a JSON object")),
        Err(error) => Err(unreadable(&error)),
    }
}

fn default_account(saved: &Map<String, Value>) -> Option<(&String, &Value)> {
    let marked = saved.iter().filter(|(_, entry)| entry["is_default_account"] == true);
    let named = DEFAULT_NAMES.iter().filter_map(|name| saved.get_key_value(*name));
    marked.chain(named).find(|(_, entry)| !is_closed(entry))
}

fn is_closed(entry: &Value) -> bool {
    entry["channel"] == CLOSED_CHANNEL
}

fn text<'a>(entry: &'a Value, field: &str) -> Option<&'a str> {
    entry[field].as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// The region becomes part of a host's name, so it must be one plain label.
fn region(crn: &str) -> Option<&str> {
    let region = crn.strip_prefix("crn:")?.split(':').nth(4)?;
    let is_label = region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_label && !region.is_empty()).then_some(region)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crn_gives_a_host_of_ibm_or_none() {
        let url = |region| {
            let crn = CRN_FORM.replace("REGION", region);
            Account::new("key", Some(&crn), String::new())
                .ok()
                .map(|account| account.regional_url())
        };
        assert_eq!(url("us-east").as_deref(), Some("https://quantum.cloud.ibm.com/api/v1"));
        assert_eq!(url("eu-de").as_deref(), Some("https://eu-de.quantum.cloud.ibm.com/api/v1"));
        assert_eq!((url(""), url("example.org/")), (None, None));
    }
}
