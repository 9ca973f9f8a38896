//! The Circuit screen's state, and what each edit and command sets going.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::Failure;
use sim_core::circuit::highlight;
use sim_core::tools::presets;

use super::SCREEN;
use super::jobs::{Inputs, Inspect, OpenRun, Outline, PREVIEW_QUBITS, Simulate, Simulation};
use super::settings::Settings;
use crate::editor::{Check, Document, Kind};
use crate::engine::Engine;
use crate::shell::{Session, Storage};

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

/// What came of the last command, if not a result. It lasts until the inputs change.
#[derive(Clone)]
pub enum Notice {
    Stopped,
    Failed(&'static str, Failure),
    /// By Run.
    Refused(Failure),
}

#[derive(Clone, Copy)]
pub struct State {
    pub document: Document,
    pub settings: RwSignal<Settings>,
    pub check: RwSignal<Check>,
    /// Of the last text that could be read.
    pub outline: RwSignal<Option<Arc<Outline>>>,
    /// That text.
    outlined: StoredValue<Option<Arc<str>>>,
    pub shown: RwSignal<Option<Shown>>,
    /// The view on show is one that a larger run leaves out unless it is asked for.
    pub shows_costly_view: RwSignal<bool>,
    /// Why the present inputs have no preview.
    pub no_preview: RwSignal<Option<String>>,
    /// That reason, if it lies in the settings.
    preview_refusal: RwSignal<Option<Failure>>,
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
            settings: Storage::Tab.signal("ketlab.circuit.settings"),
            check: RwSignal::default(),
            outline: RwSignal::default(),
            outlined: StoredValue::default(),
            shown: RwSignal::default(),
            shows_costly_view: RwSignal::default(),
            preview_refusal: RwSignal::default(),
            no_preview: RwSignal::default(),
            notice: RwSignal::default(),
            live: Engine::start(),
            helper: Engine::start(),
            runner: Engine::start(),
            session: expect_context(),
        };
        let costly_views = Memo::new(move |_| state.shows_costly_view.get());
        Effect::new(move || spawn_local(state.follow(state.inputs(), costly_views.get())));
        Effect::new(move || {
            state.inputs();
            state.notice.set(None);
        });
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

    /// What Run or the preview has against the present inputs.
    pub fn refusal(self) -> Option<Failure> {
        match self.notice.get() {
            Some(Notice::Refused(failure)) => Some(failure),
            _ => self.preview_refusal.get(),
        }
    }

    /// Simulates the present inputs and records the result.
    pub fn run(self) {
        if self.runner.is_busy() {
            return;
        }
        let inputs = self.inputs();
        let job = self.job(&inputs, true);
        self.notice.set(None);
        spawn_local(async move {
            let answer = self.runner.ask(job).await;
            self.session.journal_grew.notify();
            match answer {
                Some(Ok(simulation)) => self.show(inputs, simulation),
                Some(Err(failure)) => {
                    self.mark(&inputs, &failure);
                    self.notice.set(Some(Notice::Refused(failure)));
                }
                None => {}
            }
        });
    }

    fn job(self, inputs: &Inputs, record: bool) -> Simulate {
        let outline = self.outline_of(&inputs.source);
        Simulate {
            inputs: inputs.clone(),
            known: outline.map(|outline| (outline.shape, outline.qubit_names.clone())),
            costly_views: self.shows_costly_view.get_untracked(),
            record,
        }
    }

    fn outline_of(self, source: &Arc<str>) -> Option<Arc<Outline>> {
        self.outline.get_untracked().filter(|_| self.outlined.read_value().as_ref() == Some(source))
    }

    /// Reads the text if it is new, then previews it.
    async fn follow(self, inputs: Inputs, costly_views: bool) {
        self.no_preview.set(None);
        let excuse = self.preview(inputs, costly_views).await;
        let Some((reason, refusal)) = excuse else { return };
        self.no_preview.set(reason);
        self.preview_refusal.set(refusal);
    }

    /// Gives why there is no preview and any refusal of the settings, unless newer inputs took over.
    async fn preview(
        self,
        inputs: Inputs,
        costly_views: bool,
    ) -> Option<(Option<String>, Option<Failure>)> {
        let excuse = |reason: String| Some((Some(reason), None));
        let source = inputs.source.clone();
        let read = match self.outline_of(&source) {
            Some(outline) => {
                self.live.outdate();
                Ok(outline)
            }
            None => self.live.ask(Inspect { source: source.clone() }).await?.map(Arc::new),
        };
        let outline = match read {
            Ok(outline) => outline,
            Err(failure) => {
                self.check.set(Check { source, error: Some(failure), warnings: Vec::new() });
                return excuse("No preview: the code has an error.".to_owned());
            }
        };
        if self.outline_of(&source).is_none() {
            self.outlined.set_value(Some(source.clone()));
            self.outline.set(Some(outline.clone()));
        }
        self.check.set(Check { source, error: None, warnings: outline.warnings.clone() });
        if outline.n_qubits > PREVIEW_QUBITS && inputs.settings.may_be_dense(outline.n_qubits) {
            return excuse(format!(
                "The live preview of a state vector stops at {PREVIEW_QUBITS} qubits. Press Run to simulate this circuit."
            ));
        }
        // A recorded result is worth more than a preview of the same inputs.
        let is_shown = || {
            self.shown.read_untracked().as_ref().is_some_and(
                |Shown { inputs: given, simulation }| {
                    let lacks_view = costly_views && !simulation.has_entanglement_views;
                    *given == inputs && (simulation.run_id.is_some() || !lacks_view)
                },
            )
        };
        if !is_shown() {
            match self.live.ask(self.job(&inputs, false)).await? {
                Ok(simulation) if !is_shown() => self.show(inputs, simulation),
                Ok(_) => {}
                Err(failure) if failure.code == "out_of_time" => {
                    return excuse("This takes too long for a live preview. Press Run.".to_owned());
                }
                Err(failure) if is_in_code(&failure) => {
                    self.mark(&inputs, &failure);
                    return excuse(format!("No preview: {failure}."));
                }
                Err(failure) => {
                    let reason = "No preview: see the message under the settings.".to_owned();
                    return Some((Some(reason), Some(failure)));
                }
            }
        }
        Some((None, None))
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
        if is_in_code(failure) && self.check.with_untracked(|check| check.source == inputs.source) {
            self.check.update(|check| check.error = Some(failure.clone()));
        }
    }
}

/// A gate that one backend lacks is a matter for the settings, though the failure names its line.
fn is_in_code(failure: &Failure) -> bool {
    failure.location.is_some() && failure.code != "not-clifford"
}
