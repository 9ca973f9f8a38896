//! Says whether the page has a relay, and so where its records go.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::Session;

const CHECK_INTERVAL: Duration = Duration::from_secs(5);

#[component]
pub fn RelayMark() -> impl IntoView {
    let session: Session = expect_context();
    let health = RwSignal::new(Ok(()));
    let check = move |relay: Option<crate::relay::Relay>| {
        if let Some(relay) = relay {
            spawn_local(async move { health.set(relay.check().await) });
        }
    };
    Effect::new(move || {
        session.journal_grew.track();
        check(session.relay.get());
    });
    set_interval(move || check(session.relay.get_untracked()), CHECK_INTERVAL);

    let status = Memo::new(move |_| match (session.relay.get(), health.get()) {
        (None, _) => (
            "off",
            "Records stay in this browser. Start `ketlab` to share a journal on disk.".to_owned(),
        ),
        (Some(_), Ok(())) => {
            ("on", "Records go to the relay's journal on disk, which agents share.".to_owned())
        }
        (Some(_), Err(failure)) => ("lost", failure.message),
    });
    view! {
        <span id="relay" role="status" data-state=move || status.get().0 title=move || status.get().1>
            "relay " {move || status.get().0}
        </span>
    }
}
