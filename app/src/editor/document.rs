//! The text being edited. The textarea owns it; every change from outside goes through here.

use std::sync::Arc;

use leptos::html::Textarea;
use leptos::prelude::*;
use sim_core::Failure;
use sim_core::circuit::{Span, TokenClass};
use sim_core::plot::grouped;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDocument, HtmlElement};

use crate::parts::read_file;
use crate::shell::Storage;

/// What tells one editor from another.
pub struct Kind {
    pub id: &'static str,
    pub problems_id: &'static str,
    /// Where the tab keeps the text across a reload.
    pub draft_key: &'static str,
    pub label: &'static str,
    pub placeholder: &'static str,
    pub highlight: fn(&str) -> Vec<(Span, TokenClass)>,
}

/// Far below what the readers take: a textarea lays out all of its text.
const MOST_BYTES: u64 = 4 << 20;

/// Refuses a text that is too large to load. `name` says where it comes from.
pub fn check_size(name: &str, bytes: u64) -> Result<(), Failure> {
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let (bytes, limit) = (grouped(bytes), grouped(MOST_BYTES));
    let message = format!(
        "{name} has {bytes} bytes, and the editor takes at most {limit}; the `ketlab` command takes more"
    );
    Err(Failure::new("text_too_large", message))
}

#[derive(Clone, Copy)]
pub struct Document {
    /// The textarea's value, so its lines end in `\n` alone.
    pub text: RwSignal<Arc<str>>,
    pub(super) kind: &'static Kind,
    pub(super) textarea: NodeRef<Textarea>,
    /// The example or file that was last loaded, which is not the user's work until it is changed.
    loaded: StoredValue<Arc<str>>,
    /// The user's texts that a load has replaced, the latest last.
    set_aside: RwSignal<Vec<Arc<str>>>,
}

impl Document {
    /// Begins with this tab's text from before a reload, or else with `example`.
    pub fn new(kind: &'static Kind, example: &str) -> Self {
        let text = RwSignal::new(Arc::from(
            Storage::Tab.get(kind.draft_key).as_deref().unwrap_or(example),
        ));
        Effect::new(move || Storage::Tab.set(kind.draft_key, &text.read()));
        Self {
            text,
            kind,
            textarea: NodeRef::new(),
            loaded: StoredValue::new(example.into()),
            set_aside: RwSignal::default(),
        }
    }

    /// Replaces the text, and keeps the old one for [`Self::bring_back`] if the user had worked on it.
    pub fn load(self, text: &str) {
        if let Some(work) = self.work() {
            self.set_aside.write().push(work);
        }
        self.replace(text);
        self.loaded.set_value(self.text.get_untracked());
    }

    pub async fn open(self, file: &gloo_file::File) -> Result<(), Failure> {
        check_size(&file.name(), file.size())?;
        self.load(&read_file(file).await?);
        Ok(())
    }

    pub fn has_set_aside(self) -> bool {
        !self.set_aside.read().is_empty()
    }

    /// Returns to the text that was last set aside. Any work on the present one is set aside in its turn.
    pub fn bring_back(self) {
        let Some(text) = self.set_aside.write().pop() else { return };
        if let Some(work) = self.work() {
            self.set_aside.write().insert(0, work);
        }
        self.replace(&text);
        self.loaded.set_value(Arc::default());
    }

    /// Types `text` at a byte offset, as one step in the textarea's own undo history.
    pub fn insert(self, at: usize, text: &str) {
        let focused = document().active_element();
        self.select(at, at);
        _ = document().unchecked_into::<HtmlDocument>().exec_command_with_show_ui_and_value(
            "insertText",
            false,
            text,
        );
        if let Some(focused) = focused.and_then(|element| element.dyn_into::<HtmlElement>().ok()) {
            _ = focused.focus();
        }
    }

    /// Focuses the editor, with the bytes from `start` to `end` selected and in view.
    pub(super) fn select(self, start: usize, end: usize) {
        let (Some(textarea), text) = (self.textarea.get_untracked(), self.text.get_untracked())
        else {
            return;
        };
        let before = |offset: usize| &text[..text.floor_char_boundary(offset)];
        let [from, to] = [start, end].map(|offset| before(offset).encode_utf16().count() as u32);
        _ = textarea.focus().and_then(|()| textarea.set_selection_range(from, to));
        let top = before(start).matches('\n').count() as i32 * super::LINE_HEIGHT;
        textarea.set_scroll_top(top - textarea.client_height() / 2);
    }

    /// Takes up what the textarea now holds.
    pub(super) fn sync(self) {
        if let Some(textarea) = self.textarea.get_untracked() {
            self.text.set(textarea.value().into());
        }
    }

    fn replace(self, text: &str) {
        if let Some(textarea) = self.textarea.get_untracked() {
            textarea.set_value(text);
            _ = textarea.set_selection_range(0, 0);
            textarea.scroll_to_with_x_and_y(0.0, 0.0);
        }
        self.sync();
    }

    fn work(self) -> Option<Arc<str>> {
        Some(self.text.get_untracked())
            .filter(|text| *text != self.loaded.get_value() && !text.trim().is_empty())
    }
}
