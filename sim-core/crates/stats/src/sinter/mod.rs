//! sinter's CSV, as sinter writes it and as editors and spreadsheets save it again.

mod cell;
mod read;

pub(crate) use cell::{guarded, is_digits, is_grouped, unguarded};
pub(crate) use read::{read_rows, trimmed, unpadded};

use crate::{Error, Merger, Row, json};

/// In the order they are written. Older files lack the last.
const COLUMNS: [&str; 8] = [
    "shots",
    "errors",
    "discards",
    "seconds",
    "decoder",
    "strong_id",
    "json_metadata",
    "custom_counts",
];

/// The merged rows of one text. A [`Merger`] reads several, and also tells of replayed shots.
pub fn read_csv(text: &str) -> Result<Vec<Row>, Error> {
    let mut merger = Merger::default();
    merger.add_csv(text)?;
    merger.finish(&mut Vec::new())
}

#[expect(clippy::missing_panics_doc, reason = "writing text to memory cannot fail")]
pub fn write_csv(rows: &[Row]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for mut cells in std::iter::once(COLUMNS.map(str::to_owned)).chain(rows.iter().map(cells)) {
        for (cell, width) in cells.iter_mut().zip([10, 10, 10, 8]) {
            *cell = format!("{cell:>width$}");
        }
        writer.write_record(cells).expect("a Vec takes any record");
    }
    let bytes = writer.into_inner().expect("a Vec takes any record");
    String::from_utf8(bytes).expect("every cell is text")
}

fn cells(row: &Row) -> [String; 8] {
    let decimals = match row.seconds {
        ..1.0 => 3,
        ..10.0 => 2,
        _ => 1,
    };
    let custom_counts: json::Object =
        row.custom_counts.iter().map(|(key, &count)| (key.clone(), count.into())).collect();
    [
        row.shots.to_string(),
        row.errors.to_string(),
        row.discards.to_string(),
        format!("{:.decimals$}", row.seconds),
        guarded(&row.decoder),
        guarded(&row.strong_id),
        json::text(row.json_metadata.clone()),
        if custom_counts.is_empty() { String::new() } else { json::text(custom_counts) },
    ]
}
