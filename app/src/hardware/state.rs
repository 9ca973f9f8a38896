//! The screen's state, and the way from a choice of backends to a submission.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use sim_core::hardware::{BackendName, DeviceKind, Service};
use sim_core::plot::{Canvas, Theme, grouped};
use sim_core::tools::CompareBackends;
use sim_core::{Bounded, Failure};

use super::batch::Batch;
use super::catalog::{Backend, Catalog, SERVICES};
use super::confirm::Question;
use super::door::{Door, Place};
use super::fit::{Fit, FitTo};
use super::{RANDOM, SCREEN};
use crate::arguments::argument;
use crate::circuit::{Inspect, Outline};
use crate::editor::Document;
use crate::engine::Engine;
use crate::parts::{counted, element, page_width};
use crate::shell::{Session, Storage};
use crate::sketch::Checked;

const FIRST_SHOTS: &str = "1024";
/// The most QPU time that an IBM job may use.
const QPU_SECONDS: u64 = 60;

/// Each is `None` until the user changes it.
#[derive(Default, Serialize, Deserialize)]
pub struct Form {
    pub shots: Option<String>,
    chosen: Option<Vec<BackendName>>,
}

#[derive(Clone, Copy)]
pub struct State {
    pub session: Session,
    pub door: Door,
    pub catalog: Catalog,
    pub form: RwSignal<Form>,
    pub chosen: Memo<Vec<Arc<Backend>>>,
    pub outline: RwSignal<Checked<Outline>>,
    fits: RwSignal<Vec<(BackendName, Checked<Fit>)>>,
    pub question: RwSignal<Option<Question>>,
    pub is_submitting: RwSignal<bool>,
    /// Why the last submission failed, after what came of it.
    pub refusal: RwSignal<Option<(&'static str, Failure)>>,
    /// The newest first.
    pub batches: RwSignal<Vec<Batch>>,
    /// Why earlier jobs are not listed.
    pub journal_failure: RwSignal<Option<Failure>>,
    document: Document,
    page_width: Memo<f64>,
}

impl State {
    pub fn start() -> Self {
        let (catalog, form) =
            (Catalog::default(), Storage::Tab.signal::<Form>("ketlab.hardware.form"));
        let chosen = Memo::new(move |_| {
            let all = catalog.all().into_iter();
            match &form.read().chosen {
                Some(keys) => all.filter(|backend| keys.contains(&backend.key)).collect(),
                None => all.filter(|backend| backend.info.emulated).take(1).collect(),
            }
        });
        let state = Self {
            session: expect_context(),
            door: Door::new(),
            catalog,
            form,
            chosen,
            outline: RwSignal::default(),
            fits: RwSignal::default(),
            question: RwSignal::default(),
            is_submitting: RwSignal::default(),
            refusal: RwSignal::default(),
            batches: RwSignal::default(),
            journal_failure: RwSignal::default(),
            document: expect_context(),
            page_width: page_width(),
        };
        spawn_local(catalog.list_emulated(state.door));
        Effect::new(move || state.refresh());
        state.follow_circuit();
        state.session.on_run_key(&SCREEN, move || {
            if !state.shows_draws() {
                state.review();
            }
        });
        window_event_listener(leptos::ev::beforeunload, move |leaving| {
            if state.is_submitting.get() {
                leaving.prevent_default();
            }
        });
        state
    }

    pub fn has_relay(self) -> bool {
        self.session.relay.read().is_some()
    }

    pub fn shows_draws(self) -> bool {
        self.session.subject(&SCREEN).is_some_and(|subject| subject == RANDOM)
    }

    /// For a figure in the column of results, of at most `widest` pixels. It follows the style sheet.
    pub fn canvas(self, widest: f64) -> Canvas {
        let page = self.page_width.get();
        Theme::Page.within((page - if page < 1000.0 { 58.0 } else { 490.0 }).min(widest))
    }

    pub fn shots(self) -> String {
        self.form.read().shots.clone().unwrap_or_else(|| FIRST_SHOTS.to_owned())
    }

    pub fn choose(self, key: &BackendName, is_on: bool) {
        let shown = || self.chosen.get().iter().map(|backend| backend.key.clone()).collect();
        let mut keys: Vec<_> = self.form.with(|form| form.chosen.clone()).unwrap_or_else(shown);
        keys.retain(|other| other != key);
        keys.extend(is_on.then(|| key.clone()));
        self.form.write().chosen = Some(keys);
    }

    pub fn fit(self, backend: &Backend) -> Checked<Fit> {
        self.fits.read().iter().find(|(key, _)| *key == backend.key)?.1.clone()
    }

    /// Asks again for the logins, the services' backends and the journal's jobs.
    pub fn refresh(self) {
        if self.has_relay() {
            spawn_local(self.catalog.list_real(self.door));
        }
        spawn_local(async move { self.journal_failure.set(Batch::recall(self).await.err()) });
    }

    /// Reads the editor's text and fits it to each chosen chip, while this screen is on show.
    fn follow_circuit(self) {
        let engine = Engine::start();
        let is_shown = Memo::new(move |_| self.session.shows(&SCREEN));
        let source = Memo::new(move |before: Option<&Arc<str>>| match before {
            Some(before) if !is_shown.get() => before.clone(),
            _ => is_shown.with(|_| self.document.text.get()),
        });
        Effect::new(move || {
            self.form.track();
            source.track();
            self.refusal.set(None);
        });
        Effect::new(move |before: Option<Arc<str>>| {
            let (source, chosen) = (source.get(), self.chosen.get());
            if before.as_ref() != Some(&source) {
                self.outline.set(None);
                self.fits.set(Vec::new());
            }
            let text = source.clone();
            // A newer turn takes the engine over, and this one then ends at its next answer.
            spawn_local(async move {
                let Some(outline) = engine.ask(Inspect { source: text.clone() }).await else {
                    return;
                };
                let is_readable = outline.is_ok();
                self.outline.set(Some(outline.map(Arc::new)));
                for backend in chosen.iter().filter(|_| is_readable) {
                    let is_new = untrack(|| self.fit(backend)).is_none_or(|fit| fit.is_err());
                    let Some(target) = backend.info.target.clone().filter(|_| is_new) else {
                        continue;
                    };
                    let Some(fit) = engine.ask(FitTo { source: text.clone(), target }).await else {
                        return;
                    };
                    self.fits.write().retain(|(key, _)| *key != backend.key);
                    self.fits.write().push((backend.key.clone(), Some(fit.map(Arc::new))));
                }
            });
            source
        });
    }

    /// Puts the question, unless the submission is sure to be refused.
    pub fn review(self) {
        if self.is_submitting.get() || self.question.read().is_some() {
            return;
        }
        let question = self.question_for(&self.chosen.get());
        self.refusal
            .set(question.as_ref().err().map(|failure| ("Nothing was submitted", failure.clone())));
        self.question.set(question.ok());
    }

    fn question_for(self, chosen: &[Arc<Backend>]) -> Result<Question, Failure> {
        let shots: Bounded<1> = argument("shots", &self.shots())?;
        if let Some(Err(failure)) = self.outline.get() {
            return Err(failure);
        }
        if chosen.is_empty() {
            return Err(Failure::new("no_backend", "choose at least one backend"));
        }
        chosen.iter().try_for_each(|backend| self.check(backend, shots.0))?;

        let describe = |backend: &Arc<Backend>| {
            let what = match backend.info.kind {
                DeviceKind::Emulated => "an emulated device".to_owned(),
                DeviceKind::RemoteEmulator => format!("a simulator at {}", backend.service.name()),
                DeviceKind::Hardware => format!("real hardware at {}", backend.service.name()),
            };
            format!("{} on {}, {what}", counted(shots.0, "shot"), backend.info.name)
        };
        let uses = |service: &Service| {
            chosen.iter().any(|backend| backend.service == *service && !backend.info.emulated)
        };
        let mut terms: Vec<String> = SERVICES.into_iter().filter(uses).map(terms_of).collect();
        let place = Place::of(!terms.is_empty());
        if place == Place::Page {
            terms.push("The circuit is simulated with noise in this page. It is not uploaded to any service.".to_owned());
        }
        let request = CompareBackends {
            circuit: Some(self.document.text.get().to_string()),
            backends: Some(chosen.iter().map(|backend| backend.key.clone()).collect()),
            shots: Some(shots),
            max_qpu_seconds: Some(Bounded(QPU_SECONDS)),
            ..CompareBackends::default()
        };
        Ok(Question {
            title: format!("Submit {}?", counted(chosen.len() as u64, "job")),
            items: chosen.iter().map(describe).collect(),
            terms,
            verb: "Submit",
            on_yes: Arc::new(move || {
                self.is_submitting.set(true);
                spawn_local(self.submit(place, request.clone()));
            }),
        })
    }

    /// What the page already knows to stand in the way. The tool checks all of it again, and more.
    fn check(self, backend: &Backend, shots: u64) -> Result<(), Failure> {
        let (name, most) = (&backend.info.name, backend.info.max_shots);
        let login = self.catalog.login(backend.service).filter(|_| !backend.info.emulated);
        if !backend.info.operational {
            let message =
                format!("{name} takes no work now; choose another backend, or refresh the list");
            Err(Failure::new("backend_offline", message))
        } else if let Some(advice) = login.and_then(|login| login.how_to_log_in) {
            Err(Failure::new("not_logged_in", format!("{advice}; then press Refresh")))
        } else if shots > most {
            Err(Failure::argument("shots", format!("{name} takes at most {}", grouped(most))))
        } else if let Some(Err(failure)) = self.fit(backend) {
            Err(Failure { message: format!("{name}: {failure}"), ..failure })
        } else {
            Ok(())
        }
    }

    async fn submit(self, place: Place, request: CompareBackends) {
        match self.door.call(place, request).await {
            Ok(sent) => {
                let now = js_sys::Date::new_0().to_iso_string().into();
                Batch::follow(self, sent.run_id, now, sent.output, sent.warnings, None);
                request_animation_frame(|| {
                    if let Some(jobs) = element("hw-jobs") {
                        jobs.scroll_into_view();
                        _ = jobs.focus();
                    }
                });
            }
            // After a lost reply a job may be queued all the same, which the failure's own words tell.
            Err(failure) => {
                self.refusal.set(Some(("The submission did not complete", failure)));
                _ = Batch::recall(self).await;
            }
        }
        self.is_submitting.set(false);
    }
}

fn terms_of(service: Service) -> String {
    let rest = match service {
        Service::Qi => {
            "Its use is non-commercial, and QuTech may reuse what is uploaded.".to_owned()
        }
        Service::Ibm => format!(
            "Each job may use up to {QPU_SECONDS} seconds of your QPU time, which can cost money."
        ),
    };
    format!("The circuit is uploaded to {} and queued under your account. {rest}", service.name())
}
