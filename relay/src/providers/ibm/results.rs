//! A sampler job's shots, in either of IBM's encodings, as counts.
//!
//! The plain one has a hexadecimal number for each shot of each register. Qiskit's wraps each object
//! in `{__type__, __value__}` and has a compressed `.npy` array of bytes for each register.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use serde_json::Value;
use sim_core::hardware::Measured;

/// The most bytes that the shots of one job may take once unpacked, at eight bits a byte.
const MAX_BYTES: usize = 128 << 20;

/// Each shot is a row of big-endian bytes.
struct Register {
    n_bits: usize,
    n_shots: usize,
    rows: Vec<u8>,
}

pub fn decode(body: &Value) -> Result<Vec<Measured>, String> {
    let body = unwrapped(body);
    let pubs = body["results"].as_array().or(body["pub_results"].as_array());
    let mut room = MAX_BYTES;
    let pubs = pubs.ok_or("it has no `results`")?.iter();
    pubs.map(|result| measured(unwrapped(&unwrapped(result)["data"]), &mut room)).collect()
}

fn unwrapped(value: &Value) -> &Value {
    if value["__type__"].is_string() { &value["__value__"] } else { value }
}

fn measured(data: &Value, room: &mut usize) -> Result<Measured, String> {
    let fields: Vec<(&str, &Value)> = match data["field_names"].as_array() {
        Some(names) => names
            .iter()
            .filter_map(Value::as_str)
            .map(|name| (name, &data["fields"][name]))
            .collect(),
        None => (data.as_object().ok_or("a result has no `data`")?.iter())
            .map(|(name, field)| (&**name, field))
            .collect(),
    };
    let (mut measured, mut registers) = (Measured::default(), Vec::new());
    for (name, field) in fields {
        let register = Register::new(unwrapped(field), *room)
            .map_err(|problem| format!("register `{name}` {problem}"))?;
        *room -= register.rows.len();
        measured.registers.push((name.to_owned(), register.n_bits));
        registers.push(register);
    }
    let n_shots = registers.first().map_or(0, |register| register.n_shots);
    if registers.iter().any(|register| register.n_shots != n_shots) {
        return Err("its registers have different numbers of shots".to_owned());
    }
    Ok(Measured {
        shots_done: Some(n_shots as u64),
        counts: count(&registers, n_shots),
        ..measured
    })
}

fn count(registers: &[Register], n_shots: usize) -> BTreeMap<String, u64> {
    let (mut counts, mut key) = (BTreeMap::new(), String::new());
    for shot in 0..n_shots {
        key.clear();
        key.extend(registers.iter().rev().flat_map(|register| register.digits(shot)));
        if let Some(count) = counts.get_mut(&key) {
            *count += 1;
        } else {
            counts.insert(key.clone(), 1);
        }
    }
    counts
}

impl Register {
    /// Its rows take at most `room` bytes.
    fn new(field: &Value, room: usize) -> Result<Self, String> {
        let n_bits = field["num_bits"].as_u64().filter(|&n_bits| n_bits > 0);
        let n_bits =
            n_bits.ok_or("has no `num_bits`; only a sampler's results can be read")? as usize;
        let width = n_bits.div_ceil(8);
        let rows = match (&field["samples"], unwrapped(&field["array"])) {
            (samples @ Value::Array(_), _) => {
                let mut rows = Vec::new();
                push_samples(samples, n_bits, room, &mut rows)?;
                rows
            }
            (_, Value::String(packed)) => npy_rows(&inflate(packed, room)?, width)?,
            _ => return Err("has no shots".to_owned()),
        };
        Ok(Self { n_bits, n_shots: rows.len() / width, rows })
    }

    /// From the highest bit to bit 0.
    fn digits(&self, shot: usize) -> impl Iterator<Item = char> {
        let last = (shot + 1) * self.n_bits.div_ceil(8) - 1;
        (0..self.n_bits)
            .rev()
            .map(move |bit| char::from(b'0' + (self.rows[last - bit / 8] >> (bit % 8) & 1)))
    }
}

/// A sweep over parameters nests its samples. They are counted together, as Qiskit counts them.
fn push_samples(
    samples: &Value,
    n_bits: usize,
    room: usize,
    rows: &mut Vec<u8>,
) -> Result<(), String> {
    if let Value::Array(samples) = samples {
        return samples.iter().try_for_each(|sample| push_samples(sample, n_bits, room, rows));
    }
    let bad = || format!("has a sample that is not a hexadecimal number of {n_bits} bits");
    let text = samples.as_str().ok_or_else(bad)?;
    let digits =
        text.strip_prefix("0x").or(text.strip_prefix("0X")).filter(|digits| !digits.is_empty());
    let end = rows.len() + n_bits.div_ceil(8);
    if end > room {
        return Err(too_large());
    }
    rows.resize(end, 0);
    for (place, digit) in digits.ok_or_else(bad)?.trim_start_matches('0').chars().rev().enumerate()
    {
        let fits =
            |value: &u32| 4 * place + (u32::BITS - value.leading_zeros()).max(1) as usize <= n_bits;
        let value = digit.to_digit(16).filter(fits).ok_or_else(bad)?;
        rows[end - 1 - place / 2] |= (value as u8) << (4 * (place % 2));
    }
    Ok(())
}

fn inflate(packed: &str, room: usize) -> Result<Vec<u8>, String> {
    let zipped =
        BASE64_STANDARD.decode(packed).map_err(|error| format!("is not base64: {error}"))?;
    let mut bytes = Vec::new();
    let read = ZlibDecoder::new(&*zipped).take(room as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| format!("cannot be inflated: {error}"))?;
    if bytes.len() > room { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> String {
    format!("takes the job's shots past {} MiB", MAX_BYTES >> 20)
}

/// The rows of a version 1 `.npy` file of `uint8`, whose last axis must have `width` entries.
fn npy_rows(file: &[u8], width: usize) -> Result<Vec<u8>, String> {
    let read = || {
        let (length, rest) = file.strip_prefix(b"\x93NUMPY\x01\x00")?.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        let header = str::from_utf8(header).ok()?.replace([' ', '\'', '"'], "");
        let axes = header.split_once("shape:(")?.1.split_once(')')?.0.split_terminator(',');
        let shape = axes.map(|axis| axis.parse().ok()).collect::<Option<Vec<usize>>>()?;
        let size = shape.iter().try_fold(1, |size: usize, &axis| size.checked_mul(axis))?;
        if !header.contains("u1,") || shape.last() != Some(&width) || size != data.len() {
            return None;
        }
        match (header.contains("fortran_order:True"), &*shape) {
            (false, _) => Some(data.to_vec()),
            (true, &[n_shots, _]) => {
                Some((0..size).map(|i| data[i % width * n_shots + i / width]).collect())
            }
            (true, _) => None,
        }
    };
    read().ok_or_else(|| format!("is not a NumPy array with {width} bytes for each shot"))
}
