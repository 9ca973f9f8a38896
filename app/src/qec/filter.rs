//! Keeps the rows that have the chosen values.

use leptos::prelude::*;
use serde_json::{Map, Value};
use sim_core::stats::Row;

use super::keys::{Key, spelled};
use crate::parts::{MOST_ROWS, Select};

#[derive(Clone, Copy)]
pub struct Filter {
    pub chosen: RwSignal<Map<String, Value>>,
    /// Of the rows before they are filtered.
    pub keys: Memo<Vec<Key>>,
}

impl Filter {
    /// The part of the choice that these rows offer.
    pub fn values(self) -> Map<String, Value> {
        let (mut values, keys) = (self.chosen.get(), self.keys.read());
        values.retain(|name, value| {
            keys.iter().any(|key| key.name == *name && key.varies() && key.values.contains(value))
        });
        values
    }

    pub fn apply(self, rows: &[Row]) -> Vec<Row> {
        let values = self.values();
        let passes =
            |row: &&Row| values.iter().all(|(name, value)| row.get(name).as_deref() == Some(value));
        rows.iter().filter(passes).cloned().collect()
    }

    /// A list to choose from for each key that varies.
    pub fn view(self) -> impl IntoView {
        let select = move |Key { name, values, .. }: Key| {
            let values =
                values.iter().take(MOST_ROWS).map(|value| (value.to_string(), spelled(value)));
            let choices: Vec<_> =
                [(String::new(), "any".to_owned())].into_iter().chain(values).collect();
            let key = StoredValue::new(name.clone());
            let chosen = move || {
                self.values().get(&key.get_value()).map(Value::to_string).unwrap_or_default()
            };
            let choose = move |json: String| {
                let mut chosen = self.chosen.write();
                chosen.remove(&key.get_value());
                chosen.extend(json.parse().ok().map(|value| (key.get_value(), value)));
            };
            view! { <Select label=name choices chosen=Signal::derive(chosen) on_choose=choose /> }
        };
        move || self.keys.get().into_iter().filter(Key::varies).map(select).collect_view()
    }
}
