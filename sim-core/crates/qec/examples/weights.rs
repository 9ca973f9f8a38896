//! Samples a Stim circuit, and writes each shot's detection events and matching weight as JSON.
//!
//! `cargo run --release -p ketlab-qec --example weights -- CIRCUIT.stim SHOTS`

use std::error::Error;
use std::io::{BufWriter, Write};

use ketlab_matching::Decoder;
use ketlab_qec::{Model, Sampler, Shot};
use ketlab_stim::Circuit;
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, shots] = &arguments[..] else {
        return Err("give a circuit file and a number of shots".into());
    };
    let circuit = Circuit::parse(&std::fs::read_to_string(path)?)?;
    let model = Model::new(&circuit, &|| true)?;
    let (graph, _) = model.graph(false, false, &|| true)?;
    let sampler = Sampler::new(&model);
    let (mut shot, mut decoder) = (Shot::new(&sampler), Decoder::new(&graph));
    let mut output = BufWriter::new(std::io::stdout().lock());
    for number in 0..shots.parse()? {
        sampler.sample(0, number, &mut shot);
        let weight = decoder.weigh(&graph, shot.events())?;
        writeln!(output, "{}", json!({ "events": shot.events(), "weight": weight }))?;
    }
    Ok(output.flush()?)
}
