//! What the address bar says: which screen to show, and the secret of a relay.

use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

use super::{SCREENS, Screen};
use crate::relay::Relay;

const SECRET_KEY: &str = "ketlab.secret";

#[derive(Clone, Copy)]
pub struct Session {
    /// Set only if this tab was opened from the address that a relay printed. Without it no API request is made.
    pub relay: RwSignal<Option<Relay>>,
    /// Notified when a run may have added a record.
    pub journal_grew: Trigger,
    /// The address after its `#`.
    fragment: RwSignal<String>,
}

impl Session {
    pub(super) fn start() -> Self {
        let relay = RwSignal::new(Storage::Tab.get(SECRET_KEY).map(|secret| Relay { secret }));
        let session = Self { relay, journal_grew: Trigger::new(), fragment: RwSignal::default() };
        session.read_address();
        window_event_listener(leptos::ev::hashchange, move |_| session.read_address());
        session
    }

    pub fn shows(self, screen: &Screen) -> bool {
        let named = self.fragment.with(|fragment| {
            SCREENS.iter().find(|screen| Some(screen.slug) == fragment.split('/').next())
        });
        named.unwrap_or(&SCREENS[0]).slug == screen.slug
    }

    /// What the address asks `screen` to open.
    pub fn subject(self, screen: &Screen) -> Option<String> {
        self.fragment.with(|fragment| {
            Some(fragment.strip_prefix(screen.slug)?.strip_prefix('/')?.to_owned())
        })
    }

    /// Calls `run` at Ctrl+Enter on `screen`.
    pub fn on_run_key(self, screen: &'static Screen, run: impl Fn() + 'static) {
        window_event_listener(leptos::ev::keydown, move |key| {
            if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) && self.shows(screen) {
                key.prevent_default();
                run();
            }
        });
    }

    /// Changes the address without a step in the browser's history.
    pub fn replace(self, fragment: &str) {
        let address = format!("#{fragment}");
        if window()
            .history()
            .and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&address)))
            .is_ok()
        {
            self.fragment.set(fragment.to_owned());
        }
    }

    fn read_address(self) {
        let hash = location().hash().unwrap_or_default();
        let fragment = hash.trim_start_matches('#');
        if let Some(secret) = fragment.strip_prefix("secret=") {
            Storage::Tab.set(SECRET_KEY, secret);
            self.relay.set(Some(Relay { secret: secret.to_owned() }));
            self.replace(SCREENS[0].slug);
        } else {
            self.fragment.set(fragment.to_owned());
        }
    }
}

/// Where small things outlive a reload. A browser may refuse either, and the page then works without.
#[derive(Clone, Copy)]
pub enum Storage {
    Tab,
    Profile,
}

impl Storage {
    pub fn get(self, key: &str) -> Option<String> {
        self.area()?.get_item(key).ok()?
    }

    /// A value that does not fit removes the old one, which would be out of date.
    pub fn set(self, key: &str, value: &str) {
        if let Some(area) = self.area() {
            _ = area.set_item(key, value).or_else(|_| area.remove_item(key));
        }
    }

    /// A signal that is kept here as JSON.
    pub fn signal<T>(self, key: &'static str) -> RwSignal<T>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let kept = self.get(key).and_then(|text| serde_json::from_str(&text).ok());
        let signal = RwSignal::new(kept.unwrap_or_default());
        Effect::new(move || {
            self.set(key, &serde_json::to_string(&*signal.read()).unwrap_or_default());
        });
        signal
    }

    fn area(self) -> Option<web_sys::Storage> {
        match self {
            Self::Tab => window().session_storage(),
            Self::Profile => window().local_storage(),
        }
        .ok()?
    }
}
