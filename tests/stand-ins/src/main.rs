//! Starts every stand-in, prints their addresses as one line of JSON, and runs until stdin closes.

use std::io::{self, Write};

use ketlab_stand_ins::Server;
use ketlab_stand_ins::anu::{self, Anu};
use ketlab_stand_ins::ibm::Ibm;
use ketlab_stand_ins::qi::Qi;
use serde_json::{Map, json};

fn main() -> io::Result<()> {
    let mut started = Map::new();

    let refusing = Server::refusing();
    started.insert("refusing".into(), json!({ "url": refusing.url() }));

    let ibm = Ibm::start();
    let variables =
        Map::from_iter(ibm.variables().map(|(name, value)| (name.into(), value.into())));
    started.insert("ibm".into(), json!({ "variables": variables }));

    let qi = Qi::start();
    started.insert("qi".into(), json!({ "url": qi.server.url() }));

    let (anu, anu_keyed) = (Anu::legacy(), Anu::keyed());
    started.insert("anu".into(), json!({ "url": anu.url() }));
    started.insert("anu_keyed".into(), json!({ "url": anu_keyed.url(), "key": anu::KEY }));

    writeln!(io::stdout(), "{}", json!(started))?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
