use std::f64::consts::SQRT_2;

use ketlab_wormhole::{Candidate, Ensemble, MAX_MAJORANAS, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::wormhole::failure;
use crate::{Bounded, Context, Effect, Failure, Tool, Toolset};

const LISTED_CANDIDATES: usize = 10;

/// Find the seed of a sparse SYK Hamiltonian whose number of commuting pairs of terms is nearest a
/// target, and list its terms. Give that seed, with the same `n_majorana` and `k_terms`, to
/// `wormhole_teleportation` or `wormhole_scan`. A seed draws the terms that NumPy's `default_rng` draws.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WormholeSelectInstance {
    /// The Majorana fermions, N: an even number.
    pub n_majorana: Bounded<4, MAX_MAJORANAS>,
    /// The four-fermion terms, K: at most C(N, 4).
    pub k_terms: Bounded<1>,
    /// Each term has the weight J/√K. It plays no part in the choice.
    #[serde(rename = "J")]
    pub coupling: f64,
    /// Try the seeds from 0 up to, but not including, this.
    pub n_candidates: Bounded<1, 2000>,
    /// The pairs of terms that should commute: at most C(K, 2). The default is 34 in every 45.
    pub target_commuting: Option<Bounded<0>>,
    /// Give up after this long. The default is the ceiling `max_seconds`.
    pub max_seconds: Option<f64>,
}

impl Default for WormholeSelectInstance {
    fn default() -> Self {
        Self {
            n_majorana: Bounded(8),
            k_terms: Bounded(10),
            coupling: SQRT_2,
            n_candidates: Bounded(200),
            target_commuting: None,
            max_seconds: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SykInstance {
    /// The first seed that is nearest the target.
    pub seed: u64,
    pub n_majorana: u64,
    pub k_terms: u64,
    /// Pairs of terms that commute.
    pub commuting: u64,
    pub anticommuting: u64,
    pub target_commuting: u64,
    pub exact_match: bool,
    /// In drawn order.
    pub terms: Vec<Term>,
    /// The ten best seeds, best first.
    pub candidates: Vec<Candidate>,
}

impl Tool for WormholeSelectInstance {
    const NAME: &'static str = "wormhole_select_instance";
    const TOOLSET: Toolset = Toolset::WORMHOLE;
    const EFFECT: Effect = Effect::Records;
    type Output = SykInstance;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<SykInstance, Failure> {
        cx.limit_seconds(self.max_seconds)?;
        let (n_majorana, k_terms, tried) = (self.n_majorana.0, self.k_terms.0, self.n_candidates.0);
        let ensemble = Ensemble::new(n_majorana, k_terms).map_err(failure(cx))?;
        let target = self.target_commuting.get_or_insert(Bounded(ensemble.default_target())).0;
        let mut candidates = ensemble.rank(tried, target, &cx.progress()).map_err(failure(cx))?;
        candidates.truncate(LISTED_CANDIDATES);
        let Candidate { seed, commuting, anticommuting } = candidates[0];
        if commuting != target {
            cx.warnings.push(format!(
                "No seed below {tried} has {target} commuting pairs; the nearest has {commuting}. \
                 Raise n_candidates, or choose another target_commuting."
            ));
        }
        if anticommuting == 0 {
            cx.warnings.push("All the terms commute, so this instance is not chaotic.".into());
        }
        cx.manifest.parameters = json!(self);
        cx.manifest.estimator = "exact count of commuting pairs for each seed".into();
        cx.manifest.add_units(&[("commuting", "pairs of terms"), ("coefficient", "energy, as J")]);
        cx.manifest.notes.push(
            "Modes count from 1, a Majorana squares to 1, and a Pauli string starts at qubit 0."
                .into(),
        );
        Ok(SykInstance {
            seed,
            n_majorana,
            k_terms,
            commuting,
            anticommuting,
            target_commuting: target,
            exact_match: commuting == target,
            terms: ensemble.terms(seed, self.coupling),
            candidates,
        })
    }
}
