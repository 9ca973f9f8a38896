use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hardware::readout::split;
use crate::hardware::tracking::Tracked;
use crate::hardware::{JobResults, Measured, Service};
use crate::record::RunId;
use crate::{Bounded, Context, Effect, Failure, Tool, Toolset};

/// Get a Quantum Inspire job's counts, or its status and message if it has none. `results` is keyed as
/// the backend keys it; `logical_counts` by the circuit's own bits.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QiGetResults {
    pub job_id: Option<Bounded<0>>,
    /// The submission's, in place of `job_id`.
    pub run_id: Option<RunId>,
    /// Give up simulating an emulated job after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QiCounts {
    pub shots_requested: Option<u64>,
    pub shots_done: Option<u64>,
    /// Divide by their sum: a job may do fewer shots than were asked for.
    pub results: BTreeMap<String, u64>,
    /// Each shot's key, in order, if the job kept them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw_data: Option<Vec<String>>,
}

impl Tool for QiGetResults {
    const NAME: &'static str = "qi_get_results";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Fetches;
    type Output = JobResults<QiCounts>;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let id = self.job_id.map(|id| id.0.to_string());
        let tracked = Tracked::find(cx, Service::Qi, id, self.run_id.as_ref()).await?;
        self.run_id = tracked.run_id();
        let entry = |_, Measured { shots_requested, shots_done, counts, raw_data, .. }| QiCounts {
            shots_requested,
            shots_done,
            results: counts,
            raw_data,
        };
        tracked.results(cx, entry).await
    }
}

/// Get an IBM Quantum job's counts, over all bit registers and for each by name, or its status and the
/// reason if it has none.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IbmGetResults {
    pub job_id: Option<String>,
    /// The submission's, in place of `job_id`.
    pub run_id: Option<RunId>,
    /// Give up simulating an emulated job after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IbmCounts {
    pub pub_index: usize,
    /// Over all registers, the first rightmost.
    pub counts: BTreeMap<String, u64>,
    pub total_shots: u64,
    /// Each register's own counts, from the right of a key to its left.
    pub registers: IndexMap<String, BTreeMap<String, u64>>,
}

impl IbmCounts {
    fn new(pub_index: usize, Measured { counts, registers, .. }: Measured) -> Self {
        let mut tallies = vec![BTreeMap::new(); registers.len()];
        for (key, count) in &counts {
            for (tally, part) in tallies.iter_mut().zip(split(key, &registers).unwrap_or_default())
            {
                *tally.entry(part.to_owned()).or_default() += count;
            }
        }
        let registers = registers.into_iter().map(|(name, _)| name).zip(tallies).collect();
        Self { pub_index, total_shots: counts.values().sum(), counts, registers }
    }
}

impl Tool for IbmGetResults {
    const NAME: &'static str = "ibm_get_results";
    const TOOLSET: Toolset = Toolset::HARDWARE;
    const EFFECT: Effect = Effect::Fetches;
    type Output = JobResults<IbmCounts>;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Self::Output, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let tracked =
            Tracked::find(cx, Service::Ibm, self.job_id.clone(), self.run_id.as_ref()).await?;
        self.run_id = tracked.run_id();
        tracked.results(cx, IbmCounts::new).await
    }
}
