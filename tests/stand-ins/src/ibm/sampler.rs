//! Runs a circuit without noise, and writes its shots in both of IBM's encodings.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::ZlibEncoder};
use ketlab_sim::Options;
use serde_json::{Map, Value, json};

/// One classical register of one circuit.
pub struct Register {
    name: String,
    n_bits: usize,
    /// Each shot's digits, bit 0 rightmost.
    shots: Vec<String>,
}

pub fn sample(text: &str, shots: u64, seed: u64) -> Result<Vec<Register>, String> {
    let circuit = ketlab_circuit::read(text).map_err(|fault| fault.message)?.circuit;
    let options = Options { shots, seed, ..Options::default() };
    let run =
        ketlab_sim::run(&circuit, &options, &|_, _| true).map_err(|error| error.to_string())?;
    let keys =
        || run.counts.iter().flat_map(|(key, count)| std::iter::repeat_n(key, *count as usize));
    let registers = circuit.bit_ranges().map(|(register, bits)| {
        let digits = |key: &String| key[key.len() - bits.end..key.len() - bits.start].to_owned();
        Register {
            name: register.name.clone(),
            n_bits: register.size,
            shots: keys().map(digits).collect(),
        }
    });
    Ok(registers.collect())
}

/// The registers come in alphabetical order, since a JSON object promises none.
pub fn plain(pubs: &[Vec<Register>]) -> Value {
    let result = |registers: &Vec<Register>| {
        let mut data = fields(registers, |register| {
            let samples: Vec<String> =
                register.shots.iter().map(|shot| hexadecimal(shot)).collect();
            json!({ "samples": samples, "num_bits": register.n_bits })
        });
        data.sort_keys();
        json!({ "data": data, "metadata": { "circuit_metadata": {} } })
    };
    json!({ "results": pubs.iter().map(result).collect::<Vec<_>>(), "metadata": { "version": 2 } })
}

pub fn for_qiskit(pubs: &[Vec<Register>]) -> Value {
    let typed = |name, value: Value| json!({ "__type__": name, "__value__": value });
    let result = |registers: &Vec<Register>| {
        let fields = fields(registers, |register| {
            let array = typed("ndarray", packed_npy(register).into());
            typed("BitArray", json!({ "array": array, "num_bits": register.n_bits }))
        });
        let names: Vec<_> = fields.keys().collect();
        let data = typed("DataBin", json!({ "field_names": names, "shape": [], "fields": fields }));
        typed("SamplerPubResult", json!({ "data": data, "metadata": { "circuit_metadata": {} } }))
    };
    let results: Vec<_> = pubs.iter().map(result).collect();
    typed("PrimitiveResult", json!({ "pub_results": results, "metadata": { "version": 2 } }))
}

fn fields(registers: &[Register], encode: impl Fn(&Register) -> Value) -> Map<String, Value> {
    registers.iter().map(|register| (register.name.clone(), encode(register))).collect()
}

/// The values of groups of `size` digits, the highest first.
fn groups(digits: &str, size: usize) -> impl Iterator<Item = u8> {
    let value = |group: &[u8]| group.iter().fold(0, |value, digit| 2 * value + (digit - b'0'));
    digits.as_bytes().rchunks(size).rev().map(value)
}

fn hexadecimal(digits: &str) -> String {
    let padded: String =
        groups(digits, 4).filter_map(|value| char::from_digit(value.into(), 16)).collect();
    format!("0x{:0>1}", padded.trim_start_matches('0'))
}

fn packed_npy(Register { n_bits, shots, .. }: &Register) -> String {
    let shape = (shots.len(), n_bits.div_ceil(8));
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': {shape:?}, }}");
    let mut file = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
    file.extend(format!("{header:117}\n").bytes());
    file.extend(shots.iter().flat_map(|shot| groups(shot, 8)));
    let mut zipped = ZlibEncoder::new(Vec::new(), Compression::fast());
    zipped.write_all(&file).unwrap();
    BASE64_STANDARD.encode(zipped.finish().unwrap())
}
