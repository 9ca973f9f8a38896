//! The Mitigation screen's state, and what each command sets going.

use std::sync::Arc;

use gloo_file::File;
use leptos::prelude::*;
use leptos::task::spawn_local;
use sim_core::tools::{DensityMitigation, HealedVectors, MitigateZne, ZneResult};
use sim_core::{Ceiling, Ceilings, Failure, Tool};

use super::SCREEN;
use super::form::{Field, Form, Tab};
use super::jobs::{ListSeries, ListedSeries};
use crate::circuit::{Inspect, Outline};
use crate::editor::{Check, Document, Kind};
use crate::engine::{Answer, Engine};
use crate::errand::Errand;
use crate::parts::{element, read_file, reveal};
use crate::shell::{Session, Storage};
use crate::sketch::Checked;

const CSV: Kind = Kind {
    id: "mit-csv",
    problems_id: "mit-problems",
    draft_key: "ketlab.mitigation.csv",
    label: "Series, as CSV",
    placeholder: "Paste a row for each step, or open a file",
    highlight: |_| Vec::new(),
};
/// A larger file would make the editor slow, so it is held aside.
const MOST_EDITED_BYTES: u64 = 256 << 10;

/// What a result follows from: the circuit or the CSV, and the values of its tab's fields.
type Inputs = (Arc<str>, Vec<String>);

#[derive(Clone, Copy)]
pub struct State {
    pub form: RwSignal<Form>,
    pub tab: Memo<Tab>,
    circuit: Document,
    pub outline: RwSignal<Checked<Outline>>,
    pub csv: Document,
    pub check: RwSignal<Check>,
    /// The name and the text of a file that stands in for the editor's text.
    pub held: RwSignal<Option<(String, Arc<str>)>>,
    /// The journal's series, once they have been looked for.
    pub listed: RwSignal<Checked<Vec<ListedSeries>>>,
    pub zne: Errand<Inputs, ZneResult>,
    pub density: Errand<Inputs, DensityMitigation>,
    pub healing: Errand<Inputs, HealedVectors>,
    /// The last failure, with its tab and the field that caused it, if one did.
    refusal: RwSignal<Option<(Tab, Option<Field>, Failure)>>,
    session: Session,
}

impl State {
    pub fn start() -> Self {
        let form = Storage::Tab.signal::<Form>("ketlab.mitigation.form");
        let state = Self {
            form,
            tab: Memo::new(move |_| form.read().tab),
            circuit: expect_context(),
            outline: RwSignal::default(),
            csv: Document::new(&CSV, &example()),
            check: RwSignal::default(),
            held: RwSignal::default(),
            listed: RwSignal::default(),
            zne: Errand::new(),
            density: Errand::new(),
            healing: Errand::new(),
            refusal: RwSignal::default(),
            session: expect_context(),
        };
        state.follow();
        state.session.on_run_key(&SCREEN, move || state.run());
        state
    }

    /// Keeps the circuit's outline or the list of series up to date, whichever is on show.
    fn follow(self) {
        let reader = Engine::start();
        let is_record = Memo::new(move |_| self.form.read().is_record);
        Effect::new(move || match self.tab.get() {
            _ if !self.session.shows(&SCREEN) => {}
            Tab::Zne | Tab::Density => {
                let source = self.circuit.text.get();
                spawn_local(
                    async move { settle(self.outline, reader.ask(Inspect { source }).await) },
                );
            }
            Tab::Healing if is_record.get() => {
                self.session.journal_grew.track();
                spawn_local(async move { settle(self.listed, reader.ask(ListSeries).await) });
            }
            Tab::Healing => {}
        });
    }

    pub fn engine(self, tab: Tab) -> Engine {
        [self.zne.engine, self.density.engine, self.healing.engine][tab as usize]
    }

    pub fn inputs(self, tab: Tab) -> Inputs {
        let form = self.form.read();
        let text = match tab {
            Tab::Zne | Tab::Density => self.circuit.text.get(),
            Tab::Healing if form.is_record => Arc::default(),
            Tab::Healing => self.held.get().map_or_else(|| self.csv.text.get(), |(_, text)| text),
        };
        (text, form.fields(tab).into_iter().map(|field| form.get(field).to_owned()).collect())
    }

    /// What a blank Pauli string stands for: the parity of the first two qubits, which most entangled states fix.
    pub fn usual_pauli(self) -> &'static str {
        match &*self.outline.read() {
            Some(Ok(outline)) if outline.n_qubits < 2 => "Z0",
            _ => "Z0 Z1",
        }
    }

    pub fn set(self, field: Field, text: String) {
        self.form.write().typed.insert(field.name.to_owned(), text);
    }

    /// The last failure, if it is of this tab and `field` caused it.
    pub fn refusal_of(self, field: Option<Field>) -> Option<Failure> {
        let (tab, cause, failure) = self.refusal.get()?;
        (tab == self.tab.get() && cause == field).then_some(failure)
    }

    /// A failure that no field is the cause of.
    pub fn notice(self) -> Option<Failure> {
        self.refusal_of(None)
    }

    pub fn run(self) {
        let tab = self.tab.get();
        if self.engine(tab).is_busy() {
            return;
        }
        let (form, inputs, pauli) = (self.form.get(), self.inputs(tab), self.usual_pauli());
        self.clear_failures();
        spawn_local(async move {
            let text = inputs.0.clone();
            let attempt = async {
                match tab {
                    Tab::Zne => self.zne.attempt(inputs, form.zne(&text, pauli)?).await,
                    Tab::Density => self.density.attempt(inputs, form.density(&text)?).await,
                    Tab::Healing => self.healing.attempt(inputs, form.healing(&text)?).await,
                }
                .transpose()
            };
            match attempt.await {
                Ok(Some(())) => reveal("mit-outputs"),
                Ok(None) => {}
                Err(failure)
                    if failure.location.is_some() && text == self.csv.text.get_untracked() =>
                {
                    self.check.set(Check {
                        source: text,
                        error: Some(failure),
                        warnings: Vec::new(),
                    });
                    _ = element(CSV.id).map(|editor| editor.focus());
                }
                Err(failure) => self.refuse(tab, &form, failure),
            }
        });
    }

    pub async fn open(self, file: File) {
        self.clear_failures();
        let opened = async {
            if file.size() <= MOST_EDITED_BYTES {
                return self.csv.open(&file).await.map(|()| None);
            }
            // The tool would refuse it too, but only once the tab had held it.
            Ceilings::default().check(
                Ceiling::CSV_BYTES,
                "the size of the file",
                file.size() as f64,
            )?;
            Ok(Some((file.name(), read_file(&file).await?.into())))
        };
        match opened.await {
            Ok(held) => self.held.set(held),
            Err(failure) => self.refusal.set(Some((Tab::Healing, None, failure))),
        }
    }

    fn refuse(self, tab: Tab, form: &Form, mut failure: Failure) {
        let blamed = failure.blame().map(|(name, problem)| (name, problem.to_owned()));
        let cause = form
            .fields(tab)
            .into_iter()
            .find(|field| blamed.as_ref().is_some_and(|(name, _)| *name == field.name));
        // The page has no names for the circuit and the CSV, and tabs in place of tools.
        if let Some(("qasm" | "csv", problem)) = blamed {
            failure.message = problem.replace(MitigateZne::NAME, "the Observable tab");
        }
        self.refusal.set(Some((tab, cause, failure)));
        _ = cause.and_then(|field| element(&field.id())).map(|input| input.focus());
    }

    fn clear_failures(self) {
        self.refusal.set(None);
        self.check.set(Check::default());
    }
}

fn settle<T: Send + Sync + 'static>(signal: RwSignal<Checked<T>>, answer: Answer<T>) {
    if let Some(answer) = answer {
        signal.set(Some(answer.map(Arc::new)));
    }
}

/// An energy that settles and a bond that rings, with spikes and gaps.
fn example() -> String {
    let row = |step: i32| {
        let t = f64::from(step);
        let energy = -1.137 + 0.4 * (-t / 12.0).exp();
        let bond = 0.741 + 0.05 * (-t / 30.0).exp() * (t / 3.0).cos();
        match step {
            14 => format!("{:.5},{bond:.5}\n", energy + 0.2),
            22 | 23 => format!("NaN,{bond:.5}\n"),
            29 => format!("{energy:.5},{:.5}\n", bond + 0.08),
            37 => format!("{:.5},\n", energy - 0.1),
            _ => format!("{energy:.5},{bond:.5}\n"),
        }
    };
    ["energy (Ha),bond (Å)\n".to_owned()].into_iter().chain((0..48).map(row)).collect()
}
