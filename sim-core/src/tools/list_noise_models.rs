use ketlab_sim::NoiseModel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Failure, Tool, Toolset};

/// List the values of `noise_model`, each with its channel on one qubit.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListNoiseModels {}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoiseModels {
    pub noise_models: Vec<NoiseModel>,
    /// For each model, what it does at strength p.
    pub channels: Vec<NoiseChannel>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoiseChannel {
    pub name: NoiseModel,
    pub description: String,
}

impl Tool for ListNoiseModels {
    const NAME: &'static str = "list_noise_models";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Looks;
    type Output = NoiseModels;

    async fn run(&mut self, _: &mut Context<'_>) -> Result<NoiseModels, Failure> {
        let channel = |name| NoiseChannel { name, description: describe(name).into() };
        Ok(NoiseModels {
            noise_models: NoiseModel::ALL.into(),
            channels: NoiseModel::ALL.map(channel).into(),
        })
    }
}

fn describe(model: NoiseModel) -> &'static str {
    match model {
        NoiseModel::Ideal => "no noise; p must be 0",
        NoiseModel::Depolarizing => "X, Y or Z, each with chance p/3",
        NoiseModel::Bitflip => "X with chance p",
        NoiseModel::Phaseflip => "Z with chance p",
        NoiseModel::AmplitudeDamping => "1 decays to 0 with chance p",
        NoiseModel::Combined => "depolarizing at p/2, then amplitude damping at p/3",
    }
}
