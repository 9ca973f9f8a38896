//! Runs the jobs that give random bytes from a Tuna chip.
//!
//! The id of a job whose shots were used is told to nobody, as it would fetch them again.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pollster::block_on;
use sim_core::hardware::{Job, Measured, Service, Status};
use sim_core::random::Supply;
use sim_core::random::tuna::Chip;
use sim_core::{Ceiling, Failure, Host};

use super::pool::{Need, Pool};
use super::rest::Rest;
use crate::lab::Call;
use crate::providers::web::Web;

const NAME: &str = "Tuna";

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A job is cancelled after this many times the ceiling `request_seconds`: 30 s by default.
const PATIENCE: f64 = 1.5;

/// How long a stopped call goes on with a submission, to learn its id, and then with cancelling it.
const GRACE_TO_SUBMIT: Duration = Duration::from_millis(250);
const GRACE_TO_CANCEL: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct Tuna {
    pool: Pool,
}

impl Tuna {
    pub fn draw(&self, count: usize, call: Call) -> Result<Supply, Failure> {
        self.pool.draw(count, Web::new(NAME, &call), |need, rest| {
            if let Some(rest) = rest.as_ref().filter(|rest| !rest.left().is_zero()) {
                return Err(rest.refusal());
            }
            fetch(need, call).inspect_err(|failure| {
                // These say nothing about the chip, and the user can mend them at once.
                let is_ours = matches!(
                    &*failure.code,
                    "too_large" | "not_logged_in" | "login_file" | "queue_full"
                );
                if !is_ours && (call.progress)(0, 0) {
                    *rest = Some(Rest::after(failure));
                }
            })
        })
    }
}

fn fetch(need: &Need, call: Call) -> Result<Supply, Failure> {
    let provider = call.provider(Service::Qi)?;
    provider.check_login()?;
    let chip = Chip::choose(block_on(provider.devices())?)?;
    need.check(Web::new(NAME, &call), chip.bytes_per_job())?;
    chip.harvest(&run(&chip, &chip.job(need.bytes), call)?)
}

fn run(chip: &Chip, job: &Job, call: Call) -> Result<Vec<Measured>, Failure> {
    let web = Web::new(NAME, &call);
    let submitting = with_grace(call, GRACE_TO_SUBMIT);
    let id = block_on(call.until(&submitting).provider(Service::Qi)?.submit(&chip.0, job))?;
    let about = format!("job {id} on {}", chip.0.name);
    let Failure { code, message, .. } = match wait(&id, call) {
        Ok(Ok(())) => return block_on(call.provider(Service::Qi)?.results(&id)),
        Ok(Err(reason)) => return Err(web.failure("job_failed", format!("{about} {reason}"))),
        Err(failure) => failure,
    };
    let cancelling = with_grace(call, GRACE_TO_CANCEL);
    let cancelled = block_on(call.until(&cancelling).provider(Service::Qi)?.cancel(&id));
    Err(match cancelled {
        Ok(()) => web.failure(&code, format!("{message}; {about} was cancelled")),
        Err(cause) if code == "cancelled" => {
            web.failure("not_cancelled", format!("{about} could not be cancelled ({cause})"))
        }
        Err(cause) => {
            web.failure(&code, format!("{message}; {about} could not be cancelled ({cause})"))
        }
    })
}

/// Polls until the job is done, or has ended for the reason given. On failure it may still be queued.
fn wait(id: &str, call: Call) -> Result<Result<(), String>, Failure> {
    let limit =
        Duration::from_secs(call.ceilings().get(Ceiling::REQUEST_SECONDS).min(u32::MAX.into()));
    let limit = limit.mul_f64(PATIENCE);
    let started = Instant::now();
    let go_on = |_, _| {
        let waited = started.elapsed();
        waited < limit && (call.progress)(waited.as_secs(), limit.as_secs())
    };
    let call = call.until(&go_on);
    let poll = || loop {
        let state = block_on(call.provider(Service::Qi)?.state(id))?;
        match state.status {
            Status::Done => return Ok(Ok(())),
            Status::Failed => return Ok(Err(format!("failed: {}", state.message))),
            Status::Cancelled => return Ok(Err(format!("was cancelled: {}", state.message))),
            _ => Web::new(NAME, &call).pause(POLL_INTERVAL)?,
        }
    };
    poll().map_err(|failure| {
        if started.elapsed() < limit {
            return failure;
        }
        Failure::new("timeout", format!("no result within {} s", limit.as_secs_f64()))
    })
}

/// Says "stop" `grace` later than the call does.
fn with_grace(call: Call<'_>, grace: Duration) -> impl Fn(u64, u64) -> bool + Sync {
    let (go_on, stopped) = (call.progress, OnceLock::new());
    move |done, total| go_on(done, total) || stopped.get_or_init(Instant::now).elapsed() < grace
}
