//! What the QEC screen asks of a worker.

use std::sync::Arc;

use js_sys::Date;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sim_core::record::RunId;
use sim_core::stats::Row;
use sim_core::stim::Channels;
use sim_core::tools::{
    CampaignRequest, GenerateCircuit, GeneratedCircuit, GeneratorSource, JournalList, ListedRecord,
    Listing, LoadStats, NoiseSpec, RunCampaign, Source, StimTexts, Termination,
};
use sim_core::{Bounded, Failure, Host, Tool};

use super::form::{Field, Form};
use crate::arguments::{argument, list};
use crate::editor::check_size;
use crate::journal::fetch_record;
use crate::worker::{Job, from_json, to_json};

const TOOLS_WITH_ROWS: [&str; 2] = [RunCampaign::NAME, LoadStats::NAME];
const MOST_LISTED: u64 = 50;

/// What the screen shows of a campaign or an import.
#[derive(Serialize, Deserialize)]
#[expect(clippy::struct_field_names, reason = "they are the names in the tools' results")]
pub struct Run {
    pub run_id: RunId,
    pub rows: Arc<[Row]>,
    #[serde(default)]
    pub warnings: Vec<String>,
    pub seed: Option<u64>,
    pub terminated_by: Option<Termination>,
    /// The whole call, with the writing of its record. `None` for a run taken from the journal.
    pub elapsed_ms: Option<f64>,
}

async fn call<T: Tool, R: DeserializeOwned>(host: &dyn Host, tool: T) -> Result<R, Failure> {
    from_json(sim_core::call(host, T::NAME, to_json(tool)?).await.map_err(in_browser_terms)?)
}

/// The page's ceilings are the default ones, however the relay was started.
fn in_browser_terms(failure: Failure) -> Failure {
    let message = failure.message.replace("or start ketlab with", "or use the command line with");
    Failure { message, ..failure }
}

async fn timed(host: &dyn Host, tool: impl Tool) -> Result<Run, Failure> {
    let started_ms = Date::now();
    let run = call(host, tool).await?;
    Ok(Run { elapsed_ms: Some(Date::now() - started_ms), ..run })
}

impl Form {
    fn one<T: DeserializeOwned>(&self, field: Field) -> Result<T, Failure> {
        argument(field.name, self.get(field))
    }

    fn many<T: DeserializeOwned>(&self, field: Field) -> Result<Vec<T>, Failure> {
        list(field.name, self.get(field))
    }

    fn first<T: DeserializeOwned>(&self, field: Field) -> Result<T, Failure> {
        let first = self.many(field)?.into_iter().next();
        first.ok_or_else(|| Failure::argument(field.name, "give at least one"))
    }

    fn channels(&self) -> Result<Channels, Failure> {
        let mut multipliers = Map::new();
        for field in Field::CHANNELS {
            let multiplier: Option<f64> = self.one(field)?;
            multipliers.insert(field.name.to_owned(), multiplier.unwrap_or_default().into());
        }
        from_json(multipliers.into())
    }

    /// Takes up what the JSON of a request gives for each field.
    fn fill(&mut self, request: &Value) {
        fn typed(value: &Value) -> String {
            match value {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                Value::Array(items) => items.iter().map(typed).collect::<Vec<_>>().join(", "),
                other => other.to_string().trim_end_matches(".0").to_owned(),
            }
        }
        let source = &request["source"];
        let noise = &source["noise_model"];
        let mut take = |fields: &[Field], object: &Value| {
            for &field in fields {
                self.set(field, typed(&object[field.name]));
            }
        };
        take(&Field::CAMPAIGN, request);
        take(&[Field::ROUNDS], source);
        if source["code"].is_string() {
            take(&Field::SWEEP, source);
            take(&Field::CHANNELS, &noise["channels"]);
        }
        self.set(Field::NOISE, typed(&noise["name"]));
        self.is_text = !source["code"].is_string();
        self.drop_hyperedges = request["drop_hyperedges"] == true;
    }
}

/// Runs the campaign that the form describes.
#[derive(Serialize, Deserialize)]
pub struct Collect {
    pub form: Form,
    pub stim_text: Arc<str>,
}

impl Job for Collect {
    const NAME: &'static str = "page.collect";
    type Output = Run;

    async fn run(self, host: &dyn Host) -> Result<Run, Failure> {
        let Self { form, stim_text } = self;
        let (rounds, name) = (form.one(Field::ROUNDS)?, form.get(Field::NOISE).trim().to_owned());
        let source = if form.is_text {
            let noise_model = NoiseSpec { name, channels: None };
            Source::StimTexts(StimTexts {
                texts: vec![stim_text.to_string()],
                names: None,
                rounds,
                noise_model,
            })
        } else {
            Source::Generator(GeneratorSource {
                code: form.one(Field::CODE)?,
                distances: form.many(Field::DISTANCES)?,
                physical_error_rates: form.many(Field::RATES)?,
                rounds,
                noise_model: NoiseSpec { name, channels: Some(form.channels()?) },
            })
        };
        let request = CampaignRequest {
            source,
            decoders: form.many(Field::DECODERS)?,
            max_shots: form.one(Field::SHOTS)?,
            max_errors: form.one(Field::ERRORS)?,
            max_seconds: form.one(Field::SECONDS)?,
            max_tasks: form.one(Field::TASKS)?,
            num_workers: form.one(Field::WORKERS)?,
            seed: form.one(Field::SEED)?,
            drop_hyperedges: form.drop_hyperedges.then_some(true),
            extend_run_id: None,
            stopped: None,
        };
        timed(host, RunCampaign { request }).await
    }
}

/// Gives the text of the form's first circuit.
#[derive(Serialize, Deserialize)]
pub struct Generate(pub Form);

impl Job for Generate {
    const NAME: &'static str = "page.generate";
    type Output = String;

    async fn run(self, host: &dyn Host) -> Result<String, Failure> {
        let Self(form) = self;
        let request = GenerateCircuit {
            code: form.one(Field::CODE)?,
            distance: form.first(Field::DISTANCES)?,
            rounds: form.one(Field::ROUNDS)?,
            channels: Some(form.channels()?.scaled(form.first(Field::RATES)?)),
        };
        let generated: GeneratedCircuit = call(host, request).await?;
        Ok(generated.stim_text)
    }
}

/// Loads CSV files.
#[derive(Serialize, Deserialize)]
pub struct Import {
    pub names: Vec<String>,
    pub texts: Vec<String>,
}

impl Job for Import {
    const NAME: &'static str = "page.import";
    type Output = Run;

    async fn run(self, host: &dyn Host) -> Result<Run, Failure> {
        let Self { names, texts } = self;
        // The tool knows a text only by its place in the list.
        let rename = |message: &mut String| {
            for (index, name) in names.iter().enumerate() {
                *message = message.replace(&format!("texts[{index}]"), name);
            }
        };
        let mut result = timed(host, LoadStats { texts: Some(texts), paths: None }).await;
        match &mut result {
            Ok(run) => run.warnings.iter_mut().for_each(rename),
            Err(failure) => rename(&mut failure.message),
        }
        result
    }
}

/// Whether [`OpenRun`] takes the records of `tool`.
pub fn opens_runs_of(tool: &str) -> bool {
    TOOLS_WITH_ROWS.contains(&tool)
}

/// Gives a record's rows.
#[derive(Serialize, Deserialize)]
pub struct OpenRun {
    pub run_id: String,
    /// To be filled with a campaign's inputs.
    pub form: Option<Form>,
}

#[derive(Serialize, Deserialize)]
pub struct Opened {
    pub run: Run,
    /// `None` unless the record's inputs fit the screen.
    pub form: Option<Form>,
    pub stim_text: Option<String>,
}

impl Job for OpenRun {
    const NAME: &'static str = "page.open_rows";
    type Output = Opened;

    async fn run(self, host: &dyn Host) -> Result<Opened, Failure> {
        let mut record = fetch_record(host, &self.run_id).await?;
        if !opens_runs_of(&record.tool) {
            let problem =
                format!("{} is a record of {}, which has no rows", self.run_id, record.tool);
            return Err(Failure::argument("run_id", problem));
        }
        record.outputs["run_id"] = record.run_id.to_string().into();
        let mut opened = Opened { run: from_json(record.outputs)?, form: None, stim_text: None };
        if let Some(mut form) = self.form.filter(|_| record.tool == RunCampaign::NAME) {
            let mut request = record.rerun.arguments["request"].take();
            // The rerun of a partial campaign has more time than was asked for.
            request["max_seconds"] = record.inputs["request"]["max_seconds"].take();
            form.fill(&request);
            if let Some([Value::String(text)]) =
                request["source"]["texts"].as_array().map(Vec::as_slice)
            {
                opened.stim_text = check_size("", text.len() as u64).is_ok().then(|| text.clone());
            }
            opened.form = (!form.is_text || opened.stim_text.is_some()).then_some(form);
        }
        Ok(opened)
    }
}

/// The newest records with rows.
#[derive(Serialize, Deserialize)]
pub struct ListRuns;

impl Job for ListRuns {
    const NAME: &'static str = "page.list_runs";
    type Output = Vec<ListedRecord>;

    async fn run(self, host: &dyn Host) -> Result<Self::Output, Failure> {
        let mut runs = Vec::new();
        for tool in TOOLS_WITH_ROWS {
            let request = JournalList { tool: Some(tool.to_owned()), limit: Bounded(MOST_LISTED) };
            let Listing { records, .. } = call(host, request).await?;
            runs.extend(records.into_iter().filter(|record| record.tool.is_some()));
        }
        runs.sort_by(|a, b| b.created_at.cmp(&a.created_at));
        Ok(runs)
    }
}
