//! The Circuit screen's state, and what each edit and command sets going.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::Failure;
use sim_core::circuit::highlight;
use sim_core::tools::presets;

use super::SCREEN;
use super::jobs::{
    Inputs, Inspect, OpenRun, Outline, PREVIEW_QUBITS, Settings, Simulate, Simulation,
};
use crate::editor::{Check, Document, Kind};
use crate::engine::Engine;
use crate::shell::Session;

const CODE: Kind = Kind {
    id: "source",
    problems_id: "problems",
    draft_key: "ketlab.circuit",
    label: "Circuit code",
    placeholder: "OpenQASM 2, OpenQASM 3 or cQASM 3.0",
    highlight,
};

/// The editor's text, which the Hardware screen reads too, even before this screen is built.
pub fn document() -> Document {
    Document::new(&CODE, &presets()[0])
}

/// A result with the inputs that gave it.
#[derive(Clone)]
pub struct Shown {
    pub inputs: Inputs,
    pub simulation: Arc<Simulation>,
}

/// What came of the last command, if not a result.
#[derive(Clone)]
pub enum Notice {
    Stopped,
    Failed(&'static str, Failure),
}

#[derive(Clone, Copy)]
pub struct State {
    pub document: Document,
    pub settings: RwSignal<Settings>,
    pub check: RwSignal<Check>,
    /// Of the last text that could be read.
    pub outline: RwSignal<Option<Arc<Outline>>>,
    pub shown: RwSignal<Option<Shown>>,
    /// Why the present inputs have no preview.
    pub no_preview: RwSignal<Option<String>>,
    pub notice: RwSignal<Option<Notice>>,
    /// Follows the editor.
    live: Engine,
    /// Makes short errands, which an edit must not cancel.
    pub helper: Engine,
    /// Makes recorded runs, which only Stop cancels.
    pub runner: Engine,
    session: Session,
}

impl State {
    pub fn start() -> Self {
        let state = Self {
            document: expect_context(),
            settings: RwSignal::default(),
            check: RwSignal::default(),
            outline: RwSignal::default(),
            shown: RwSignal::default(),
            no_preview: RwSignal::default(),
            notice: RwSignal::default(),
            live: Engine::start(),
            helper: Engine::start(),
            runner: Engine::start(),
            session: expect_context(),
        };
        Effect::new(move || spawn_local(state.follow(state.inputs())));
        Effect::new(move || {
            if let Some(run_id) = state.session.subject(&SCREEN) {
                state.session.replace(SCREEN.slug);
                spawn_local(state.open_run(run_id));
            }
        });
        state.session.on_run_key(&SCREEN, move || state.run());
        state
    }

    pub fn inputs(self) -> Inputs {
        Inputs { source: self.document.text.get(), settings: self.settings.get() }
    }

    /// Simulates the present inputs and records the result.
    pub fn run(self) {
        if self.runner.is_busy() {
            return;
        }
        let inputs = self.inputs();
        self.notice.set(None);
        spawn_local(async move {
            let answer = self.runner.ask(Simulate { inputs: inputs.clone(), record: true }).await;
            self.session.journal_grew.notify();
            match answer {
                Some(Ok(simulation)) => self.show(inputs, simulation),
                Some(Err(failure)) => {
                    self.mark(&inputs, &failure);
                    self.notice
                        .set(Some(Notice::Failed("The run has no result and no record", failure)));
                }
                None => {}
            }
        });
    }

    /// Reads the text, then previews it.
    async fn follow(self, inputs: Inputs) {
        self.no_preview.set(None);
        let source = inputs.source.clone();
        let Some(read) = self.live.ask(Inspect { source: source.clone() }).await else { return };
        let outline = match read {
            Ok(outline) => Arc::new(outline),
            Err(failure) => {
                self.check.set(Check { source, error: Some(failure), warnings: Vec::new() });
                return self.no_preview.set(Some("No preview: the code has an error.".to_owned()));
            }
        };
        self.check.set(Check { source, error: None, warnings: outline.warnings.clone() });
        self.outline.set(Some(outline.clone()));
        if outline.n_qubits > PREVIEW_QUBITS {
            let reason = format!(
                "The live preview stops at {PREVIEW_QUBITS} qubits. Press Run to simulate this circuit."
            );
            return self.no_preview.set(Some(reason));
        }
        // A recorded result is worth more than a preview of the same inputs.
        let is_shown = || {
            self.shown
                .with_untracked(|shown| shown.as_ref().is_some_and(|shown| shown.inputs == inputs))
        };
        if is_shown() {
            return;
        }
        match self.live.ask(Simulate { inputs: inputs.clone(), record: false }).await {
            Some(Ok(simulation)) if !is_shown() => self.show(inputs, simulation),
            Some(Err(failure)) => {
                self.mark(&inputs, &failure);
                self.no_preview.set(Some(format!("No preview: {failure}.")));
            }
            _ => {}
        }
    }

    async fn open_run(self, run_id: String) {
        match self.helper.ask(OpenRun { run_id }).await {
            Some(Ok((inputs, simulation))) => {
                self.document.load(&inputs.source);
                self.settings.set(inputs.settings);
                self.notice.set(None);
                if let Some(simulation) = simulation {
                    self.show(untrack(|| self.inputs()), simulation);
                }
            }
            Some(Err(failure)) => {
                self.notice.set(Some(Notice::Failed("The run was not opened", failure)));
            }
            None => {}
        }
    }

    fn show(self, inputs: Inputs, simulation: Simulation) {
        self.shown.set(Some(Shown { inputs, simulation: Arc::new(simulation) }));
    }

    /// Underlines a fault that showed only when the circuit ran.
    fn mark(self, inputs: &Inputs, failure: &Failure) {
        if failure.location.is_some()
            && self.check.with_untracked(|check| check.source == inputs.source)
        {
            self.check.update(|check| check.error = Some(failure.clone()));
        }
    }
}
