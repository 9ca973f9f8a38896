//! Where a campaign's circuits come from.

use ketlab_stim::{self as stim, Channels, Code};
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::{check_distinct, check_length};
use crate::{Bounded, Ceiling, Context, Failure, stim_input};

const MAX_FILES: usize = 200;
const MAX_SWEEP: usize = 50;
/// All of a campaign's texts go into its record.
const MAX_TOTAL_BYTES: usize = 200_000_000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Source {
    Generator(GeneratorSource),
    StimPaths(StimPaths),
    StimTexts(StimTexts),
}

/// One generated circuit for each distance and physical error rate.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GeneratorSource {
    pub code: Code,
    /// 1 to 50 code distances.
    pub distances: Vec<Bounded<2>>,
    pub rounds: Bounded<1>,
    pub noise_model: NoiseSpec,
    /// 1 to 50 values of p, above 0 and at most 1.
    pub physical_error_rates: Vec<f64>,
}

/// Stim files. Rounds and noise are labels, which are not checked against the files.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StimPaths {
    /// 1 to 200 files.
    pub paths: Vec<String>,
    pub rounds: Bounded<1>,
    pub noise_model: NoiseSpec,
}

/// Stim circuits as text. Rounds and noise are labels, which are not checked against them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StimTexts {
    /// 1 to 200 circuits.
    pub texts: Vec<String>,
    /// One for each text. It becomes `path` in the rows' metadata.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<Vec<String>>,
    pub rounds: Bounded<1>,
    pub noise_model: NoiseSpec,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoiseSpec {
    /// A label of 1 to 80 characters.
    pub name: String,
    /// A generator needs at least one. Each gets p times its multiplier; absent channels are off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channels: Option<Channels>,
}

/// Written out because serde's own tagged enums lose the name of the field at fault.
impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        fn rest<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, String> {
            serde_path_to_error::deserialize(Value::Object(fields))
                .map_err(|error| error.to_string())
        }
        let mut fields = Map::deserialize(deserializer)?;
        match fields.shift_remove("kind").as_ref().and_then(Value::as_str) {
            Some("generator") => rest(fields).map(Self::Generator),
            Some("stim_paths") => rest(fields).map(Self::StimPaths),
            Some("stim_texts") => rest(fields).map(Self::StimTexts),
            _ => Err("`kind` must be `generator`, `stim_paths` or `stim_texts`".to_owned()),
        }
        .map_err(D::Error::custom)
    }
}

/// One circuit of a campaign.
pub(crate) struct Planned {
    /// What an error calls it.
    pub name: String,
    pub circuit: stim::Circuit,
    pub registered: stim_input::Registered,
    /// As it was given, so that errors name its lines.
    pub text: String,
    pub metadata: Value,
}

impl Source {
    /// The number of circuits, once all that needs no circuit has been checked.
    pub(crate) fn check(&self, cx: &Context) -> Result<usize, Failure> {
        let (noise, count) = match self {
            Self::Generator(source) => (&source.noise_model, source.check(cx)?),
            Self::StimPaths(StimPaths { paths, noise_model, .. }) => {
                check_distinct("request.source.paths", paths, MAX_FILES)?;
                (noise_model, paths.len())
            }
            Self::StimTexts(StimTexts { texts, names, noise_model, .. }) => {
                check_length("request.source.texts", texts.len(), MAX_FILES)?;
                if names.as_ref().is_some_and(|names| names.len() != texts.len()) {
                    return Err(Failure::argument(
                        "request.source.names",
                        "must have one entry for each text",
                    ));
                }
                (noise_model, texts.len())
            }
        };
        if !(1..=80).contains(&noise.name.chars().count()) {
            return Err(Failure::argument(
                "request.source.noise_model.name",
                "must have 1 to 80 characters",
            ));
        }
        match noise
            .channels
            .unwrap_or_default()
            .named()
            .into_iter()
            .find(|(_, factor)| *factor < 0.0)
        {
            Some((channel, factor)) => {
                Err(channel_failure(&format!("{channel} is {factor}, below 0")))
            }
            None => Ok(count),
        }
    }

    /// Gives each circuit to `take`. Files are replaced by their texts, for the rerun.
    pub(crate) async fn plan(
        &mut self,
        cx: &mut Context<'_>,
        take: &mut impl FnMut(Planned) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        match self {
            Self::Generator(source) => source.plan(cx, take),
            Self::StimTexts(source) => source.plan(cx, take),
            Self::StimPaths(source) => {
                let texts = source.read(cx).await?;
                texts.plan(cx, take)?;
                *self = Self::StimTexts(texts);
                Ok(())
            }
        }
    }
}

fn check_total(texts: &[String]) -> Result<(), Failure> {
    let bytes: usize = texts.iter().map(String::len).sum();
    if bytes > MAX_TOTAL_BYTES {
        let problem =
            format!("its circuits have {bytes} bytes or more, and the limit is {MAX_TOTAL_BYTES}");
        return Err(Failure::argument("request.source", problem));
    }
    Ok(())
}

fn channel_failure(problem: &str) -> Failure {
    Failure::argument("request.source.noise_model.channels", problem)
}

impl GeneratorSource {
    fn check(&self, cx: &Context) -> Result<usize, Failure> {
        const RATES: &str = "request.source.physical_error_rates";
        check_distinct("request.source.distances", &self.distances, MAX_SWEEP)?;
        check_distinct(RATES, &self.physical_error_rates, MAX_SWEEP)?;
        let ceilings = cx.host.ceilings();
        ceilings.check(Ceiling::ROUNDS, "rounds", self.rounds.0 as f64)?;
        self.distances
            .iter()
            .try_for_each(|d| ceilings.check(Ceiling::DISTANCE, "a distance", d.0 as f64))?;
        let channels = self.noise_model.channels.unwrap_or_default();
        if channels.named().iter().all(|(_, factor)| *factor == 0.0) {
            let names = channels.named().map(|(name, _)| name).join(", ");
            return Err(channel_failure(&format!(
                "a generator needs a multiplier above 0 for at least one of {names}"
            )));
        }
        for &p in &self.physical_error_rates {
            if p <= 0.0 || p > 1.0 {
                return Err(Failure::argument(RATES, format!("{p} must be above 0 and at most 1")));
            }
            if let Some((channel, chance)) =
                channels.scaled(p).named().into_iter().find(|(_, chance)| *chance > 1.0)
            {
                return Err(channel_failure(&format!(
                    "at p = {p}, {channel} would be {chance}, which is above 1"
                )));
            }
        }
        Ok(self.distances.len() * self.physical_error_rates.len())
    }

    fn plan(
        &self,
        cx: &mut Context,
        take: &mut impl FnMut(Planned) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Self { code, rounds, noise_model, .. } = self;
        if *code == Code::ColorMemoryXyz {
            cx.warnings.push(
                "This colour code circuit has a graphlike distance below d (2, 3, 4 for d = 3, 5, 7), so \
                 its rates under matching do not show what the code can do."
                    .into(),
            );
        }
        for &Bounded(d) in &self.distances {
            for &p in &self.physical_error_rates {
                let name = format!("{code} at d = {d}, p = {p}");
                let channels = noise_model.channels.unwrap_or_default().scaled(p);
                let circuit =
                    stim::generate(*code, d.try_into().unwrap_or(u32::MAX), rounds.0, channels)
                        .map_err(|error| {
                            Failure::argument(
                                "request.source",
                                format!("{name}: {}", error.message),
                            )
                        })?;
                let registered = stim_input::register(cx, &circuit);
                let metadata = json!({ "code": code, "d": d, "p": p, "rounds": rounds, "noise_model": noise_model.name });
                take(Planned {
                    name,
                    circuit,
                    text: registered.exact_text.clone(),
                    registered,
                    metadata,
                })?;
            }
        }
        Ok(())
    }
}

impl StimPaths {
    async fn read(&self, cx: &mut Context<'_>) -> Result<StimTexts, Failure> {
        let mut texts = Vec::new();
        for path in &self.paths {
            texts.push(cx.file(path.clone(), stim::MAX_SOURCE_BYTES).await?);
            check_total(&texts)?;
        }
        let Self { paths, rounds, noise_model } = self.clone();
        Ok(StimTexts { texts, names: Some(paths), rounds, noise_model })
    }
}

impl StimTexts {
    fn plan(
        &self,
        cx: &mut Context,
        take: &mut impl FnMut(Planned) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        check_total(&self.texts)?;
        cx.manifest.notes.push(
            "Rounds and the noise model are labels; they were not checked against the circuits."
                .into(),
        );
        for (index, text) in self.texts.iter().enumerate() {
            let path = self.names.as_ref().map(|names| names[index].clone());
            let name = path.clone().unwrap_or_else(|| format!("circuit {}", index + 1));
            let circuit = stim_input::parse(Some(&name), text)?;
            let registered = stim_input::register(cx, &circuit);
            let mut metadata = json!({
                "circuit_sha256": registered.sha256,
                "rounds": self.rounds,
                "noise_model": self.noise_model.name,
            });
            if let Some(path) = path {
                metadata["path"] = path.into();
            }
            take(Planned { name, circuit, registered, text: text.clone(), metadata })?;
        }
        Ok(())
    }
}
