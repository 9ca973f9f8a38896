//! A running campaign's rows in a CSV file, so that a crash loses a second of shots and no more.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sim_core::Failure;
use sim_core::stats::{self, Row};

use crate::journal::Journal;

const INTERVAL: Duration = Duration::from_secs(1);

pub struct Checkpoint {
    place: Place,
    rows: Vec<Row>,
    saved: Instant,
}

enum Place {
    /// In this folder, from the first save until the campaign has its record.
    Journal { folder: PathBuf, file: Option<(File, PathBuf)> },
    /// After the `kept` bytes that the user's file had.
    Resume { file: File, path: PathBuf, kept: u64 },
}

impl Checkpoint {
    pub fn in_journal(journal: &Journal) -> Self {
        Self::new(Place::Journal { folder: journal.root().join("checkpoints"), file: None })
    }

    /// Adds to a file that is new, empty, or in the layout that sinter and ketlab write.
    pub fn resuming(path: &Path) -> Result<Self, Failure> {
        let open = || {
            let mut file = OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)?;
            file.try_lock().map_err(|_| io::Error::other("another campaign is adding to it"))?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let header = stats::write_csv(&[]);
            let columns =
                |text: &str| text.lines().next().map(|line| line.replace([' ', '\u{feff}'], ""));
            if bytes.is_empty() {
                file.write_all(header.as_bytes())?;
            } else if columns(&String::from_utf8_lossy(&bytes)) != columns(&header) {
                return Err(io::Error::other(
                    "its columns are not sinter's eight; `ketlab qec combine` rewrites it so",
                ));
            } else if !bytes.ends_with(b"\n") {
                file.write_all(b"\n")?;
            }
            Ok(Place::Resume { kept: file.stream_position()?, file, path: path.to_owned() })
        };
        open().map(Self::new).map_err(|error| unwritable(path, &error))
    }

    fn new(place: Place) -> Self {
        Self { place, rows: Vec::new(), saved: Instant::now() }
    }

    pub fn update(&mut self, rows: &[Row]) {
        self.rows = rows.iter().filter(|row| row.shots > 0).cloned().collect();
        if self.saved.elapsed() >= INTERVAL {
            // A fault here must not end the campaign. If it lasts, the record or `close` reports it.
            _ = self.save();
            self.saved = Instant::now();
        }
    }

    /// To be called once the campaign has its record.
    pub fn close(&mut self) -> Result<(), Failure> {
        match &mut self.place {
            Place::Journal { file, .. } => {
                // A file that stays does no harm: its shots are marked as the record's.
                _ = file.take().map(|(_, path)| fs::remove_file(path));
                Ok(())
            }
            Place::Resume { path, .. } => {
                let path = path.clone();
                self.save().map_err(|error| unwritable(&path, &error))
            }
        }
    }

    fn save(&mut self) -> io::Result<()> {
        let text = stats::write_csv(&self.rows);
        let (file, start, text) = match &mut self.place {
            Place::Resume { file, kept, .. } => {
                (file, *kept, text.split_once('\n').unwrap_or_default().1)
            }
            Place::Journal { file: Some((file, _)), .. } => (file, 0, &text[..]),
            Place::Journal { folder, file } => {
                fs::create_dir_all(&folder)?;
                let new = tempfile::Builder::new()
                    .prefix("campaign-")
                    .suffix(".csv")
                    .tempfile_in(folder)?;
                (&mut file.insert(new.keep()?).0, 0, &text[..])
            }
        };
        // Rows only grow, so one write covers all of the last.
        file.seek(SeekFrom::Start(start))?;
        file.write_all(text.as_bytes())?;
        file.set_len(start + text.len() as u64)
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::new("unwritable_file", format!("cannot add rows to {}: {error}", path.display()))
}
