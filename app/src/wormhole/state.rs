//! The Wormhole screen's state, and what each command sets going.

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Serialize;
use serde_json::Value;
use sim_core::Failure;
use sim_core::tools::{SignalScan, SykInstance};

use super::SCREEN;
use super::form::{Field, Form, SEED};
use crate::engine::Answer;
use crate::errand::Errand;
use crate::parts::{element, reveal};
use crate::shell::{Session, Storage};

/// What a result follows from: its request, if the form makes one.
pub type Inputs = Option<Value>;

pub fn inputs(request: Result<impl Serialize, Failure>) -> Inputs {
    serde_json::to_value(request.ok()?).ok()
}

/// The id of the field for the argument `name`.
pub fn id_of(name: &str) -> String {
    format!("wh-{}", name.replace('_', "-"))
}

#[derive(Clone, Copy)]
pub struct State {
    pub form: RwSignal<Form>,
    /// The instance is on show, and not the signal.
    pub shows_instance: RwSignal<bool>,
    pub selection: Errand<Inputs, SykInstance>,
    pub scan: Errand<Inputs, SignalScan>,
    /// The last failure, with the name of the field that caused it, if one did.
    refusal: RwSignal<Option<(Option<String>, Failure)>>,
}

impl State {
    pub fn start() -> Self {
        let state = Self {
            form: Storage::Tab.signal("ketlab.wormhole.form"),
            shows_instance: RwSignal::new(false),
            selection: Errand::new(),
            scan: Errand::new(),
            refusal: RwSignal::default(),
        };
        expect_context::<Session>().on_run_key(&SCREEN, move || state.sweep());
        state
    }

    pub fn set(self, (name, ..): Field, text: String) {
        self.form.write().typed.insert(name.to_owned(), text);
    }

    /// The last failure, if the field `name` caused it or, for `None`, if no field did.
    pub fn refusal_of(self, name: Option<&str>) -> Option<Failure> {
        self.refusal.get().filter(|(cause, _)| cause.as_deref() == name).map(|(_, failure)| failure)
    }

    pub fn is_busy(self) -> bool {
        self.selection.engine.is_busy() || self.scan.engine.is_busy()
    }

    /// Ranks the seeds, and takes the best for the next sweep.
    pub fn select(self) {
        let request = self.form.read().selection();
        self.command(true, async move {
            let answer = match request.clone() {
                Ok(tool) => self.selection.attempt(inputs(request), tool).await?,
                Err(failure) => Err(failure),
            };
            if let (Ok(()), Some((_, Ok((best, _))))) =
                (&answer, self.selection.answer.get_untracked())
            {
                self.set(SEED, best.output.seed.to_string());
            }
            Some(answer)
        });
    }

    pub fn sweep(self) {
        let request = self.form.read().scan();
        self.command(false, async move {
            match request.clone() {
                Ok(tool) => self.scan.attempt(inputs(request), tool).await,
                Err(failure) => Some(Err(failure)),
            }
        });
    }

    fn command(self, shows_instance: bool, work: impl Future<Output = Answer<()>> + 'static) {
        if self.is_busy() {
            return;
        }
        self.refusal.set(None);
        spawn_local(async move {
            match work.await {
                Some(Ok(())) => {
                    self.shows_instance.set(shows_instance);
                    reveal("wh-results");
                }
                Some(Err(failure)) => {
                    let name = failure.blame().map(|(name, _)| name.to_owned());
                    let field = name.as_deref().and_then(|name| element(&id_of(name)));
                    self.refusal.set(Some((name.filter(|_| field.is_some()), failure)));
                    _ = field.map(|field| field.focus());
                }
                None => {}
            }
        });
    }
}
