//! The frame round every screen: navigation, the relay's mark and the theme.

mod relay_mark;
mod session;
mod theme;

use leptos::prelude::*;
use sim_core::Failure;

use self::relay_mark::RelayMark;
pub(crate) use self::session::{Session, Storage};
use self::theme::ThemeSwitch;
use crate::{circuit, hardware, journal, mitigation, qec, wormhole};

/// A screen, reached at `#slug`, or at `#slug/subject` to open something in it.
pub(crate) struct Screen {
    pub slug: &'static str,
    pub title: &'static str,
    pub view: fn() -> AnyView,
}

/// The first is the page's home.
const SCREENS: &[Screen] = &[
    circuit::SCREEN,
    qec::SCREEN,
    mitigation::SCREEN,
    wormhole::SCREEN,
    hardware::SCREEN,
    journal::SCREEN,
];

impl Screen {
    pub fn link(&self, subject: impl std::fmt::Display) -> String {
        format!("#{}/{subject}", self.slug)
    }
}

#[component]
pub fn Shell() -> impl IntoView {
    let session = Session::start();
    provide_context(session);
    provide_context(circuit::document());
    let link = move |screen: &'static Screen| {
        let current = move || session.shows(screen).then_some("page");
        view! { <a href=format!("#{}", screen.slug) aria-current=current>{screen.title}</a> }
    };
    // A screen is built on its first visit and then only hidden, so it keeps its inputs and its running work.
    let body = move |screen: &'static Screen| {
        let visited = Memo::new(move |before| before == Some(&true) || session.shows(screen));
        view! {
            <section id=format!("{}-screen", screen.slug) aria-label=screen.title
                hidden=move || !session.shows(screen)>
                {move || visited.get().then(|| untrack(screen.view))}
            </section>
        }
    };
    view! {
        <header class="masthead">
            <h1><span aria-hidden="true">"|"</span>"ketlab"<span aria-hidden="true">"⟩"</span></h1>
            <nav aria-label="Screens">{SCREENS.iter().map(link).collect_view()}</nav>
            <RelayMark />
            <ThemeSwitch />
        </header>
        <main>{SCREENS.iter().map(body).collect_view()}</main>
    }
}

/// Says what went wrong, after `lead`, which says what came of it.
#[component]
pub(crate) fn Alert(lead: &'static str, failure: Failure) -> impl IntoView {
    view! {
        <p class="notice error" role="alert" data-code=failure.code>
            <strong>{lead}": "</strong>{failure.message}
        </p>
    }
}
