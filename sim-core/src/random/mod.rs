//! Random draws: which source serves one, and what its reply and its record say.
//!
//! A draw takes all its bytes from one source in one piece, so a reply never mixes two. The relay
//! fetches and pools the remote bytes; what makes them fair is here.

mod extract;
pub(crate) mod sample;
pub mod tuna;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::sample::Sampler;
use crate::record::canonical_sha256;
use crate::{Context, Failure};

/// A sampler rejects less than one piece in 16, so a sound source fails this often once in 2^128.
const MAX_REJECTIONS: usize = 32;

const SALT_BYTES: usize = 32;

/// `auto` tries ANU, a Tuna chip and the local generator in turn. A named source has no fallback.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RandomSource {
    #[default]
    Auto,
    Anu,
    Tuna,
    Local,
}

/// A source that only the relay reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuantumSource {
    Anu,
    Tuna,
}

/// Uniform bytes that nobody else is given.
#[derive(Clone, Debug, Default)]
pub struct Supply {
    pub bytes: Vec<u8>,
    /// As replies name it.
    pub source: String,
    /// How the bytes came about.
    pub method: String,
}

/// What every draw says beside its values.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    /// The one source of all the values.
    pub source: String,
    pub method: String,
    /// Whether the values come from quantum measurements.
    pub quantum: bool,
    /// The sources that were tried first.
    pub skipped: Vec<SkippedSource>,
    /// Who else may know the values.
    pub secrecy: String,
    /// Only this reply holds it. Keep it to show later that the record is of these values.
    pub salt: String,
    /// SHA-256 of `{"salt":...,"values":[...]}`. The record holds this in place of the values.
    pub values_sha256: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkippedSource {
    pub source: QuantumSource,
    pub reason: String,
    pub code: String,
}

/// The arguments that all draws share.
pub(crate) struct Choice {
    pub source: RandomSource,
    pub require_quantum: bool,
    pub max_seconds: Option<f64>,
}

impl Choice {
    /// Draws from the first source that can serve.
    pub(crate) async fn draw<T: Serialize>(
        self,
        cx: &mut Context<'_>,
        sampler: Sampler<T>,
    ) -> Result<(Vec<T>, Provenance), Failure> {
        cx.only_once("draw new random values")?;
        cx.limit_seconds(self.max_seconds)?;
        let mut skipped = Vec::new();
        for &source in self.quantum_sources()? {
            match sample(cx, Some(source), &sampler).await {
                Ok(drawn) => return describe(cx, drawn, true, skipped),
                Err(failure) if !cx.progress()(0, 0) => {
                    let mut stopped = cx.stopped();
                    // It may name a job that is left in a queue.
                    if failure.code != "cancelled" {
                        stopped.message = format!("{stopped}. {failure}");
                    }
                    return Err(stopped);
                }
                Err(failure) if self.source != RandomSource::Auto => return Err(failure),
                Err(Failure { message, code, .. }) => {
                    skipped.push(SkippedSource { source, reason: message, code });
                }
            }
        }
        if self.require_quantum {
            let reasons: Vec<_> = skipped.iter().map(|skip| format!("({})", skip.reason)).collect();
            let message = format!(
                "no quantum source can serve this draw, and `require_quantum` forbids the local \
                 generator: {}",
                reasons.join(" "),
            );
            return Err(Failure::new("no_quantum_source", message));
        }
        let drawn = sample(cx, None, &sampler).await?;
        describe(cx, drawn, false, skipped)
    }

    fn quantum_sources(&self) -> Result<&'static [QuantumSource], Failure> {
        Ok(match self.source {
            RandomSource::Auto => &[QuantumSource::Anu, QuantumSource::Tuna],
            RandomSource::Anu => &[QuantumSource::Anu],
            RandomSource::Tuna => &[QuantumSource::Tuna],
            RandomSource::Local if self.require_quantum => {
                let problem = "the source `local` is not quantum; choose `auto`, `anu` or `tuna`";
                return Err(Failure::argument("require_quantum", problem));
            }
            RandomSource::Local => &[],
        })
    }
}

struct Drawn<T> {
    values: Vec<T>,
    source: String,
    method: String,
}

/// With no quantum source, samples the local one.
async fn sample<T>(
    cx: &Context<'_>,
    quantum: Option<QuantumSource>,
    sampler: &Sampler<T>,
) -> Result<Drawn<T>, Failure> {
    let mut rejected = 0;
    loop {
        let Supply { bytes, source, method } = match quantum {
            Some(source) => cx.host.quantum_bytes(source, sampler.bytes, &cx.progress()).await?,
            None => local(sampler.bytes)?,
        };
        if let Some(values) = (sampler.read)(&bytes) {
            return Ok(Drawn { values, source, method: format!("{method}; {}", sampler.method) });
        }
        rejected += 1;
        if rejected == MAX_REJECTIONS {
            let message = format!("{source} is stuck: {rejected} samples in a row were rejected");
            return Err(Failure::new("unhealthy_source", message));
        }
    }
}

fn local(count: usize) -> Result<Supply, Failure> {
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(crate::no_entropy)?;
    Ok(Supply {
        bytes,
        source: "ketlab local (the operating system's secure generator)".into(),
        method: "cryptographic pseudo-random bytes, not quantum".into(),
    })
}

fn describe<T: Serialize>(
    cx: &mut Context,
    Drawn { values, source, method }: Drawn<T>,
    quantum: bool,
    skipped: Vec<SkippedSource>,
) -> Result<(Vec<T>, Provenance), Failure> {
    let salt = hex::encode(local(SALT_BYTES)?.bytes);
    let values_sha256 = canonical_sha256(&json!({ "salt": salt, "values": values }));
    let secrecy = if quantum {
        "Remote bits are not secret: the provider knows them. For keys and passwords use source `local`."
    } else {
        "Drawn on this machine, and given only to the caller."
    };
    cx.withheld.push("salt");
    cx.manifest.parameters = json!({ "source": source, "quantum": quantum });
    cx.manifest.estimator.clone_from(&method);
    cx.manifest.deterministically_reproducible = false;
    cx.manifest.notes.push("The record holds a salted hash of the values, not the values.".into());
    let secrecy = secrecy.to_owned();
    Ok((values, Provenance { source, method, quantum, skipped, secrecy, salt, values_sha256 }))
}
