//! The protocol's steps, drawn on four wires: the reference P, the message Q and the sides L and R.

use leptos::prelude::*;
use sim_core::wormhole::Model;

use super::state::State;

/// A box: its class, which says what wires it covers, its text and its exponent.
type Gate = (&'static str, &'static str, &'static str);

pub fn strip(state: State) -> AnyView {
    let variant = Memo::new(move |_| state.form.with(|form| (form.model(), form.is_silent)));
    let steps = move || {
        let (model, is_silent) = variant.get();
        let names =
            [("name p", "P", ""), ("name q", "Q", ""), ("name l", "L", ""), ("name r", "R", "")];
        [
            step("", &names, true),
            step("Prepare", &[("p q", "Bell", ""), ("l r", "TFD", "")], true),
            step("Rewind", &[("l r", "e", "+iHt₀")], model == Model::Fermionic),
            step("Send", &[("q l", "swap", "")], !is_silent),
            step("Scramble", &[("l r", "e", "−iHt₀")], true),
            step("Couple", &[("l r key", "e", "−iμV")], true),
            step("Evolve", &[("l r", "e", "−iHt₁")], true),
            step("Read", &[("p key", "P", ""), ("r key", "R₀", "")], true),
        ]
    };
    view! {
        <section class="panel">
            <header><h2>"Protocol"</h2></header>
            <figure class="body">
                <ol class="strip" id="wh-strip">{steps}</ol>
                <figcaption>
                    "The message Q, entangled with a reference P, is swapped into the left side of a thermofield \
                     double (TFD). The signal is the information that P then shares with R₀, the right side's first qubit."
                </figcaption>
            </figure>
        </section>
    }
    .into_any()
}

fn step(name: &'static str, gates: &[Gate], is_taken: bool) -> AnyView {
    let gate = |&(class, text, exponent): &Gate| view! { <span class=class><span>{text}<sup>{exponent}</sup></span></span> };
    let gates = gates.iter().filter(|_| is_taken).map(gate).collect_view();
    let caption = if is_taken { name.to_owned() } else { format!("No {}", name.to_lowercase()) };
    view! { <li class:muted=!is_taken><span>{caption}</span><div class="wires">{gates}</div></li> }
        .into_any()
}
