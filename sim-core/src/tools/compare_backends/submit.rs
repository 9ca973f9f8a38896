//! The first call: nothing is submitted until every backend has passed every check.

use serde_json::json;

use super::{BackendComparison, CompareBackends, ComparedJob, check_count, ideal};
use crate::bounded::MAX_EXACT;
use crate::hardware::catalog::Login;
use crate::hardware::logical::Logical;
use crate::hardware::plan::{Fitting, Plan, operation_counts};
use crate::hardware::{Service, Submission, catalog};
use crate::record::{RunId, sha256};
use crate::table::step;
use crate::tools::submit_circuit::{default_name, default_qpu_seconds};
use crate::tools::{CompileStage, IbmSubmitCircuit, QiSubmitCircuit, QpuSeconds};
use crate::{Bounded, Context, Failure, Seed};

const DEFAULT_SHOTS: u64 = 1024;

impl CompareBackends {
    pub(super) async fn submit(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Result<BackendComparison, Failure> {
        cx.only_once("submit jobs")?;
        let missing = || Failure::argument("backends", "missing; the list tools give their names");
        let backends = self.backends.as_ref().ok_or_else(missing)?;
        check_count("backends", backends.len())?;
        let logical = Logical::read(cx, "circuit", &mut self.circuit, &mut self.path).await?;
        let shots = self.shots.get_or_insert(Bounded(DEFAULT_SHOTS)).0;
        let seed = Context::seed(&mut self.seed)?;

        let mut plans: Vec<Plan> = Vec::new();
        for name in backends {
            let plan = async {
                let device = catalog::find(cx, None, name, Login::Needed).await?;
                if plans.iter().any(|plan| plan.device.name == device.name) {
                    return Err(Failure::argument("backends", "it is named twice"));
                }
                let plan = Plan::new(cx, &logical, device, Fitting::Route, shots).await?;
                let problem =
                    "it gives only each qubit's last outcome, and the circuit needs earlier ones";
                plan.readout.as_ref().ok_or_else(|| Failure::new("dynamic_circuit", problem))?;
                Ok(plan)
            };
            plans.push(plan.await.map_err(|failure: Failure| {
                let message =
                    format!("{failure} (for backend `{name:.80}`; nothing was submitted)");
                Failure { message, ..failure }
            })?);
        }
        let ideal = ideal(cx, &logical)?;

        let qpu_seconds = self.max_qpu_seconds.unwrap_or_else(default_qpu_seconds);
        let (mut jobs, mut failures) = (Vec::new(), Vec::new());
        for (plan, own_seed) in plans.into_iter().zip(seed..) {
            let failed = ComparedJob::failed(&plan);
            let own_seed = plan.device.is_emulated().then_some(Bounded(own_seed & MAX_EXACT));
            match send(cx, plan, logical.source, own_seed, qpu_seconds).await {
                Ok((run_id, submission)) => jobs.push(ComparedJob::submitted(run_id, submission)),
                Err(failure) => {
                    let message = format!("{}: {failure}", failed.backend);
                    jobs.push(ComparedJob { message: failure.message.clone(), ..failed });
                    failures.push(Failure { message, ..failure });
                }
            }
        }
        let reasons: Vec<_> = failures.iter().map(|failure| failure.message.clone()).collect();
        if failures.len() == jobs.len() {
            return Err(Failure { message: reasons.join("; "), ..failures.remove(0) });
        }
        cx.warnings.extend(reasons);
        cx.manifest.parameters = json!({ "backends": backends, "shots": shots, "seed": seed });
        cx.manifest.deterministically_reproducible = false;
        let message = format!(
            "Submitted {} of {} jobs. Call compare_backends with this run_id to judge them.",
            jobs.len() - failures.len(),
            jobs.len(),
        );
        Ok(BackendComparison::new("SUBMITTED", message, jobs, &ideal, seed))
    }
}

/// Leaves the record that the service's own tool would.
async fn send(
    cx: &mut Context<'_>,
    plan: Plan,
    source: &str,
    seed: Option<Seed>,
    max_qpu_seconds: QpuSeconds,
) -> Result<(RunId, Submission), Failure> {
    if !cx.progress()(0, 0) {
        return Err(cx.stopped());
    }
    let (text, hash) = (Some(source.to_owned()), sha256(source.as_bytes()));
    match plan.device.service {
        Service::Qi => {
            let request = QiSubmitCircuit {
                circuit: text,
                path: None,
                backend_type_id: Bounded(plan.device.id.unwrap_or_default()),
                number_of_shots: Bounded(plan.shots),
                name: default_name(),
                compile_stage: CompileStage::None,
                transpile: true,
                raw_data: false,
                seed,
            };
            let (run_id, sent) = step(cx, request, async |request, cx| {
                cx.manifest.circuit_sha256.push(hash);
                request.send(cx, plan).await
            })
            .await?;
            Ok((run_id, sent.submission))
        }
        Service::Ibm => {
            let request = IbmSubmitCircuit {
                qasm: text,
                path: None,
                backend_name: plan.device.name.clone(),
                shots: Bounded(plan.shots),
                transpile: true,
                max_qpu_seconds,
                seed,
            };
            step(cx, request, async |request, cx| {
                cx.manifest.circuit_sha256.push(hash);
                request.send(cx, plan).await
            })
            .await
        }
    }
}

impl ComparedJob {
    pub(super) fn submitted(run_id: RunId, submission: Submission) -> Self {
        Self {
            backend: submission.backend,
            provider: submission.provider,
            emulated: submission.emulated,
            job_id: Some(submission.job_id),
            submission_run_id: Some(run_id),
            status: submission.status,
            is_final: false,
            message: submission.message,
            shots: submission.shots,
            transpiled_depth: submission.transpiled_depth,
            transpiled_gates: submission.transpiled_gates,
            initial_layout: submission.initial_layout,
            judged: None,
        }
    }

    fn failed(plan: &Plan) -> Self {
        Self {
            backend: plan.device.name.clone(),
            provider: plan.device.service,
            emulated: plan.device.is_emulated(),
            job_id: None,
            submission_run_id: None,
            status: "SUBMISSION_FAILED".into(),
            is_final: true,
            message: String::new(),
            shots: plan.shots,
            transpiled_depth: plan.physical.depth(),
            transpiled_gates: operation_counts(&plan.physical),
            initial_layout: plan.initial_layout.clone(),
            judged: None,
        }
    }
}
