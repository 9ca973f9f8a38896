//! Units of a campaign's work, and the workers that do them.
//!
//! A unit is a range of one task's shots. It is pure, seeded and serialisable, so a host may run it
//! on a thread or in a Web Worker, and the counts never depend on which or on how many.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use ketlab_qec::{self as qec, DecoderKind, Experiment, Runner};
use serde::{Deserialize, Serialize};
use web_time::Instant;

use crate::{Failure, stim_input};

/// A pool of workers, each with a [`Hand`]. Dropping it ends them at once.
#[async_trait(?Send)]
pub trait Crew {
    fn size(&self) -> usize;

    /// Whether a task that one worker has compiled serves the others too.
    fn shares_memory(&self) -> bool;

    /// Gives an order to a worker that is idle.
    fn start(&mut self, worker: usize, order: Order) -> Result<(), Failure>;

    /// The next worker to finish, or `None` if none does within about 100 ms.
    async fn next(&mut self) -> Result<Option<(usize, Report)>, Failure>;
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub(crate) task: usize,
    /// Sent with a worker's first order for the task.
    pub(crate) plan: Option<Plan>,
    pub(crate) stream: u64,
    pub(crate) shots: Range<u64>,
    /// Finished tasks, whose memory the worker can give back.
    pub(crate) forget: Vec<usize>,
}

/// What a worker needs to compile a task.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// What an error calls the circuit.
    pub name: String,
    pub stim_text: String,
    pub decoder: DecoderKind,
    pub drop_hyperedges: bool,
    /// Threads share this. A Web Worker gets an empty one.
    #[serde(skip)]
    pub compiled: Arc<OnceLock<Result<Arc<Experiment>, Failure>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Report(pub(crate) Result<Work, Failure>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Work {
    pub task: usize,
    pub shots: Range<u64>,
    /// The numbers of the mispredicted shots, ascending.
    pub errors: Vec<u64>,
    pub seconds: f64,
    pub setup_seconds: f64,
    /// The count and total probability of the mechanisms that are sampled but not decoded.
    pub dropped: (u64, f64),
}

/// One worker's compiled tasks.
#[derive(Default)]
pub struct Hand(HashMap<usize, (Arc<Experiment>, Runner)>);

impl Hand {
    /// Takes about 50 ms, and with a new task as long again as its set-up.
    pub fn work(&mut self, order: Order, go_on: &dyn Fn() -> bool) -> Report {
        Report(self.try_work(order, go_on))
    }

    fn try_work(&mut self, order: Order, go_on: &dyn Fn() -> bool) -> Result<Work, Failure> {
        let Order { task, plan, stream, shots, forget } = order;
        self.0.retain(|task, _| !forget.contains(task));
        let started = Instant::now();
        let (experiment, runner) = match self.0.entry(task) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let plan =
                    plan.ok_or_else(|| Failure::internal("an order came without its plan"))?;
                let experiment = plan.compiled.get_or_init(|| plan.compile(go_on)).clone()?;
                let runner = Runner::new(&experiment);
                new.insert((experiment, runner))
            }
        };
        let setup_seconds = started.elapsed().as_secs_f64();
        let batch = runner.run(experiment, stream, shots.clone(), go_on);
        let dropped = experiment.dropped();
        Ok(Work {
            task,
            shots: shots.start..shots.start + batch.done,
            errors: batch.errors,
            seconds: started.elapsed().as_secs_f64() - setup_seconds,
            setup_seconds,
            dropped: (dropped.count, dropped.probability),
        })
    }
}

impl Plan {
    fn compile(&self, go_on: &dyn Fn() -> bool) -> Result<Arc<Experiment>, Failure> {
        let circuit = stim_input::parse(Some(&self.name), &self.stim_text)?;
        let compiled = Experiment::compile(&circuit, self.decoder, self.drop_hyperedges, go_on);
        compiled.map(Arc::new).map_err(|error| refusal(&self.name, &self.stim_text, error))
    }
}

/// Why the circuit called `name` cannot be sampled or decoded.
pub(crate) fn refusal(name: &str, stim_text: &str, error: qec::Error) -> Failure {
    const CODE: &str = "unusable_circuit";
    match error {
        qec::Error::Random { line, explanation: cause }
        | qec::Error::Refused { line: Some(line), message: cause } => {
            Failure::on_line(CODE, Some(name), line, &cause, stim_text)
        }
        other => Failure::new(CODE, format!("{name}: {other}")),
    }
}
