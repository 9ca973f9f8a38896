use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Failure, Tool, Toolset};

/// Check that ketlab is running, and get its version and the machine's memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Health {}

/// What a browser cannot know is null.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HealthReport {
    pub status: String,
    pub version: String,
    pub hostname: Option<String>,
    pub total_ram_gb: Option<f64>,
    pub available_ram_gb: Option<f64>,
    pub ram_percent_free: Option<f64>,
}

impl Tool for Health {
    const NAME: &'static str = "health";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Looks;
    type Output = HealthReport;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<HealthReport, Failure> {
        let machine = cx.host.machine();
        let (total, available) = (machine.total_memory, machine.available_memory);
        let ratio = |a: u64, b: u64| (100.0 * a as f64 / b.max(1) as f64).round() / 100.0;
        Ok(HealthReport {
            status: "ok".to_owned(),
            version: crate::VERSION.to_owned(),
            hostname: machine.hostname,
            total_ram_gb: total.map(|total| ratio(total, 1 << 30)),
            available_ram_gb: total.map(|_| ratio(available, 1 << 30)),
            ram_percent_free: total.map(|total| ratio(100 * available, total)),
        })
    }
}
