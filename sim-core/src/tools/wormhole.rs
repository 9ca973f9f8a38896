//! The wormhole protocol, at one point and along t1.

use ketlab_sim::MemoryNeed;
use ketlab_wormhole::{Backend, Ensemble, Error, MAX_MAJORANAS, Model, Protocol};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::WormholeSelectInstance;
use crate::memory::MIB;
use crate::{Bounded, Ceiling, Context, Effect, Failure, Seed, Tool, Toolset};

pub const MAX_SCAN_POINTS: usize = 1000;

/// A smaller difference between the signs of μ is no signal.
const FAINT: f64 = 1e-10;

/// Declares a request with its own arguments and the shared ones. Serde's `flatten` would not refuse
/// an unknown argument, nor name a faulty one.
macro_rules! request {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $own:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$about])* pub $own: $type,)*
            /// The Majorana fermions on each side, N: an even number. The run has N + 2 qubits.
            #[serde(default = "default_majoranas")]
            pub n_majorana: Bounded<4, MAX_MAJORANAS>,
            /// The four-fermion terms, K: at most C(N, 4).
            #[serde(default = "default_terms")]
            pub k_terms: Bounded<1>,
            /// Each term has the weight J/√K.
            #[serde(rename = "J", default = "default_coupling")]
            pub coupling: f64,
            /// Names the SYK instance, as `wormhole_select_instance` does. Nothing else is random.
            #[serde(default = "Seed::of::<61>")]
            pub seed: Seed,
            /// The time from the message to the coupling.
            #[serde(default = "default_t0")]
            pub t0: f64,
            /// False is the control, which sends nothing and gives 0.
            #[serde(default = "default_message")]
            pub with_message: bool,
            /// `exact` diagonalises the Hamiltonian; `trotter` runs first-order Trotter circuits.
            #[serde(default)]
            pub backend: Backend,
            /// The Trotter steps in each evolution.
            #[serde(default = "Bounded::<1>::of::<8>")]
            pub n_steps_evolution: Bounded<1>,
            /// Changes nothing: the coupling's terms commute, so one step is exact.
            #[serde(default = "Bounded::<1>::of::<16>")]
            pub n_steps_coupling: Bounded<1>,
            /// `fermionic` is the Gao-Jafferis protocol. `qubit` is dense-evolution's variant, with
            /// commuting sides and no rewind, in which the sign of the asymmetry is down to chance.
            #[serde(default)]
            pub model: Model,
            /// The inverse temperature, 0 or more. The default is 3 for `fermionic` and 0 for `qubit`.
            pub beta: Option<f64>,
            /// Give up after this long. The default is the ceiling `max_seconds`.
            pub max_seconds: Option<f64>,
        }

        impl $name {
            fn protocol(&mut self, cx: &mut Context) -> Result<Protocol, Failure> {
                cx.limit_seconds(self.max_seconds)?;
                let beta = *self.beta.get_or_insert(self.model.default_beta());
                cx.manifest.parameters = json!(self);
                Ok(Protocol {
                    ensemble: Ensemble::new(self.n_majorana.0, self.k_terms.0).map_err(failure(cx))?,
                    seed: self.seed.0,
                    coupling: self.coupling,
                    model: self.model,
                    beta,
                    t0: self.t0,
                    with_message: self.with_message,
                    backend: self.backend,
                    steps: self.n_steps_evolution.0,
                })
            }
        }
    };
}

request! {
    /// Send one qubit through two coupled SYK models (the "traversable wormhole" protocol), and give
    /// the mutual information between its reference and the first qubit of the far side. This
    /// simulates a small quantum system; it is no evidence of gravity.
    WormholeTeleportation {
        /// The coupling is exp(-iμV). A negative μ is the sign that opens the wormhole.
        #[serde(default = "default_mu")]
        mu: f64,
        /// The time from the coupling to the reading.
        #[serde(default = "default_t1")]
        t1: f64,
    }
}

request! {
    /// Run `wormhole_teleportation` for +μ and -μ at each of many times t1, and find where -μ is
    /// furthest ahead. The points share nearly all their work, so one scan is much faster than many calls.
    WormholeScan {
        /// The times from the coupling to the reading.
        #[schemars(length(min = 1, max = MAX_SCAN_POINTS))]
        t1_values: Vec<f64>,
        /// The size of μ in the coupling exp(-iμV).
        #[serde(default = "default_mu")]
        #[schemars(range(min = 0))]
        mu_magnitude: f64,
    }
}

fn default_majoranas() -> Bounded<4, MAX_MAJORANAS> {
    WormholeSelectInstance::default().n_majorana
}

fn default_terms() -> Bounded<1> {
    WormholeSelectInstance::default().k_terms
}

fn default_coupling() -> f64 {
    WormholeSelectInstance::default().coupling
}

fn default_mu() -> f64 {
    12.0
}

fn default_t0() -> f64 {
    0.3
}

fn default_t1() -> f64 {
    0.6
}

fn default_message() -> bool {
    true
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Teleportation {
    /// In nats, from 0 to 2 ln 2.
    pub mutual_information_pt: f64,
    pub backend: Backend,
    pub n_majorana: u64,
    pub k_terms: u64,
    pub mu: f64,
    pub t0: f64,
    pub t1: f64,
    pub seed: u64,
    pub with_message: bool,
    pub model: Model,
    pub beta: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignalScan {
    pub n_points: usize,
    /// In the order of `t1_values`.
    pub results: Vec<SignalPoint>,
    /// The first row with the largest `delta`.
    pub peak: SignalPoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignalPoint {
    pub t1: f64,
    /// The mutual information at +μ, in nats.
    pub mu_positive: f64,
    pub mu_negative: f64,
    /// `mu_negative` - `mu_positive`.
    pub delta: f64,
}

impl Tool for WormholeTeleportation {
    const NAME: &'static str = "wormhole_teleportation";
    const TOOLSET: Toolset = Toolset::WORMHOLE;
    const EFFECT: Effect = Effect::Records;
    type Output = Teleportation;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<Teleportation, Failure> {
        let protocol = self.protocol(cx)?;
        let curves = information(cx, &protocol, &[self.mu], "t1", &[self.t1])?;
        cx.manifest.add_units(&[("mutual_information_pt", "nats")]);
        Ok(Teleportation {
            mutual_information_pt: curves[0][0],
            backend: self.backend,
            n_majorana: self.n_majorana.0,
            k_terms: self.k_terms.0,
            mu: self.mu,
            t0: self.t0,
            t1: self.t1,
            seed: self.seed.0,
            with_message: self.with_message,
            model: self.model,
            beta: protocol.beta,
        })
    }
}

impl Tool for WormholeScan {
    const NAME: &'static str = "wormhole_scan";
    const TOOLSET: Toolset = Toolset::WORMHOLE;
    const EFFECT: Effect = Effect::Records;
    type Output = SignalScan;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<SignalScan, Failure> {
        let (mu, n_points) = (self.mu_magnitude, self.t1_values.len());
        if !(1..=MAX_SCAN_POINTS).contains(&n_points) {
            let problem = format!("must hold from 1 to {MAX_SCAN_POINTS} times, not {n_points}");
            return Err(Failure::argument("t1_values", problem));
        }
        if mu < 0.0 {
            let problem = format!("must be 0 or more, not {mu:?}; the scan runs both signs");
            return Err(Failure::argument("mu_magnitude", problem));
        }
        let protocol = self.protocol(cx)?;
        let curves = information(cx, &protocol, &[mu, -mu], "t1_values", &self.t1_values)?;
        let point = |(index, &t1): (usize, &f64)| {
            let (mu_positive, mu_negative) = (curves[0][index], curves[1][index]);
            SignalPoint { t1, mu_positive, mu_negative, delta: mu_negative - mu_positive }
        };
        let results: Vec<_> = self.t1_values.iter().enumerate().map(point).collect();
        let higher =
            |peak: SignalPoint, &row: &SignalPoint| if row.delta > peak.delta { row } else { peak };
        let peak = results.iter().fold(results[0], higher);
        if peak.delta < FAINT {
            cx.warnings.push(format!(
                "The largest delta is below {FAINT:e}: -mu carries no more than +mu at any of these \
                 times, so the peak is no sign of a wormhole."
            ));
        }
        cx.manifest.add_units(&[
            ("mu_positive", "nats"),
            ("mu_negative", "nats"),
            ("delta", "nats"),
        ]);
        Ok(SignalScan { n_points, results, peak })
    }
}

/// Runs the protocol within the ceilings, the memory budget and the deadline. `name` is the argument
/// that holds `times`.
fn information(
    cx: &mut Context,
    protocol: &Protocol,
    mus: &[f64],
    name: &'static str,
    times: &[f64],
) -> Result<Vec<Vec<f64>>, Failure> {
    protocol.check(name, times).map_err(failure(cx))?;
    let cost = protocol.cost(mus.len(), times.len());
    let what = "the work that n_majorana, k_terms, n_steps_evolution and the times ask for, in 10^12 \
                operations,";
    cx.host.ceilings().check(Ceiling::TERAOPS, what, (cost.operations / 1e11).round() / 10.0)?;
    let grant = cx.reserve(&MemoryNeed { least: cost.bytes, ample: cost.bytes })?;
    if grant.limit < cost.bytes {
        let problem = format!(
            "the run needs {} MiB but the memory limit is {} MiB; two Majoranas fewer need a quarter \
             as much",
            cost.bytes.div_ceil(MIB),
            grant.limit / MIB,
        );
        return Err(Failure {
            code: "too_large".into(),
            ..Failure::argument("n_majorana", problem)
        });
    }
    cx.manifest.estimator = match protocol.backend {
        Backend::Exact => "exact evolution in f64".into(),
        Backend::Trotter => {
            format!("first-order Trotter circuits of {} steps in f64", protocol.steps)
        }
    };
    cx.manifest.add_units(&[("t1", "inverse energy, with hbar = 1")]);
    cx.manifest.notes.push(
        "The signal is S(P) + S(R0) - S(P, R0), after the coupling exp(-i mu V). A Majorana squares to 1."
            .into(),
    );
    protocol.information(mus, times, &cx.progress()).map_err(failure(cx))
}

pub(super) fn failure(cx: &Context) -> impl FnOnce(Error) -> Failure {
    move |error| match error {
        Error::Stopped => cx.stopped(),
        Error::Argument { name, problem } => Failure::argument(name, problem),
        Error::NoConvergence(cause) => Failure::internal(cause),
    }
}
