//! Simulating a circuit: on any backend, with or without noise.

mod notes;
mod pictures;
mod request;
mod result;

pub(crate) use notes::truncation;
pub use pictures::Pictures;
pub use request::*;
pub use result::*;

use crate::{Context, Effect, Failure, Tool, Toolset};

impl Tool for RunCircuit {
    const NAME: &'static str = "run_circuit";
    const TOOLSET: Toolset = Toolset::CIRCUITS;
    const EFFECT: Effect = Effect::Records;
    type Output = CircuitRun;

    async fn run(&mut self, cx: &mut Context<'_>) -> Result<CircuitRun, Failure> {
        self.check_noise()?;
        cx.limit_seconds(self.max_seconds)?;
        let (mut qasm, seed) = (self.qasm.take(), Context::seed(&mut self.seed)?);
        let (parsed, source) = cx.circuit("qasm", &mut qasm, &mut self.path).await?;
        let circuit = &parsed.circuit;
        let options = self.options(circuit.n_qubits(), seed)?;
        let run = cx
            .simulate(circuit, source, options.clone())
            .map_err(|failure| self.advise(failure, cx, circuit, &options))?;
        (self.qasm, self.backend) = (qasm, run.backend);

        self.describe(cx, circuit, &run);
        let pictures = if self.include_visualizations {
            pictures::draw(cx, circuit, &run, options.shots)?
        } else {
            Pictures::default()
        };
        Ok(CircuitRun::new(self, &parsed, &options, run, pictures))
    }
}
