//! The QEC screen's state, and what each command sets going.

use std::sync::Arc;

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::stats::Row;
use sim_core::tools::{InspectCircuit, Inspection, ListedRecord};
use sim_core::{Ceiling, Ceilings, Failure};

use super::SCREEN;
use super::form::{Field, Form};
use super::jobs::{Collect, Generate, Import, ListRuns, OpenRun, Run};
use crate::editor::{Check, Document, Kind};
use crate::engine::Engine;
use crate::errand::Errand;
use crate::parts::{element, read_file, reveal};
use crate::shell::{Session, Storage};

const STIM: Kind = Kind {
    id: "qec-stim",
    problems_id: "qec-problems",
    draft_key: "ketlab.qec.stim",
    label: "Stim circuit",
    placeholder: "Paste a Stim circuit, or open a file",
    highlight: |_| Vec::new(),
};
const SHOWN_KEY: &str = "ketlab.qec.shown";

#[derive(Clone, Copy)]
pub struct State {
    pub form: RwSignal<Form>,
    pub document: Document,
    pub check: RwSignal<Check>,
    /// With the text that was inspected.
    pub inspection: Errand<Arc<str>, Inspection>,
    /// The record on show. With none, `live` is.
    pub shown: RwSignal<Option<Arc<Run>>>,
    /// The rows of the campaign that is running, or of one that failed on its way to a record.
    pub live: RwSignal<Option<Arc<[Row]>>>,
    /// The journal's newest records with rows.
    pub runs: RwSignal<Vec<ListedRecord>>,
    /// A failure that no field is the cause of, after what came of it.
    pub notice: RwSignal<Option<(&'static str, Failure)>>,
    refusal: RwSignal<Option<(Field, Failure)>>,
    /// Runs campaigns and nothing else, so that only Stop ends one.
    pub runner: Engine,
    loader: Engine,
    session: Session,
}

impl State {
    pub fn start() -> Self {
        let state = Self {
            form: Storage::Tab.signal("ketlab.qec.form"),
            document: Document::new(&STIM, ""),
            check: RwSignal::default(),
            inspection: Errand::new(),
            shown: RwSignal::default(),
            live: RwSignal::default(),
            runs: RwSignal::default(),
            notice: RwSignal::default(),
            refusal: RwSignal::default(),
            runner: Engine::start(),
            loader: Engine::on_demand(),
            session: expect_context(),
        };
        if let Some(run_id) = Storage::Tab.get(SHOWN_KEY) {
            spawn_local(state.open(run_id, None));
        }
        Effect::new(move || {
            if let Some(run_id) = state.session.subject(&SCREEN) {
                state.session.replace(SCREEN.slug);
                spawn_local(state.open(run_id, Some(state.form.get_untracked())));
            }
        });
        state.follow_journal();
        state.session.on_run_key(&SCREEN, move || state.run());
        window_event_listener(leptos::ev::beforeunload, move |leaving| {
            if state.runner.is_busy() {
                leaving.prevent_default();
            }
        });
        state
    }

    fn follow_journal(self) {
        let lister = Engine::on_demand();
        Effect::new(move || {
            self.session.journal_grew.track();
            if self.session.shows(&SCREEN) {
                spawn_local(async move {
                    if let Some(Ok(runs)) = lister.ask(ListRuns).await {
                        self.runs.set(runs);
                    }
                });
            }
        });
    }

    pub fn refusal_of(self, field: Field) -> Option<Failure> {
        self.refusal.get().filter(|(cause, _)| *cause == field).map(|(_, failure)| failure)
    }

    pub fn run(self) {
        if self.runner.is_busy() {
            return;
        }
        let (form, stim_text) = (self.form.get(), self.document.text.get());
        self.clear_failures();
        let on_rows = move |rows: Vec<Row>| {
            let has_shots = rows.iter().any(|row| row.shots > 0);
            if has_shots && self.live.write().replace(rows.into()).is_none() {
                self.shown.set(None);
                reveal("qec-outputs");
            }
        };
        self.live.set(None);
        spawn_local(async move {
            let job = Collect { form: form.clone(), stim_text: stim_text.clone() };
            match self.runner.watch(job, on_rows).await {
                Some(Ok(run)) => {
                    self.show(run);
                    self.live.set(None);
                }
                Some(Err(failure)) if form.is_text && failure.location.is_some() => {
                    self.check.set(Check {
                        source: stim_text,
                        error: Some(failure),
                        warnings: Vec::new(),
                    });
                    self.form.write().is_text = true;
                }
                Some(Err(failure)) => self.refuse("The campaign has no record", failure),
                None => {}
            }
            self.session.journal_grew.notify();
        });
    }

    /// Puts the generator's first circuit in the editor, and inspects it.
    pub async fn generate(self) {
        self.clear_failures();
        match self.inspection.engine.ask(Generate(self.form.get_untracked())).await {
            Some(Ok(text)) => {
                self.document.load(&text);
                self.form.write().is_text = true;
                self.inspect().await;
            }
            Some(Err(failure)) => self.refuse("No circuit was generated", failure),
            None => {}
        }
    }

    pub async fn open_stim(self, files: Vec<File>) {
        match self.document.open(&files[0]).await {
            Ok(()) => self.inspect().await,
            Err(failure) => self.notice.set(Some(("The file was not opened", failure))),
        }
    }

    pub async fn inspect(self) {
        let source = self.document.text.get_untracked();
        self.clear_failures();
        let request =
            InspectCircuit { stim_text: Some(source.to_string()), path: None, max_seconds: None };
        self.inspection.call(source, request).await;
        let answer = self.inspection.answer;
        if let Some((source, Err(failure))) = answer.get_untracked() {
            answer.set(None);
            self.check.set(Check { source, error: Some(failure), warnings: Vec::new() });
        }
    }

    pub async fn import(self, files: Vec<File>) {
        self.clear_failures();
        let imported = async {
            // The tool would refuse these too, but only once the tab had held them.
            let bytes = files.iter().map(|file| file.size()).sum::<u64>() as f64;
            Ceilings::default().check(Ceiling::TOTAL_CSV_BYTES, "the size of the files", bytes)?;
            let texts = futures::future::try_join_all(files.iter().map(read_file)).await?;
            let names = files.iter().map(File::name).collect();
            self.loader.ask(Import { names, texts }).await.transpose()
        };
        match imported.await {
            Ok(Some(run)) => {
                self.show(run);
                self.session.journal_grew.notify();
                reveal("qec-outputs");
            }
            Ok(None) => {}
            Err(failure) => self.notice.set(Some(("Nothing was imported", failure))),
        }
    }

    /// Shows a record, and if `form` is given takes up its inputs too.
    pub async fn open(self, run_id: String, form: Option<Form>) {
        match self.loader.ask(OpenRun { run_id, form }).await {
            Some(Ok(opened)) => {
                self.clear_failures();
                self.show(opened.run);
                if let Some(form) = opened.form {
                    self.form.set(form);
                }
                if let Some(text) = opened.stim_text {
                    self.document.load(&text);
                }
            }
            Some(Err(failure)) => self.notice.set(Some(("The run was not opened", failure))),
            None => {}
        }
    }

    fn show(self, run: Run) {
        Storage::Tab.set(SHOWN_KEY, run.run_id.as_str());
        self.shown.set(Some(Arc::new(run)));
    }

    fn refuse(self, lead: &'static str, failure: Failure) {
        let Some(field) = self.form.with_untracked(|form| form.cause_of(&failure)) else {
            return self.notice.set(Some((lead, failure)));
        };
        self.refusal.set(Some((field, failure)));
        _ = element(&field.id()).map(|input| input.focus());
    }

    fn clear_failures(self) {
        self.notice.set(None);
        self.refusal.set(None);
        self.check.set(Check::default());
    }
}
