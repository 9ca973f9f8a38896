//! Light, dark, or as the system says.

use leptos::prelude::*;

use super::Storage;

const KEY: &str = "ketlab.theme";

#[component]
pub fn ThemeSwitch() -> impl IntoView {
    let theme = RwSignal::new(Storage::Profile.get(KEY).unwrap_or_else(|| "system".to_owned()));
    Effect::new(move || {
        let theme = theme.read();
        Storage::Profile.set(KEY, &theme);
        _ = document().document_element().map(|root| root.set_attribute("data-theme", &theme));
    });
    view! {
        <select id="theme" aria-label="Theme" bind:value=theme>
            <option value="system">"Auto theme"</option>
            <option value="light">"Light"</option>
            <option value="dark">"Dark"</option>
        </select>
    }
}
