//! How a tool is declared, and the steps that every call goes through.

use std::pin::Pin;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::record::{Draft, Manifest, Rerun, RunId};
use crate::{Context, Failure, Host, tools};

/// A request type that can run. Its doc comment is the tool's description, and its fields' doc
/// comments describe the arguments.
pub trait Tool: Serialize + DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const TOOLSET: Toolset;
    const EFFECT: Effect;
    type Output: Serialize + DeserializeOwned + JsonSchema;

    /// Writes whatever it chooses at run time (a seed, a backend, a file's text) back into the
    /// request, which then becomes the record's `rerun`.
    fn run(&mut self, cx: &mut Context) -> impl Future<Output = Result<Self::Output, Failure>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Toolset(pub &'static str);

impl Toolset {
    pub const CIRCUITS: Self = Self("circuits");
    pub const MITIGATION: Self = Self("mitigation");
    pub const WORMHOLE: Self = Self("wormhole");
    pub const QEC: Self = Self("qec");
    pub const HARDWARE: Self = Self("hardware");
    pub const RANDOM: Self = Self("random");
    pub const JOURNAL: Self = Self("journal");
    pub const ALL: &[Self] = &[
        Self::CIRCUITS,
        Self::MITIGATION,
        Self::WORMHOLE,
        Self::QEC,
        Self::HARDWARE,
        Self::RANDOM,
        Self::JOURNAL,
    ];
}

/// What a call changes. MCP's annotations follow from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: a listing or a check.
    Looks,
    /// Nothing, but it may ask a service.
    Asks,
    /// It adds a record to the journal.
    Records,
    /// It adds a record, and may ask a service.
    Fetches,
    /// It also submits or cancels a job on someone else's machine.
    Submits,
}

impl Effect {
    pub const fn records(self) -> bool {
        !matches!(self, Self::Looks | Self::Asks)
    }

    pub const fn reaches_out(self) -> bool {
        !matches!(self, Self::Looks | Self::Records)
    }
}

/// The result of a tool that writes a record.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Recorded<T> {
    #[serde(flatten)]
    pub output: T,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Cite this id: `journal_get` shows the record and `journal_replay` checks it.
    pub run_id: RunId,
    pub manifest: Manifest,
    pub parent_run_ids: Vec<RunId>,
}

type Running<'a> = Pin<Box<dyn Future<Output = Result<Finished, Failure>> + 'a>>;

pub(crate) struct Finished {
    rerun: Map<String, Value>,
    pub outputs: Map<String, Value>,
}

/// A row of the tool table: a [`Tool`] with its types erased.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub toolset: Toolset,
    pub effect: Effect,
    schemas: fn() -> (Schema, Schema),
    run: for<'a> fn(&'a Value, &'a mut Context) -> Running<'a>,
}

/// What a client needs to know to call a tool. The schemas are inlined, with an object at the root.
#[derive(Clone, Debug)]
pub struct Description {
    pub text: String,
    pub input: Map<String, Value>,
    pub output: Map<String, Value>,
}

impl Entry {
    pub const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            toolset: T::TOOLSET,
            effect: T::EFFECT,
            schemas: || {
                let output = if T::EFFECT.records() {
                    schema::<Recorded<T::Output>>
                } else {
                    schema::<T::Output>
                };
                (schema::<T>(), output())
            },
            run: |arguments, cx| Box::pin(run::<T>(arguments, cx)),
        }
    }

    pub fn describe(&self) -> Description {
        let [mut input, mut output] = <[Schema; 2]>::from((self.schemas)()).map(|mut schema| {
            schema.remove("title");
            std::mem::take(schema.ensure_object())
        });
        input.entry("properties").or_insert_with(|| Map::new().into());
        output.shift_remove("description");
        let text = input.shift_remove("description");
        let text = text.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
        Description { text, input, output }
    }

    /// Runs the tool without a record, and without reading or writing a file.
    pub(crate) async fn rehearse(
        &self,
        host: &dyn Host,
        arguments: &Value,
    ) -> Result<Finished, Failure> {
        (self.run)(arguments, &mut Context::new(host, self.name, false)).await
    }
}

fn schema<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let tidy = RecursiveTransform(|schema: &mut Schema| {
        // Rust's number formats (`uint32`, `double`) make strict validators complain.
        schema.remove("format");
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
    });
    settings.with_transform(tidy).into_generator().into_root_schema_for::<T>()
}

async fn run<T: Tool>(arguments: &Value, cx: &mut Context<'_>) -> Result<Finished, Failure> {
    let mut request: T =
        serde_path_to_error::deserialize(arguments).map_err(|error| {
            match error.path().iter().next() {
                Some(_) => Failure::argument(&error.path().to_string(), error.inner()),
                None => Failure::new("invalid_argument", format!("{}: {}", T::NAME, error.inner())),
            }
        })?;
    let outputs = object(request.run(cx).await?)?;
    finish(cx, object(request)?, outputs)
}

fn finish(
    cx: &mut Context,
    request: Map<String, Value>,
    mut outputs: Map<String, Value>,
) -> Result<Finished, Failure> {
    if !cx.warnings.is_empty() {
        outputs.insert("warnings".into(), std::mem::take(&mut cx.warnings).into());
    }
    Ok(Finished { rerun: given(request.into())?, outputs })
}

/// Does `work` as a call of another tool, whose record becomes a parent of this call's.
pub(crate) async fn step<T: Tool>(
    cx: &mut Context<'_>,
    mut request: T,
    work: impl AsyncFnOnce(&mut T, &mut Context) -> Result<T::Output, Failure>,
) -> Result<(RunId, T::Output), Failure> {
    let inputs = given(object(&request)?.into())?.into();
    let mut own = cx.for_step(T::NAME);
    let output = work(&mut request, &mut own).await?;
    cx.deeds.extend_from_slice(&own.deeds);
    cx.warnings.extend_from_slice(&own.warnings);
    let finished = finish(&mut own, object(request)?, object(&output)?)?;
    let (run_id, _) = store(own, inputs, finished).await?;
    cx.parents.push(run_id.clone());
    Ok((run_id, output))
}

async fn store(
    cx: Context<'_>,
    inputs: Value,
    Finished { rerun, outputs }: Finished,
) -> Result<(RunId, Draft), Failure> {
    let draft = Draft {
        inputs,
        outputs: outputs.into(),
        rerun: Rerun { tool: cx.manifest.tool.clone(), arguments: rerun.into() },
        manifest: cx.manifest,
        parent_run_ids: cx.parents,
        artifacts: cx.artifacts,
        filed_under: cx.filed_under,
    };
    match cx.host.append(&draft).await {
        Ok(run_id) => Ok((run_id, draft)),
        Err(failure) if cx.deeds.is_empty() => Err(failure),
        Err(failure) => {
            let deeds = cx.deeds.join(", and ");
            let message =
                format!("{deeds}, so do not repeat this call; only its record is lost: {failure}");
            Err(Failure { message, ..failure })
        }
    }
}

fn object(value: impl Serialize) -> Result<Map<String, Value>, Failure> {
    match serde_json::to_value(value).map_err(Failure::internal)? {
        Value::Object(fields) => Ok(fields),
        _ => Err(Failure::internal("a request or a result is not an object")),
    }
}

/// The arguments that were given: a null counts as absent.
fn given(arguments: Value) -> Result<Map<String, Value>, Failure> {
    match arguments {
        Value::Null => Ok(Map::new()),
        Value::Object(mut fields) => {
            fields.retain(|_, value| !value.is_null());
            Ok(fields)
        }
        _ => Err(Failure::new("invalid_argument", "the arguments must be one JSON object")),
    }
}

pub fn find(name: &str) -> Result<&'static Entry, Failure> {
    tools::TABLE.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = tools::TABLE.iter().map(|entry| entry.name).collect();
        Failure::new("unknown_tool", format!("no tool `{name}`; there are {}", names.join(", ")))
    })
}

/// Runs a tool. A computed result is returned only after its record is stored, as a [`Recorded`].
pub async fn call(host: &dyn Host, name: &str, arguments: Value) -> Result<Value, Failure> {
    let entry = find(name)?;
    let inputs = Value::Object(given(arguments)?);
    let mut cx = Context::new(host, name, true);
    let mut finished = (entry.run)(&inputs, &mut cx).await?;
    if !entry.effect.records() {
        return Ok(finished.outputs.into());
    }
    let withhold = |field: &&str| finished.outputs.shift_remove_entry(*field);
    let mut result: Map<_, _> = cx.withheld.iter().filter_map(withhold).collect();
    let (run_id, draft) = store(cx, inputs, finished).await?;
    // The outputs are moved and not copied, as they may hold a million counts.
    let Draft { mut outputs, manifest, parent_run_ids, .. } = draft;
    result.extend(outputs.as_object_mut().map(std::mem::take).unwrap_or_default());
    let trace = Recorded { output: (), warnings: Vec::new(), run_id, manifest, parent_run_ids };
    result.extend(object(trace)?);
    Ok(result.into())
}

/// Runs a tool with no record, for a display that follows an editor. Gives the tool's own output.
pub async fn preview(host: &dyn Host, name: &str, arguments: Value) -> Result<Value, Failure> {
    Ok(find(name)?.rehearse(host, &given(arguments)?.into()).await?.outputs.into())
}
